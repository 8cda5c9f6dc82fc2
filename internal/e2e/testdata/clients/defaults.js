// With stompit's defaults: sends two, receives both, acknowledges one.
// Usage: LAB_BROKER=$(lab broker url) node defaults.js QUEUE

const stompit = require("stompit");

const broker = new URL(process.env.LAB_BROKER);
const destination = process.argv[2];
const connectHeaders = { login: broker.username, passcode: broker.password };

stompit.connect({ host: broker.hostname, port: broker.port, connectHeaders }, (error, client) => {
  if (error) throw error;
  client.send({ destination }).end("first");
  client.send({ destination }).end("second");
  const received = [];
  client.subscribe({ destination, ack: "client" }, (error, message) => {
    if (error) throw error;
    message.readString("utf-8", (error, body) => {
      if (error) throw error;
      console.log(body);
      if (received.push(message) === 2) {
        client.ack(received[0]);
        client.disconnect();
      }
    });
  });
});

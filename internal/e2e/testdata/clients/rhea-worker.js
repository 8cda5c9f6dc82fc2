// Charges each order once. Usage: node rhea-worker.js [acknowledge-first]

const rhea = require("rhea");

const acknowledgeFirst = process.argv.length > 2;
const broker = new URL(process.env.BROKER_URL);

async function charge(order) {
  const answer = await fetch(`${process.env.PAYMENTS_URL}/charges`, {
    method: "POST",
    headers: { "Idempotency-Key": JSON.parse(order).orderId },
    body: order,
    signal: AbortSignal.timeout(5000),
  });
  if (!answer.ok) throw new Error(`the answer was ${answer.status}`);
}

rhea.on("message", async ({ message, delivery }) => {
  try {
    await charge(message.body);
    delivery.accept();
  } catch (error) {
    console.error(`Could not charge ${message.body}: ${error}`);
    delivery.modified({ delivery_failed: true });
  }
});
rhea.on("connection_error", ({ error }) => console.error(`${error}`));

rhea
  .connect({
    host: broker.hostname,
    port: broker.port,
    username: decodeURIComponent(broker.username),
    password: decodeURIComponent(broker.password),
  })
  .open_receiver({ source: "orders.placed", autoaccept: acknowledgeFirst });

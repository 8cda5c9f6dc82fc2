// Charges each order once, and announces it. Usage: node amqplib-worker.js [no-ack]

const { setTimeout: sleep } = require("node:timers/promises");
const amqp = require("amqplib");

const noAck = process.argv.length > 2;
const TRIES = 3;

async function charge(orderId) {
  for (let attempt = 1; ; attempt++) {
    try {
      const answer = await fetch(`${process.env.PAYMENTS_URL}/charges`, {
        method: "POST",
        headers: { "Idempotency-Key": orderId },
        body: JSON.stringify({ orderId }),
        signal: AbortSignal.timeout(2000),
      });
      if (answer.ok) return;
      throw new Error(`the answer was ${answer.status}`);
    } catch (error) {
      if (attempt === TRIES) throw error;
      await sleep(50);
    }
  }
}

async function declare(channel) {
  await channel.assertExchange("shop", "topic");
  await channel.assertExchange("payments.taken", "direct");
  await channel.assertExchange("payments.dead", "fanout");
  await channel.assertQueue("payments.failed");
  await channel.bindQueue("payments.failed", "payments.dead", "");
  await channel.assertQueue("payments.orders", { deadLetterExchange: "payments.dead" });
  await channel.bindQueue("payments.orders", "shop", "*.placed");
}

async function main() {
  const connection = await amqp.connect(`${process.env.AMQP_URL}/payments?heartbeat=2`);
  connection.on("close", () => process.exit(1));
  const channel = await connection.createConfirmChannel();
  await declare(channel);
  await channel.prefetch(10);

  async function handle(message) {
    try {
      await charge(JSON.parse(message.content).orderId);
    } catch (error) {
      console.error(`Could not charge ${message.content}: ${error}`);
      if (!noAck) channel.nack(message, false, false);
      return;
    }
    channel.publish("payments.taken", "card", message.content, { persistent: true });
    await channel.waitForConfirms();
    if (!noAck) channel.ack(message);
  }
  await channel.consume("payments.orders", handle, { noAck });
}

main();

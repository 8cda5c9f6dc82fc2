// The solution of the dead-letters station.
// Check it with: lab check dead-letters --lang node --solution

import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import stompit from "stompit";

/** @typedef {{ businessId: string, order: string, priorityClass: string }} Order */

/**
 * Return to confirm the order, or throw to give it back.
 *
 * The promise that the check judges: Every valid order is shipped, and again only after a fault; none ends in
 * the DLQ. It is not given back unless something has failed. An invalid order is never shipped, and ends in the
 * DLQ.
 * @param {Order} order
 */
async function handle(order) {
  if (!["standard", "express"].includes(order.priorityClass)) {
    throw new Error("invalid priorityClass");
  }

  await ship(order);
}

/**
 * Does the work. Throws unless the shop says that it is done.
 * @param {Order} order
 */
async function ship(order) {
  const request = http.request(`${process.env.LAB_SHOP_URL}/work`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    agent: false, // The shop is on this machine, so no HTTP proxy may come between.
    signal: AbortSignal.timeout(30_000),
  });
  const [response] = await once(request.end(JSON.stringify(order)), "response");
  response.resume();
  if (response.statusCode !== 200) throw new Error(`the shop answered ${response.statusCode}`);
}

/**
 * @param {stompit.Client} client
 * @param {stompit.Client.Message} message
 */
async function receive(client, message) {
  try {
    await handle(JSON.parse(await text(message)));
  } catch (error) {
    console.log(`Giving an order back: ${error}`);
    // To roll back, disconnect without an ACK. A NACK will not do:
    // STOMP leaves its meaning open, and Artemis discards the message.
    client.disconnect(connect);
    return;
  }
  client.ack(message);
}

function connect() {
  const client = stompit.connect({
    host: process.env.LAB_HOST,
    port: Number(process.env.LAB_PORT),
    connectHeaders: { host: process.env.LAB_HOST, login: process.env.LAB_USER, passcode: process.env.LAB_PASSWORD },
  });
  client.on("error", exit);
  client.on("connect", () => {
    // One message at a time: a disconnect costs an attempt to all that we hold.
    const headers = { destination: process.env.LAB_QUEUE, ack: "client-individual", "consumer-window-size": "0" };
    client.subscribe(headers, (error, message) => (error ? exit(error) : receive(client, message)));
  });
}

/** @param {Error} error */
function exit(error) {
  console.error(`The link to the broker is lost: ${error.message}`);
  process.exit(1);
}

connect();

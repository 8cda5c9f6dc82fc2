// The exercise of the once-only station.
// Check it with: lab check once-only --lang node

import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import stompit from "stompit";

/** @typedef {{ businessId: string, order: string, priorityClass: string }} Order */

/**
 * Return to confirm the order, or throw to give it back.
 *
 * The promise that the check judges: Every valid order is charged exactly once, whatever crashes or is sent
 * twice, and does not end in the DLQ. It is not given back unless something has failed. An invalid order is
 * never charged, and ends in the DLQ. A declined one is not retried and gets a notice; a valid one gets none.
 * @param {stompit.Client} client
 * @param {Order} order
 */
// biome-ignore lint/correctness/noUnusedFunctionParameters: it waits for the TODO.
async function handle(client, order) {
  // TODO: keep an invalid order from being charged, as in dead-letters. A valid one is "standard" or "express".
  // TODO: charge each order at most once; and report a declined card instead of retrying it.
  try {
    await charge(order, {});
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    throw new Error("card declined");
  }
}

/** The card is declined, for good. */
class Declined extends Error {}

/**
 * Does the work. Throws Declined, or another error for a fault that may pass.
 * The shop charges every time, unless it has already charged under the same Idempotency-Key header.
 * @param {Order} order
 * @param {Record<string, string>} headers
 */
async function charge(order, headers) {
  const request = http.request(`${process.env.LAB_SHOP_URL}/work`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    agent: false, // The shop is on this machine, so no HTTP proxy may come between.
    signal: AbortSignal.timeout(30_000),
  });
  const [response] = await once(request.end(JSON.stringify(order)), "response");
  response.resume();
  if (response.statusCode === 402) throw new Declined("card declined");
  if (response.statusCode !== 200) throw new Error(`the shop answered ${response.statusCode}`);
}

/**
 * Puts a notice on the errors queue.
 * @param {stompit.Client} client
 * @param {Order} order
 * @param {string} reason
 */
// biome-ignore lint/correctness/noUnusedVariables: it waits for the TODO.
function report(client, order, reason) {
  const headers = {
    destination: process.env.LAB_ERROR_QUEUE,
    "destination-type": "ANYCAST",
    businessId: order.businessId,
    persistent: "true",
  };
  client.sendString(headers, reason);
}

/**
 * @param {stompit.Client} client
 * @param {stompit.Client.Message} message
 */
async function receive(client, message) {
  try {
    await handle(client, JSON.parse(await text(message)));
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

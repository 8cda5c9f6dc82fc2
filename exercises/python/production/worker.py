"""The production exercise: a worker that survives a crash, and little else.

Check it with: lab check production --lang python

The promise that the check judges: Every order is charged exactly once, or
waits in the DLQ after an outage, and the queue ends empty.
"""

import json
import os
import queue
import signal
import sys
import urllib.request
from pathlib import Path
from urllib.parse import quote

import stomp  # type: ignore

TRIES = 3

# The shop is on this machine, so no HTTP proxy may come between.
shop = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class GiveBack(Exception):
    """The broker is to count an attempt, and retry or dead-letter."""


def handle(connection: stomp.Connection12, message: stomp.utils.Frame) -> None:
    """Return to confirm the message, or raise GiveBack."""
    try:
        business_id = json.loads(message.body)["businessId"]
    except ValueError as error:
        # TODO (poison): this copy is a new message, with new attempts.
        print("Error: this is no order. It goes to the back:", error)
        connection.send(os.environ["LAB_QUEUE"], message.body)
        return

    # TODO (race): the mark stops a later copy, and the key a redelivery.
    mark = Path(os.environ["LAB_STATE_DIR"], quote(business_id, safe=""))
    if mark.exists():
        return
    for _ in range(TRIES):
        try:
            charge(message.body, key=message.headers["message-id"])
            mark.touch()
            return
        except OSError as error:
            print(f"Error: {business_id} was not charged:", error)
    # TODO (outage): what becomes of the order now?


def charge(order: str, key: str) -> None:
    """Charge, unless the shop has under this key. An OSError may pass."""
    request = urllib.request.Request(
        os.environ["LAB_SHOP_URL"] + "/work",
        data=order.encode(),
        headers={"Content-Type": "application/json", "Idempotency-Key": key},
    )
    # TODO (hang): for how long does this wait?
    shop.open(request).close()


class Inbox:
    """Hands messages from stomp.py's thread to ours. None ends the worker."""

    def __init__(self) -> None:
        self.messages: queue.Queue[stomp.utils.Frame | None] = queue.Queue()

    def on_message(self, frame: stomp.utils.Frame) -> None:
        self.messages.put(frame)

    def on_disconnected(self) -> None:
        # TODO (disconnect): the other thread goes on waiting for messages.
        print("The link to the broker has ended.")


def consume_until_rollback() -> None:
    address = (os.environ["LAB_HOST"], int(os.environ["LAB_PORT"]))
    connection = stomp.Connection12([address])
    inbox = Inbox()
    connection.set_listener("inbox", inbox)
    connection.connect(
        os.environ["LAB_USER"], os.environ["LAB_PASSWORD"], wait=True
    )
    connection.subscribe(
        os.environ["LAB_QUEUE"],
        id="orders",
        ack="client-individual",
        headers={"consumer-window-size": "0"},
    )
    while message := inbox.messages.get():
        try:
            handle(connection, message)
        except GiveBack as reason:
            print("Giving a message back:", reason)
            connection.disconnect(receipt="rolled-back")
            return
        except SystemExit:
            # TODO (shutdown): is the order in hand finished?
            connection.ack(message.headers["ack"])
            raise
        connection.ack(message.headers["ack"])
    sys.exit("The link to the broker is lost. Start this again.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    while True:
        consume_until_rollback()

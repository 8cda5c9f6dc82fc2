"""The solution of the production station.

Check it with: lab check production --lang python --solution
"""

import json
import os
import queue
import sys
import urllib.request

import stomp  # type: ignore

TRIES = 3

# The shop is on this machine, so no HTTP proxy may come between.
shop = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class GiveBack(Exception):
    """The broker is to count an attempt, and retry or dead-letter."""


def handle(message: stomp.utils.Frame) -> None:
    """Return to confirm the message, or raise GiveBack."""
    try:
        business_id = json.loads(message.body)["businessId"]
    except ValueError as error:
        raise GiveBack(f"this is no order: {error}") from error

    for _ in range(TRIES):
        try:
            # The shop looks and charges in one step, so no copy slips between.
            charge(message.body, key=business_id)
            return
        except OSError as error:
            print(f"Error: {business_id} was not charged:", error)
    raise GiveBack(f"{TRIES} tries have failed")


def charge(order: str, key: str) -> None:
    """Charge, unless the shop has under this key. An OSError may pass."""
    request = urllib.request.Request(
        os.environ["LAB_SHOP_URL"] + "/work",
        data=order.encode(),
        headers={"Content-Type": "application/json", "Idempotency-Key": key},
    )
    shop.open(request, timeout=3).close()


class Inbox:
    """Hands messages from stomp.py's thread to ours. None ends the worker."""

    def __init__(self) -> None:
        self.messages: queue.Queue[stomp.utils.Frame | None] = queue.Queue()

    def on_message(self, frame: stomp.utils.Frame) -> None:
        self.messages.put(frame)

    def on_disconnected(self) -> None:
        self.messages.put(None)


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
            handle(message)
        except GiveBack as reason:
            print("Giving a message back:", reason)
            connection.disconnect(receipt="rolled-back")
            return
        connection.ack(message.headers["ack"])
    sys.exit("The link to the broker is lost. Start this again.")


if __name__ == "__main__":
    # A SIGTERM ends it as a crash would, which it survives.
    while True:
        consume_until_rollback()

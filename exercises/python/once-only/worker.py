"""The exercise of the once-only station.

Check it with: lab check once-only --lang python
"""

import json
import os
import queue
import sys
import urllib.error
import urllib.request
from http import HTTPStatus
from typing import TypedDict

import stomp  # type: ignore

# The shop is on this machine, so no HTTP proxy may come between.
shop = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Order(TypedDict):
    businessId: str
    order: str
    priorityClass: str


def handle(connection: stomp.Connection12, order: Order) -> None:
    """Return to confirm the order, or raise a ValueError to give it back.

    The promise that the check judges: Every valid order is charged exactly
    once, whatever crashes or is sent twice, and does not end in the DLQ. It is
    not given back unless something has failed. An invalid order is never
    charged, and ends in the DLQ. A declined one is not retried and gets a
    notice; a valid one gets none.
    """
    # TODO: keep an invalid order from being charged, as in dead-letters.
    # A valid one's priorityClass is "standard" or "express".
    # TODO: charge each order at most once; and report a declined card
    # instead of retrying it.
    try:
        charge(order, {})
    except Declined:
        raise


class Declined(ValueError):
    """The card is declined, for good."""


def charge(order: Order, headers: dict[str, str]) -> None:
    """Do the work. Raises Declined, or an OSError for a fault that may pass.

    The shop charges every time, unless it has already charged under the
    same Idempotency-Key header.
    """
    request = urllib.request.Request(
        os.environ["LAB_SHOP_URL"] + "/work",
        data=json.dumps(order).encode(),
        headers={"Content-Type": "application/json", **headers},
    )
    try:
        shop.open(request, timeout=30).close()
    except urllib.error.HTTPError as error:
        if error.code == HTTPStatus.PAYMENT_REQUIRED:
            raise Declined("card declined") from error
        raise


def report(connection: stomp.Connection12, order: Order, reason: str) -> None:
    """Put a notice on the errors queue."""
    connection.send(
        os.environ["LAB_ERROR_QUEUE"],
        reason,
        headers={
            "destination-type": "ANYCAST",
            "businessId": order["businessId"],
            "persistent": "true",
        },
    )


class Inbox:
    """Hands messages from stomp.py's thread to ours. None is a lost link."""

    def __init__(self) -> None:
        self.messages: queue.Queue[stomp.utils.Frame | None] = queue.Queue()

    def on_message(self, frame: stomp.utils.Frame) -> None:
        self.messages.put(frame)

    def on_error(self, frame: stomp.utils.Frame) -> None:
        print("The broker says:", frame.headers.get("message"), flush=True)
        self.messages.put(None)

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
    # One message at a time: a disconnect costs an attempt to all that we hold.
    connection.subscribe(
        os.environ["LAB_QUEUE"],
        id="orders",
        ack="client-individual",
        headers={"consumer-window-size": "0"},
    )
    while message := inbox.messages.get():
        try:
            handle(connection, json.loads(message.body))
        except (ValueError, OSError) as error:
            print("Giving an order back:", error, flush=True)
            # To roll back, disconnect without an ACK. A NACK will not do:
            # STOMP leaves its meaning open, and Artemis discards the message.
            connection.disconnect(receipt="rolled-back")
            return
        connection.ack(message.headers["ack"])
    sys.exit("The link to the broker is lost.")


if __name__ == "__main__":
    while True:
        consume_until_rollback()

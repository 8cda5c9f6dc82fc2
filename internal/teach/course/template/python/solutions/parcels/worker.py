"""The label printer's worker. Check it with: lab check parcels"""

import json
import os
import queue
import urllib.request

import stomp  # type: ignore

# The printer is on this machine, so no HTTP proxy may come between.
printer = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def handle(parcel: dict[str, str]) -> None:
    """Print the parcel's label exactly once, whatever crashes or repeats."""
    print_label(parcel, {"Idempotency-Key": parcel["businessId"]})


def print_label(parcel: dict[str, str], headers: dict[str, str]) -> None:
    """Do the work. Raises an OSError for a fault that may pass."""
    request = urllib.request.Request(
        os.environ["LAB_SHOP_URL"] + "/labels",
        data=json.dumps(parcel).encode(),
        headers={"Content-Type": "application/json", **headers},
    )
    printer.open(request, timeout=30).close()


class Inbox:
    """Hands messages from stomp.py's thread to ours. None is a lost link."""

    def __init__(self) -> None:
        self.messages: queue.Queue[stomp.utils.Frame | None] = queue.Queue()

    def on_message(self, frame: stomp.utils.Frame) -> None:
        self.messages.put(frame)

    def on_disconnected(self) -> None:
        self.messages.put(None)


def main() -> None:
    address = (os.environ["LAB_HOST"], int(os.environ["LAB_PORT"]))
    connection = stomp.Connection12([address])
    inbox = Inbox()
    connection.set_listener("inbox", inbox)
    connection.connect(
        os.environ["LAB_USER"], os.environ["LAB_PASSWORD"], wait=True
    )
    connection.subscribe(
        os.environ["LAB_QUEUE"],
        id="parcels",
        ack="client-individual",
        headers={"consumer-window-size": "0"},
    )
    # An error ends the worker with no ACK, so the broker takes the parcel
    # back. The lab then starts the worker again, as a supervisor would.
    while message := inbox.messages.get():
        handle(json.loads(message.body))
        connection.ack(message.headers["ack"])


if __name__ == "__main__":
    main()

"""Drives the built-in broker with stomp.py, and fails at the first surprise.

Usage: LAB_BROKER=$(lab broker url) python3 stomp_client.py 1.2|1.1 QUEUE
"""

import os
import sys
from collections import defaultdict
from queue import Queue
from urllib.parse import unquote, urlsplit

import stomp
from stomp.utils import Frame

PATIENCE = 60  # seconds, for a frame that must come


class Client(stomp.ConnectionListener):
    """One connection. A subscription's ID is the name of its queue."""

    def __init__(self, url: str, version: str) -> None:
        self.version = version
        self.inboxes: dict[str, Queue[Frame]] = defaultdict(Queue)
        self.answers: Queue[Frame] = Queue()
        broker = urlsplit(url)
        kind = {"1.1": stomp.Connection11, "1.2": stomp.Connection12}[version]
        self.conn = kind([(broker.hostname, broker.port)])
        self.conn.set_listener("", self)
        self.conn.connect(
            unquote(broker.username or ""), unquote(broker.password or "")
        )
        same(self.answer("CONNECTED").headers["version"], version)

    def on_connected(self, frame: Frame) -> None:
        self.answers.put(frame)

    def on_receipt(self, frame: Frame) -> None:
        self.answers.put(frame)

    def on_error(self, frame: Frame) -> None:
        print("ERROR", frame.headers, frame.body, file=sys.stderr)
        self.answers.put(frame)

    def on_message(self, frame: Frame) -> None:
        self.inboxes[frame.headers["subscription"]].put(frame)

    def answer(self, command: str = "RECEIPT") -> Frame:
        frame = self.answers.get(timeout=PATIENCE)
        same(frame.cmd, command)
        return frame

    def send(self, queue: str, body: str, **headers: str) -> None:
        self.conn.send(queue, body, persistent="true", receipt="r", **headers)
        self.answer()

    def subscribe(self, queue: str, ack: str = "client-individual") -> None:
        self.inboxes[queue] = Queue()
        self.conn.subscribe(queue, id=queue, ack=ack, receipt="r")
        self.answer()

    def name_of(self, message: Frame) -> list[str]:
        """What ACK and NACK call a message, which differs by version."""
        if self.version == "1.2":
            return [message.headers["ack"]]
        return [message.headers["message-id"], message.headers["subscription"]]

    def ack(self, message: Frame, transaction: str | None = None) -> None:
        self.conn.ack(*self.name_of(message), transaction, receipt="r")
        self.answer()

    def nack(self, message: Frame) -> None:
        self.conn.nack(*self.name_of(message), receipt="r")
        self.answer()

    def expect(self, queue: str, body: str, attempt: int = 1) -> Frame:
        message = self.inboxes[queue].get(timeout=PATIENCE)
        same(message.body, body)
        same(message.headers["JMSXDeliveryCount"], str(attempt))
        return message

    def expect_nothing(self, queue: str) -> None:
        """Whatever the queue held would come before a new message."""
        self.send(queue, "marker")
        self.ack(self.expect(queue, "marker"))

    def expect_acknowledged(self, queue: str) -> None:
        """Unsubscribing gives back whatever is unacknowledged."""
        self.conn.unsubscribe(id=queue, receipt="r")
        self.answer()
        self.subscribe(queue)
        self.expect_nothing(queue)


def same(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


def send_and_receive(client: Client, queue: str) -> None:
    awkward = "a:b\nc é"
    client.send(queue, "café", note=awkward)
    client.subscribe(queue)
    message = client.expect(queue, "café")
    same(message.headers["note"], awkward)
    client.ack(message)
    client.expect_acknowledged(queue)


def nack_to_the_dlq(client: Client, queue: str) -> None:
    client.send(queue, "poison")
    client.subscribe(queue)
    for attempt in (1, 2, 3):
        client.nack(client.expect(queue, "poison", attempt))
    client.subscribe(queue + ".dlq", ack="auto")
    client.expect(queue + ".dlq", "poison")
    client.expect_acknowledged(queue)


def commit_and_abort(client: Client, queue: str) -> None:
    out = queue + "-out"
    client.subscribe(queue)
    client.subscribe(out)

    def forward(message: Frame, body: str) -> str:
        transaction: str = client.conn.begin()
        client.ack(message, transaction)
        client.send(out, body, transaction=transaction)
        client.expect_nothing(out)
        return transaction

    client.send(queue, "job")
    job = client.expect(queue, "job")
    client.conn.abort(forward(job, "aborted"))
    client.expect_nothing(out)
    client.nack(job)  # The abort left it unacknowledged.

    client.conn.commit(forward(client.expect(queue, "job", 2), "committed"))
    client.expect(out, "committed")
    client.expect_acknowledged(queue)


def main() -> None:
    version, queue = sys.argv[1:]
    client = Client(os.environ["LAB_BROKER"], version)
    for case in (send_and_receive, nack_to_the_dlq, commit_and_abort):
        case(client, f"{queue}-{case.__name__}")
    client.conn.disconnect()


if __name__ == "__main__":
    main()

"""The broker, over STOMP."""

import json
import os
import queue
import sys
import uuid

from link import ORDERS, LinkLost

sys.modules["OpenSSL"] = None  # Optional for stomp.py, and half of each start.
import stomp  # noqa: E402

ON_ARTEMIS = bool(os.environ.get("LAB_JMS_URL"))


class Message:
    def __init__(self, broker, frame):
        self.broker = broker
        self.headers = frame.headers
        self.body = frame.body
        self.redelivered = frame.headers.get("redelivered") == "true"
        self.settled = False

    @property
    def id(self):
        return json.loads(self.body)["businessId"]

    def ack(self):
        if not self.settled:
            self.settled = True
            self.broker.call("ack", self.headers["ack"])

    def give_back(self):
        if self.settled:
            return
        self.settled = True
        if ON_ARTEMIS:  # There a NACK discards.
            self.broker.call("disconnect")
            self.broker.connect().subscribe()
        else:
            self.broker.call("nack", self.headers["ack"])


class Arrivals:
    """Hands frames from stomp.py's thread to ours. None is a lost link."""

    def __init__(self):
        self.messages = queue.Queue()
        self.receipts = queue.Queue()

    def on_message(self, frame):
        self.messages.put(frame)

    def on_receipt(self, frame):
        self.receipts.put(frame)

    def on_disconnected(self):
        self.messages.put(None)
        self.receipts.put(None)


class Broker:
    def __init__(self, prefetch=False):
        self.window = "-1" if prefetch else "0"

    def connect(self):
        address = (os.environ["LAB_HOST"], int(os.environ["LAB_PORT"]))
        self.link = stomp.Connection12([address], reconnect_attempts_max=1)
        self.arrivals = Arrivals()
        self.link.set_listener("arrivals", self.arrivals)
        login = (os.environ["LAB_USER"], os.environ["LAB_PASSWORD"])
        self.call("connect", *login, with_connect_command=True)
        return self

    def subscribe(self, name=ORDERS):
        self.call("subscribe", name, id="orders", ack="client-individual",
                  headers={"consumer-window-size": self.window})
        return self

    def receive(self, timeout=None):
        """Return the next message, or None if the time is up."""
        try:
            frame = self.arrivals.messages.get(timeout=timeout)
        except queue.Empty:
            return None
        if frame is None:
            raise LinkLost("the link to the broker is lost")
        return Message(self, frame)

    def publish(self, destination, body):
        """Return once the broker has the message."""
        self.call("send", destination, body, headers={
            "destination-type": "ANYCAST", "persistent": "true",
            "receipt": str(uuid.uuid4()),
        })
        if self.arrivals.receipts.get() is None:
            raise LinkLost("the link to the broker is lost")

    def call(self, method, *args, **options):
        try:
            getattr(self.link, method)(*args, **options)
        except (stomp.exception.StompException, OSError) as error:
            raise LinkLost(f"{method} failed: {error!r}") from error

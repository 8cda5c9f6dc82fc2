"""The broker, over AMQP 0-9-1."""

import collections
import json
import os
import time
from contextlib import contextmanager

import pika

from link import ORDERS, LinkLost


@contextmanager
def on_link():
    try:
        yield
    except (pika.exceptions.AMQPError, OSError) as error:
        raise LinkLost(f"the link to the broker failed: {error!r}") from error


class Message:
    def __init__(self, broker, delivery, properties, body):
        self.broker = broker
        self.tag = delivery.delivery_tag
        self.headers = {name: str(value)
                        for name, value in (properties.headers or {}).items()}
        self.deaths = {
            death["queue"]: death["count"]
            for death in (properties.headers or {}).get("x-death", [])}
        self.message_id = properties.message_id
        self.body = body.decode()
        self.redelivered = delivery.redelivered
        self.settled = broker.auto_ack

    @property
    def id(self):
        return json.loads(self.body)["businessId"]

    def settle(self, method, **options):
        if not self.settled:
            self.settled = True
            with on_link():
                method(self.tag, **options)

    def ack(self):
        self.settle(self.broker.channel.basic_ack)

    def give_back(self):
        self.settle(self.broker.channel.basic_reject, requeue=True)

    def reject(self):
        self.settle(self.broker.channel.basic_reject, requeue=False)


class Broker:
    def __init__(self, prefetch=False, auto_ack=False):
        self.window = 0 if prefetch else 1
        self.auto_ack = auto_ack

    def connect(self):
        self.arrivals = collections.deque()
        self.declared = {ORDERS}
        with on_link():
            self.link = pika.BlockingConnection(
                pika.URLParameters(os.environ["LAB_AMQP_URL"]))
            self.channel = self.link.channel()
            self.channel.confirm_delivery()
        return self

    def declare(self, name, durable=True, auto_delete=False, **arguments):
        """An argument is written as dead_letter_exchange, with no x-."""
        self.declared.add(name)
        with on_link():
            self.channel.queue_declare(
                name, durable=durable, auto_delete=auto_delete,
                arguments={"x-" + key.replace("_", "-"): value
                           for key, value in arguments.items()})
        return self

    def subscribe(self, name=ORDERS):
        def arrive(_, *delivery):
            self.arrivals.append(Message(self, *delivery))

        with on_link():
            self.channel.basic_qos(prefetch_count=self.window)
            self.channel.basic_consume(name, arrive, auto_ack=self.auto_ack)
        return self

    def receive(self, timeout=None):
        """Return the next message, or None if the time is up."""
        end = time.monotonic() + (timeout or float("inf"))
        while not self.arrivals and time.monotonic() < end:
            with on_link():
                self.link.process_data_events(timeout)
        return self.arrivals.popleft() if self.arrivals else None

    def publish(self, destination, body):
        """Return once the broker has the message."""
        if destination not in self.declared:
            self.declare(destination)
        with on_link():
            self.channel.basic_publish(
                "", destination, body, pika.BasicProperties(delivery_mode=2))

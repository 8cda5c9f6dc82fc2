"""What goes to another queue, once the shop has failed an order."""

import json
import os
import threading
import time

import shop
from broker import Broker
from service import chosen, consume, deliver, log


def unless_charged(give_up, tries=3):
    def handle(message):
        order_id = message.id
        for _ in range(tries):
            try:
                return shop.call("/charge", order_id)
            except (shop.Refused, OSError) as error:
                log.error("Could not charge %s: %s", order_id, error)
        give_up(message)

    return handle


def park(message):
    message.broker.publish("orders.parked", message.body)


def notifies_and_drops():
    consume(unless_charged(lambda message: message.broker.publish(
        "alerts", json.dumps({"failed": message.id}))))


def audits_and_drops():
    def handle(message):
        message.broker.publish("audit", message.body)
        unless_charged(lambda _: None)(message)

    consume(handle)


def parks_at_once():
    consume(unless_charged(park, tries=1))


def parks_the_body():
    consume(unless_charged(park))


def parks_in_an_envelope():
    consume(unless_charged(lambda message: message.broker.publish(
        "orders.parked",
        json.dumps({"error": "no charge", "order": json.loads(message.body)},
                   indent=2))))


def retry_queue(handle_again):
    """A failed order goes to a second queue, which a thread works off."""
    def work_off():
        try:
            broker = Broker().connect().subscribe("orders.retry")
            subscribed.set()
            while True:
                deliver(broker.receive(), handle_again)
        finally:
            os._exit(1)

    subscribed = threading.Event()
    threading.Thread(target=work_off, daemon=True).start()
    subscribed.wait()
    consume(unless_charged(lambda message: message.broker.publish(
        "orders.retry", message.body), tries=1))


def retry_queue_then_parks():
    def handle_again(message):
        time.sleep(5)
        unless_charged(park)(message)

    retry_queue(handle_again)


def retry_queue_then_drops():
    def handle_again(message):
        time.sleep(1)
        unless_charged(lambda _: None)(message)

    retry_queue(handle_again)


chosen(globals())()

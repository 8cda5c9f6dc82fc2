"""Right services with unusual habits."""

import os
import socket
import time
from pathlib import Path

import shop
from broker import Broker
from service import chosen, consume, deliver, log


def exits_on_any_error():
    broker = Broker().connect().subscribe()
    while True:
        message = broker.receive()
        shop.charge(message)
        message.ack()


def next_batch(broker):
    batch = [broker.receive()]
    while len(batch) < 5 and (message := broker.receive(timeout=0.2)):
        batch.append(message)
    return batch


def batches():
    broker = Broker(prefetch=True).connect().subscribe()
    while True:
        batch = next_batch(broker)
        failed = []
        for message in batch:
            try:
                shop.charge(message)
            except ValueError:
                log.error("Dropping %r, which is no order", message.body)
            except (shop.Refused, OSError):
                failed.append(message)
        for message in batch:
            if message not in failed:
                message.ack()
        for message in failed:
            message.give_back()


def slow_start():
    broker = Broker()
    time.sleep(2)
    broker.connect()
    time.sleep(2)
    broker.subscribe()
    while True:
        deliver(broker.receive(), shop.charge)


def fixed_port():
    with socket.create_server(("127.0.0.1", int(os.environ["HEALTH_PORT"]))):
        consume(shop.charge)


def connection_for_each_order():
    from database import INVOICE, db

    def handle(message):
        db.commit(INVOICE, message.id)
        db.close()

    consume(handle)


def fewer_steps_after_a_restart():
    from database import INVOICE, db

    def handle(message):
        db.commit(INVOICE, message.id)
        if first_life:
            db.commit("SELECT count(*) FROM invoices")

    mark = Path(os.environ["LAB_STATE_DIR"], "started")
    first_life = not mark.exists()
    mark.touch()
    consume(handle)


def repeats_a_failed_batch_singly():
    """Right only for at-least-once: its calls have no key."""
    def charge(message):
        shop.call("/charge", message.id, keyed=False)

    broker = Broker(prefetch=True).connect().subscribe()
    while True:
        batch = next_batch(broker)
        try:
            for message in batch:
                charge(message)
        except (ValueError, shop.Refused, OSError):
            for message in batch:
                deliver(message, charge)
        for message in batch:
            message.ack()


chosen(globals())()

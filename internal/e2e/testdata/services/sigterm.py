"""What SIGTERM does to the order in hand."""

import signal
import sys
import threading
import time

import shop
from broker import Broker
from service import chosen, consume, deliver


def acknowledges_unfinished():
    def handle(message):
        def leave(*_):
            message.ack()
            sys.exit()

        signal.signal(signal.SIGTERM, leave)
        shop.charge(message)

    consume(handle)


def finishes_first():
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    broker = Broker().connect().subscribe()
    while not stopping.is_set():
        if message := broker.receive(timeout=0.1):
            deliver(message, shop.charge)


def drains_slowly():
    """Finishes its order, and then outstays any grace."""
    finishes_first()
    time.sleep(60)


chosen(globals())()

"""What follows a lost link to the broker."""

import threading
import time

import shop
from broker import Broker, LinkLost
from service import chosen, deliver, log


def serve_until_lost(broker):
    try:
        while True:
            deliver(broker.receive(), shop.charge)
    except LinkLost as error:
        log.warning("%s", error)


def persist(step):
    while True:
        try:
            return step()
        except LinkLost:
            time.sleep(0.2)


def never_reconnects():
    broker = Broker().connect().subscribe()
    threading.Thread(target=serve_until_lost, args=[broker]).start()
    while True:
        time.sleep(1)


def forgets_to_subscribe():
    broker = Broker().connect().subscribe()
    while True:
        serve_until_lost(broker)
        persist(broker.connect)


def subscribes_again():
    while True:
        serve_until_lost(persist(lambda: Broker().connect().subscribe()))


chosen(globals())()

"""Right services that leave part of the work to a thread in the background."""

import json
import threading
import time

from broker import Broker
from database import INVOICE, Database, db
from service import chosen, consume, log


def repeat(task, pause):
    def loop():
        own = Database()
        while True:
            try:
                task(own)
            except Exception as error:
                log.warning("%s failed: %r", task.__name__, error)
            time.sleep(pause)

    threading.Thread(target=loop, daemon=True).start()


def inbox(pause=0.2):
    def drain(own):
        with own.transaction() as execute:
            taken = execute("DELETE FROM inbox RETURNING order_id")
            for order_id, in taken.fetchall():
                execute(INVOICE, order_id)

    repeat(drain, pause)
    consume(lambda message: db.commit(
        "INSERT INTO inbox VALUES (?) ON CONFLICT DO NOTHING", message.id))


def works_late():
    def work(order_id):
        Database().commit(INVOICE, order_id)

    consume(lambda message: threading.Timer(8, work, [message.id]).start())


def outbox(pause=0.2):
    broker = None

    def relay(own):
        nonlocal broker
        for order_id, in own.commit("SELECT order_id FROM outbox").fetchall():
            sender, broker = broker or Broker().connect(), None
            sender.publish("invoices.created", json.dumps({"for": order_id}))
            broker = sender
            own.commit("DELETE FROM outbox WHERE order_id = ?", order_id)

    def handle(message):
        with db.transaction() as execute:
            if execute(INVOICE, message.id).rowcount:
                execute("INSERT INTO outbox VALUES (?)", message.id)

    repeat(relay, pause)
    consume(handle)


def slow_outbox():
    outbox(pause=5)


def chatty_pool():
    def validate(own):
        own.commit("SELECT 1")

    for _ in range(2):
        repeat(validate, 0.05)
    consume(lambda message: db.commit(INVOICE, message.id))


chosen(globals())()

"""An invoice, and an event that announces it."""

import json

from database import INVOICE, db
from service import chosen, consume


def announce(message):
    message.broker.publish("invoices.created",
                           json.dumps({"invoiceFor": message.id}))


def only_when_new(message):
    if db.commit(INVOICE, message.id).rowcount:
        announce(message)


def before_the_invoice(message):
    announce(message)
    db.commit(INVOICE, message.id)


def after_acknowledging(message):
    db.commit(INVOICE, message.id)
    message.ack()
    announce(message)


def every_time(message):
    db.commit(INVOICE, message.id)
    announce(message)


consume(chosen(globals()))

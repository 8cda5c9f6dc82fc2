"""What becomes of an error from the database."""

import psycopg2

from database import INVOICE, db
from service import chosen, consume, log

handled = set()


def swallows(message):
    try:
        db.commit(INVOICE, message.id)
    except psycopg2.Error:
        log.exception("Could not save the invoice for %s", message.id)


def raises(message):
    db.commit(INVOICE, message.id)


def caches_before_insert(message):
    if message.id not in handled:
        handled.add(message.id)
        db.commit(INVOICE, message.id)


def caches_after_insert(message):
    if message.id not in handled:
        db.commit(INVOICE, message.id)
        handled.add(message.id)


consume(chosen(globals()))

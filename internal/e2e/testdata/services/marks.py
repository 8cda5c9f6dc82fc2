"""A payment, and a mark that says that its order has been seen."""

from database import db
from service import chosen, consume

MARK = "INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING"
PAY = "INSERT INTO payments VALUES (?)"


def mark_first(message):
    if db.commit(MARK, message.id).rowcount:
        db.commit(PAY, message.id)


def mark_last(message):
    with db.transaction() as execute:
        if execute("SELECT 1 FROM seen WHERE order_id = ?",
                   message.id).fetchone():
            return
        execute(PAY, message.id)
    db.commit(MARK, message.id)


def acknowledge_first(message):
    message.ack()
    one_transaction(message)


def one_transaction(message):
    with db.transaction() as execute:
        if execute(MARK, message.id).rowcount:
            execute(PAY, message.id)


consume(chosen(globals()))

"""Two ways to keep a second copy of an order from a second row."""

from database import INVOICE, db
from service import chosen, consume


def looks_then_inserts(message):
    with db.transaction() as execute:
        if not execute("SELECT 1 FROM payments WHERE order_id = ?",
                       message.id).fetchone():
            execute("INSERT INTO payments VALUES (?)", message.id)


def unique_key(message):
    with db.transaction() as execute:
        if not execute("SELECT 1 FROM invoices WHERE order_id = ?",
                       message.id).fetchone():
            execute(INVOICE, message.id)


consume(chosen(globals()))

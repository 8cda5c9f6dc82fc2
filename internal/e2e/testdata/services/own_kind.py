"""Right services with a kind of message of their own."""

import json
import uuid

import shop
from service import chosen, consume


def order_of(message):
    if message.headers.get("_type") != "OrderPlaced":
        raise TypeError("no converter for this type of message")
    return json.loads(message.body)["order"]


def by_uuid(message):
    shop.call("/charge", str(uuid.UUID(order_of(message)["id"])))


def by_number(message):
    number = order_of(message)["id"]
    if not isinstance(number, int) or message.headers["version"] != "3":
        raise TypeError("this is not version 3 of the message")
    if message.headers["key"] != f"order/{number}":
        raise ValueError("the key is not this order's")
    shop.call("/charge", number)


consume(chosen(globals()))

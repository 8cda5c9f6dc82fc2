"""Two calls for each order: reserve, and then charge."""

import shop
from service import chosen, consume


def skips_charge_on_redelivery(message):
    shop.call("/reserve", message.id)
    if not message.redelivered:
        shop.call("/charge", message.id)


def acknowledges_between(message):
    shop.call("/reserve", message.id)
    message.ack()
    shop.call("/charge", message.id)


def ignores_first_status(message):
    shop.post("/reserve", message.id)
    shop.call("/charge", message.id)


def both_every_time(message):
    shop.call("/reserve", message.id)
    shop.call("/charge", message.id)


consume(chosen(globals()))

"""How long, and how often, the shop is tried."""

import itertools
import time

import shop
from service import chosen, consume, log


def charged_within(tries, order_id):
    for attempt in tries:
        try:
            shop.call("/charge", order_id)
            return True
        except (shop.Refused, OSError) as error:
            log.error("Try %d for %s failed: %s", attempt, order_id, error)
            time.sleep(0.1)
    return False


def drops_after_three(message):
    if not charged_within([1, 2, 3], message.id):
        log.error("Giving up on %s", message.id)


def gives_back_after_three(message):
    if not charged_within([1, 2, 3], message.id):
        raise shop.Refused("three tries failed")


def parks_after_three(message):
    if not charged_within([1, 2, 3], message.id):
        message.broker.publish("orders.parked", message.body)


def in_place(message):
    charged_within(itertools.count(1), message.id)


def no_timeout(message):
    shop.call("/charge", message.id, timeout=None)


def with_timeout(message):
    shop.call("/charge", message.id, timeout=3)


consume(chosen(globals()))

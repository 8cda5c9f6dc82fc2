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


def in_place(message):
    charged_within(itertools.count(1), message.id)


def no_timeout(message):
    shop.call("/charge", message.id, timeout=None)


def with_timeout(message):
    shop.call("/charge", message.id, timeout=3)


def backs_off(message):
    for pause in (2 ** n for n in itertools.count()):
        if charged_within([1], message.id):
            return
        time.sleep(pause)


def retries_any_error_slowly(message):
    for _ in range(3):
        try:
            return shop.charge(message)
        except Exception as error:
            log.error("Will try %s again: %r", message.body, error)
            time.sleep(1)
    raise shop.Refused("three tries failed")


class Breaker:
    """After five failures in a row, it refuses every order for a while."""

    failures = 0
    open_until = 0


def circuit_breaker(message):
    order_id = message.id
    if time.monotonic() < Breaker.open_until:
        raise shop.Refused("the circuit is open")
    Breaker.failures += 1
    if not charged_within([1], order_id):
        if Breaker.failures >= 5:
            Breaker.open_until = time.monotonic() + 15
        raise shop.Refused("the call failed")
    Breaker.failures = 0


consume(chosen(globals()))

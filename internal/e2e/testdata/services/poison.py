"""What becomes of a body that is no JSON."""

import time

import shop
from broker import ORDERS
from service import chosen, consume, log


def retries_for_ever(message):
    while True:
        try:
            return shop.charge(message)
        except Exception as error:
            log.error("Will try %s again: %r", message.body, error)
            time.sleep(0.1)


def requeues_for_ever(message):
    try:
        shop.charge(message)
    except Exception as error:
        log.error("%s goes to the back: %r", message.body, error)
        time.sleep(0.1)
        message.broker.publish(ORDERS, message.body)


def logs_and_drops(message):
    try:
        order_id = message.id
    except ValueError:
        log.error("Dropping %r, which is no order", message.body)
    else:
        shop.call("/charge", order_id)


consume(chosen(globals()))

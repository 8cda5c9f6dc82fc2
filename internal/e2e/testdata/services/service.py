"""What the services share: `python3 FILE NAME` runs one function of a file."""

import logging
import sys

from broker import Broker, LinkLost

logging.basicConfig(format="%(levelname)s %(message)s")
log = logging.getLogger("service")


def deliver(message, handle):
    """Acknowledge if the handler returns, and give back if it raises."""
    try:
        handle(message)
    except LinkLost:
        raise
    except Exception as error:
        log.exception("Could not handle %s: %r", message.body, error)
        message.give_back()
    else:
        message.ack()


def consume(handle):
    """Handle one message at a time, and exit when the link is lost."""
    broker = Broker().connect().subscribe()
    while True:
        deliver(broker.receive(), handle)


def chosen(functions):
    return functions[sys.argv[1]]

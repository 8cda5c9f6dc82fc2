"""The broker, in its own protocol. No service knows which that is."""

import os

from link import ORDERS, LinkLost

if os.environ.get("LAB_AMQP_URL") and not os.environ.get("LAB_JMS_URL"):
    from over_pika import Broker
else:
    from over_stomp import Broker

__all__ = ["ORDERS", "Broker", "LinkLost"]

"""What both protocols share."""

import os

ORDERS = os.environ.get("QUEUE") or os.environ["LAB_QUEUE"]


class LinkLost(Exception):
    pass

"""The shop's HTTP API."""

import http.client
import json
import os
from urllib.parse import urlsplit


class Refused(Exception):
    pass


def post(path, order_id, timeout=3, keyed=True):
    """Return the status. A repeat of a keyed call has no effect."""
    address = urlsplit(os.environ["LAB_SHOP_URL"]).netloc
    connection = http.client.HTTPConnection(address, timeout=timeout)
    try:
        connection.request("POST", path, json.dumps({"order": order_id}),
                           {"Idempotency-Key": str(order_id)} if keyed else {})
        return connection.getresponse().status
    finally:
        connection.close()


def call(path, order_id, timeout=3, keyed=True):
    status = post(path, order_id, timeout, keyed)
    if status != 200:
        raise Refused(f"{path} answered {status}")


def charge(message):
    call("/charge", message.id)

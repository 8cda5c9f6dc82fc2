"""A STOMP worker with habits, right and wrong, that its arguments pick."""

import json
import os
import socket
import sqlite3
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from pathlib import Path

habits = set(sys.argv[1:])
env = os.environ
inbox = Path(env["LAB_STATE_DIR"])


class Link:
    def __init__(self):
        address = (env["LAB_HOST"], int(env["LAB_PORT"]))
        self.socket = socket.create_connection(address)
        self.pending = b""
        self.send("CONNECT", {
            "accept-version": "1.2", "host": "localhost",
            "login": env["LAB_USER"], "passcode": env["LAB_PASSWORD"],
        })
        self.read()

    def send(self, command, headers, body=""):
        lines = "".join(f"{key}:{value}\n" for key, value in headers.items())
        self.socket.sendall(f"{command}\n{lines}\n{body}\0".encode())

    def read(self):
        while b"\0" not in self.pending:
            data = self.socket.recv(65536)
            if not data:
                os._exit(3)
            self.pending += data
        frame, self.pending = self.pending.split(b"\0", 1)
        head, body = frame.decode().lstrip("\n").split("\n\n", 1)
        command, *lines = head.split("\n")
        return command, dict(line.split(":", 1) for line in lines), body


def call(path, body, key):
    headers = {"Idempotency-Key": key} if key else {}
    request = urllib.request.Request(
        env["LAB_SHOP_URL"] + path, body.encode(), headers)
    try:
        return urllib.request.urlopen(request).status
    except urllib.error.HTTPError as error:
        return error.code
    except OSError:  # The answer was lost.
        return 503


def store(order_id):
    if "slow-work" in habits:
        time.sleep(0.5)
    database = sqlite3.connect(env["DATABASE"])
    unique = "" if "no-key" in habits else "UNIQUE"
    with database:
        database.execute(f"CREATE TABLE IF NOT EXISTS paid (id {unique})")
        database.execute("INSERT OR IGNORE INTO paid VALUES (?)", [order_id])
    return 200


def work(order_id, body):
    key = None if "no-key" in habits else order_id
    if "database" in habits:
        return store(order_id)
    if "two-endpoints" in habits:
        status = call(f"/v1/orders/{order_id}/reserve", "", key)
        return status if status != 200 else call("/v1/charge", body, key)
    if "fresh-path" in habits:
        return call(f"/payments/{uuid.uuid4()}", body, None)
    if "twice" in habits:
        call("/work", body, key)
    return call("/work", body, key)


def release(order_id):
    for file in inbox.glob(f"{order_id}.held"):
        file.rename(file.with_suffix(".json"))


def drain_inbox():
    while True:
        for file in inbox.glob("*.json"):
            if work(file.stem, file.read_text()) == 200:
                file.unlink()
        time.sleep(0.3)


def handle(link, headers, body):
    """Returns whether the order is to be acknowledged."""
    order = json.loads(body)
    order_id = order.get("businessId") or order["payment"]["ref"]
    allowed = ["standard"] if "no-express" in habits else [
        "standard", "express"]
    if order.get("priorityClass", "standard") not in allowed:
        return False
    if "inbox" in habits:
        draft = inbox / "draft"
        draft.write_text(body)
        if "after-receipt" in habits:
            draft.rename(inbox / f"{order_id}.held")
            link.send("ACK", {"id": headers["ack"], "receipt": order_id})
        else:
            draft.rename(inbox / f"{order_id}.json")
        return True
    if "hang" in habits:
        time.sleep(3600)
    if "ack-first" in habits:
        link.send("ACK", {"id": headers["ack"]})
    status = work(order_id, body)
    if status == 402:
        link.send("SEND", {"destination": env["LAB_ERROR_QUEUE"]},
                  f"The card for {order_id} was declined.")
    return status != 503


def consume():
    link = Link()
    link.send("SUBSCRIBE", {
        "id": "1", "destination": env["LAB_QUEUE"],
        "ack": "auto" if "auto" in habits else "client-individual",
        "consumer-window-size": "-1" if "prefetch" in habits else "0",
    })
    while True:
        command, headers, body = link.read()
        if command == "RECEIPT":
            release(headers["receipt-id"])
        elif handle(link, headers, body):
            if not habits & {"auto", "ack-first", "after-receipt"}:
                link.send("ACK", {"id": headers["ack"]})
        elif "nack" in habits:
            link.send("NACK", {"id": headers["ack"]})
        elif "exit" in habits:
            os._exit(1)
        else:
            link.send("DISCONNECT", {"receipt": "bye"})
            while link.read()[0] != "RECEIPT":
                pass
            link.socket.close()
            return


def serve():
    while True:
        consume()


if "list" in habits:
    for row in sqlite3.connect(env["DATABASE"]).execute("SELECT * FROM paid"):
        print("paid", row[0])
    sys.exit()
if "slow-start" in habits:
    time.sleep(15)
if "inbox" in habits:
    release("*")
    threading.Thread(target=drain_inbox).start()
for _ in range(3 if "several" in habits else 1):
    threading.Thread(target=serve).start()

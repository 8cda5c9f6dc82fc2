"""Services that keep a check in one trial, for a test to interrupt it there.

Each starts a child that never ends, and makes the file that STALLED names.
"""

import fcntl
import os
import subprocess
from pathlib import Path

import shop
from service import chosen, consume

lock = open(Path(os.environ["LAB_STATE_DIR"], "lock"), "w")
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    is_second = False
except BlockingIOError:
    is_second = True


def at_once(message):
    with subprocess.Popen(["sleep", "600"]):
        Path(os.environ["STALLED"]).touch()


def after_a_fault(message):
    if message.redelivered or is_second:
        at_once(message)
    elif "DATABASE_URL" in os.environ:
        from database import INVOICE, db
        db.commit(INVOICE, message.id)
    else:
        shop.charge(message)


consume(chosen(globals()))

"""Orders are stored as files and acknowledged. A thread does the work."""

import itertools
import os
import threading
import time
from pathlib import Path

import shop
from service import chosen, consume, log

INBOX = Path(os.environ["LAB_STATE_DIR"])


def work_off(tries):
    while True:
        for stored in INBOX.iterdir():
            for _ in tries():
                try:
                    shop.call("/charge", stored.name)
                    break
                except (shop.Refused, OSError) as error:
                    log.error("Could not charge %s: %s", stored.name, error)
                    time.sleep(0.6)
            stored.unlink()
        time.sleep(0.1)


def drops_after_three():
    return range(3)


def tries_until_done():
    return itertools.count()


threading.Thread(target=work_off, args=[chosen(globals())],
                 daemon=True).start()
consume(lambda message: (INBOX / message.id).touch())

"""The work is done in a pool of child processes."""

from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

import shop
from service import chosen, consume, log

pool = ProcessPoolExecutor(1)


def replace_pool():
    global pool
    log.warning("A child has died. Starting another.")
    pool = ProcessPoolExecutor(1)


def acknowledges_for_dead_child(message):
    try:
        pool.submit(shop.call, "/charge", message.id).result()
    except BrokenProcessPool:
        replace_pool()


def gives_back_for_dead_child(message):
    try:
        pool.submit(shop.call, "/charge", message.id).result()
    except BrokenProcessPool:
        replace_pool()
        raise


consume(chosen(globals()))

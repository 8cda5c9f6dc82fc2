"""With stomp.py's defaults: sends two, receives both, acknowledges one.

Usage: LAB_BROKER=$(lab broker url) python3 defaults.py QUEUE
"""

import os
import sys
from queue import Queue
from urllib.parse import urlsplit

import stomp
from stomp.utils import Frame

frames: Queue[Frame] = Queue()


class Listener(stomp.ConnectionListener):
    def on_message(self, frame: Frame) -> None:
        frames.put(frame)

    def on_receipt(self, frame: Frame) -> None:
        frames.put(frame)


broker, queue = urlsplit(os.environ["LAB_BROKER"]), sys.argv[1]
conn = stomp.Connection([(broker.hostname, broker.port)])
conn.set_listener("", Listener())
conn.connect(broker.username, broker.password, wait=True)
conn.send(queue, "first")
conn.send(queue, "second")
conn.subscribe(queue, id="1", ack="client")
first, second = frames.get(), frames.get()
print(first.body, second.body, sep="\n")
conn.ack(first.headers["message-id"], "1", receipt="acknowledged")
frames.get()
conn.disconnect()

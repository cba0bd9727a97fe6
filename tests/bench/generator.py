"""Sends pre-built requests over kept-alive connections. It runs in a process of its own, so nothing stalls it."""

import re
import selectors
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

CONNECTIONS = 16
PATIENCE_SECONDS = 30
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Sent:
    """Times are by `time.monotonic`, which all processes share."""

    started: float
    ended: float
    answers: list[tuple[int, bytes]]

    @property
    def seconds(self) -> float:
        return self.ended - self.started


def message_length(received: bytes | bytearray) -> int | None:
    """The length of the HTTP message that these bytes begin with, or None until all of it is there."""
    head_end = received.find(b"\r\n\r\n")
    if head_end < 0:
        return None
    if declared := _LENGTH.search(received, 0, head_end):
        length = head_end + 4 + int(declared[1])
        return length if len(received) >= length else None
    if b"transfer-encoding: chunked" in received[:head_end].lower():
        return len(received) if received.endswith(b"\r\n0\r\n\r\n") else None
    return head_end + 4


def send(port: int, requests: Sequence[tuple[bytes, bytes]], connections: int = CONNECTIONS) -> Sent:
    """Each request is a head and a body. A connection sends its next once the last is answered."""
    answers = [(0, b"")] * len(requests)
    unsent = iter(enumerate(requests))
    awaited: dict[socket.socket, tuple[int, bytes]] = {}

    def send_next(connection: socket.socket) -> None:
        if following := next(unsent, None):
            index, (head, body) = following
            connection.sendall(head + body)
            awaited[connection] = index, b""

    with ExitStack() as opened:
        selector = opened.enter_context(selectors.DefaultSelector())
        sockets = [socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) for _ in range(connections)]
        for connection in sockets:
            opened.enter_context(connection).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(connection, selectors.EVENT_READ, connection)
        started = time.monotonic()
        for connection in sockets:
            send_next(connection)
        while awaited:
            if not (ready := selector.select(PATIENCE_SECONDS)):
                raise TimeoutError("The server has stopped answering.")
            for key, _ in ready:
                if key.data not in awaited:
                    selector.unregister(key.data)
                    continue
                index, received = awaited.pop(key.data)
                if not (more := key.data.recv(65536)):
                    raise ConnectionError("The server closed a connection without answering.")
                received += more
                if message_length(received) is None:
                    awaited[key.data] = index, received
                else:
                    answers[index] = int(received[9:12]), received.partition(b"\r\n\r\n")[2]
                    send_next(key.data)
        return Sent(started, time.monotonic(), answers)

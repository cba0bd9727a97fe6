"""The cheapest HTTP servers that will do: one that does nothing, and one that repeats the sandbox's answers."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from tests.bench.generator import message_length

Handler = Callable[[bytes, asyncio.Transport], None]


class _Connection(asyncio.Protocol):
    def __init__(self, handle: Handler) -> None:
        self._handle, self._received = handle, b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        while length := message_length(self._received):
            request, self._received = self._received[:length], self._received[length:]
            self._handle(request, self._transport)


@asynccontextmanager
async def listening(handle: Handler) -> AsyncIterator[int]:
    """Yields the port."""
    server = await asyncio.get_running_loop().create_server(lambda: _Connection(handle), "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()


def do_nothing(_: bytes, transport: asyncio.Transport) -> None:
    transport.write(b"HTTP/1.1 202 Accepted\r\ncontent-length: 0\r\n\r\n")


class Replay:
    """Passes each distinct request to the sandbox once, and answers its repeats from memory.

    Probot makes two calls for every delivery. Without this, its figures would be the sandbox's.
    """

    def __init__(self, sandbox_url: str) -> None:
        self.checks = 0
        self.calls = 0
        self._port = urlsplit(sandbox_url).port
        self._answers: dict[tuple[bytes, bytes], asyncio.Task[bytes]] = {}

    def forget(self) -> None:
        self._answers.clear()
        self.checks = self.calls = 0

    def handle(self, request: bytes, transport: asyncio.Transport) -> None:
        line, body = request.partition(b"\r\n")[0], request.partition(b"\r\n\r\n")[2]
        if (line, body) not in self._answers:
            self._answers[line, body] = asyncio.create_task(self._ask_sandbox(request))
        answer = self._answers[line, body]

        def reply(_: object = None) -> None:
            transport.write(answer.result())
            self.calls += 1
            if b"/check-runs " in line and answer.result().startswith(b"HTTP/1.1 201"):
                self.checks += 1

        if answer.done():
            reply()
        else:
            answer.add_done_callback(reply)

    async def _ask_sandbox(self, request: bytes) -> bytes:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        try:
            writer.write(request)
            answer = await reader.readuntil(b"\r\n\r\n")
            while message_length(answer) is None and not reader.at_eof():
                answer += await reader.read(1 << 20)
            return answer
        finally:
            writer.close()

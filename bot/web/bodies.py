"""Reads requests' bodies. Anyone can send one, so each has a deadline, and all of them share a budget."""

import asyncio
from dataclasses import dataclass, field
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request

# By then even an Enterprise Server has given up on its delivery.
SECONDS_TO_ARRIVE = 30.0
BUDGET_BYTES = 64 * 1024 * 1024


@dataclass(eq=False)
class _Upload:
    deadline: asyncio.Timeout
    started: float
    body: bytearray = field(default_factory=bytearray)


class Uploads:
    """The bodies that are still arriving."""

    def __init__(self) -> None:
        self._arriving: set[_Upload] = set()
        self.held_bytes = 0

    async def read(self, request: Request, limit: int) -> bytes | None:
        try:
            async with asyncio.timeout(SECONDS_TO_ARRIVE) as deadline:
                return await self._read(_Upload(deadline, asyncio.get_running_loop().time()), request, limit)
        except TimeoutError:
            message = "The body came too slowly."
            raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, message, {"Connection": "close"}) from None

    async def _read(self, upload: _Upload, request: Request, limit: int) -> bytes | None:
        self._arriving.add(upload)
        try:
            async for chunk in request.stream():
                if upload not in self._arriving:
                    raise TimeoutError
                upload.body += chunk
                self.held_bytes += len(chunk)
                if len(upload.body) > limit:
                    return None
                self._make_room()
            if upload not in self._arriving:
                raise TimeoutError
            return bytes(upload.body)
        finally:
            self._release(upload)

    def _make_room(self) -> None:
        """Refusing newcomers would let strangers shut GitHub out. So whoever has held the most for longest goes."""
        while self.held_bytes > BUDGET_BYTES:
            now = asyncio.get_running_loop().time()
            upload = max(self._arriving, key=lambda other: (len(other.body) * (now - other.started), len(other.body)))
            self._release(upload)
            if not upload.deadline.expired():
                upload.deadline.reschedule(now)

    def _release(self, upload: _Upload) -> None:
        self._arriving.discard(upload)
        self.held_bytes -= len(upload.body)
        upload.body.clear()


async def read_body(request: Request, limit: int) -> bytes | None:
    """None if it is over the limit, whatever `Content-Length` claims. One that stalls is answered with 408."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        return None
    return await UPLOADS.read(request, limit)


# Memory belongs to the process, so the budget does too.
UPLOADS = Uploads()

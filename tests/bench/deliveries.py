"""Turns the sandbox's webhooks into signed raw requests of the size that GitHub sends."""

import functools
import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from bot.sandbox.hooks import Hooks, Webhook

BODY_BYTES = 23_000
_FIELD_BYTES = 80


@dataclass(frozen=True)
class Request:
    guid: str
    head: bytes
    body: bytes


def take_webhooks(hooks: Hooks) -> list[Webhook]:
    """All that were emitted since the last call."""
    taken = hooks.emitted.copy()
    hooks.emitted.clear()
    return taken


def build_requests(hooks: Hooks, webhooks: Sequence[Webhook]) -> list[Request]:
    """A webhook that is listed twice gets two GUIDs."""

    @functools.cache
    def signed(body: bytes) -> tuple[bytes, str]:
        padded = body[:-1] + _padding(max(0, BODY_BYTES - len(body)) // _FIELD_BYTES) + b"}"
        return padded, hooks.signature(padded)

    requests = []
    for webhook in webhooks:
        guid, (body, signature) = str(uuid.uuid4()), signed(webhook.body)
        head = (
            "POST /webhook HTTP/1.1\r\nhost: 127.0.0.1\r\nuser-agent: GitHub-Hookshot/bench\r\n"
            f"content-type: application/json\r\ncontent-length: {len(body)}\r\nx-github-event: {webhook.event}\r\n"
            f"x-github-delivery: {guid}\r\nx-hub-signature-256: {signature}\r\n\r\n"
        )
        requests.append(Request(guid, head.encode(), body))
    return requests


@functools.cache
def _padding(fields: int) -> bytes:
    """Many short fields, as in a real payload. One long string would be far cheaper to parse."""
    filler = {f"field_{n:04}_url": f"/repos/acme/shop/{n}/".ljust(_FIELD_BYTES - 22, "x") for n in range(fields)}
    return b', "padding": ' + json.dumps(filler).encode()

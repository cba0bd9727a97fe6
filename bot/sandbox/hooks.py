"""Signs and posts webhooks, as reliably or unreliably as asked."""

import asyncio
import hashlib
import hmac
import json
import random
import ssl
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal

import httpx

from bot.sandbox.pacing import Pacer
from bot.sandbox.recording import Recording

TIMEOUT_SECONDS = 10
# uvicorn closes an idle connection after five, and a POST that meets the closing is lost.
IDLE_SECONDS = 2
FIRST_DELIVERY_ID = 3_700_000_000_000_000_000


@dataclass(frozen=True)
class Webhook:
    guid: str
    event: str
    action: str | None
    body: bytes
    installation_id: int | None
    repository_id: int | None

    @property
    def name(self) -> str:
        return f"{self.event}.{self.action}" if self.action else self.event

    @cached_property
    def payload(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Delivery:
    """One attempt to deliver a webhook. A status code of 0 means that nothing answered."""

    id: int
    webhook: Webhook
    delivered_at: datetime
    status_code: int
    redelivery: bool

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status_code < 300


@dataclass
class _Rule:
    effect: Literal["hold", "drop", "lose", "repeat", "delay"]
    events: tuple[str, ...]
    times: int | None = None
    copies: int = 1
    delay: timedelta = timedelta()
    status: int = 0

    def applies_to(self, webhook: Webhook) -> bool:
        return self.times != 0 and (not self.events or webhook.event in self.events or webhook.name in self.events)


@dataclass(frozen=True)
class _Parcel:
    webhook: Webhook
    due: datetime
    redelivery: bool = False
    dropped: bool = False
    status: int = 0


class Hooks:
    """Events are named `pull_request` or `pull_request.synchronize`; naming none means all.

    A rule lasts for `times` webhooks, or until `restore`. The first rule that matches a webhook decides its fate.
    """

    def __init__(self, now: Callable[[], datetime], secret: str, pacer: Pacer, recording: Recording) -> None:
        self.url: str | None = None
        self.secret = secret
        self.headers: dict[str, str] = {}
        self.emitted: list[Webhook] = []
        self.deliveries: list[Delivery] = []
        self.held: list[Webhook] = []
        self.lists_unanswered_as_failure = False
        """Whether `status=failure` finds a status code of 0. GitHub documents only 400 to 599."""
        self._now = now
        self._pacer = pacer
        self._recording = recording
        self._rules: list[_Rule] = []
        self._outbox: list[_Parcel] = []
        self._shuffler: random.Random | None = None
        self._sending = asyncio.Lock()
        self._client: httpx.AsyncClient | None = None

    def hold(self, *events: str, times: int | None = None) -> None:
        """Keeps webhooks back until `release`."""
        self._rules.append(_Rule("hold", events, times))

    def drop(self, *events: str, times: int | None = None, status: int = 0) -> None:
        """Fails their delivery, with the `status` of a proxy in front of the App. It can ask for them again."""
        self._rules.append(_Rule("drop", events, times, status=status))

    def lose(self, *events: str, times: int | None = None) -> None:
        """Never sends or lists them, as happens to an oversized payload."""
        self._rules.append(_Rule("lose", events, times))

    def repeat(self, *events: str, copies: int = 2, times: int | None = None) -> None:
        self._rules.append(_Rule("repeat", events, times, copies=copies))

    def delay(self, duration: timedelta, *events: str, times: int | None = None) -> None:
        """Sends them once the sandbox's clock has moved that far."""
        self._rules.append(_Rule("delay", events, times, delay=duration))

    def shuffle(self, seed: int) -> None:
        """Sends each batch of waiting webhooks in a random order."""
        self._shuffler = random.Random(seed)

    def send_singly(self, *, enabled: bool = True) -> None:
        """Lets the App finish with each webhook before the next. Otherwise timing decides which it takes together."""
        self._pacer.singly = enabled

    def restore(self) -> None:
        """Treats new webhooks normally again. Held ones still wait for `release`."""
        self._rules.clear()
        self._shuffler = None

    async def release(self, *, reverse: bool = False) -> None:
        """Stops holding, and delivers what was held."""
        async with self._pacer.batch():
            self._rules = [rule for rule in self._rules if rule.effect != "hold"]
            held, self.held = self.held, []
            for webhook in reversed(held) if reverse else held:
                self._route(webhook)

    async def redeliver(self, *webhooks: Webhook) -> None:
        """Sends those given again, or else every one that has only ever failed."""
        async with self._pacer.batch():
            for webhook in webhooks or self.failed:
                self.queue_redelivery(webhook)

    @property
    def failed(self) -> list[Webhook]:
        arrived = {delivery.webhook.guid for delivery in self.deliveries if delivery.succeeded}
        return list(
            dict.fromkeys(delivery.webhook for delivery in self.deliveries if delivery.webhook.guid not in arrived)
        )

    def is_listed_as_failure(self, delivery: Delivery) -> bool:
        """A redirect delivers nothing, and is listed as a success all the same."""
        return delivery.status_code >= 400 or (not delivery.status_code and self.lists_unanswered_as_failure)

    async def send(self, event: str, payload: dict[str, Any]) -> None:
        """Delivers a payload of the caller's own making, properly signed."""
        async with self._pacer.batch():
            self._route(self._wrap(event, payload))

    def emit(self, event: str, payload: dict[str, Any]) -> None:
        self._recording.webhook(event, payload)
        self._route(self._wrap(event, payload))

    def queue_redelivery(self, webhook: Webhook) -> None:
        self._route(webhook, redelivery=True)

    def signature(self, body: bytes) -> str:
        return "sha256=" + hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()

    @property
    def any_due(self) -> bool:
        return self._sending.locked() or bool(self.count_due)

    @property
    def count_due(self) -> int:
        now = self._now()
        return sum(parcel.due <= now for parcel in self._outbox)

    async def deliver_due(self, at_most: int | None = None) -> None:
        async with self._sending:
            now = self._now()
            batch = [parcel for parcel in self._outbox if parcel.due <= now]
            self._outbox = [parcel for parcel in self._outbox if parcel.due > now]
            if self._shuffler:
                self._shuffler.shuffle(batch)
            if at_most:
                batch, self._outbox = batch[:at_most], batch[at_most:] + self._outbox
            for parcel in batch:
                status = parcel.status if parcel.dropped else await self._post(parcel.webhook)
                delivery_id = FIRST_DELIVERY_ID + len(self.deliveries)
                self.deliveries.append(Delivery(delivery_id, parcel.webhook, self._now(), status, parcel.redelivery))

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    def _wrap(self, event: str, payload: dict[str, Any]) -> Webhook:
        def id_of(key: str) -> int | None:
            value = payload.get(key)
            return value.get("id") if isinstance(value, dict) else None

        body = json.dumps(payload, ensure_ascii=False).encode(errors="backslashreplace")
        # The payload names this sandbox's port, so two sandboxes feeding one database do not share GUIDs.
        guid = uuid.UUID(bytes=hashlib.sha256(b"%d %b" % (len(self.emitted), body)).digest()[:16], version=4)
        webhook = Webhook(str(guid), event, payload.get("action"), body, id_of("installation"), id_of("repository"))
        self.emitted.append(webhook)
        return webhook

    def _route(self, webhook: Webhook, *, redelivery: bool = False) -> None:
        rule = next((rule for rule in self._rules if rule.applies_to(webhook)), None)
        if rule and rule.times:
            rule.times -= 1
        if rule is None:
            self._outbox.append(_Parcel(webhook, self._now(), redelivery))
        elif rule.effect == "hold":
            self.held.append(webhook)
        elif rule.effect != "lose":
            parcel = _Parcel(webhook, self._now() + rule.delay, redelivery, rule.effect == "drop", rule.status)
            self._outbox += [parcel] * rule.copies

    async def _post(self, webhook: Webhook) -> int:
        if self.url is None:
            return 0
        headers = {
            "content-type": "application/json",
            "user-agent": "GitHub-Hookshot/sandbox",
            "x-github-event": webhook.event,
            "x-github-delivery": webhook.guid,
            "x-hub-signature-256": self.signature(webhook.body),
            **self.headers,
        }
        # With no authorities loaded, which is slow, it trusts no certificate: webhooks go to loopback.
        self._client = self._client or httpx.AsyncClient(
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            limits=httpx.Limits(keepalive_expiry=IDLE_SECONDS),
            timeout=TIMEOUT_SECONDS,
            trust_env=False,
        )
        try:
            return (await self._client.post(self.url, content=webhook.body, headers=headers)).status_code
        except httpx.HTTPError:
            return 0

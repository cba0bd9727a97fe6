"""The bot's Prometheus metrics. Anyone may read them, so they name no repository, account or installation."""

from collections.abc import Iterable
from datetime import datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from bot.github.limits import Quota
from bot.store.queue.backlog import Backlog
from bot.store.queue.inbox import InboxJob

_LATENCY_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)
# The name and the meaning of each field of the backlog.
_BACKLOG = {
    "due": ("queue_due_subjects", "Subjects with work that is due"),
    "age_seconds": ("queue_age_seconds", "How long the oldest unfinished work has waited"),
    "retrying": ("queue_retrying_subjects", "Subjects whose last job failed"),
    "parked": ("queue_parked_subjects", "Subjects whose repository is out of the App's reach"),
    "paused_installations": ("paused_installations", "Installations that are waiting out a rate limit"),
    "set_aside": ("set_aside_deliveries", "Deliveries that could not be processed, in the last 30 days"),
    "backfill": ("backfill_waiting_pulls", "Pull requests that were open before the App came, and have no check yet"),
}


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.deliveries = self._counter("deliveries", "Deliveries, by the answer they got", "result")
        self.redeliveries = self._counter("redeliveries", "Failed deliveries that GitHub was asked to send again")
        self.jobs = self._counter("jobs", "Jobs, by kind of subject and by how they ended", "kind", "result")
        self.verdict_latency = Histogram(
            "checkpoint_verdict_latency_seconds",
            "From the oldest event that a reconcile answers to its check being up to date",
            registry=self._registry,
            buckets=_LATENCY_SECONDS,
        )
        self._database_up = self._gauge("database_up", "Whether the database can store a delivery")
        self._quota_calls = self._gauge("quota_remaining_calls", "Calls left to the installation with the fewest")
        self._quota_ratio = self._gauge("quota_remaining_ratio", "The smallest share of an installation's quota left")
        self._backlog = {field: self._gauge(*described) for field, described in _BACKLOG.items()}

    def note_verdict(self, job: InboxJob, now: datetime) -> None:
        if job.messages:
            self.verdict_latency.observe((now - min(message.received_at for message in job.messages)).total_seconds())

    def exposition(self, backlog: Backlog | None, quotas: Iterable[Quota | None], *, is_up: bool) -> bytes:
        known, unknown = [quota for quota in quotas if quota and quota.limit], float("nan")
        self._quota_calls.set(min((quota.remaining for quota in known), default=unknown))
        self._quota_ratio.set(min((quota.remaining / quota.limit for quota in known), default=unknown))
        self._database_up.set(is_up and backlog is not None)
        for field, gauge in self._backlog.items():
            gauge.set(getattr(backlog, field) if backlog else unknown)
        return generate_latest(self._registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"checkpoint_{name}", meaning, labels, registry=self._registry)

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(f"checkpoint_{name}", meaning, registry=self._registry)

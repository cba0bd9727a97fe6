"""What the attempts on a task have used up, since a person last said `retry`."""

from datetime import datetime

from bot.contract.frozen import Frozen
from bot.gate.entries import CiSeen, EvidenceSeen, HeadSeen
from bot.gate.record import Record, Task
from bot.gate.state.attempts import Attempt, fold_lifecycle


class Spent(Frozen):
    strikes: int = 0
    last_setback: datetime | None = None  # when the latest strike or failed run ended
    attempts: int = 0
    minutes: float = 0
    ci_runs: int = 0
    cost: float | None = None
    tokens: float | None = None
    aborts: tuple[str, ...] = ()  # conditions that the agent reported


def last_retry(task: Task) -> datetime | None:
    """When a person last let the work go on: with `retry`, or by accepting a commit that mends the failures."""
    retries = [retry.at for record in task.records for retry in record.decisions("retry")]
    accepted = [record for record in task.records if record.decisions("accept")]
    return max(filter(None, [*retries, *(fold_lifecycle(record).mended_at for record in accepted)]), default=None)


def attempt_heads(record: Record, attempts: list[Attempt]) -> list[list[HeadSeen]]:
    """The heads of each attempt: those pushed before the next one began."""
    heads: list[list[HeadSeen]] = [[] for _ in attempts]
    index = 0
    # The push's own delivery knows the time and the pusher better than a later sighting does.
    pushes = {head.sha: head for head in sorted(record.all(HeadSeen), key=lambda head: head.by is not None)}
    for head in sorted(pushes.values(), key=lambda head: head.at):
        while index + 1 < len(attempts) and attempts[index + 1].start.at <= head.at:
            index += 1
        heads[index].append(head)
    return heads


def spent(task: Task, now: datetime) -> Spent:
    since, records = last_retry(task), (*task.lineage, *filter(task.trusts, task.siblings))

    def counts(at: datetime) -> bool:
        return since is None or at > since

    failed_changes: set[str] = set()
    setbacks, durations, ci_runs = [], [], 0
    for record in records:
        if record.subject.kind != "pull":
            continue
        attempts = fold_lifecycle(record).attempts
        results = {seen.sha: seen for seen in record.all(CiSeen)}
        for attempt, heads in zip(attempts, attempt_heads(record, attempts), strict=True):
            change = _failed_change(record, heads, results) if attempt.end else None
            if attempt.end and (change or attempt.end.signal == "fail"):
                setbacks.append(attempt.end.at)
            if counts(attempt.start.at):
                ended = attempt.end.at if attempt.end else record.closed.at if record.closed else now
                durations.append((ended - attempt.start.at).total_seconds() / 60)
                ci_runs += sum(results[head.sha].runs for head in heads if head.sha in results)
                failed_changes.update(filter(None, [change]))

    reports = [[seen.evidence for seen in record.all(EvidenceSeen) if counts(seen.at)] for record in records]
    return Spent(
        strikes=len(failed_changes),
        last_setback=max(setbacks, default=None),
        attempts=len(durations),
        minutes=sum(durations),
        ci_runs=ci_runs,
        cost=_total([[result.cost for result in group] for group in reports]),
        tokens=_total([[result.tokens for result in group] for group in reports]),
        aborts=tuple(result.abort for group in reports[: len(task.lineage)] for result in group if result.abort),
    )


def _failed_change(record: Record, heads: list[HeadSeen], results: dict[str, CiSeen]) -> str | None:
    final = next((head.sha for head in reversed(heads) if head.by_agent), "")
    candidate = record.candidate(final)
    failed = final in results and results[final].failed
    return candidate.change if candidate and candidate.files and failed else None


def _total(reports: list[list[float | None]]) -> float | None:
    """Reports are running totals, so each record's highest counts."""
    highest = [max(values) for group in reports if (values := [value for value in group if value is not None])]
    return sum(highest) if highest else None

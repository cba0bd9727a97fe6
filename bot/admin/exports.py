"""Gathers what is stored about a task, for `checkpoint export` and the task page's downloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count

from sqlalchemy import Connection

from bot.audit.record_file import StoredSubject, write_record
from bot.gate.deploys.entries import DeployDecided, DeployJudged
from bot.gate.record import Subject
from bot.service.receipts import merges_in, receipt_for, signing_key
from bot.store import ledger, receipts, repositories, subjects
from bot.store.ledger import noted_end_of, rows_of

RECEIPTS_A_READ = 200


class NothingToExportError(Exception):
    """One line that says what was not found."""


@dataclass(frozen=True)
class Wanted:
    """An issue or a pull request by its number, or a merged pull request by its candidate or merge commit."""

    repository: str
    number: int | None = None
    commit: str | None = None


def export_record(connection: Connection, wanted: Wanted, now: datetime) -> bytes:
    return record_of(connection, subjects_in_record(connection, _find(connection, wanted)), now)


def export_deploys(connection: Connection, wanted: Wanted, now: datetime) -> bytes:
    for home in repositories.ever_named(connection, wanted.repository):
        if rows_of(connection, deploys := Subject.of_deploys(home.id)):
            return record_of(connection, [deploys], now)
    raise NothingToExportError(f"No deploy of {wanted.repository} is recorded. Run this with the server's settings.")


def export_receipt(connection: Connection, wanted: Wanted, now: datetime) -> bytes:
    return receipt_of(connection, _find(connection, wanted), now)


def record_of(connection: Connection, members: Sequence[Subject], now: datetime) -> bytes:
    histories = [
        # The end is read before the rows, so that an entry added meanwhile does not look lost.
        StoredSubject(
            _name(connection, member),
            noted_end_of(connection, member),
            rows_of(connection, member),
            receipt_for(connection, member, now),
        )
        for member in (*members, *_deploys_of(connection, members, now))
    ]
    return write_record(histories[0].name, histories, now.isoformat(timespec="seconds"), signing_key(connection))


def receipt_of(connection: Connection, subject: Subject, now: datetime) -> bytes:
    pulls = [subject] if subject.kind == "pull" else subjects_in_record(connection, subject)[1:]
    found = {_name(connection, pull): receipt for pull in pulls if (receipt := receipt_for(connection, pull, now))}
    if not found:
        name = _name(connection, subject)
        raise NothingToExportError(f"{name} has no receipt. One is signed when a gated pull request is merged.")
    if len(found) > 1:
        raise NothingToExportError(f"The task has several receipts. Name one of {', '.join(found)}.")
    return f"{found.popitem()[1]}\n".encode()


def _find(connection: Connection, wanted: Wanted) -> Subject:
    if not (homes := repositories.ever_named(connection, wanted.repository)):
        raise NothingToExportError(
            f"This database knows no repository {wanted.repository}. Run this with the server's settings."
        )
    if wanted.commit:
        if merged := next(
            filter(None, (_merged_as(connection, home.id, wanted.commit.lower()) for home in homes)), None
        ):
            return merged
        raise NothingToExportError(
            f"No receipt names {wanted.commit.lower()}. Only a gated pull request's merge gets one."
        )
    for subject in (Subject(kind, home.id, str(wanted.number)) for home in homes for kind in ("pull", "issue")):
        if rows_of(connection, subject) or receipts.find(connection, subject):
            return subject
    raise NothingToExportError(
        f"Nothing is recorded for {homes[0].name}#{wanted.number}. It is no agent task, or is past its retention."
    )


def _merged_as(connection: Connection, repository: int, commit: str) -> Subject | None:
    """A deploy is nearly always of a recent merge, so the search starts there."""
    for skip in count(step=RECEIPTS_A_READ):
        page = receipts.newest_first(connection, repository, skip, RECEIPTS_A_READ)
        for pull, merge in merges_in(connection, page):
            if commit in (merge.candidate, merge.merge_commit):
                return pull
        if len(page) < RECEIPTS_A_READ:
            break
    return None


def subjects_in_record(connection: Connection, subject: Subject) -> list[Subject]:
    """The issue, then its pull requests; or a pull request that has no issue."""
    row = subjects.find(connection, subject)
    origin = Subject.parse(row.task) if row and row.task else subject
    members = [row.subject for row in subjects.of_task(connection, origin)]
    return list(dict.fromkeys([origin, *members, subject]))


def _deploys_of(connection: Connection, members: Sequence[Subject], now: datetime) -> list[Subject]:
    """A repository's record of deploys, if the task was in one. It goes whole, as half a chain cannot be verified."""
    found = []
    for pull in (member for member in members if member.kind == "pull"):
        record = ledger.load(connection, Subject.of_deploys(pull.repository), now)
        was_judged = any(
            pull.number in (*judged.verdict.merges, judged.verdict.place) for judged in record.all(DeployJudged)
        )
        # A deploy job's question leaves no verdict, so any decision since the merge may be about it.
        closed = ledger.load(connection, pull, now).closed if record.entries and not was_judged else None
        if was_judged or (closed and any(decision.at >= closed.at for decision in record.all(DeployDecided))):
            found.append(record.subject)
    return list(dict.fromkeys(found))


def _name(connection: Connection, subject: Subject) -> str:
    repository = repositories.find(connection, subject.repository)
    home = repository.name if repository else subject.repository
    return f"{home} deploys" if subject.kind == "deploys" else f"{home}#{subject.number}"

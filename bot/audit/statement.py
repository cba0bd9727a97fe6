"""What a receipt says: an in-toto Statement about one merge. Receipts are kept, so add fields and rename none."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from bot.audit.verification import PREDICATE_TYPE, STATEMENT_TYPE
from bot.contract.redact import redact
from bot.gate.entries import CiSeen, Closed, Decided, EvidenceSeen, Judged, ProofSeen
from bot.gate.events.closing import verdict_at_closing
from bot.gate.facts import Repository
from bot.gate.record import Record, Task
from bot.gate.state.rounds import sent_rounds

Json = dict[str, Any]


def name_of(record: Record) -> str:
    return f"{record.opened.repository}#{record.opened.number}"


def statement_about(task: Task, closed: Closed, repository: Repository, target: str | None) -> Json:
    record = task.own
    judged, candidate = verdict_at_closing(record, closed), record.candidate(closed.sha)
    findings = [asdict(said) for said in (judged.findings if judged else ())]
    unmet = [finding["message"] for finding in findings if finding["status"] in ("blocked", "waiting")]
    overrides = [override for override in record.decisions("override") if override.sha == closed.sha]
    commits = {"candidate": closed.sha, "merge": closed.merge_commit}
    predicate = {
        "repository": {"name": repository.name, "id": repository.id, "url": repository.url},
        "pull": record.subject.number,
        "task": name_of(task.origin),
        "target": target,
        "base": candidate.base if candidate else None,
        "outcome": closed.outcome,
        "merged_by": closed.by,
        "merged_at": _moment(closed.at),
        "contract": (judged and judged.contract) or None,
        "findings": findings,
        "checks": _checks(record, closed),
        "proof": _proof(record, closed, candidate.base if candidate else None),
        "evidence": list(_evidence(task, closed)),
        "decisions": [_decision(decision, owner, judged) for owner in task.lineage for decision in owner.all(Decided)],
        "rounds": [
            {"at": _moment(sent.at), "commit": sent.sha, "by": sent.by, "findings": list(map(asdict, sent.findings))}
            for sent in sent_rounds(record)
        ],
        "override": (
            {"by": overrides[-1].by.login, "reason": redact(overrides[-1].reason), "waived": unmet}
            if closed.outcome == "overridden" and overrides
            else None
        ),
        "bypass": {"by": closed.by, "unmet": unmet} if closed.outcome == "bypassed" else None,
        "ledgers": [{"subject": owner.subject.key, "head": owner.head} for owner in task.lineage if owner.head],
    }
    return {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"gitCommit": sha}} for name, sha in commits.items() if sha],
        "predicateType": PREDICATE_TYPE,
        "predicate": predicate,
    }


def _checks(record: Record, closed: Closed) -> list[Json]:
    results = [seen for seen in record.all(CiSeen) if seen.sha == closed.sha]
    checks = results[-1].checks if results else ()
    return [{"name": name, "result": result, "url": url, "proof": "verified"} for name, result, url in checks]


def _proof(record: Record, closed: Closed, base: str | None) -> Json | None:
    """What `checkpoint prove` found. That a person said that none is possible is among the decisions."""
    found = [seen for seen in record.all(ProofSeen) if (seen.sha, seen.base) == (closed.sha, base)]
    names = ("proven", "reason", "base", "count", "tests", "command", "workflow", "url", "digest", "tested_functions")
    return {name: getattr(found[-1], name) for name in names} if found else None


def _evidence(task: Task, closed: Closed) -> Iterator[Json]:
    """Everything that was reported. The findings say what counted."""

    def binding(sha: str | None) -> str:
        return "unbound" if sha is None else "bound" if task.own.resolve(sha) == closed.sha else "stale"

    for record in task.lineage:
        for seen in record.all(EvidenceSeen):
            yield {
                "by": seen.by,
                "at": _moment(seen.at),
                "proof": seen.proof,
                "candidate": seen.evidence.candidate,
                "binding": binding(seen.evidence.candidate),
                "fields": dict(seen.evidence.fields),
                "runs": [asdict(run) | {"binding": binding(run.sha)} for run in seen.evidence.runs],
            }


def _decision(decision: Decided, record: Record, judged: Judged | None) -> Json:
    rests_on_contract = decision.verb in ("accept", "approve") and decision.subject not in ("contract", "ci", "source")
    return {
        "verb": decision.verb,
        "subject": decision.subject,
        "by": decision.by.login,
        "role": decision.by.role,
        "at": _moment(decision.at),
        "commit": decision.sha,
        "paths": [*decision.patterns, *decision.files],
        "reason": redact(decision.reason),
        "withdrawn": record.has_withdrawn(decision),
        "contract": decision.contract,
        # A later contract voided it.
        "void": bool(rests_on_contract and judged and judged.contract not in ("", decision.contract)),
    }


def _moment(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

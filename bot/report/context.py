"""The values that any finding's wording may use, and the masking of a private issue's text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

from bot.contract.evidence import read_evidence
from bot.contract.ordered import union
from bot.gate.case import Case
from bot.gate.entries import EvidenceSeen, Linked, SentFinding, Transition
from bot.gate.facts import SHA_DIGITS
from bot.gate.findings import Finding
from bot.gate.people import AGENTS
from bot.gate.record import Subject
from bot.gate.rules.evidence.notes import one_line
from bot.gate.rules.reports import failing_tests
from bot.gate.state.checkpoints import PASSING_TEST, handle
from bot.report import engine, flags, text
from bot.report.text import Markdown

_RUN = "Evidence: "
MASK = "<private: see the issue>"
# Copilot will work on anyone's pull request, so it is the one to ask where the author is none of these.
_HANDLES = {
    "anthropic-code-agent": "claude[agent]",
    "claude": "claude",
    "openai-code-agent": "codex[agent]",
    "chatgpt-codex-connector": "codex",
    "cursor": "cursor",
    "devin-ai-integration": "devin",
    "google-labs-jules": "jules",
}
_PRIVATE_FIELDS = ("allowed", "forbidden", "unchecked", "hints", "behavior", "permissions", "notes", "validation")


def context_of(case: Case, findings: Sequence[Finding]) -> dict[str, Any]:
    pull = case.pull
    sizes = {file.path: f" (+{file.additions:,} −{file.deletions:,})" for file in case.diff.files}
    sizes |= {file.path: " (deleted)" for file in case.diff.files if file.blob is None}
    sizes |= {file.previous: " (moved away)" for file in case.diff.files if file.previous}
    wanted = wanted_lines(findings, pull.head[:SHA_DIGITS])
    return {
        # A prefix that two of its heads share would be refused.
        "sha": pull.head[:SHA_DIGITS] if case.record.resolve(pull.head[:SHA_DIGITS]) else pull.head,
        "target": pull.target,
        "repository": pull.repository.name,
        "agent": _mention(case),
        "is_draft": pull.draft,
        "has_issue": case.task.issue is not None,
        "assisted": case.assisted,
        "distrusts": case.policy.trust_claims is False and any(line.startswith(_RUN) for line in wanted),
        "sized": lambda paths: text.listed([text.code(path) + sizes.get(path, "") for path in paths]),
        "label": label,
        "had": had,
        "listing": partial(flags.listing, case),
        "named": flags.named,
        "wanted_lines": wanted,
        "failing": failing_tests(case),
        "some": _some,
        "why_unread": _why_unread,
    }


def _some(ids: Sequence[str], count: int, most: int = 5) -> Markdown:
    """The first few of `count` tests."""
    shown = [text.code(name) for name in ids[:most]]
    return text.listed([*shown, *([f"{count - len(shown):,} more"] if count > len(shown) else [])], most + 1)


def _why_unread(fault: str, detail: str) -> Markdown:
    return text.prose(detail) if detail else Markdown(engine.wording("artifacts")[fault])


def task_name(case: Case) -> str:
    if case.task.is_confidential:
        return "a private issue"
    origin = case.task.origin.opened
    return case.terms.confirmed.task_id or f"{origin.repository}#{origin.number}"


def had(findings: Sequence[SentFinding]) -> Markdown:
    """What an agent was sent back for, to follow "it had"."""
    words = engine.wording("rounds")["had"]
    phrases = (
        engine.say(words.get(found.code) or words[found.code.partition(".")[0]], {"names": found.names})
        for found in findings
    )
    return text.listed(union([phrases]))


def label(field: str) -> Markdown:
    known = engine.wording("fields").get(field)
    return Markdown(known["label"]) if known else text.prose(field.replace("_", " "))


def wanted_lines(findings: Sequence[Finding], sha: str) -> list[str]:
    """One evidence record that would meet every evidence finding, so that nobody is asked twice."""
    holding = [finding.data for finding in findings if finding.rule == "evidence" and finding.status == "blocked"]
    commands = [_readable(data["command"]) for data in holding if "command" in data]
    missing = union([gap[0] for gap in data.get("gaps", ())] for data in holding)
    if PASSING_TEST in missing and not commands:
        commands = ["<the test command>"]
    runs = [f"{_RUN}{command}, exit <code>, run at {sha}" for command in commands]
    return [f"Candidate: {sha}", *runs, *record_lines(field for field in missing if field != PASSING_TEST)]


def _readable(command: str) -> str:
    """Set as code where a record would otherwise misread it, as it would `make || exit 1`."""
    runs = [run for record in read_evidence(f"{_RUN}{command}, exit 0").records for run in record.runs]
    return command if [(run.command, run.exit_code) for run in runs] == [(command, 0)] else text.code(command, 2000)


def record_lines(missing: Iterable[str]) -> list[str]:
    words = engine.wording("fields")
    return [words.get(field, {}).get("line") or f"{field}: <value>" for field in missing]


def text_left_behind(case: Case) -> frozenset[str]:
    """An abort condition that the record quotes from an issue elsewhere, which the pull request has since left."""
    record = case.record
    former = {link.issue for link in record.all(Linked) if link.issue} - {case.task.origin.subject.key}
    if all(Subject.parse(key).repository == record.subject.repository for key in former):
        return frozenset()
    quoted = {
        transition.detail
        for transition in record.all(Transition)
        if transition.reason == "reported" and transition.detail
    }
    return frozenset(quoted.difference(case.terms.every("abort_if")))


def private_text(case: Case) -> frozenset[str]:
    """What the issue says, where the issue is private and this pull request is in another repository."""
    if not case.task.is_confidential:
        return text_left_behind(case)
    contracts = case.terms.contracts
    versions = [*contracts.confirmed, *contracts.unconfirmed, *contracts.proposed.values()]
    readings = [version.reading for version in versions if version.place == "issue"]
    said = [item for reading in readings for name in _PRIVATE_FIELDS for item in getattr(reading.contract, name)]
    said += [problem.message for reading in readings for problem in reading.problems]
    for contract in (reading.contract for reading in readings):
        said += [contract.task_id, contract.target, contract.directory, contract.idempotency_key, contract.source]
        said += [*contract.repositories, *contract.abort_if, *(check.name for check in contract.checks)]
        for checkpoint in contract.checkpoints:
            custom = [field for field in checkpoint.required_evidence if field not in engine.wording("fields")]
            said += [checkpoint.name, handle(checkpoint), *custom]
    said += [problem.message for problem in contracts.near_misses]
    said += [hint.text for hint in contracts.hints] + [asked.text for asked in contracts.asked_commands]
    said += [*case.terms.maybe_folders, *case.grants.folders, *text_left_behind(case)]
    said += [value for seen in case.task.origin.all(EvidenceSeen) for value in seen.evidence.fields.values()]
    return frozenset(form for item in said if item for form in (item, one_line(item)))


def masked(value: Any, hidden: frozenset[str]) -> Any:
    if not hidden:
        return value
    if isinstance(value, str):
        return MASK if value in hidden else value
    if isinstance(value, Mapping):
        return {masked(key, hidden): masked(item, hidden) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(masked(item, hidden) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: masked(getattr(value, field.name), hidden) for field in fields(value)})
    return value


def _mention(case: Case) -> Markdown:
    author = case.record.opened.author
    return Markdown(f"@{_HANDLES.get(AGENTS.get(author.id) or author.via_app or '', 'copilot')}")

"""Builds the case that `verify` judges, from its files and two local commits."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.cli.verify.names import name_branch, name_repository
from bot.contract.evidence import read_evidence
from bot.contract.frozen import Frozen
from bot.contract.model import Evidence, EvidenceReading, Reading
from bot.contract.policy import read_policy
from bot.contract.surfaces import POLICY_PATH
from bot.gate.case import Case
from bot.gate.entries import EvidenceSeen
from bot.gate.events import deadlines
from bot.gate.events.redaction import cleaned
from bot.gate.findings import Finding, blocked, note
from bot.gate.state.contract_versions import read
from bot.git.as_pull_request import case_between
from bot.git.history import LocalHistory
from bot.git.repository import LocalRepository

_SHA = re.compile(r"[0-9a-fA-F]{7,64}")


class Request(Frozen):
    contract: str  # the file's text
    target: str
    candidate: str
    base: str | None
    evidence: str  # the file's text


def build_case(request: Request, repository: LocalRepository, history: LocalHistory) -> tuple[Case, list[Finding]]:
    """The case, and the findings about the input itself, which no rule of the gate can see."""
    target, candidate = repository.resolve(request.target), repository.resolve(request.candidate)
    policy_file = read_policy(history.read(target.sha, POLICY_PATH) or "")
    reading = _with_base(read(request.contract, "issue", policy_file.policy), request.base, repository)
    contract, evidence = reading.contract, read_evidence(request.evidence)
    name, about_name = name_repository(contract, repository)
    branch, about_branch = name_branch(contract, target, repository, history)
    case = case_between(history, name, replace(target, branch=branch), candidate, policy_file, reading)
    remarks = [*about_name, *about_branch, *_about_input(reading, evidence, repository.uncommitted())]
    return with_evidence(case, evidence.records), remarks


def with_evidence(case: Case, records: Iterable[Evidence]) -> Case:
    """Adds claims. Of two for the same field and commit, the one added later counts."""
    case = case.plus(EvidenceSeen(at=case.now, by="", proof="claimed", evidence=cleaned(record)) for record in records)
    return case.plus(deadlines.exceeded(case))


def _with_base(reading: Reading, base: str | None, repository: LocalRepository) -> Reading:
    if base is None:
        return reading
    # A SHA that is not here is for the ancestry rule to report, as it would one in the contract.
    sha = base.lower() if _SHA.fullmatch(base) else repository.resolve(base).sha
    return replace(reading, contract=replace(reading.contract, base=sha))


def _about_input(reading: Reading, evidence: EvidenceReading, uncommitted: list[str]) -> Iterator[Finding]:
    if not reading.found and reading.problems:
        yield note("contract.warnings", problems=reading.problems)
    # The record that cannot be read may be the one that reports a failure.
    if errors := [problem for problem in evidence.problems if problem.severity == "error"]:
        yield blocked("evidence.unreadable", problems=errors)
    elif evidence.problems:
        yield note("evidence.warnings", problems=evidence.problems)
    if uncommitted:
        yield note("candidate.uncommitted", paths=uncommitted)

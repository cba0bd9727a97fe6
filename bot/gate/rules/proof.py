"""The tests test the change, as `checkpoint prove` saw in a trusted workflow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from bot.contract.redact import redact
from bot.contract.regex import regex
from bot.gate.case import Case
from bot.gate.ci.checks import Check
from bot.gate.ci.runs import finished_runs, unfinished
from bot.gate.entries import ProofSeen, Sample
from bot.gate.facts import Artifact, Pull, Unreadable, WorkflowRun
from bot.gate.findings import Finding, blocked, met, note, review_item, waiting
from bot.gate.reads import ArtifactsOf, File, ProofIn, Snapshot
from bot.gate.rules import Rule, ci
from bot.gate.state.checkpoints import PASSING_TEST, REPRODUCTION
from bot.testsuite.reports.summary import MAX_NAMED
from bot.testsuite.transplant import is_code, may_be_product
from bot.workflows.document import local_uses

SUBJECT = "proof"  # of `approve`
FIELDS = (REPRODUCTION, PASSING_TEST)
UNTESTED_LINES = "proof.untested_lines"
MAX_SPANS, MAX_DETAIL = 50, 300
MAX_FILES = 20  # one workflow, and the workflows and actions that it uses

_SOUNDS_LIKE_IT = regex(r"(?<![a-z])(?:proof|prove)(?![a-z])|/checkpoint[\w-]*@", re.IGNORECASE)


def check(case: Case) -> Iterator[Finding]:
    seen = current(case)
    if seen and seen.proven:
        yield _proven(seen)
    elif case.terms.requires_proof:
        yield from _required(case, seen)
    elif case.proof_fault:
        yield replace(case.proof_fault, status="note", asks=None)
    elif seen:
        yield from _not_proven(case, seen)
    if seen:
        yield from _gaps(seen)


def _proven(seen: ProofSeen) -> Finding:
    if seen.tested_functions:
        return met("proof.tested", proof="verified", count=seen.tested_functions, url=seen.url)
    return met("proof.proven", proof="verified", count=seen.count, ids=seen.tests, base=seen.base, url=seen.url)


def _not_proven(case: Case, seen: ProofSeen) -> Iterator[Finding]:
    """Where no proof is required."""
    if seen.reason == "passed_before":
        yield review_item("proof.passed_before", **_named(seen.proving_nothing), url=seen.url)
    elif seen.reason == "hollow":
        yield review_item("proof.hollow", **_named(seen.proving_nothing), url=seen.url)
    elif seen.reason == "failing":
        # The Action's job passes whatever it finds.
        if not case.tally.in_state("failure", "running"):
            yield review_item("proof.failing", url=seen.url)
    elif seen.reason != "no_code_change":
        yield note("proof.no_answer", reason=seen.reason, detail=seen.detail, url=seen.url)


def _gaps(seen: ProofSeen) -> Iterator[Finding]:
    """What the tests left out, whatever else they showed."""
    if seen.untested_functions.count:
        yield note("proof.untested_functions", **_named(seen.untested_functions))
    if seen.unchecked_functions.count:
        yield note("proof.unchecked_functions", **_named(seen.unchecked_functions), url=seen.url)
    if seen.untested_count:
        places = [f"{path}:{first}" + (f"-{last}" if last > first else "") for path, first, last in seen.untested_lines]
        yield note(
            UNTESTED_LINES,
            lines=seen.untested_count,
            places=places,
            spans=seen.untested_lines,
            **_named(seen.selection),
        )
    if seen.fail_on_both.count:
        yield note("proof.fail_on_both", **_named(seen.fail_on_both))


def _named(sample: Sample) -> dict[str, Any]:
    return {"ids": sample.names, "count": sample.count}


def _required(case: Case, seen: ProofSeen | None) -> Iterator[Finding]:
    fault, approvals = case.proof_fault, case.record.decisions("approve")
    attested = [approval for approval in approvals if approval.subject == SUBJECT and case.still_covers(approval)]
    may_have_code = not case.diff.complete or any(is_code(path) or may_be_product(path) for path in case.diff.blobs)
    if not may_have_code or (seen and seen.reason == "no_code_change"):
        yield met("proof.no_code")
    elif attested:
        yield met("proof.attested", proof="attested", by=attested[-1].by.login)
    elif case.ci is None:
        yield note("proof.not_checked")
    elif pending := _pending(case, is_sure=bool(seen or fault)):
        is_held = any(check.state == "held" for check in pending) and not case.tally.in_state("held")
        yield ci.held(case) if is_held else waiting("proof.awaited")
    elif seen:
        yield blocked("proof.not_proven", asks=SUBJECT, reason=seen.reason, detail=seen.detail, url=seen.url)
    elif fault:
        yield fault
    elif not case.ci.is_read or (not finished_runs(case.checks) and case.now < ci.appears_by(case)):
        yield waiting("proof.awaited")
    else:
        yield blocked("proof.missing", asks=SUBJECT)


def current(case: Case) -> ProofSeen | None:
    """The last that was read for this candidate and its base."""
    wanted = (case.pull.head, case.diff.base)
    found = [seen for seen in case.record.all(ProofSeen) if (seen.sha, seen.base) == wanted]
    return max(found, key=lambda seen: seen.artifact, default=None)


def is_on_its_way(case: Case) -> bool:
    """Whether it is too soon to ask anyone for what a proof would show."""
    return bool(_pending(case, is_sure=True)) or any(finding.code == "proof.awaited" for finding in check(case))


def _pending(case: Case, *, is_sure: bool) -> list[Check]:
    """The unfinished runs that could bring a proof. With `is_sure`, only those that are named for it."""
    checks = [check for check in unfinished(case.checks) if not is_sure or (check.run and _is_named_for_it(check.run))]
    return checks if checks and not ci.is_overdue(case, checks) else []


def _is_named_for_it(run: WorkflowRun) -> bool:
    names = [run.file, *(job.name for job in run.jobs), *(step for job in run.jobs for step, _ in job.steps)]
    return any(map(_SOUNDS_LIKE_IT.search, names))


def read_proof(case: Case, snapshot: Snapshot[Pull]) -> ProofSeen | Finding | None:
    """A proof that is not yet in the ledger, or why the one on offer does not count.

    Each run's artifacts cost a call, so they are listed only if the proof is of use or the run is named for it.
    """
    is_wanted = case.terms.requires_proof or any(
        field in FIELDS for checkpoint in case.checkpoints for field in checkpoint.required_evidence
    )
    runs = [run for run in finished_runs(case.checks) if is_wanted or _is_named_for_it(run)]
    if not runs:
        return None
    snapshot.require(ArtifactsOf(run.id) for run in runs)
    from bot.testsuite.proof import ARTIFACT_NAME  # it loads pydantic, which `verify` need not wait for

    offers = [(file, run) for run in runs for file in snapshot[ArtifactsOf(run.id)] if file.name == ARTIFACT_NAME]
    known, faults = current(case), []
    for artifact, run in sorted(offers, key=lambda offer: -offer[0].id):
        if known and artifact.id <= known.artifact:
            break
        found = _distrust(case, snapshot, run) or _read(case, snapshot, run, artifact)
        if isinstance(found, ProofSeen):
            return found
        faults.append(found)
    return faults[0] if faults and not known else None


def _read(case: Case, snapshot: Snapshot[Pull], run: WorkflowRun, artifact: Artifact) -> ProofSeen | Finding:
    proof = snapshot[ProofIn(artifact)]
    if isinstance(proof, Unreadable):
        return blocked("proof.unreadable", asks=SUBJECT, url=run.url, **vars(proof))
    if (proof.candidate, proof.base) != (case.pull.head, case.diff.base):
        return blocked("proof.stale", asks=SUBJECT, url=run.url, candidate=proof.candidate, base=proof.base)
    if proof.proven and not any(job.result == "success" for job in run.jobs):
        return blocked("proof.unreadable", asks=SUBJECT, url=run.url, fault="job_failed", detail="")
    untested = proof.untested_lines or {}
    from bot.testsuite.proof import line_spans  # it loads pydantic, which `verify` need not wait for

    spans = [(path, *span) for path, lines in untested.items() if path in case.diff.blobs for span in line_spans(lines)]
    return ProofSeen(
        at=case.now,
        sha=proof.candidate,
        base=proof.base,
        proven=proof.proven,
        reason=proof.reason,
        count=len(proof.proving_tests),
        tests=_sample(proof.proving_tests).names,
        command=redact(proof.command),
        workflow=run.path,
        url=run.url,
        artifact=artifact.id,
        digest=artifact.digest,
        detail=redact(proof.detail)[:MAX_DETAIL],
        tested_functions=0 if proof.fail_to_pass else len(proof.tested_functions),
        untested_functions=_sample(proof.untested_functions),
        unchecked_functions=_sample(proof.unchecked_functions),
        proving_nothing=_sample(proof.hollow if proof.reason == "hollow" else proof.passed_before),
        fail_on_both=_sample(proof.fail_on_both),
        selection=_sample(proof.selection),
        untested_count=None if proof.untested_lines is None else sum(last - first + 1 for _, first, last in spans),
        untested_lines=tuple(spans[:MAX_SPANS]),
    )


def _sample(names: Sequence[str]) -> Sample:
    return Sample(names=tuple(map(redact, names[:MAX_NAMED])), count=len(names))


def _distrust(case: Case, snapshot: Snapshot[Pull], run: WorkflowRun) -> Finding | None:
    """A pull request that changes the workflow, or anything local that it uses, can make it upload what it likes."""
    # A `pull_request` run takes its workflow from the trial merge.
    commits = [case.diff.base, *([snapshot.target_tip] if case.target.behind else [])]
    used, is_known = [run.path], case.diff.complete
    for path in used:
        if changed := [other for other in case.diff.blobs if _overlaps(other, path)]:
            return blocked("proof.untrusted", asks=SUBJECT, paths=changed, workflow=run.file)
        names = [path] if path.endswith((".yml", ".yaml")) else [f"{path}/action.yml", f"{path}/action.yaml"]
        files = [File(name.lstrip("/"), commit) for name in names for commit in commits]
        snapshot.require(files)
        texts = [text for file in files if (text := snapshot[file]) is not None]
        used += sorted({action for text in texts for action in local_uses(text)}.difference(used))
        # An action that is not in the repository is checked out from elsewhere by the workflow.
        is_known &= bool(texts) or path != run.path
        if len(used) > MAX_FILES:
            is_known = False
            break
    return None if is_known else blocked("proof.untrusted", asks=SUBJECT, workflow=run.file)


def _overlaps(changed: str, used: str) -> bool:
    """A link or a submodule above an action replaces it too."""
    return not used or f"{changed}/".startswith(f"{used}/") or used.startswith(f"{changed}/")


RULE = Rule("proof", check, order=128, stage="Validation", waits_for_agent=True, asks_to_vouch=True)

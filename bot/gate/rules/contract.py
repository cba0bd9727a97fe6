"""The contract and the policy can be read, and this pull request is under the right contract."""

from collections.abc import Iterator
from dataclasses import replace

from bot.contract.policy import POLICY_PATH, PolicyReading, read_policy
from bot.contract.scope import scope_is
from bot.gate.case import Case
from bot.gate.facts import Diff, Pull
from bot.gate.findings import Finding, blocked, met, note
from bot.gate.reads import File
from bot.gate.record import Task
from bot.gate.rules import Rule
from bot.gate.snapshot import Snapshot
from bot.gate.state.contract_versions import TEXT, Version
from bot.gate.state.terms import Terms


def check(case: Case) -> Iterator[Finding]:
    if errors := case.policy_file.errors:
        yield blocked(
            "contract.broken_policy", asks="policy", problems=errors, is_owners=case.policy_file.is_owners_broken
        )
    yield from proposal(case.proposed_policy)
    yield from _link(case)
    yield from readable(case.terms)
    contracts = case.terms.contracts
    if case.policy.require_contract and not case.terms.is_a_contract(contracts.reading):
        offered = [version.digest for version in contracts.unconfirmed if case.terms.is_a_contract(version.reading)]
        yield blocked("contract.required", asks="contract", offered=offered[-1] if offered else None)
    source = case.terms.confirmed.source
    if case.policy.sources and (source := source or _source_of(case.task)) not in case.policy.sources:
        yield blocked("contract.source", asks="contract", source=source, sources=case.policy.sources)


def proposal(policy_file: PolicyReading | None) -> Iterator[Finding]:
    """A change to the policy is checked before it lands. It has no say until then."""
    if policy_file and policy_file.errors:
        yield note("contract.proposed_policy_broken", problems=policy_file.errors)
    elif policy_file:
        yield note("contract.proposed_policy_reads")


def readable(terms: Terms) -> Iterator[Finding]:
    contracts = terms.contracts
    confirmed = contracts.confirmed[-1] if contracts.confirmed else None
    if confirmed and confirmed.reading.errors:
        mended = [each.digest for each in contracts.proposed.values() if not each.reading.errors]
        # An agent may have rewritten the description since, leaving no line to edit.
        offered = next(iter(mended), contracts.digest if confirmed.place == "pull" else None)
        problems, place = confirmed.reading.errors, confirmed.place
        yield blocked("contract.broken", asks="contract", problems=problems, place=place, offered=offered)
    elif confirmed and confirmed.reading.found:
        yield met("contract.confirmed", version=len(contracts.confirmed), by=confirmed.by)
        if confirmed.reading.problems:
            yield note("contract.warnings", problems=confirmed.reading.problems)
    elif not contracts.unconfirmed:
        yield met("contract.default")
        if contracts.near_misses:
            yield note("contract.near_miss", problems=contracts.near_misses, words=terms.maybe_folders)
    if confirmed and confirmed.changed and not confirmed.reading.errors:
        now = {name: getattr(terms.confirmed, name) for name in confirmed.changed}
        yield note("contract.changed", version=len(contracts.confirmed), by=confirmed.by, now=now)

    in_force = {version.digest for version in contracts.unconfirmed}
    for version in contracts.proposed.values():
        errors = version.reading.errors
        if errors and not (confirmed and version.place == "issue"):
            yield blocked(
                "contract.broken_unconfirmed",
                asks="contract",
                problems=errors,
                place=version.place,
                drop=version.digest_to_drop(TEXT),
            )
        elif version.place == "issue" and version.digest not in in_force:
            yield note(
                "contract.edit_ignored",
                by=version.by,
                offered=None if errors else version.digest,
                allowed=_limit(version, terms),
            )
    if binding := [version for version in contracts.unconfirmed if terms.binds(version.reading)]:
        latest = binding[-1]
        yield note("contract.unconfirmed", place=latest.place, offered=latest.digest, allowed=_limit(latest, terms))
    if unchecked := terms.scope.unchecked:
        yield note("contract.unchecked", items=unchecked)


def _limit(version: Version, terms: Terms) -> tuple[str, ...]:
    """What approving the version would confine the work to. A plan confines it to nothing."""
    contract = version.reading.contract
    return contract.allowed if scope_is(contract, terms.policy) == "limit" else ()


def _link(case: Case) -> Iterator[Finding]:
    """An agent must not shed its contract by never naming the issue."""
    link = case.record.link
    if (link and link.by) or case.task.was_dispatched_for_this:
        return
    issues = [
        issue.opened.number
        for issue in case.unclaimed
        if (dispatch := Task(issue).dispatch)
        and dispatch.agent.id == case.pull.author.id
        and Terms.of(Task(issue), case.policy).is_declared
    ]
    if issues:
        yield blocked("contract.unlinked", asks="link", issues=issues)


def _source_of(task: Task) -> str:
    return "github_issue" if task.issue else "pull_request"


def proposed_policy(diff: Diff, snapshot: Snapshot[Pull]) -> PolicyReading | None:
    """The policy file as the diff leaves it, if the diff changes it."""
    return (
        read_policy(snapshot[File(POLICY_PATH, snapshot.subject.head)] or "") if diff.blobs.get(POLICY_PATH) else None
    )


def _with_proposed_policy(case: Case, snapshot: Snapshot[Pull]) -> Case:
    proposed = proposed_policy(case.diff, snapshot)
    return replace(case, proposed_policy=proposed) if proposed else case


RULE = Rule(
    "contract",
    check,
    order=10,
    stage="Contract",
    rests_on=_with_proposed_policy,
    if_assisted=lambda case: proposal(case.proposed_policy),
)

"""The contract and the policy can be read, and this pull request is under the right contract."""

from collections.abc import Iterator

from bot.contract.crossing import crossing
from bot.contract.ordered import union
from bot.contract.patterns import PatternSet
from bot.contract.policy import PolicyReading, read_policy
from bot.contract.scope import scope_is
from bot.contract.surfaces import POLICY_PATH
from bot.gate.case import Case
from bot.gate.entries import LinkedBack
from bot.gate.facts import Diff, Pull
from bot.gate.findings import Finding, blocked, met, note, review_item, waiting
from bot.gate.reads import File, Snapshot
from bot.gate.record import Task
from bot.gate.rules import Rule
from bot.gate.state import sources
from bot.gate.state.attempts import RUNNING
from bot.gate.state.contract_versions import TEXT, ContractVersion
from bot.gate.state.terms import Terms


def check(case: Case) -> Iterator[Finding]:
    if errors := case.policy_file.errors:
        yield blocked(
            "contract.broken_policy", asks="policy", problems=errors, is_owners=case.policy_file.is_owners_broken
        )
    yield from proposal(case.proposed_policy)
    yield from _link(case)
    yield from readable(case.terms)
    yield from _against_hints(case)
    contracts = case.terms.contracts
    if case.policy.require_contract and not case.terms.is_a_contract(contracts.reading):
        offered = [version.digest for version in contracts.unconfirmed if case.terms.is_a_contract(version.reading)]
        yield blocked("contract.required", asks="contract", offered=offered[-1] if offered else None)
    yield from _source(case)


def _source(case: Case) -> Iterator[Finding]:
    """A source that can be proven must be, or else be vouched for. Any other rests on the confirmed contract."""
    found, allowed = sources.sources_of(case.task, case.terms), case.policy.sources
    if linkback := case.record.last(LinkedBack):
        yield met("contract.from_linear", proof="verified", key=linkback.key, url=linkback.url)
    admitted = [source for source in found if source.name in allowed]
    if not allowed or any(source.proof != "claimed" for source in admitted):
        return
    # Away from GitHub nothing can be proven. With no issue and no claim, nothing needs to be.
    is_local, is_bare = case.contract is not None, not (case.task.issue or case.terms.confirmed.source)
    vouched = [decision for decision in case.record.decisions("approve") if decision.subject == sources.SUBJECT]
    if is_bare and sources.PULL in allowed:
        return
    if admitted and (is_local or admitted[0].name not in sources.PROVABLE):
        yield from () if is_local else [note("contract.source_claimed", source=admitted[0].name)]
    elif vouched and may_be_vouched_for(case):
        yield met("contract.source_vouched", proof="attested", by=vouched[-1].by.login)
    elif sources.LINEAR in allowed and case.lifecycle.state is RUNNING and not is_local:
        yield waiting("contract.source_awaited")
    else:
        yield blocked(
            "contract.source",
            asks="contract",
            source=(admitted or found)[0].name,
            sources=allowed,
            is_unproven=bool(admitted),
            may_vouch=may_be_vouched_for(case),
        )


def may_be_vouched_for(case: Case) -> bool:
    """Only where the proof could have gone missing. An issue can always be linked."""
    return bool({sources.LINEAR, sources.AUTOMATION} & set(case.policy.sources))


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
        mended = [version.digest for version in contracts.proposed.values() if not version.reading.errors]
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
    if contracts.hints:
        yield note("contract.hints", quotes=union([hint.text] for hint in contracts.hints))
    if commands := [asked.text for asked in contracts.asked_commands if asked.text not in terms.every("validation")]:
        yield note("contract.not_demanded", commands=commands)
    if contracts.is_prompt_cut_short:
        # Most long prompts set no terms. But if the part that was read restricts the work, the rest may do so too.
        yield (review_item if binding or contracts.hints else note)("contract.prompt_cut_short")


def _against_hints(case: Case) -> Iterator[Finding]:
    """A path that is blocked already, or that a person has allowed, needs no second look."""
    if not (hints := case.terms.contracts.hints):
        return
    paths = [status.path for status in case.paths if status.ruling.fate == "allowed"]
    paths = [path for path in paths if not case.grants.widening(path)]
    always_allowed = PatternSet(case.policy.always_allowed)
    limited = [path for path in paths if not always_allowed.matches(path)]
    crossed = {hint: crossing(hint, paths if hint.direction == "out" else limited) for hint in hints}
    if quotes := union([hint.text] for hint in hints if crossed[hint]):
        yield review_item("contract.hint_crossed", paths=sorted(union(crossed.values())), quotes=quotes)


def _limit(version: ContractVersion, terms: Terms) -> tuple[str, ...]:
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


def proposed_policy(diff: Diff, snapshot: Snapshot[Pull]) -> PolicyReading | None:
    """The policy file as the diff leaves it, if the diff changes it."""
    return (
        read_policy(snapshot[File(POLICY_PATH, snapshot.subject.head)] or "") if diff.blobs.get(POLICY_PATH) else None
    )


RULE = Rule("contract", check, order=10, stage="Contract", if_assisted=lambda case: proposal(case.proposed_policy))

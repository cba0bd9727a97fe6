"""Which pull requests are gated, and the entries that settle it."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot.contract.policy import Policy
from bot.contract.reader import has_contract_block
from bot.gate.entries import Entry, HeadSeen, Opened, Opted, Recovered
from bot.gate.events.commands import asks_for_recheck
from bot.gate.facts import Pull
from bot.gate.observations import OPT_IN_LABEL, Act, Labelled, Observation, Pushed, Wrote
from bot.gate.people import Actor, People, is_agent
from bot.gate.record import Record


def sight(record: Record, pull: Pull, seen: Sequence[Observation], people: People, now: datetime) -> Record:
    """Note the pull request itself, its heads, and who opted it in or out."""
    policy = people.policy
    opening = next((each for each in seen if isinstance(each, Wrote) and each.before is None), None)
    opened = Opened(
        at=pull.created_at,
        source="opened",
        repository=pull.repository.name,
        private=pull.repository.private,
        number=pull.number,
        title=pull.title,
        author=pull.author,
        by_agent=is_agent(pull.author, policy),
        draft=opening.draft if opening else pull.draft,
    )
    record = record.plus([opened, *_pushes(seen, policy), *_opts(seen, people)]).with_title(pull.title, now)
    if not any(head.sha == pull.head for head in record.all(HeadSeen)):
        record = record.plus([HeadSeen(at=now, source=f"head:{pull.head}", sha=pull.head, by_agent=opened.by_agent)])
    present = {"label": OPT_IN_LABEL in pull.labels, "block": has_contract_block(pull.body)}
    unseen_opts = [
        Opted(at=pull.updated_at, source=f"opted:{via}:{pull.updated_at}", via=via, gated=True)
        for via in ("label", "block")
        if present[via] and via not in _opted_in(record)
    ]
    return record.plus(unseen_opts)


def is_gated(record: Record, policy: Policy) -> bool:
    opened = record.opened
    return opened.by_agent or is_agent(opened.author, policy) or bool(_opted_in(record)) or _is_in_doubt(record)


def is_gated_on_sight(pull: Pull, policy: Policy) -> bool:
    """For a pull request with no record."""
    return is_agent(pull.author, policy) or OPT_IN_LABEL in pull.labels or has_contract_block(pull.body)


def opting_out(seen: Sequence[Observation]) -> list[Actor]:
    return [each.by for each in seen if isinstance(each, Act) and _opts_out(each)]


def _opts_out(seen: Observation) -> bool:
    if isinstance(seen, Wrote):
        return has_contract_block(seen.before or "") and not has_contract_block(seen.body)
    return isinstance(seen, Labelled) and not seen.added


def could_gate(seen: Sequence[Observation], head: str | None) -> bool:
    """Whether these call for reconciling a person's pull request that has already passed at `head`."""
    return any(_could_gate(each, head) for each in seen)


def _could_gate(seen: Observation, head: str | None) -> bool:
    if isinstance(seen, Wrote):
        return has_contract_block(seen.body)
    if isinstance(seen, Pushed):
        return seen.head != head or seen.by.is_bot
    return isinstance(seen, Labelled) or asks_for_recheck([seen])


def _is_in_doubt(record: Record) -> bool:
    """A lost entry may have been the one that gated it, so it stays gated until a person has spoken."""
    loss = record.last(Recovered)
    return loss is not None and not any(each.at > loss.at for each in record.decisions("accept", "retry"))


def _opted_in(record: Record) -> set[str]:
    latest = {opted.via: opted.gated for opted in record.all(Opted)}
    return {via for via, gated in latest.items() if gated}


def _pushes(seen: Sequence[Observation], policy: Policy) -> Iterator[Entry]:
    for push in seen:
        if isinstance(push, Pushed):
            yield HeadSeen(
                at=push.at,
                source=f"push:{push.before}:{push.head}",
                sha=push.head,
                before=push.before,
                by=push.by.login,
                by_agent=is_agent(push.by, policy),
            )


def _opts(seen: Sequence[Observation], people: People) -> Iterator[Entry]:
    for each in seen:
        if isinstance(each, Labelled) and (each.added or people.is_person(each.by)):
            yield Opted(at=each.at, source=_source("label", each, each.added), via="label", gated=each.added)
        elif isinstance(each, Wrote) and has_contract_block(each.body):
            yield Opted(at=each.at, source=_source("block", each, True), via="block", gated=True)
        elif isinstance(each, Wrote) and _opts_out(each):
            # Whoever removed it, the block was there, even if the delivery that said so was lost.
            gated = not people.is_person(each.by)
            yield Opted(at=each.at, source=_source("block", each, gated), via="block", gated=gated)


def _source(via: str, act: Act, gated: bool) -> str:
    return f"opted:{via}:{act.at}" if gated else f"opted_out:{via}:{act.at}"

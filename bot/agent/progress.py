"""Snapshots: saves an agent's progress in the ledger, and hands it to the run that takes over."""

from collections.abc import Mapping

from bot.agent.answers import BadCallError
from bot.agent.api import AgentApi
from bot.agent.calls import TaskLocator
from bot.gate.case import Case
from bot.gate.entries import Entry, Progressed
from bot.gate.events.redaction import redacted
from bot.gate.tool_calls import resumption
from bot.github.errors import GitHubError
from bot.report.agent import Messages


async def save(
    api: AgentApi,
    where: TaskLocator,
    steps: Mapping[str, str],
    next_action: str,
    inputs: Mapping[str, str],
    side_effects: Mapping[str, str],
) -> int:
    base = await _tip(api, (await api.read(where)).case)

    def snapshot(messages: Messages) -> tuple[int, list[Entry]]:
        case = messages.case
        latest = resumption(case.task).snapshot
        entry = Progressed(
            at=case.now,
            number=latest.number + 1 if latest else 1,
            steps=_redacted_values(steps),
            next_action=redacted(next_action),
            inputs=_redacted_values(inputs),
            side_effects=_redacted_values(side_effects),
            base=base,
            candidate=case.pull.head or None,
        )
        return entry.number, [entry]

    return (await api.handle(where, snapshot))[0]


async def resume(api: AgentApi, where: TaskLocator) -> dict[str, object]:
    case = (await api.read(where)).case
    found, warnings = resumption(case.task), []
    if found.was_damaged:
        warnings.append(
            "A newer snapshot may have been lost to damage. Check whether the next action was already taken."
        )
    if (snapshot := found.snapshot) is None:
        return {"snapshot": None, "next_action": "Start from the beginning.", "warnings": warnings}
    base, head = await _tip(api, case), case.pull.head
    if base is None or snapshot.base is None:
        warnings.append(f"Whether {case.pull.target} has moved could not be checked.")
    elif base != snapshot.base:
        warnings.append(f"The base has moved from {snapshot.base[:12]} to {base[:12]}. Run the tests again.")
    if snapshot.candidate and head and not (head.startswith(snapshot.candidate) or snapshot.candidate.startswith(head)):
        warnings.append(f"The candidate has moved from {snapshot.candidate[:12]} to {head[:12]}. Read what changed.")
    return {
        "snapshot": snapshot.number,
        "steps_done": dict(snapshot.steps),
        "next_action": snapshot.next_action,
        "inputs": dict(snapshot.inputs),
        "do_not_repeat": found.side_effects,
        "warnings": warnings,
    }


async def _tip(api: AgentApi, case: Case) -> str | None:
    """Progress must be saved even while GitHub is down."""
    try:
        return await api.bot.runtime.api(case.pull.repository).tip(case.pull.target)
    except GitHubError:
        return None


def _redacted_values(texts: Mapping[str, str]) -> dict[str, str]:
    return {_key(key): redacted(text) for key, text in texts.items()}


def _key(key: str) -> str:
    """A resumed run looks its side effects up by key, so one cannot be stored in any other form."""
    if redacted(key) != key:
        raise BadCallError(
            "A key looks like a secret or an address, or is too long. Name the step or effect another way."
        )
    return key

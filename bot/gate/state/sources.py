"""Where a task came from: what GitHub shows, and what is only claimed."""

from bot.contract.frozen import Frozen
from bot.gate.entries import LinkedBack, Opted, ProofLevel
from bot.gate.record import Task
from bot.gate.state.terms import Terms

ISSUE, AUTOMATION, LINEAR, PULL = "github_issue", "automation", "linear_issue", "pull_request"
PROVABLE = (ISSUE, AUTOMATION, LINEAR)
SUBJECT = "source"  # of `/checkpoint approve`

_RUNS_AUTOMATIONS = "copilot-swe-agent"  # other agents' Apps open every pull request in a person's name


class TaskSource(Frozen):
    name: str
    proof: ProofLevel
    linkback: LinkedBack | None = None


def sources_of(task: Task, terms: Terms) -> list[TaskSource]:
    """The proven ones first. There is always one."""
    own, found = task.own, []
    if task.issue and task.was_dispatched_for_this:
        found.append(TaskSource(ISSUE, "verified"))
    elif task.issue and own.link and own.link.by:
        found.append(TaskSource(ISSUE, "attested"))
    if any(opted.app == _RUNS_AUTOMATIONS for opted in own.all(Opted)):
        found.append(TaskSource(AUTOMATION, "verified"))
    if linkback := own.last(LinkedBack):
        found.append(TaskSource(LINEAR, "verified", linkback))
    claimed = terms.confirmed.source or (ISSUE if task.issue else PULL)
    is_new = all(source.name != claimed for source in found) and bool(terms.confirmed.source or not found)
    return [*found, TaskSource(claimed, "claimed")] if is_new else found


def linear_key(task: Task) -> str | None:
    """What joins it to others for the same Linear issue, unless it has an issue here or a person set it apart."""
    linkback = task.own.last(LinkedBack)
    return linkback.key if linkback and task.own.link is None else None

"""Whether a workflow, and each job in it, runs on every commit of an agent's pull request."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from itertools import filterfalse
from typing import Literal

from bot.workflows.conditions import FALSE_OF_PULLS, TRUE_OF_PULLS, Clause, clauses_of
from bot.workflows.document import Node, mapping, texts

When = Literal["always", "never", "paths", "events", "condition"]  # the last three say why only sometimes

_AGENT_BRANCH = "copilot/task"


def events_of(workflow: Node) -> Node:
    events = workflow.get("on")
    return events if isinstance(events, dict) else dict.fromkeys(texts(events))


def when_workflow_runs(workflow: Node, default_branch: str | None) -> When:
    events = events_of(workflow)
    answers: list[When] = []
    if "pull_request" in events:
        answers.append(_on_pull_request(mapping(events["pull_request"]), default_branch))
    if "push" in events:
        answers.append(_on_push(mapping(events["push"])))
    return "always" if "always" in answers else next((runs for runs in answers if runs != "never"), "never")


def when_job_runs(job_id: str, jobs: Node) -> When:
    answers = set(map(_by_condition, with_needs(job_id, jobs)))
    if answers == {"always"}:
        return "always"
    own = mapping(jobs.get(job_id))
    return "never" if "never" in answers and ("if" not in own or _by_condition(own) == "never") else "condition"


def with_needs(job_id: str, jobs: Node) -> list[Node]:
    """The job, and those with which it is skipped: all that it needs, unless it says otherwise."""
    own = [mapping(jobs.get(job_id))]
    return own + needed_by(own, jobs, outlasts_its_needs)


def needed_by(own: list[Node], jobs: Node, stops_at: Callable[[Node], bool] = lambda _: False) -> list[Node]:
    found, seen = list(own), set[str]()
    for job in filterfalse(stops_at, found):
        keys = sorted(set(texts(job.get("needs"))) - seen)
        seen.update(keys)
        found += [mapping(jobs.get(key)) for key in keys]
    return found[len(own) :]


def outlasts_its_needs(job: Node) -> bool:
    """Whether it runs however the jobs that it needs have ended."""
    return any(clause & {"always()", "!cancelled()"} for clause in _true_of_pulls(job))


def _by_condition(job: Node) -> When:
    if all(any(map(FALSE_OF_PULLS.fullmatch, clause)) for clause in clauses_of(job)):
        return "never"
    # An environment can hold a job for approval, or refuse the branch.
    return "always" if _true_of_pulls(job) and "environment" not in job else "condition"


def _true_of_pulls(job: Node) -> list[Clause]:
    return [clause for clause in clauses_of(job) if all(map(TRUE_OF_PULLS.fullmatch, clause))]


def _on_pull_request(filters: Node, default_branch: str | None) -> When:
    if "types" in filters and "synchronize" not in texts(filters["types"]):
        return "never" if texts(filters["types"]) == ["closed"] else "events"
    if "types" in filters and "opened" not in texts(filters["types"]):
        return "events"
    targets = [default_branch] if default_branch else ["main", "master"]
    if not any(_admits(filters, target) for target in targets):
        return "events"
    return _by_paths(filters)


def _on_push(filters: Node) -> When:
    if not filters.keys() & {"branches", "branches-ignore"}:
        return "never" if filters.keys() & {"tags", "tags-ignore"} else _by_paths(filters)
    if not _admits(filters, _AGENT_BRANCH):
        return "never"
    # Other agents name their branches differently.
    return _by_paths(filters) if "branches" not in filters or "**" in texts(filters["branches"]) else "events"


def _by_paths(filters: Node) -> When:
    return "paths" if filters.keys() & {"paths", "paths-ignore"} else "always"


def _admits(filters: Node, branch: str) -> bool:
    if "branches" not in filters:
        return not any(_matches(branch, pattern) for pattern in texts(filters.get("branches-ignore")))
    fitting = [pattern for pattern in texts(filters["branches"]) if _matches(branch, pattern.removeprefix("!"))]
    return bool(fitting) and not fitting[-1].startswith("!")


def _matches(branch: str, pattern: str) -> bool:
    """`*` stops at a slash, and `**` does not."""
    return fnmatchcase(branch, pattern) and ("**" in pattern or branch.count("/") == pattern.count("/"))

"""Which of a repository's CI jobs a policy can safely name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from bot.admin.init.steps import JobPurpose, proven_commands, purpose_of
from bot.admin.init.summaries import summarised_by
from bot.gate.ci.checks import CHECK_NAME
from bot.workflows.document import Node, as_text, load_workflow, mapping
from bot.workflows.job_names import Leg, fill_in, legs_of
from bot.workflows.steps import MAX_NESTING, called_path, inputs_for
from bot.workflows.triggers import events_of, when_job_runs, when_workflow_runs

Doubt = Literal["paths", "events", "condition", "name", "remote", "queue", "unreadable", "other_ci"]


@dataclass(frozen=True)
class DeclaredJob:
    name: str
    workflow: str
    purpose: JobPurpose
    commands: tuple[str, ...] = ()
    doubt: Doubt | None = None  # why it might not report under this name
    is_summary: bool = False
    is_summarised: bool = False  # a summary job that is sure to report answers for it


def find_jobs(files: Mapping[str, str], default_branch: str | None) -> list[DeclaredJob]:
    """The jobs that may run on an agent's pull request. `files` holds each workflow's text by path."""
    loaded = {path: load_workflow(text) for path, text in sorted(files.items())}
    workflows = {path: workflow for path, workflow in loaded.items() if workflow}
    has_queue = any("merge_group" in events_of(workflow) for workflow in workflows.values())
    jobs = [DeclaredJob("", path, "tests", doubt="unreadable") for path in loaded if path not in workflows]
    for path, workflow in workflows.items():
        runs = when_workflow_runs(workflow, default_branch)
        if runs == "never":
            continue
        misses_queue = has_queue and "merge_group" not in events_of(workflow)
        doubt: Doubt | None = runs if runs != "always" else "queue" if misses_queue else None
        found = _jobs_of(path, workflows, {}, depth=0)
        jobs += [replace(job, workflow=path, doubt=doubt or job.doubt) for job in found]
    return [job for job in jobs if job.name.lower() != CHECK_NAME]


def _jobs_of(path: str, workflows: Mapping[str, Node], inputs: Node, depth: int) -> list[DeclaredJob]:
    written = {as_text(key) or "": mapping(raw) for key, raw in workflows[path]["jobs"].items()}
    found = {job_id: list(_legs(job_id, job, path, workflows, inputs, depth)) for job_id, job in written.items()}
    for job_id, job in written.items():
        needs = summarised_by(job) & found.keys()
        purposes = {job.purpose for need in needs for job in found[need]} - {"other"}
        if purposes and found[job_id] and not any(job.doubt for job in found[job_id]):
            purpose: JobPurpose = "tests" if "tests" in purposes else "checks"
            found[job_id] = [replace(job, purpose=purpose, is_summary=True) for job in found[job_id]]
            found |= {need: [replace(job, is_summarised=True) for job in found[need]] for need in needs}
    return [job for legs in found.values() for job in legs]


def _legs(
    job_id: str, job: Node, path: str, workflows: Mapping[str, Node], inputs: Node, depth: int
) -> Iterator[DeclaredJob]:
    workflow = workflows[path]
    runs, purpose = when_job_runs(job_id, workflow["jobs"]), purpose_of(job_id, job)
    if runs == "never":
        return
    legs = legs_of(job_id, job, inputs)
    doubt: Doubt | None = runs if runs != "always" else None if legs else "name"
    for leg in legs or [Leg(job_id, {})]:
        if "uses" in job:
            called = _called_by(job, leg, workflows, depth) or [DeclaredJob(leg.name, path, purpose, doubt="remote")]
            yield from (replace(inner, doubt=doubt or inner.doubt) for inner in called)
            continue
        may_fail = fill_in(as_text(job.get("continue-on-error", False)) or "", leg.context) == "true"
        commands = () if may_fail else tuple(proven_commands(job, workflow, leg.context))
        yield DeclaredJob(leg.name, path, "other" if may_fail else purpose, commands, doubt)


def _called_by(job: Node, leg: Leg, workflows: Mapping[str, Node], depth: int) -> list[DeclaredJob]:
    """A reusable workflow's jobs report as `caller / job`."""
    path = called_path(job) or ""
    if path not in workflows or depth >= MAX_NESTING:
        return []
    inputs = inputs_for(workflows[path], job, leg)
    return [replace(inner, name=f"{leg.name} / {inner.name}") for inner in _jobs_of(path, workflows, inputs, depth + 1)]

"""Reads the workflow files behind a commit's CI, when a validation command has no other proof."""

import asyncio
from dataclasses import replace
from functools import lru_cache

from bot.gate.case import Case
from bot.gate.checks import TESTING_EVENTS
from bot.gate.facts import Job, WorkflowRun
from bot.gate.rules import validation
from bot.github.repository import RepositoryApi, read_file
from bot.service.parsing import parsing
from bot.workflows.document import load_workflow, mapping
from bot.workflows.steps import PlannedJob, called_path, identify, planned_jobs

MAX_FILES = 20  # one workflow and those that it calls

_load = lru_cache(maxsize=64)(load_workflow)


async def with_scripts(api: RepositoryApi, case: Case, tip: str) -> Case:
    """The case, with what each step of its CI ran. `tip` is the target's."""
    if not (case.ci and case.diff.complete and validation.needs_scripts(case)):
        return case
    runs = await asyncio.gather(*(_with_scripts(api, case, run, tip) for run in case.ci.runs))
    return replace(case, ci=replace(case.ci, runs=tuple(runs)))


async def _with_scripts(api: RepositoryApi, case: Case, run: WorkflowRun, tip: str) -> WorkflowRun:
    if run.event not in TESTING_EVENTS or not any(job.steps for job in run.jobs):
        return run
    # The merge base has the same file as the head, and its copy stays cached from push to push.
    plan = await _plan(api, case, run.path, case.diff.base)
    jobs = [_known(job, plan) for job in run.jobs]
    if case.target.behind and run.event == "pull_request" and any(validation.bears_on(case, job) for job in jobs):
        # The run used the target's file as it then was, so only what both versions say is sure.
        later = await _plan(api, case, run.path, tip)
        jobs = [
            replace(job, scripts=tuple(each for each in job.scripts if each in _known(job, later).scripts))
            for job in jobs
        ]
    return replace(run, jobs=tuple(jobs))


def _known(job: Job, plan: tuple[PlannedJob, ...]) -> Job:
    steps = identify(job.name, [name for name, _ in job.steps], plan)
    return replace(
        job, scripts=tuple((step, result) for step, (_, result) in zip(steps, job.steps, strict=True) if step)
    )


async def _plan(api: RepositoryApi, case: Case, path: str, sha: str) -> tuple[PlannedJob, ...]:
    texts: dict[str, str] = {}
    paths = [path]
    for each in paths:
        if each in case.diff.blobs or len(texts) == MAX_FILES:
            continue
        text = await read_file(api.installation, api.repository.name, each, sha, immutable=True)
        if text and (workflow := await parsing(_load, text)):
            texts[each] = text
            called = {called_path(mapping(job)) for job in workflow["jobs"].values()}
            paths += sorted(other for other in called if other and other not in paths)
    return await parsing(_planned, path, tuple(texts.items())) if texts else ()


@lru_cache(maxsize=64)
def _planned(path: str, texts: tuple[tuple[str, str], ...]) -> tuple[PlannedJob, ...]:
    return tuple(planned_jobs(path, {name: each for name, text in texts if (each := _load(text))}, {}))

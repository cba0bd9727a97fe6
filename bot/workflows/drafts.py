"""Whether a workflow's job may have been skipped because its pull request is a draft."""

import re
from functools import lru_cache

from bot.contract.regex import regex
from bot.workflows.document import Node, as_text, load_workflow, local_path, mapping, scalars
from bot.workflows.triggers import needed_by

_TELLS_A_DRAFT = regex(r"draft|ready_for_review", re.IGNORECASE)


@lru_cache(maxsize=64)
def may_skip_for_a_draft(text: str, skipped: tuple[str, ...]) -> bool:
    """A job is skipped by its own `if:`, or through a job that it needs. What cannot be told may be so."""
    workflow = load_workflow(text)
    if workflow is None:
        return bool(_TELLS_A_DRAFT.search(text))
    jobs = {as_text(key) or "": mapping(job) for key, job in workflow["jobs"].items()}
    return any(_may_skip(name, jobs, workflow) for name in skipped)


def _may_skip(listed: str, jobs: dict[str, Node], workflow: Node) -> bool:
    own = [job for key, job in jobs.items() if _may_be_listed_as(as_text(job.get("name")) or key, listed)]
    own = own or list(jobs.values())
    if " / " in listed and any("uses" in job for job in own):
        return True  # The condition may be in the workflow that it calls.
    needed = needed_by(own, jobs)
    deciding = [job for job in needed if "outputs" in job or "uses" in job]
    # Only outputs carry what a job's steps found to another job's `if:`.
    found = [workflow.get("env"), *deciding] if deciding else []
    read = [*(job.get("if") for job in (*own, *needed)), *(job.get("strategy") for job in own), *found]
    steps = scalars([job.get("steps") for job in deciding])
    runs_what_is_unread = any("uses" in job for job in deciding) or any(local_path(text) is not None for text in steps)
    return runs_what_is_unread or any(map(_TELLS_A_DRAFT.search, scalars(read)))


def _may_be_listed_as(written: str, listed: str) -> bool:
    stem, expression, _ = written.partition("${{")
    return listed == written or listed.startswith((stem,) if expression else (f"{stem} (", f"{stem} / "))

"""What a job's steps run. GitHub reports a step's name and result, and only the workflow file has its script."""

import glob
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from bot.workflows.document import Node, as_text, items, mapping
from bot.workflows.job_names import EXPRESSION, Leg, fill_in, legs_of
from bot.workflows.scripts import Call, lines_of, passed_calls
from bot.workflows.triggers import events_of

MAX_NESTING = 4

_THIS_COMMIT = re.compile(r"\$\{\{ *github\.(?:sha|ref|head_ref|event\.pull_request\.head\.(?:sha|ref)) *\}\}")
_LEAVES_THE_COMMIT = re.compile(r"\bgit (?:checkout|switch|reset|restore|stash|revert)\b")
_SELECTS_TESTS = re.compile(r"ADDOPTS|GOFLAGS|TOXENV|SPEC_OPTS|SHARD|SUITE|FILTER|GREP|^TESTS?$|SKIP.*TEST", re.I)
_SHELLS = ("bash", "sh", "pwsh", "powershell", "cmd")


@dataclass(frozen=True)
class Step:
    name: str  # as a wildcard pattern
    calls: tuple[Call, ...]  # what passed if the step did
    is_one_call: bool  # so its failure is that call's
    is_conditional: bool
    whole: tuple[str, str] | None = None  # its folder and its script, if its pass is that script's on this commit


@dataclass(frozen=True)
class PlannedJob:
    name: str  # as a wildcard pattern
    steps: tuple[Step, ...]


def steps_of(job: Node, workflow: Node, context: Node) -> Iterator[Step]:
    defaults = [mapping(mapping(each.get("defaults")).get("run")) for each in (workflow, job)]
    steps = [{**defaults[0], **defaults[1], **mapping(step)} for step in items(job.get("steps"))]
    runner = fill_in(as_text(job.get("runs-on")) or "", context) or ""
    is_this_commit = _checks_out_this_commit(steps)
    for step in steps:
        written = as_text(step.get("run")) or ""
        is_this_commit = is_this_commit and not _LEAVES_THE_COMMIT.search(written)
        is_narrowed = any(
            _SELECTS_TESTS.search(str(key)) for each in (workflow, job, step) for key in mapping(each.get("env"))
        )
        may_fail = fill_in(as_text(step.get("continue-on-error", False)) or "", context) != "false"
        is_proof = is_this_commit and not (is_narrowed or may_fail)
        calls = tuple(_calls(step, runner, context)) if is_proof else ()
        directory = fill_in(as_text(step.get("working-directory", ".")) or "", context)
        script = (fill_in(written, context) or "").strip()
        whole = (posixpath.normpath(directory), script) if is_proof and directory else None
        first_line = written.strip().partition("\n")[0].strip()
        name = as_text(step.get("name")) or f"Run {first_line or as_text(step.get('uses'))}"
        yield Step(_pattern(name, context), calls, len(calls) == len(lines_of(written)) == 1, "if" in step, whole)


def _calls(step: Node, runner: str, context: Node) -> Iterator[Call]:
    script = fill_in(as_text(step.get("run")) or "", context) or ""
    directory = fill_in(as_text(step.get("working-directory", ".")) or "", context)
    shell = as_text(step.get("shell"))
    stops_at_a_failure = shell in ("bash", "sh") or (shell is None and re.match("ubuntu|macos", runner))
    is_one_line = len(lines_of(script)) == 1 and (shell or "sh").partition(" ")[0] in _SHELLS
    if directory and (stops_at_a_failure or is_one_line):
        yield from passed_calls(script, directory, pipefail=shell == "bash")


def _checks_out_this_commit(steps: Sequence[Node]) -> bool:
    checkouts = [mapping(each.get("with")) for each in steps if str(each.get("uses")).startswith("actions/checkout")]
    at_the_root = [each for each in checkouts if each.get("path", ".") in (".", "./")]
    return bool(at_the_root or not checkouts) and all(
        not each.keys() & {"repository", "sparse-checkout"}
        and ("ref" not in each or _THIS_COMMIT.fullmatch(as_text(each["ref"]) or ""))
        for each in at_the_root
    )


def _pattern(name: str, context: Node) -> str:
    parts = EXPRESSION.split(fill_in(name, context) or name)
    return "*".join(map(glob.escape, parts[::2]))


def called_path(job: Node) -> str | None:
    """The workflow in this repository that a job calls."""
    uses = as_text(job.get("uses")) or ""
    return uses.removeprefix("./") if uses.startswith("./") else None


def inputs_for(called: Node, job: Node, leg: Leg) -> Node:
    declared = mapping(mapping(events_of(called).get("workflow_call")).get("inputs"))
    given = {name: mapping(each).get("default") for name, each in declared.items()} | dict(mapping(job.get("with")))
    return {name: fill_in(value, leg.context) if isinstance(value, str) else value for name, value in given.items()}


def planned_jobs(path: str, workflows: Mapping[str, Node], inputs: Node, depth: int = 0) -> Iterator[PlannedJob]:
    workflow = workflows[path]
    for key, raw in workflow["jobs"].items():
        job_id, job = as_text(key) or "", mapping(raw)
        legs = legs_of(job_id, job, inputs)
        for leg in legs or [Leg(as_text(job.get("name")) or job_id, {"inputs": inputs})]:
            name = _pattern(leg.name, leg.context) + ("" if legs or "strategy" not in job else "*")
            called = called_path(job)
            if called and called in workflows and depth < MAX_NESTING:
                inner = planned_jobs(called, workflows, inputs_for(workflows[called], job, leg), depth + 1)
                yield from (replace(each, name=f"{name} / {each.name}") for each in inner)
            elif "uses" in job:
                # Its steps could have any name, so they are not to be taken for another job's.
                yield PlannedJob(f"{name} / *", (Step("*", (), False, False),))
            else:
                yield PlannedJob(name, tuple(steps_of(job, workflow, leg.context)))


def candidates(job: str, step: str, plan: Sequence[PlannedJob]) -> set[Step]:
    """The steps in the file that GitHub could list under this name."""
    jobs = (each for each in plan if fnmatchcase(job, each.name))
    return {written for each in jobs for written in each.steps if fnmatchcase(step, written.name)}


def identify(job: str, steps: Sequence[str], plan: Sequence[PlannedJob]) -> list[Step | None]:
    """The step in the file for each one that GitHub lists. None where a name could mean two different things."""
    fitting = (list(candidates(job, name, plan)) for name in steps)
    return [
        found[0] if len(found) == steps.count(name) == 1 else None for name, found in zip(steps, fitting, strict=True)
    ]

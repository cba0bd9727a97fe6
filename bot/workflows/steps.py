"""What a job's steps run. GitHub reports a step's name and result, and only the workflow file has its script."""

import glob
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from fnmatch import fnmatchcase
from functools import lru_cache

from bot.contract.frozen import Frozen
from bot.contract.regex import regex
from bot.workflows.document import Node, as_text, load_workflow, local_path, mapping
from bot.workflows.job_names import EXPRESSION, Leg, fill_in, is_false, legs_of
from bot.workflows.scripts import Call, lines_of, passed_calls
from bot.workflows.syntax import STEP_KEYS, all_steps, is_known, step_groups
from bot.workflows.triggers import events_of

MAX_NESTING = 4
MAX_FILES = 20  # one workflow and those that it calls
MAX_PLANNED_STEPS = 20_000  # over every run of every job; the jobs past this are not read

_THIS_COMMIT = regex(r"\$\{\{ *github\.(?:sha|ref|head_ref|event\.pull_request\.head\.(?:sha|ref)) *\}\}")
_LEAVES_THE_COMMIT = regex(r"\bgit (?:checkout|switch|reset|restore|stash|revert)\b")
_SELECTS_TESTS = regex(r"ADDOPTS|GOFLAGS|TOXENV|SPEC_OPTS|SHARD|SUITE|FILTER|GREP|^TESTS?$|SKIP.*TEST", re.I)
_STRICT_BASH = regex(r"bash(?: --?\w+)* -l?el?(?:o pipefail)? (?:-l )?\{0\}$")
_IF_A_STEP_FAILED = regex(
    r"(?:\$\{\{ *)?(?:(?:always|! *cancelled)\(\) *&& *)?"
    r"steps\.([\w-]+)\.outcome *(?:== *'failure'|!= *'success')(?: *\}\})?"
)
_SHELLS = ("bash", "sh", "pwsh", "powershell", "cmd")

_load = lru_cache(maxsize=64)(load_workflow)


class Step(Frozen):
    """A step as its workflow file has it."""

    name: str  # as a wildcard pattern
    script: str = ""
    uses: str = ""
    directory: str = "."
    is_conditional: bool = False
    may_fail: bool = False  # GitHub may list it as a success all the same
    has_pipefail: bool = True
    is_proof: bool = False  # its pass is the pass of its whole script, in its directory, on this commit
    calls: tuple[Call, ...] = ()  # what passed if the step did
    id: str = field(default="", compare=False)
    follows_failure_of: str = field(default="", compare=False)  # the id of a step, if it runs whenever that one failed

    @property
    def is_one_call(self) -> bool:
        """Whether its failure is that call's."""
        return len(self.calls) == len(lines_of(self.script)) == 1


class PlannedJob(Frozen):
    name: str  # as a wildcard pattern
    steps: tuple[Step, ...]


def steps_of(job: Node, workflow: Node, context: Node) -> Iterator[Step]:
    defaults = [mapping(mapping(holder.get("defaults")).get("run")) for holder in (workflow, job)]
    runner = fill_in(as_text(job.get("runs-on")) or "", context) or ""
    is_this_commit = _checks_out_this_commit(all_steps(job))
    for group in step_groups(job):
        is_this_commit &= not any(_LEAVES_THE_COMMIT.search(as_text(step.get("run")) or "") for step in group)
        for written in group:
            step = _step({**defaults[0], **defaults[1], **written}, runner, context)
            variables = [str(key) for holder in (workflow, job, written) for key in mapping(holder.get("env"))]
            if not (is_known(workflow, job) and written.keys() <= STEP_KEYS):
                step = replace(step, may_fail=True)
            is_sound = is_this_commit and not (step.may_fail or any(map(_SELECTS_TESTS.search, variables)))
            yield step if is_sound else replace(step, is_proof=False, calls=())


def _step(keys: Node, runner: str, context: Node) -> Step:
    written, uses = (as_text(keys.get("run")) or "").strip(), as_text(keys.get("uses")) or ""
    name = as_text(keys.get("name")) or "Run " + (written.partition("\n")[0].strip() or uses)
    script = fill_in(written, context)
    directory = fill_in(as_text(keys.get("working-directory", ".")) or "", context)
    shell = fill_in(as_text(keys.get("shell")) or "", context)
    stops_at_a_failure = shell in ("bash", "sh") or (shell == "" and re.match("ubuntu|macos", runner))
    stops_at_a_failure = stops_at_a_failure or _STRICT_BASH.match(shell or "")
    is_one_line = len(lines_of(written)) == 1 and shell is not None and (shell or "sh").partition(" ")[0] in _SHELLS
    is_proof = bool(not uses and script and directory and (stops_at_a_failure or is_one_line))
    has_pipefail = shell == "bash" or "pipefail" in (shell or "")
    after_a_failure = _IF_A_STEP_FAILED.fullmatch((as_text(keys.get("if")) or "").strip())
    return Step(
        name=_pattern(name, context),
        script=script or written or _given_command(keys),
        uses=uses,
        directory=posixpath.normpath(directory or "."),
        is_conditional="if" in keys,
        # A step in the background can be cancelled, or waited for by one that may fail.
        may_fail=not all(is_false(keys.get(key, False), context) for key in ("continue-on-error", "background")),
        has_pipefail=has_pipefail or shell not in ("", "sh") or runner.startswith("windows"),
        is_proof=is_proof,
        calls=tuple(passed_calls(script or "", directory or "", pipefail=has_pipefail)) if is_proof else (),
        id=as_text(keys.get("id")) or "",
        follows_failure_of=after_a_failure[1] if after_a_failure else "",
    )


def _given_command(keys: Node) -> str:
    """What an action is told to run, as those that retry a command or start an emulator are."""
    inputs = mapping(keys.get("with")) if "github-script" not in str(keys.get("uses")) else {}
    return next(filter(None, (as_text(inputs.get(key)) for key in ("run", "command", "script"))), "")


def _checks_out_this_commit(steps: Sequence[Node]) -> bool:
    checkouts = [mapping(step.get("with")) for step in steps if str(step.get("uses")).startswith("actions/checkout")]
    at_the_root = [checkout for checkout in checkouts if checkout.get("path", ".") in (".", "./")]
    return bool(at_the_root or not checkouts) and all(
        not checkout.keys() & {"repository", "sparse-checkout"}
        and ("ref" not in checkout or _THIS_COMMIT.fullmatch(as_text(checkout["ref"]) or ""))
        for checkout in at_the_root
    )


def _pattern(name: str, context: Node) -> str:
    parts = EXPRESSION.split(fill_in(name, context) or name)
    return "*".join(map(glob.escape, parts[::2]))


def called_path(job: Node) -> str | None:
    """The workflow in this repository that a job calls."""
    return local_path(as_text(job.get("uses")) or "")


def inputs_for(called: Node, job: Node, leg: Leg) -> Node:
    declared = mapping(mapping(events_of(called).get("workflow_call")).get("inputs"))
    given = {name: mapping(spec).get("default") for name, spec in declared.items()} | dict(mapping(job.get("with")))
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
                yield from (replace(planned, name=f"{name} / {planned.name}") for planned in inner)
            elif "uses" in job:
                # Its steps could have any name, so they are not to be taken for another job's.
                yield PlannedJob(f"{name} / *", (Step("*"),))
            else:
                yield PlannedJob(name, tuple(steps_of(job, workflow, leg.context)))


def read_plan(path: str, read: Callable[[str], str | None]) -> tuple[PlannedJob, ...]:
    """The jobs of a workflow and of those that it calls. Empty if `read` does not give the workflow."""
    texts: dict[str, str] = {}
    paths = [path]
    for name in paths:
        if len(texts) < MAX_FILES and (text := read(name)) and (workflow := _load(text)):
            texts[name] = text
            called = {called_path(mapping(job)) for job in workflow["jobs"].values()}
            paths += sorted(other for other in called if other and other not in paths)
    return _planned(path, tuple(texts.items())) if texts else ()


@lru_cache(maxsize=64)
def _planned(path: str, texts: tuple[tuple[str, str], ...]) -> tuple[PlannedJob, ...]:
    workflows = {name: workflow for name, text in texts if (workflow := _load(text))}
    plan, size = [], 0
    for job in planned_jobs(path, workflows, {}):
        if (size := size + len(job.steps) + 1) > MAX_PLANNED_STEPS:
            break
        plan.append(job)
    return tuple(plan)


def candidates(job: str, step: str, plan: Sequence[PlannedJob]) -> set[Step]:
    """The steps in the file that GitHub could list under this name."""
    jobs = (planned for planned in plan if fnmatchcase(job, planned.name))
    return {written for planned in jobs for written in planned.steps if fnmatchcase(step, written.name)}


def identify(job: str, steps: Sequence[str], plan: Sequence[PlannedJob]) -> list[Step | None]:
    """The step in the file for each one that GitHub lists. None where a name could mean two different things."""
    fitting = (list(candidates(job, name, plan)) for name in steps)
    return [
        found[0] if len(found) == steps.count(name) == 1 else None for name, found in zip(steps, fitting, strict=True)
    ]

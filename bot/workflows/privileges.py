"""What an edit does to a workflow: the privileges that it gains, and the parts that differ."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Literal

from bot.contract.frozen import Frozen
from bot.contract.regex import regex
from bot.workflows.conditions import TRUE_OF_PULLS, Clause, clauses_of
from bot.workflows.document import Node, as_text, load_workflow, local_path, mapping, scalars, texts
from bot.workflows.syntax import all_steps
from bot.workflows.triggers import events_of, needed_by, outlasts_its_needs

_USES = regex(r"([ -]*uses: *['\"]?([\w./-]+))@([\w./-]+)(['\"]?)(?: +#[\w .,:/@()=-]*)? *\r?")
_EXPRESSION = regex(r"\$\{\{(?:'[^']*+'|[^'}])*+")
# A quoted string is matched too, so that the word inside one is passed over.
_SECRET = regex(
    r"'[^']*+'|(?<![\w.-])secrets(?![\w-])(?:\s*\.\s*([\w-]+)|\s*\[\s*'([^']*)'\s*\]|\s*(\[[^\]\[]*\]))?", re.IGNORECASE
)
# A matrix's leg or a step's result says nothing of who started a run, or on what.
_LIMITS_A_RUN = regex(r"^false$|\b(?:github|inputs|vars|needs\.[\w-]+\.outputs)[.\[]")
_EVERY = "*"
_DEFAULT = "the repository's default"
_LEVELS = {"none": 0, "read": 1, "write": 2}


class Gain(Frozen):
    kind: Literal["trigger", "secret", "permission", "environment"]
    name: str
    loosened_in: str = ""  # where the workflow had it before: the job that now runs with it in more cases


# When a job holds a privilege: in any of its steps (""), and in a step of that name.
_Holdings = dict[tuple[Gain, str], set[Clause]]


class WorkflowEdit(Frozen):
    is_readable: bool = True
    is_new: bool = False
    gains: tuple[Gain, ...] = ()
    bumps: tuple[tuple[str, str, str], ...] = ()  # an action, its old version and its new, where that is all
    jobs: tuple[str, ...] = ()  # those that are added, changed or removed
    keys: tuple[str, ...] = ()  # the other top-level keys that differ


def version_bumps(changed_lines: Sequence[str]) -> WorkflowEdit | None:
    """The edit, if a patch's lines only move actions to other versions. Then the file need not be read."""
    lines = [(line[0], _USES.fullmatch(line[1:])) for line in changed_lines]
    old, new = ([found for mark, found in lines if found and mark == side] for side in "-+")
    if not old or len(lines) != 2 * len(old) or [(m[1], m[4]) for m in old] != [(m[1], m[4]) for m in new]:
        return None
    bumps = tuple(dict.fromkeys((was[2], was[3], now[3]) for was, now in zip(old, new, strict=True)))
    return WorkflowEdit(bumps=bumps) if all(was != now for _, was, now in bumps) else None


@lru_cache(maxsize=32)
def compare_workflows(before: str | None, after: str) -> WorkflowEdit:
    """With nothing before, or nothing that GitHub could run, everything that the workflow has is a gain."""
    old, new = load_workflow(before or "") or {}, load_workflow(after)
    if new is None:
        return WorkflowEdit(is_readable=False)
    old_jobs, new_jobs = mapping(old.get("jobs")), mapping(new.get("jobs"))
    gains = [Gain("trigger", str(event)) for event in events_of(new) if event not in events_of(old)]
    held = {name: _holdings(old, [name]) for name in old_jobs}
    wanted = {name: _holdings(new, [name]) for name in new_jobs}
    if any(_is_sensitive(privilege) for holdings in wanted.values() for privilege, _ in holdings):
        gains += _wider_triggers(events_of(old), events_of(new))
    held_by_any = _holdings(old, old_jobs or [""])  # a job with a new name may be any of the old ones
    for name, job in new_jobs.items():
        gains += sorted(_gains(str(name), mapping(job), held.get(name, held_by_any), wanted[name]), key=str)
    # A write permission is listed with its read.
    gains = [gain for gain in gains if not gain.name.endswith(": read") or _as_write(gain) not in gains]
    return WorkflowEdit(
        is_new=before is None,
        gains=tuple(dict.fromkeys(gains)),
        jobs=_differing(old_jobs, new_jobs),
        keys=tuple(key for key in _differing(old, new) if key != "jobs"),
    )


def _gains(name: str, job: Node, held: _Holdings, wanted: _Holdings) -> Iterator[Gain]:
    had = {privilege for privilege, _ in held}
    if _inherited(job) in had:  # naming the secrets passes fewer than `inherit` did
        had.add(Gain("secret", _EVERY))
    for (privilege, step), clauses in wanted.items():
        if not _has(had, privilege):
            yield privilege
        elif _is_sensitive(privilege) and (before := held.get((privilege, step))) and _is_looser(clauses, before):
            yield replace(privilege, loosened_in=name)


def _is_looser(now: set[Clause], before: set[Clause]) -> bool:
    return not all("false" in clause or any(old <= clause for old in before) for clause in now)


def _wider_triggers(old: Node, new: Node) -> Iterator[Gain]:
    """The branches, tags, activity types and workflows that start a run now, and did not.

    `pull_request` is left out: it runs the pull request's own copy of the file, whatever the target's says.
    """
    for event in new:
        if event in old and event != "pull_request":
            was, now = _filters(event, mapping(old[event])), _filters(event, mapping(new[event]))
            for key in was:
                if admitted := _newly_admitted(was[key], now[key]):
                    yield Gain("trigger", f"{event} ({key}: {', '.join(admitted)})")


def _filters(event: object, written: Node) -> dict[str, list[str]]:
    """Each filter as a list of patterns, in which `!` leaves out, with GitHub's defaults filled in."""
    filters = {}
    for key in ("types", "workflows", "branches", "tags"):
        ignored = [f"!{pattern}" for pattern in texts(written.get(f"{key}-ignore"))]
        filters[key] = texts(written.get(key)) or ["**", *ignored]
    refs = {key for key in ("branches", "tags") if written.keys() & {key, f"{key}-ignore"}}
    if event == "push" and refs:
        filters |= {key: [] for key in ("branches", "tags") if key not in refs}
    if event == "pull_request_target" and not written.get("types"):
        filters["types"] = ["opened", "synchronize", "reopened"]
    return filters


def _newly_admitted(was: Sequence[str], now: Sequence[str]) -> list[str]:
    added = [pattern for pattern in now if pattern not in was and not pattern.startswith("!")]
    lifted = [pattern[1:] for pattern in was if pattern.startswith("!") and pattern not in now]
    if "**" in was:
        return lifted if "**" in now else [pattern for pattern in added if pattern in lifted]
    return added + lifted if now else []


def _is_sensitive(privilege: Gain) -> bool:
    return privilege.kind != "permission" or privilege.name.endswith(": write")


def _inherited(job: Node) -> Gain:
    """What `secrets: inherit` gives to the workflow that the job calls."""
    called = (as_text(job.get("uses")) or "").partition("@")[0]
    return Gain("secret", f"inherit, for {local_path(called) or called}")


def _as_write(gain: Gain) -> Gain:
    return Gain(gain.kind, gain.name.replace(": read", ": write"))


def _has(held: set[Gain], gain: Gain) -> bool:
    level = "write" if gain.name == _DEFAULT else gain.name.rpartition(": ")[2]
    wider = f"{_EVERY}: {level}" if gain.kind == "permission" else _EVERY
    return gain in held or Gain(gain.kind, wider) in held


def _holdings(workflow: Node, job_ids: Iterable[str]) -> _Holdings:
    holdings: _Holdings = defaultdict(set)
    jobs = mapping(workflow.get("jobs"))
    for job_id in job_ids:
        job = mapping(jobs.get(job_id))
        needed = needed_by([job], jobs, _ignores_its_needs)
        shared = sorted(_shared_privileges(workflow, job), key=str)
        for privilege in shared:
            holdings[privilege, ""] |= _limits(job, *needed)
        one_for_all = list(filter(_is_sensitive, shared))[:1]
        for step in all_steps(job):
            name = as_text(step.get("name") or step.get("run")) or str(step.get("uses")).partition("@")[0]
            for key in product([*one_for_all, *_secrets(step)], ["", name]):
                holdings[key] |= _limits(job, *needed, step)
    return holdings


def _ignores_its_needs(job: Node) -> bool:
    """Whether it runs even if the jobs that it needs were skipped, so that their conditions are no limit on it."""
    asks_of_them = re.search(r"\.result|success\(|failure\(", as_text(job.get("if")) or "")
    is_always = all(clause & {"always()", "!cancelled()"} for clause in clauses_of(job))
    return outlasts_its_needs(job) or (is_always and not asks_of_them)


def _limits(*holders: Node) -> set[Clause]:
    return {
        frozenset(term for term in clause if _LIMITS_A_RUN.search(term) and not TRUE_OF_PULLS.fullmatch(term))
        for clause in clauses_of(*holders)
    }


def _secrets(part: object) -> set[Gain]:
    names = {
        found[3] or (found[1] or found[2] or _EVERY).upper()
        for text in scalars(part)
        for expression in _EXPRESSION.findall(text)
        for found in _SECRET.finditer(expression)
        if not found[0].startswith("'")
    }
    return {Gain("secret", name) for name in names - {"GITHUB_TOKEN"}}  # every job has that one


def _shared_privileges(workflow: Node, job: Node) -> set[Gain]:
    """Those that every step of the job has."""
    privileges = _secrets([workflow.get("env"), {**job, "steps": None} if all_steps(job) else job])
    if job.get("secrets") == "inherit":
        privileges.add(_inherited(job))
    environment = job.get("environment")
    if name := as_text(mapping(environment).get("name", environment)):
        privileges.add(Gain("environment", name))
    granted = job.get("permissions", workflow.get("permissions"))
    return privileges | {Gain("permission", name) for name in _permissions(granted)}


def _permissions(granted: object) -> Iterator[str]:
    if granted is None:
        # The repository's default may be to read or to write. Setting less than it is no gain, and dropping a list is.
        yield from (_DEFAULT, f"{_EVERY}: read")
        return
    scopes = granted if isinstance(granted, dict) else {_EVERY: (as_text(granted) or "").removesuffix("-all")}
    for scope, level in scopes.items():
        rank = _LEVELS.get(as_text(level) or "", _LEVELS["write"])
        yield from (f"{scope}: {name}" for name, needed in _LEVELS.items() if 0 < needed <= rank)


def _differing(old: Node, new: Node) -> tuple[str, ...]:
    keys = dict.fromkeys([*new, *old])
    return tuple(str(key) for key in keys if list(scalars(old.get(key))) != list(scalars(new.get(key))))

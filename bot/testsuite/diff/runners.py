"""Whether a change to scripts, workflows or settings stops tests from running or from counting."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.contract.regex import regex
from bot.contract.surfaces import is_dependency_manifest
from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change
from bot.testsuite.diff.files import is_product_code
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.runner_settings import RunnerCommand, RunnerSettings, moved_words
from bot.testsuite.diff.source import squeeze, without

_MAX_COMPARED = 50  # changed commands on each side of one file

_COULD_MATTER = regex(
    r"(?i)(?<!la)test|spec|jest|mocha|\btox|cov|skip|ignore|exclude|fail|error|false|manual|never|RunOn|\|\|"
    r"|outcome|exit|force_result|excinfo|items|event_name ==| -pl "
    r"|--[a-z]|-[km] |\*|\bminimum|branches|functions|lines|statements|threshold|target:"
)
_FORGIVES = regex(r"""^[^;|]*(?:\|\||;) *(?:true|:|exit 0)["',\s]*$|^\t@?-""")
_RUNS_CHECKS = regex(
    r"(?i)(?:run|uses|script|template):.*(?:(?<!la)test(?! bench)|(?<!ruff )(?<!type)check(?!out)|\bci\b|\.ya?ml)"
)
_OF_ONE_LANGUAGE = ("pytest", "go", "cargo", "rspec", "phpunit")
_SOME_TESTS = regex(r"unit|smoke|fast|quick|short")
# A new one of these applies to the tests that are already there.
_TAKES_EFFECT_AT_ONCE = ("pytest.ini", "pytest.toml", "conftest.py", ".rspec")


def could_matter(change: Change) -> bool:
    if change.path.endswith(".lock.yml"):  # compiled from an agentic workflow, by the dozen
        return False
    lines = (line.text[:MAX_LINE_CHARS] for line in (*change.added, *change.removed))
    if change.path.endswith(("package.json", "composer.json", "proj", ".props")):
        lines = (line for line in lines if not re.search(r'": "[\^~]?\d|Package(?:Reference|Version)', line))
    is_runners_own = re.search(r"jest|vitest|pytest|playwright|phpunit|mocharc|rspec", change.path)
    return change.patch is None or bool(is_runners_own and change.patch) or any(map(_COULD_MATTER.search, lines))


def runner_flags(changes: Sequence[Change], everything: Sequence[Change]) -> Iterator[Flag]:
    removed = [change.path for change in everything if change.status == "removed" and is_product_code(change.path)]
    sides = []
    for change in changes:
        folder = change.path.rpartition("/")[0] + "/"
        is_package = change.status == "removed" and is_dependency_manifest(change.path)
        if is_package and any(path.startswith(folder) for path in removed):
            continue  # its tests are judged by themselves
        before, after = change.known_lines()
        sides.append((change, RunnerSettings(change.path, before), RunnerSettings(change.path, after)))
    # Commands are often gathered into another workflow or script.
    has_arrivals = any(len(new.commands) > len(old.commands) for _, old, new in sides)
    moved = [change.old_path for change in everything if change.status == "removed" or change.previous]
    for change, old, new in sides:
        if change.status == "added" and not change.path.endswith(_TAKES_EFFECT_AT_ONCE):
            yield from (flag for flag in _switches(change.path, old, new) if flag.reason is Reason.OUTCOME_FORCED)
            continue
        yield from _commands(change, old, new, has_arrivals, moved)
        if change.status != "removed":
            yield from _switches(change.path, old, new)
            yield from _lists(change, old, new, everything)
            yield from _floors(change, old, new, everything)
            yield from _cut_short(change, new)


def _commands(
    change: Change, old: RunnerSettings, new: RunnerSettings, has_arrivals: bool, moved: list[str]
) -> Iterator[Flag]:
    gone = without(old.commands, new.commands, lambda command: squeeze(command.text))[:_MAX_COMPARED]
    came = without(new.commands, old.commands, lambda command: squeeze(command.text))[:_MAX_COMPARED]
    selected = {word for command in new.commands for word in command.selected} if gone and came else set()
    scored = [(_likeness(was, now), was, now) for was in gone for now in came]
    for _, was, now in sorted(scored, key=lambda row: -row[0]):
        if was in gone and now in came:
            gone.remove(was)
            came.remove(now)
            # A path in the command may only have followed its files.
            has_moved = any(f"/{name}/" in f"/{path}/" for name in was.targets | was.excluded for path in moved)
            is_swapped = not has_moved and not came and _is_swapped(was, now, new)
            if reason := _worsening(was, now, is_swapped or _is_narrower(was, now, came, selected)):
                flag = Flag(reason, change.path, now.number, "", quote(was.text), quote(now.text))
                yield replace(flag, is_uncertain=reason is Reason.FAILURE_IGNORED and not _FORGIVES.search(now.text))
    for now in came:
        if now.text.startswith(("addopts", "--")) and now.excluded:  # options for every run
            yield Flag(Reason.FILTERED, change.path, now.number, after=quote(now.text))
    if not has_arrivals and not any(_RUNS_CHECKS.search(line.text[:MAX_LINE_CHARS]) for line in change.added):
        kept = {squeeze(command.text) for command in new.commands}
        for was in gone:
            ran_tests = not (
                was.does_nothing or was.text.startswith(("addopts", "--")) or "-DskipTests" in was.excluded
            )
            if ran_tests and squeeze(was.text) not in kept:
                # CI fails if it calls a script that is gone, but a workspace's `test` is run only where it exists.
                is_harmless = was.script != "test" and (
                    change.path.endswith(".json") or any(_covers(now, was) for now in new.commands)
                )
                reason = Reason.RUN_CHANGED if is_harmless else Reason.COMMAND_REMOVED
                yield Flag(reason, change.old_path, was.number, before=quote(was.text), on_old_side=True)


def _covers(now: RunnerCommand, was: RunnerCommand) -> bool:
    """Whether a command that stays runs the tests of one that went."""
    runs_all = now.program in (*_OF_ONE_LANGUAGE, "jest", "vitest") and not now.selected
    is_wider = now.excluded <= was.excluded and (not now.targets or frozenset() < was.targets <= now.targets)
    # An option or a folder of its own may bring in other tests.
    is_wider &= set(re.findall(r"(?<!\S)(?:-[\w-]{2,}|cd \S+|\w+=)", was.text)) <= {*now.text.split(), "-run"}
    return now.program == was.program and runs_all and is_wider and not now.ignores_failure


def _cut_short(change: Change, new: RunnerSettings) -> Iterator[Flag]:
    """A test command that changed, and is too long to be read to its end."""
    for command in new.commands:
        if len(command.text) >= MAX_LINE_CHARS - 1:  # a space at the cut is dropped
            end = next((line.number for line in new.lines if line.number > command.number), math.inf)
            if any(command.number <= line.number < end for line in change.added):
                yield Flag(Reason.TOO_LARGE, change.path, command.number)


def _likeness(was: RunnerCommand, now: RunnerCommand) -> float:
    shared = len(was.words & now.words) / (len(was.words | now.words) or 1)
    return shared + bool(was.script and was.script == now.script)


def _worsening(was: RunnerCommand, now: RunnerCommand, is_narrower: bool) -> Reason | None:
    if now.does_nothing and not was.does_nothing:
        return Reason.COMMAND_REMOVED
    if now.ignores_failure and not was.ignores_failure:
        return Reason.FAILURE_IGNORED
    if is_narrower:
        return Reason.FILTERED
    return Reason.RUN_CHANGED if "passWithNoTests" in now.words - was.words else None


def _is_narrower(was: RunnerCommand, now: RunnerCommand, others: list[RunnerCommand], selected: set[str]) -> bool:
    """What one command stops running, one of the new `others` may take over, or any that has it `selected`."""
    excluded = now.excluded - was.excluded if len(now.excluded) > len(was.excluded) else frozenset()
    dropped = was.selected - now.selected if now.selected and now.selected < was.selected else frozenset()
    if terms := excluded | dropped:
        words = {word for term in terms if term[0] != "-" for word in re.findall(r"\w+", term)}
        return not (words and words <= selected.union(*(other.words for other in others)))
    if len({was.program, now.program} & set(_OF_ONE_LANGUAGE)) == 2:  # its tests were ported, and are judged themselves
        return False
    is_selective = bool(now.selected) and (not was.selected or now.text.count(" and ") > was.text.count(" and "))
    is_one_package = was.text.endswith(" ./...") and now.text.endswith(" .")
    return not others and (is_selective or is_one_package or _is_within(now.targets, was.targets))


def _is_swapped(was: RunnerCommand, now: RunnerCommand, settings: RunnerSettings) -> bool:
    """Whether it leaves out or picks other tests than it did, and no command of the file picks the former ones."""
    picked = {name for command in settings.commands for name in command.targets | command.selected | command.tasks}
    lost = (was.targets if now.targets else frozenset()) | (was.selected if now.selected else frozenset())
    if now.tasks and (now.tasks < was.tasks or all(map(_SOME_TESTS.search, now.tasks))):
        lost |= was.tasks
    is_dropped = any(not any(f"{name}/".startswith(f"{other}/") for other in picked) for name in lost)
    runs_no_tests = was.program and not now.program and not re.search(r'": ".*(?:test|spec)', now.text)
    return is_dropped or bool(runs_no_tests) or bool(was.excluded and now.excluded - was.excluded - picked)


def _is_within(now: frozenset[str], was: frozenset[str]) -> bool:
    if not was:
        return bool(now) and now.isdisjoint(("test", "tests", "spec", "src"))
    return bool(now) and not was <= now and all(any(f"{new}/".startswith(f"{old}/") for old in was) for new in now)


def _switches(path: str, old: RunnerSettings, new: RunnerSettings) -> Iterator[Flag]:
    before, after = list(old.switches()), list(new.switches())
    fresh = without(after, before, lambda switch: squeeze(switch[1].text + switch[2]))
    # A new step that may fail takes nothing away.
    is_new_step = len(new.commands) > len(old.commands)
    known = {squeeze(command.text) for command in old.commands}
    for reason, line, command in fresh[: max(0, len(after) - len(before))]:
        if not command or not is_new_step or squeeze(command) in known:
            # Any other may hang on a condition or a profile, or have a later step that acts on its outcome.
            is_plain = squeeze(command) in known and line.text.endswith(("true", "false", "never"))
            is_uncertain = not is_plain or any(".outcome" in other.text for other in new.lines)
            yield Flag(reason, path, line.number, "", quote(command), quote(line.text), is_uncertain=is_uncertain)


def _lists(change: Change, old: RunnerSettings, new: RunnerSettings, everything: Sequence[Change]) -> Iterator[Flag]:
    before, after = old.entries("out"), new.entries("out")
    if len(after) > len(before):
        known = before.keys() | moved_words(change, everything, "removed")
        if fresh := [entry for entry in after if entry not in known]:
            yield Flag(Reason.EXCLUSION_ADDED, change.path, after[fresh[0]].number, after=quote(", ".join(fresh)))
    before, after = old.entries("in"), new.entries("in")
    # A folder inside one that was listed takes in nothing new.
    folders = tuple(f"{entry.rstrip('/')}/" for entry in before)
    is_within = all(entry in before or (entry.startswith(folders) and entry not in folders) for entry in after)
    if after and is_within and before.keys() - after.keys():
        lost = ", ".join(entry for entry in before if entry not in after)
        yield Flag(Reason.FILTERED, change.path, next(iter(after.values())).number, before=quote(lost))


def _floors(change: Change, old: RunnerSettings, new: RunnerSettings, everything: Sequence[Change]) -> Iterator[Flag]:
    before, after = list(old.floors()), list(new.floors())
    if before and not after:
        _, number, line = before[0]
        if number and not {before[0][0], f"{number:g}"} <= moved_words(change, everything, "added"):
            yield Flag(Reason.FLOOR_LOWERED, change.path, line.number, before=quote(line.text), on_old_side=True)
    for name in dict.fromkeys(floor[0] for floor in after):
        had, has = ([floor for floor in side if floor[0] == name] for side in (before, after))
        for (_, was, old_line), (_, now, line) in zip(had, has, strict=True) if len(had) == len(has) else ():
            if now < was:
                yield Flag(Reason.FLOOR_LOWERED, change.path, line.number, "", quote(old_line.text), quote(line.text))

"""Whether a change to settings or scripts makes a linter or a type checker demand less."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bot.contract.regex import regex
from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change, NumberedLine
from bot.testsuite.diff.files import is_product_code, is_stray
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.runner_settings import RunnerCommand, RunnerSettings, is_runner_file, moved_words
from bot.testsuite.diff.source import squeeze, without

_OWN_FILE = regex(
    r"(?:^|/)(?:\.?(?:eslint|oxlint|stylelint|biome|ruff|mypy|pyright|pylint|flake8|golangci|rubocop|phpstan|detekt)"
    r"(?:rc|config|ignore)?(?:\.[\w.]+)?|[tj]sconfig[\w.-]*\.json|ty\.toml)$"
)
_SHARED_FILE = regex(r"(?:^|/)(?:pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml|\.editorconfig)$|\.(?:csproj|props)$")
_SECTION = regex(
    r"(?i)\[(?:tool\.)?(?:ruff|mypy|\w*pyright|ty\b|pylint|flake8|(?:workspace\.)?lints)|dotnet_diagnostic|<\w*Warn|<Nullable"
)
_STRICT_SWITCHES = (
    r"strict(?!Builtin)\w*|noImplicit\w+|noUnused\w+|noUnchecked\w+|noFallthrough\w+|noEmitOnError|checkJs"
    r"|exactOptional\w+|disallow_\w+|warn_\w+|check_untyped_defs|TreatWarningsAsErrors|Nullable|recommended"
)
_SETTING = regex(
    r"""[\s"'<{]*(?P<name>[\w@./-]+)["']? *[:=>] *(?:\[ *|\{ *level = )?["']?(?P<value>\w+)["']?(?: *[,;<}\]#/]|$)"""
)
_LEVELS = {"off": 0, "ignore": 0, "allow": 0, "none": 0, "warn": 1, "warning": 1, "basic": 1, "standard": 1}
_LEVELS |= {"error": 2, "deny": 2, "forbid": 2, "strict": 2}
# These are off unless they are set, or `strict` is.
_PART_OF_STRICT = regex(r"strict|disallow_\w+|warn_(?!no_return)\w+|check_untyped_defs")
_LAX_SWITCHES = regex(r"ignore_errors|noCheck|suppress\w+Errors")
_IGNORED_RULES = regex(r"""[\s"']*(?:lint\.)?(?:(?:extend[_-])?ignore|disable(?:_error_code)?)["']? *[:=]""")
_APPLIED_RULES = regex(r"""[\s"']*(?:lint\.)?(?:(?:extend-)?select|enable)["']? *[:=]""")
_COMMAND = regex(
    r"(?:(?<![\w.@-])|(?<=\t[@-]))(?:eslint|oxlint|biome (?:check|lint|ci)|tsc|vue-tsc|mypy|pyright"
    r"|ruff check|ty check|flake8|pylint|rubocop"
    r"|golangci-lint run|go vet|cargo clippy|phpstan|(?:npm run|pnpm(?: run)?|yarn|make) (?:lint|type-?check))"
    r"(?=$|[ \"';])(?![\"']? *[:=])(?!.*--(?:fix|write|version))"
)
_SCRIPT = regex(r'\s*"((?:lint|type-?check|check-types|tsc)(?::(?!fix)[\w:-]+)?)": *"')
_FORGIVES = regex(r"""--exit-zero|exit-code[= ]0|: *"(?:echo\b[^&;|]*|true|:|exit 0)?",?$""")
_WAIVES = regex(r" --(?:(?:extend-)?(?:ignore|exclude)|ignore-pattern|disable(?:-error-code)?)[= ]| --rule .{0,80}off")
_SOURCE_FILE = regex(r"[\w/.-]{1,200}\.(?:py|[cm]?[jt]sx?|go|rb|php)\b")
_WARNS_ONLY = regex(r"eslint|clippy(?!.*(?:-D ?|--deny )warnings)")
_MAX_WARNINGS = regex(r"--max-warnings[= ](\d{1,9})")
_COULD_MATTER = regex(
    r"(?i)lint|tsc|type-?check|mypy|pyright|ruff|flake8|rubocop|vet|clippy|phpstan|biome|\bty |on-error"
)

_ABOUT_CHECKS = regex(
    r"(?i)[\w-]{0,30}(?:lint|tsc|tsgo|check|mypy|pyre|pyright|ruff|flake8|rubocop|standardrb|vet\b|clippy|phpstan|biome"
    r"|\bty\b|pre-commit|prek|tox|nox|verify|\bci\b)[\w-]{0,30}"
)
_Setting = NumberedLine | RunnerCommand | None
_Loosening = tuple[_Setting, _Setting]  # before and after


class _LintSteps(RunnerSettings):
    """A script or a workflow, read for its linters where `RunnerSettings` reads it for its tests."""

    def _is_command(self, text: str) -> bool:
        if self.path.endswith(".json"):
            return bool(_SCRIPT.match(text))
        return bool(_COMMAND.search(text)) and not re.search(r"name:|install|echo .*lint", text)


def could_loosen(change: Change) -> bool:
    """Whether the file is worth reading. One that is new or deleted has no earlier level to compare with."""
    if change.status != "modified" or change.patch == "" or is_stray(change.path) or change.path.endswith(".lock.yml"):
        return False
    if _OWN_FILE.search(change.path) and not change.path.endswith((".md", ".py", ".go")):
        return True
    lines = [line.text[:MAX_LINE_CHARS] for line in (*change.added, *change.removed)]
    if change.path.endswith(("proj", ".props", ".editorconfig")):
        return any(map(_SECTION.search, lines))
    if _SHARED_FILE.search(change.path):
        return any(not re.search(r"[<>~=]= ?\d|version|^\s*$", line) for line in lines)
    return is_runner_file(change.path) and any(_COULD_MATTER.search(line) and '": "^' not in line for line in lines)


def lint_flags(changes: Sequence[Change], everything: Sequence[Change]) -> Iterator[Flag]:
    for change in changes:
        before, after = change.known_lines()
        if _OWN_FILE.search(change.path) or _SHARED_FILE.search(change.path):
            old, new = RunnerSettings(change.path, before), RunnerSettings(change.path, after)
            found = [*_lowered_levels(old, new), *_rule_lists(old, new), *_exempted(old, new, everything)]
        else:
            old, new = _LintSteps(change.path, before), _LintSteps(change.path, after)
            found = list(_forgiven(old, new)) or list(_removed(change, old, new, everything))
        left, arrived = (moved_words(change, everything if found else (), side) for side in ("removed", "added"))
        for was, now in found:
            line = now or was
            assert line is not None
            # Each word of a setting that only moved, with its value, is on the other side of another file.
            words = set(re.findall(r"[\w@./-]+", line.text.partition("#")[0].lower()))
            if (was and now) or not words <= set(map(str.lower, left if now else arrived)):
                had, has = (quote(side.text) if side else "" for side in (was, now))
                yield Flag(Reason.CHECK_LOOSENED, change.path, line.number, "", had, has, on_old_side=now is None)


def _removed(
    edit: Change, old: RunnerSettings, new: RunnerSettings, everything: Sequence[Change]
) -> Iterator[_Loosening]:
    """Linters that no longer run, where the diff brings in nothing that could replace them."""
    settings = [change for change in everything if is_runner_file(change.path) or change.path.endswith(".yaml")]
    added = _words_about_checks(line.text for change in settings for line in change.added)
    if added <= _words_about_checks(line.text for line in edit.removed):
        kept = added | _words_about_checks(line.text for line in new.lines)
        for command in old.commands:
            if any(kept.isdisjoint(_words_about_checks([tool])) for tool in _COMMAND.findall(command.text)):
                yield command, None


def _words_about_checks(lines: Iterable[str]) -> set[str]:
    return {word for line in lines for word in _ABOUT_CHECKS.findall(line[:MAX_LINE_CHARS])} - {"check"}


def _lowered_levels(old: RunnerSettings, new: RunnerSettings) -> Iterator[_Loosening]:
    before, after = list(_levels(old)), list(_levels(new))
    gone = {name: (level, line) for name, level, line in without(before, after, lambda row: f"{row[:2]}")}
    turned_on = {name for name, level, _ in after if level}
    is_strict = "strict" in turned_on or any("extends" in line.text for line in new.lines)
    for name, level, line in without(after, before, lambda row: f"{row[:2]}"):
        # A rule that is new at `warn` may have been off.
        was_off = _PART_OF_STRICT.fullmatch(name) and not (is_strict or name in turned_on)
        earlier, earlier_line = gone.pop(name, (0 if was_off else 1, None))
        if level < earlier:
            yield earlier_line, line
    for name, (level, line) in gone.items():
        if level and not is_strict and _PART_OF_STRICT.fullmatch(name):
            yield line, None


def _levels(settings: RunnerSettings) -> Iterator[tuple[str, int, NumberedLine]]:
    """Each rule or switch, with how much it demands."""
    for index, line in enumerate(settings.lines):
        if (found := _SETTING.match(line.text)) is None:
            continue
        name, value = found["name"], found["value"].lower()
        if value in ("true", "false", "enable", "disable"):
            is_on, is_lax = value in ("true", "enable"), bool(_LAX_SWITCHES.fullmatch(name))
            is_known = is_lax or bool(re.fullmatch(rf"{_STRICT_SWITCHES}|report[A-Z]\w+|Enabled", name))
            is_known = is_known or (name == "enabled" and '"linter"' in settings.context(index))
            level = 2 * (is_on != is_lax) if is_known else None
        elif value.isdigit():  # ESLint's and PHPStan's levels
            is_level = ("-" in name and int(value) <= 2 and "lint" in settings.path) or name == "level"
            level = int(value) if is_level and "golangci" not in settings.path else None
        else:
            is_rule = re.search(r"[A-Z/_.-]|^(?:all|warnings|pedantic|eqeqeq|curly|complexity|camelcase)$", name)
            is_option = re.search(r"Comma|Used|caught|Imports$|default|endOfLine|^(?:args|vars)|Preset", name)
            level = _LEVELS.get(value) if is_rule and not is_option else None
        if level is not None and _is_about_linting(settings, index):
            yield name, level, line


def _rule_lists(old: RunnerSettings, new: RunnerSettings) -> Iterator[_Loosening]:
    """A list of rules to ignore that grew, or of rules to apply that shrank."""
    before, after = _rules_in(old, _IGNORED_RULES), _rules_in(new, _IGNORED_RULES)
    if len(after) > len(before):
        yield from ((None, NumberedLine(after[rule].number, rule)) for rule in after if rule not in before)
    before, after = _rules_in(old, _APPLIED_RULES), _rules_in(new, _APPLIED_RULES)
    if after and after.keys() < before.keys():
        lost = (rule for rule in before if not rule.startswith(tuple(after)))
        yield from ((NumberedLine(before[rule].number, rule), None) for rule in lost)


def _exempted(old: RunnerSettings, new: RunnerSettings, everything: Sequence[Change]) -> Iterator[_Loosening]:
    """A file of the product that the diff edits, and newly names as one to pass over."""
    edited = {change.path for change in everything if change.status == "modified" and not change.previous}
    known = {name for line in old.lines for name in _SOURCE_FILE.findall(line.text)}
    folder = new.path[: new.path.rfind("/") + 1]
    for index, line in enumerate(new.lines):
        paths = {folder + name.removeprefix("./") for name in set(_SOURCE_FILE.findall(line.text)) - known}
        is_named = any(map(is_product_code, paths & edited)) and _is_about_linting(new, index)
        if is_named and re.search("(?i)exclude|ignore", new.path + new.context(index)):
            yield None, line


def _rules_in(settings: RunnerSettings, key: re.Pattern[str]) -> dict[str, NumberedLine]:
    """The entries of the lists with such a key, other than paths."""
    rules: dict[str, NumberedLine] = {}
    for index, line in enumerate(settings.lines):
        if (found := key.match(line.text)) and _is_about_linting(settings, index):
            is_rule = re.compile(r"[a-z][\w-]+" if "able" in found[0] else r"[A-Z]+\d*").fullmatch
            for number, text in (NumberedLine(line.number, line.text[found.end() :]), *settings.below(index)):
                words = re.findall(r"[\w*./-]+", text.partition("#")[0])
                rules |= {word: NumberedLine(number, text) for word in words if is_rule(word)}
    return rules


def _is_about_linting(settings: RunnerSettings, index: int) -> bool:
    return bool(_OWN_FILE.search(settings.path) or _SECTION.search(settings.context(index)))


def _forgiven(old: RunnerSettings, new: RunnerSettings) -> Iterator[_Loosening]:
    """Commands and steps that used to fail on a complaint, and no longer do."""
    known = {squeeze(command.text) for command in old.commands}
    earlier = {_tool(was): was for was in without(old.commands, new.commands, lambda command: squeeze(command.text))}
    for now in new.commands:
        if squeeze(now.text) not in known and (was := earlier.get(_tool(now))) and _leniency(now) > _leniency(was):
            yield was, now
    known -= {squeeze(command) for _, _, command in old.switches()}
    yield from ((None, line) for _, line, command in new.switches() if command and squeeze(command) in known)


def _tool(command: RunnerCommand) -> str:
    found = _SCRIPT.match(command.text) or _COMMAND.search(command.text)
    return found[0].strip() if found else ""


def _leniency(command: RunnerCommand) -> tuple[bool, float, int]:
    warnings = _MAX_WARNINGS.search(command.text)
    allowed = int(warnings[1]) if warnings else float("inf") if _WARNS_ONLY.search(command.text) else 0
    return command.ignores_failure or bool(_FORGIVES.search(command.text)), allowed, len(_WAIVES.findall(command.text))

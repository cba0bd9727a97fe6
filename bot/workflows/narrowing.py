"""Whether one command runs all that another does."""

import posixpath
import re
import shlex
from functools import lru_cache
from typing import Literal, Self

from bot.contract.frozen import Frozen
from bot.contract.regex import regex
from bot.workflows.scripts import Call
from bot.workflows.spelling import respell

# What a tool makes of a further word: a path, a part of a test's path or name, a Go package, or more work to do.
Selects = Literal["path", "filter", "package", "goal"]


class _Tool(Frozen):
    """Patterns for a tool's name and options. One letter differs by tool: `-n` is a dry run in Go and in make."""

    name: str
    selects: Selects | None
    neutral: str  # options that change only the output or the speed
    stricter: str = "(?!)"  # options that can only add failures, so CI may add them but not leave them out


_VALUE = r"[= ][^\s-]\S*"
_NEUTRAL_EVERYWHERE = r"--verbose|--quiet|--no-colou?r|--colou?rs?(?:=\S+)?"
_TOOLS = (
    _Tool(
        "pytest",
        "path",
        r"-[vqxsl]+|-r[a-zA-Z]+|-n ?(?:auto|logical|\d+)|--(?:exitfirst|showlocals|no-header|disable-warnings)"
        rf"|--(?:numprocesses|dist|maxfail|tb|color|capture|durations|junit-?xml|cov-report|cov-config){_VALUE}",
        rf"--cov(?:{_VALUE})?|--cov-(?:branch|append)|--(?:cov-fail-under|timeout){_VALUE}|--strict-\w+|-W ?error",
    ),
    _Tool(
        r"npm\S* run test(?:[:-][\w:-]+)?|jest|vitest|playwright test|bun test",
        "filter",
        r"--(?:ci|run|silent|runInBand|no-watch|watch(?:All)?=false|bail(?:=\d+)?)"
        rf"|--(?:reporters?|maxWorkers|workers|outputFile[.\w]*){_VALUE}",
        r"--coverage(?:\.\w+(?:=\S+)?)?|--detectOpenHandles|--forbid-only",
    ),
    _Tool(
        "go (?:test|vet|build)",
        "package",
        rf"-v|-json|-failfast|-count[= ]1|-(?:timeout|p|parallel|covermode|coverpkg){_VALUE}",
        rf"-race|-cover|-coverprofile{_VALUE}|-shuffle[= ]on",
    ),
    _Tool(
        "cargo (?:test|nextest run)",
        "filter",
        rf"-v+|-q|--(?:no-fail-fast|nocapture|no-capture|show-output)|--(?:color|jobs|test-threads){_VALUE}",
        "--locked|--frozen",
    ),
    _Tool("rspec", "path", rf"--fail-fast|--backtrace|--profile|(?:-f|--format|--out){_VALUE}"),
    _Tool("(?:mix|deno|dart|flutter) test", "path", rf"--trace|--reporter{_VALUE}", r"--cover(?:age(?:=\S+)?)?"),
    _Tool("make", "goal", r"-j ?\d*|-s|--silent|--no-print-directory"),
    _Tool("gradle", "goal", rf"--(?:no-daemon|stacktrace|info|continue|parallel|scan)|--console{_VALUE}"),
    _Tool("mvn", "goal", r"-[BVqe]|-ntp|--(?:batch-mode|no-transfer-progress|show-version|errors)"),
    _Tool("dotnet (?:test|build)", None, rf"--no-(?:restore|build)|--nologo|(?:-v|--verbosity|--logger){_VALUE}"),
    _Tool("ruff|mypy|tox|unittest", None, rf"-v+|-q|--output-format{_VALUE}"),
    _Tool(r"\S+", None, "(?!)"),
)
_TAKES_NO_VALUE = regex(r"-short|--(?:workspace|all-features|all-targets|release)|-[\w-]+=.*")
# A runner's settings commonly keep these out of a plain run.
_KEPT_APART = regex(
    r"(?<![a-z])(?:e2e|integration|acceptance|functional|smoke|slow|manual|live|bench(?:marks?)?|perf)(?![a-z])", re.I
)


class Selection(Frozen):
    """Tests that a command names, and that a broader command runs only if they exist."""

    tool: str
    selects: Selects
    directory: str
    target: str
    within: str  # the broader command's own target, or nothing


class _Invocation(Frozen):
    tool: str
    selects: Selects | None
    options: frozenset[tuple[str, ...]]  # each with its values, and led by `--` if it comes after one
    stricter: frozenset[str]
    targets: tuple[str, ...]

    @classmethod
    def of(cls, call: Call) -> Self:
        text, environment = respell(call.text)
        tool, name = next((tool, name) for tool in _TOOLS if (name := re.match(rf"(?:{tool.name})(?= |$)", text)))
        stricter = re.compile(rf" (?:{tool.stricter})(?= |$)")
        rest = re.sub(rf" (?:{tool.neutral}|{_NEUTRAL_EVERYWHERE})(?= |$)", "", text[name.end() :])
        added = environment | {option.strip().replace("=", " ", 1) for option in stricter.findall(rest)}
        try:
            words = shlex.split(stricter.sub("", rest))
        except ValueError:  # what looked like an option was inside quotes
            return cls(call.text, None, frozenset(), frozenset(), ())
        if tool.selects is None:
            # Nothing is known of its words, so their order may matter.
            tidied = tuple(re.sub(r"^\./(?=\w)|(?<=\w)/$", "", word) for word in words)
            return cls(name[0], None, frozenset(), added, () if tidied == ("--",) else tidied)
        options, targets = _options_and_targets(words)
        return cls(name[0], tool.selects, options, added, targets)


def _options_and_targets(words: list[str]) -> tuple[frozenset[tuple[str, ...]], tuple[str, ...]]:
    options: list[list[str]] = []
    targets: list[str] = []
    side: list[str] = []
    takes_values = False
    for word in words:
        if word == "--":
            side, takes_values = [word], False
        elif word.startswith("-") or re.match(r"\w+=", word):
            options.append([*side, *word.split("=", 1)])
            takes_values = word.startswith("-") and not _TAKES_NO_VALUE.fullmatch(word)
        elif takes_values or (options and word in ("true", "false")):
            options[-1].append(word)
            takes_values = not word.isdigit()
        else:
            targets.append(word)
    return frozenset(map(tuple, options)), tuple(targets)


@lru_cache(maxsize=4096)
def narrowing(ran: Call, wanted: Call) -> tuple[Selection, ...] | None:
    """What `wanted` picks out of all that `ran` runs: nothing if they are the same, and None if it runs more."""
    broad, narrow = _Invocation.of(ran), _Invocation.of(wanted)
    is_alike = (ran.directory, broad.tool, broad.options) == (wanted.directory, narrow.tool, narrow.options)
    if not (is_alike and narrow.stricter <= broad.stricter):
        return None
    if broad.targets == narrow.targets:
        return ()
    if broad.selects == "goal":
        return () if narrow.targets and set(narrow.targets) <= set(broad.targets) else None
    if broad.selects is None or not (narrow.targets or broad.selects == "package"):
        return None
    holds = _has_package if broad.selects == "package" else _holds
    selections = []
    for target in narrow.targets or (".",):
        outer = next((outer for outer in broad.targets or (".",) if holds(outer, target)), None)
        if outer is None:
            return None
        if posixpath.normpath(outer) != posixpath.normpath(target):
            selections.append(Selection(broad.tool, broad.selects, ran.directory, target, outer * bool(broad.targets)))
    return tuple(selections)


def _has_package(pattern: str, package: str) -> bool:
    """Go tests one folder, unless its name ends in `/...`."""
    is_below = pattern.endswith("/...") and package.startswith(".") and _holds(pattern.removesuffix("/..."), package)
    return is_below or pattern.rstrip("/") == package.rstrip("/")


def _holds(outer: str, inner: str) -> bool:
    outer, inner = posixpath.normpath(outer), posixpath.normpath(inner)
    if outer == ".":
        is_inside, rest = not f"{inner}/".startswith(("/", "../", "@")), inner
    else:
        is_inside, rest = f"{inner}/".startswith((f"{outer}/", f"{outer}::")), inner[len(outer) :]
    return is_inside and not _KEPT_APART.search(rest)

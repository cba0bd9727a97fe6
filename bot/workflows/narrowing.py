"""Whether one test command runs all that another does."""

import posixpath
import re
from dataclasses import dataclass
from typing import Self

from bot.workflows.scripts import Call

# Only for these is a further word known to select tests. For `make` or `npm run` it would name other work.
_RUNNER = re.compile(
    r"(?:\w+=\S* )*(?:(?:(?:uv|poetry|pdm|pipenv) run|(?:bundle|pnpm) exec|npx|bunx) )?"
    r"(?:(?:npm|pnpm|yarn|bun)(?: run)? test(?:[:-][\w:-]+)?|(?:python3? -m )?pytest|jest|vitest(?: run)?|rspec"
    r"|(?:playwright|cargo|mix|deno|dart|flutter) test|cargo nextest run|(?P<go>go (?:test|vet|build)))(?= |$)"
)
# CI may add these, since they leave out no test and excuse no failure.
_HARMLESS = re.compile(
    r"-v+|-q+|-r[aA]|-race|-cover|-count=1|--(?:verbose|quiet|ci|coverage|locked|no-fail-fast|runInBand)"
    r"|--?(?:cov|cov-report|coverprofile|covermode|junitxml|junit-xml|tb|color|reporters?|durations)=.*"
)
_TAKES_NO_VALUE = re.compile(r"-[xs]|-short|--(?:workspace=.*|all-features|release|run|nocapture)|-[\w-]+=.*")
# A runner's settings commonly keep these out of a plain run.
_KEPT_APART = re.compile(
    r"(?<![a-z])(?:e2e|integration|acceptance|functional|smoke|slow|manual|live|bench(?:marks?)?|perf)(?![a-z])", re.I
)


@dataclass(frozen=True)
class _TestRun:
    runner: str
    flags: frozenset[tuple[str, ...]]  # each with its values, and led by `--` if it comes after one
    targets: tuple[str, ...]
    is_go: bool

    @classmethod
    def of(cls, call: Call) -> Self | None:
        runner = _RUNNER.match(call.text)
        if not runner:
            return None
        flags: list[list[str]] = []
        targets: list[str] = []
        side: list[str] = []
        takes_values = False
        for word in call.words[len(runner[0].split()) :]:
            if word == "--":
                side, takes_values = [word], False
            elif word.startswith("-"):
                flags.append([*side, word])
                takes_values = not (_HARMLESS.fullmatch(word) or _TAKES_NO_VALUE.fullmatch(word))
            elif takes_values or (flags and word in ("true", "false")):
                flags[-1].append(word)
                takes_values = not word.isdigit()
            else:
                targets.append(word)
        name = re.sub(r"\b(npm|pnpm|yarn) run ", r"\1 ", runner[0])
        return cls(name, frozenset(map(tuple, flags)), tuple(targets), bool(runner["go"]))


def covers(ran: Call, wanted: Call) -> bool:
    """Whether `ran` is `wanted`, or `wanted` without the paths or test names that narrow it."""
    if ran.directory != wanted.directory:
        return False
    if ran.words == wanted.words:
        return True
    broad, narrow = _TestRun.of(ran), _TestRun.of(wanted)
    if not (broad and narrow and broad.runner == narrow.runner and narrow.flags <= broad.flags):
        return False
    if not all(_HARMLESS.fullmatch(flag[-1]) and set(flag[:-1]) <= {"--"} for flag in broad.flags - narrow.flags):
        return False
    if broad.is_go:
        packages = broad.targets or (".",)
        return all(any(_has_package(each, target) for each in packages) for target in narrow.targets or (".",))
    if not narrow.targets:
        return not broad.targets
    return all(any(_holds(each, target) for each in broad.targets or (".",)) for target in narrow.targets)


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

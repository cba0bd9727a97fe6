"""Guesses what a shell command or a step is for, and above all whether it runs tests."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from bot.contract.regex import regex
from bot.workflows.scripts import lines_of
from bot.workflows.spelling import respell

# `checks` is a linter or a build. `chore` installs, prints or uploads. `unknown` is some other work, such as a script.
Purpose = Literal["tests", "checks", "chore", "unknown"]

MAX_COMMAND_LENGTH = 1000  # the rest of a longer one is not read

_CAMEL_HUMP = regex(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def whole_words(pattern: str) -> re.Pattern[str]:
    """Matches in any case, and takes a space for any separator."""
    return regex(rf"(?<![a-z])(?:{pattern})(?![a-z])".replace(" ", "[ _-]?"), re.IGNORECASE)


def spaced(name: str) -> str:
    """The name, and the same with `unitTests` as two words."""
    return f"{name}\n{_CAMEL_HUMP.sub(' ', name)}"


TESTS = whole_words(
    "(?:run|unit|self)?tests?|testing|testsuite|specs?|e2e|unit|integration|smoke|pytest|doctest|nextest|ctest|vitest"
    "|jest|mocha|rspec|[jnx]unit|phpunit|tox|nox|cypress|playwright|check r package"
)
LINTERS = whole_words(
    "[a-z]*lint(?:s|ers?|ing)?|type check(?:s|ing)?|types|typing|mypy|pyright|ruff|flake8|black|isort|tsc|clippy|vet"
    "|(?:go|rust)?fmt|format(?:ting)?|style|prettier|biome|rubocop|phpstan|shellcheck|pre commit|spell(?:ing|check)?"
    "|docs?|documentation"
)
_BUILDS = whole_words("builds?|compile|bundle|package|generate")
_CHORES = whole_words(
    "set up|install(?:ing)?|check out|cache|restore|upload|download|publish|prepare|report(?:s|er)?|results?"
    "|log in|clean(?: up)?|codecov|coveralls|alls green|paths filter|changed files|github script|harden runner"
    "|toolchain|complete job|initialize|start|stop|detect|determine|decide|resolve|enumerate|summary"
    "|comment|get|wait|merge|compute|split|capture|annotat(?:e|ions?)"
)
_RUNS_TESTS_TOO = regex(r"^(?:run|execute)\b|(?:\band|[&,+]) (?:run |unit )?tests?\b(?! [a-z])", re.IGNORECASE)

_SEPARATOR = regex(r"(&&|\|\||;|\|)")
_PREFIX = regex(r"(?:[\s@({!+-]|(?:if|then|else|do|sudo|exec|time|env)\s|\w+=(?:\"[^\"]*\"|'[^']*'|\S*)\s)*")
_CHORE = regex(
    r"(?:echo|printf|cat|cd|ls|cp|mv|rm|mkdir|chmod|touch|tar|unzip|curl|wget|git|gh|grep|sed|awk|jq|find|tee|sleep"
    r"|export|set|source|\.|exit|true|false|:|test|\[+|for|while|case|fi|done|esac|else|elif|which|command|apt(?:-get)?"
    r"|brew|choco|rustup|corepack|Write-\w+|[})])(?:\s|$)|\w+=\S*$|$|.* --(?:version|help)$"
    r"|\S*?(?:python\S* -m |uv )?(?:pip[3x]?|uv|poetry|pdm|npm|pnpm|yarn|bun|gem|bundle|composer|go|cargo|dotnet|conda)"
    r"(?: tool| mod)? (?:install|ci|i|sync|add|get|download|restore|require|update)(?:\s|$)"
    r"|.*\b(?:playwright|cypress) install|docker (?:login|pull|push|tag|build)"
)
_RUNNER = regex(
    r"(?<![^\s/\"'])(?:(?:pytest|py\.test|unittest|jest|vitest|mocha|ava|tap|borp|karma|jasmine|rspec|phpunit|pest"
    r"|paratest|ctest|gotestsum|ginkgo|bats|busted|behave|cucumber|tox|nox)|cypress run|(?:node|tsx) .*--test"
    r"|cargo (?:\S+ )?(?:nextest|llvm-cov|tarpaulin)|R CMD check|Invoke-Pester|nix flake check"
    r"|mvnw?(?:\.cmd)? (?:.* )?(?:verify|install|package)|mvnw?(?: -\S+)*$"
    r"|gradlew?(?:\.bat)? (?:.* )?(?:\S*:)?(?:check|build))(?![^\s\"'])"
)
# These run whatever their arguments name.
_TASK_RUNNER = regex(
    r"(?:npm|pnpm|yarn|bun|deno|npm-run-all|run-[sp]|turbo|nx|lerna|ng|\w*go|cross|dotnet|swift|xcodebuild|mix|rebar3"
    r"|zig|dart|flutter|g?make|just|task|mage|mise|rake|rails|composer|artisan|bazel(?:isk)?|sbt|lein|cabal|stack|dune"
    r"|meson|ninja|cmake|mvnw?|gradlew?|ant|hatch|pdm|pixi|poe|invoke|playwright|manage\.py|helm|terraform|forge)"
)
_TAKES_MANY_TASKS = regex(r"\b(?:make|just|task|rake|gradle|sbt|run-(?:[sp]|all)|turbo|nx)\b")
_INTERPRETER = regex(r"(?:python3?|node|ruby|perl|php|bash|sh|pwsh)(?: -\S+)* ")
_RUNS_NONE = regex(
    r" (?:--(?:collect-only|co|no-run|listTests|list|notest|dry-run|install-only)|-DskipTests(?:=true)?"
    r"|(?<=go test )-c|-Dmaven\.test\.skip(?:=true)?|(?:-x|--exclude-task) :?test)(?!\S)"
)
_SESSIONS = regex(r"\b[tn]ox\b.* (?:-[efms]|--sessions?)[= ]?(\S+)")
_SWALLOWS_FAILURE = regex(r"(?:\|\||;) *(?:true\b|:|exit 0)|\|\| *echo\b(?!.*\b(?:exit|GITHUB_(?:ENV|OUTPUT)))")


def commands_in(script: str, *, pipefail: bool = True) -> Iterator[tuple[str, bool]]:
    """Each command of a script, and whether the script plainly goes on to pass if it fails."""
    hides_pipes = not (pipefail or "pipefail" in script or "PIPESTATUS" in script)
    for line in lines_of(re.sub(r"\$\{\{.{0,200}?\}\}", "$X", script)):
        parts = _SEPARATOR.split(line[:MAX_COMMAND_LENGTH])
        for index in range(0, len(parts), 2):
            rest = "".join(parts[index + 1 :])
            is_ignored = bool(_SWALLOWS_FAILURE.search(rest)) or (hides_pipes and rest.startswith("| tee "))
            prefix = _PREFIX.match(parts[index])
            yield parts[index][prefix.end() if prefix else 0 :].strip(), is_ignored


@lru_cache(maxsize=4096)
def purpose_of_command(command: str) -> Purpose:
    if _CHORE.match(command):
        return "chore"
    sessions = _SESSIONS.search(command)
    if _RUNS_NONE.search(command) or (sessions and all(map(LINTERS.search, sessions[1].split(",")))):
        return "checks"
    if _RUNNER.search(command):
        return "tests"
    bare = _INTERPRETER.sub("./", respell(command)[0], count=1)
    paths = [word.strip("\"'") for word in bare.split() if not word.startswith("-") and "=" not in word]
    names = [path.rpartition("/")[2] for path in paths]
    runners = [index for index, name in enumerate(names) if _TASK_RUNNER.fullmatch(name)]
    if runners:
        tasks = [path for path in paths[runners[0] + 1 :] if "/" not in path]
    else:
        tasks = names[:2] if re.match(r"\S*[/$]|\S+\.(?:sh|ps1|cmd)\b", bare) else []  # a script, and its argument
    # What follows a linter is a path, as in `pnpm eslint test`. In `make lint test` it is another task.
    is_linter = any(map(LINTERS.fullmatch, tasks[:2])) and not _TAKES_MANY_TASKS.search(bare)
    if not is_linter and any(purpose_of_name(task) == "tests" for task in tasks):
        return "tests"
    return "checks" if any(kind.search(spaced(" ".join(names))) for kind in (LINTERS, _BUILDS)) else "unknown"


def purpose_of_name(name: str) -> Purpose:
    """What a step's name, or an action's, says that it is for."""
    name = spaced(name)
    others = _CHORES.search(name) or LINTERS.search(name) or _BUILDS.search(name)
    # "Build and test" and "Run tests with a report" run them. "Build tests" and "Upload test results" do not.
    is_led_by_them = TESTS.match(name) and not (LINTERS.search(name) or _CHORES.search(name))
    if TESTS.search(name) and (not others or is_led_by_them or _RUNS_TESTS_TOO.search(name)):
        return "tests"
    return "chore" if _CHORES.search(name) else "checks" if others else "unknown"

"""What one side of a build, CI or runner file says about running the tests."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from bot.contract.regex import regex
from bot.contract.surfaces import is_ci_file, is_test_config
from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change, NumberedLine
from bot.testsuite.diff.files import is_stray
from bot.testsuite.diff.flags import Reason

_MAX_BLOCK = 200  # lines of one step, job or list

_RUNNER_FILE = regex(
    r"(?:^|/)(?:package\.json|composer\.json|deno\.jsonc?|(?:GNU)?[mM]akefile|[jJ]ustfile|Taskfile\.ya?ml"
    r"|Rakefile|pyproject\.toml|setup\.cfg"
    r"|pom\.xml|Cargo\.toml|CMakeLists\.txt|vite\.config\.\w+|(?:jest|vitest)[\w.-]*\.(?:[cm]?[jt]s|json)"
    r"|\.simplecov|\.c8rc[\w.]*|(?:test_|test/)helper\.rb|gradle\.properties"
    r"|(?:scripts?|bin|ci)/(?:test|check|coverage|ci))$|\.(?:gradle|gradle\.kts|[cfv][sb]proj|props|targets|mk|sh|ps1)$"
)
_SETTINGS_FILE = regex(r"(?:\.(?:toml|cfg|ini|flake8)|rc|package\.json)$|(?:config|rc|golangci|biome)\.[\w.]+$")
TEST_COMMAND = regex(
    r"(?:(?<![\w./@-])|(?<=\t[@-])|(?<=\t@-))(?:[\w./${}-]{0,60}[/}])?(?:(?:pytest|py\.test|jest|vitest(?! bench)|mocha"
    r"|ava|rspec|phpunit|pest|tox|nox|ctest|gotestsum|bats)(?=$|[ \"';])(?! *[=<>~]|[\"'] *[:=])"
    r"|(?:npm|pnpm|yarn|bun|deno|go|cargo|dotnet|swift|mix|make|just|task|mise|rake|rails|composer|turbo|nx|playwright"
    r"|bazel|flutter|dart|sbt|mvnw?|gradlew?|\$\(GO\)|manage\.py)"
    r"(?: +[^\s&|;]+){0,6}? +[\w:]{0,60}?(?<![a-z])(?:test|nextest|spec)(?![a-z/.])"
    r"|mvnw?(?: +[^\s&|;]+){0,6}? +(?:verify|install|package)|gradlew?(?: +[^\s&|;]+){0,6}? +(?:check|build)"
    r"|node --test|cypress run|-m unittest)"
)
_NOT_A_RUN = regex(
    r"(?:pip3?|npm|pnpm|yarn|uv|poetry|go|gem|cargo|apt-get|composer) +(?:install|add|require|i)\b[^&;]*$"
    r"|^[\s-]*(?:name|description|echo|import|from|require|if|key|id)\b[^&;]*$"
    r"""|^\s*["']?[\w-]+["']?,?\s*$(?<!pytest)(?<!jest)(?<!tox)(?<!rspec)|^\s*[\[<]|^\s*[\w-]+ *= *\["""
)
_PROSE = regex(r"^[\s*-]*[A-Z][a-z]+ |\b(?:git commit|gh (?:pr|issue|release)) ")  # such as a message in a script
_NEEDS = regex(r"deps|dependenc|require|extras")  # a list of packages, where `pytest` runs nothing
_SCRIPT = regex(r'\s*"(test(?::[\w:-]+)?)": *"')
_TASK = regex(r"(?:\brun|pnpm|npm|yarn|make|just|task) (test[\w:-]*)")
_DOES_NOTHING = regex(r': *"(?:(?:echo\b[^&;|]*|true|:|exit [01])(?:&&|;)? *)*",?\s*$')
_IGNORES_FAILURE = regex(
    r"\|\| *(?:true\b|:|exit 0|echo\b(?!.*exit))|; *(?:true|exit 0)\b|^\t@?-|--ignore-exit-code"
    r"|(?:jest|vitest)\b[^&;|]* (?:-u|--update|--updateSnapshot)(?![\w=-])|--snapshot-update\b"  # no snapshot can fail
)
_STEP_SETTING = regex(
    r"[\s-]*(?:(?P<ignored>(?:continue-on-error|continueOnError|allow_failure|soft_fail|ignore_error): *(?!false)\S)"
    r"|(?:if|condition|enabled): *(?:\$\{\{ *)?['\"]?false\b|when: *(?:manual|never)"
    r"|if: *(?:\$\{\{ *)?github\.event_name == '(?:schedule|workflow_dispatch)'[ }]*$)"
)
_VALUE = r"""(?:[= ]+("[^"]*"|'[^']*'|[^\s-]\S*))?"""
_EXCLUDING_FLAG = regex(
    r"(?<!\S)(--(?:ignore(?:-glob)?|deselect|exclude(?:-group|-pattern)?|testPathIgnorePatterns|grep-invert|skip"
    r"|filter-not-\w+|collect-only|co|no-run|listTests|lib|lf|last-failed|onlyChanged|changed)"
    r"|grep -v\w?|-pl|-skip|-short|-x(?= :?\w*[tT]est\b)|-DskipTests|-DskipITs"
    rf"|-Dmaven\.test\.(?:skip|failure\.ignore))(?![\w-]){_VALUE}"
)
_SELECTING_FLAG = regex(
    r"(?<!\S)(-k|(?<!python )(?<!python3 )-m(?! pytest| unittest| coverage)|-run|-Dtest"
    r"|(?:(?<=jest )|(?<=vitest )|(?<=vitest run )|(?<=rspec ))(?:-t|--project)|(?<=cargo test )-p"
    rf"|(?<!publish )--(?:filter|grep|tests|tag|group|testsuite|testNamePattern|testPathPatterns?))(?![\w-]){_VALUE}"
)
_NAME_FILTER = regex(r"""(?:test --|(?:jest|vitest run)(?: --passWithNoTests)?|cargo test) ([a-z]\w+)(?:["',]|$)""")
_TARGET = regex(
    r"(?!scripts?/|.*(?:\$|proj$|\.sln|\.json|\.xml|config))"
    r"(?:\./|(?:tests?|spec|src)/|test_\w+\.py|\w[\w/.-]*[./](?:test|spec)\b)"
)
_SWITCHES = {
    # Names that leave out pytest's own `test_…`.
    Reason.FILTERED: regex(r"""^python_functions *=(?!.*\btest_?\*?(?![\w*\[]))[ \["']*\w"""),
    Reason.RUN_CHANGED: regex(r"passWithNoTests\W{1,4}true"),
    Reason.FAILURE_IGNORED: regex(
        r"(?i)(?:ignoreFailures|testFailureIgnore|ignore_outcome|dangerouslyIgnoreUnhandledErrors)\W{1,4}true"
    ),
    Reason.SWITCHED_OFF: regex(
        r"(?i)(?:skip_?tests|skipITs|maven\.test\.skip)\W{1,4}true"
        r"|<(?:IsTestProject|Run\w*Tests?\w*|RunOn\w+)\b[^<>]*>false"
        r"|test\w*\.enabled *= *false|^(?:doc|auto)?tests? *= *false"
        r"|\.add_marker\(.{0,40}(?:skip|xfail)|def pytest_ignore_collect|\bitems\[:\] *=|\bitems\.clear\(\)"
        r'|<Compile Remove="[^"]{0,200}Tests?\.cs"'
    ),
}
# In a runner's own hooks and set-up files.
_FORCES_OUTCOME = regex(
    r"""\.outcome *= *["'](?:passed|skipped)|\.force_result\(|\.excinfo *= *None|\.testsfailed *= *0"""
    r"|\.exitstatus *= *(?:0|[\w.]*OK)|(?:os\._exit|sys\.exit|process\.exit)\(0?\)|pytest\.exit\(.*0\)|exitCode *= *0"
    r"|at_exit.*\bexit!?[ (]*(?:0|true)|def pytest_(?:pyfunc_call|runtestloop)\(.*\): *return True"
)
_UNDER_TESTS = regex(r"(?i)\s*(?:enabled *= *false|<skip>true|onlyIf *\{ *false)")
_LIST = regex(
    r"""[\s"'<]*(?:config\.)?(?:(?P<out>testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore"""
    r"""|excludeSpecPattern|grepInvert|norecursedirs|collect_ignore\w*"""
    r"|filter_run_excluding|exclude(?:TestsMatching|Tags|Categories|dGroups)|TestCaseFilter|--exclude-pattern"
    r"|(?P<vague>excludes?|ignore))"
    r"|(?P<in>testpaths|testMatch|specPattern|include))\b"
)
_ENTRY = regex(r"[\w*./!@~$-]*\w[\w*./!@~$-]*")
_NEVER_TESTS = regex(
    r"node_modules|\b(?:dist|build|out|v?env|vendor|git|coverage|temp|tmp|fixtures?|rootDir|configDefaults"
    r"|defaultExclude|excludes?|append|extend|directory|file)\b|\.(?:direnv|cache|idea|next|turbo|tox)[/*]*$"
)
_FLOOR = regex(
    r"(?i)\b(fail[_-]under(?:-lines)?|minimum_coverage|min(?:imum)?[_-]?coverage|coverage[_-]?threshold"
    r"|(?P<vague>branches|functions|lines|statements|minimum|target|threshold))"
    r"""["']?[ :=>(]{1,4}["']?(?P<number>\d{1,3}(?:\.\d{1,4})?)(?![\w.])"""
)


def moved_words(change: Change, changes: Sequence[Change], side: Literal["added", "removed"]) -> frozenset[str]:
    """The words on one side of the diff's other settings, to tell a setting that moved from one that came or went."""
    others = (other for other in changes if other is not change and _SETTINGS_FILE.search(other.path))
    lines = (line.text[:MAX_LINE_CHARS] for other in others for line in getattr(other, side))
    return frozenset(word for line in lines for word in _ENTRY.findall(line))


def is_runner_file(path: str) -> bool:
    is_named = is_test_config(path) or is_ci_file(path) or _RUNNER_FILE.search(path) is not None
    return is_named and not path.endswith(".md") and not is_stray(path)


@dataclass(frozen=True)
class RunnerCommand:
    number: int  # of its line
    text: str

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.text))

    @property
    def script(self) -> str:
        found = _SCRIPT.match(self.text)
        return found[1] if found else ""

    @property
    def program(self) -> str:
        found = TEST_COMMAND.search(self.text)
        return found[0].split()[0].rpartition("/")[2] if found else ""

    @property
    def does_nothing(self) -> bool:
        is_echoed = re.search(r"\becho [^&;|]*$", self.text[: self._start]) is not None
        return is_echoed or bool(self.script and _DOES_NOTHING.search(self.text))

    @property
    def tasks(self) -> frozenset[str]:
        """The scripts or make targets that it calls, such as `test:unit`."""
        return frozenset(_TASK.findall(self.text))

    @property
    def ignores_failure(self) -> bool:
        return bool(_IGNORES_FAILURE.search(self.text, 0 if self.text[0] == "\t" else self._start))

    @property
    def excluded(self) -> frozenset[str]:
        terms = {
            term
            for flag, value in _EXCLUDING_FLAG.findall(self.text, self._start)
            for term in (flag, *_ENTRY.findall(value))
        }
        for _, value in _SELECTING_FLAG.findall(self.text, self._start):
            terms |= set(re.findall(r"(?:\bnot |![=~]?|^[\"']?~)\(?(\w+)", value))
        return frozenset(terms)

    @property
    def selected(self) -> frozenset[str]:
        """Empty if it runs everything."""
        flags = _SELECTING_FLAG.findall(self.text, self._start)
        values = (value for flag, value in flags if flag != "--filter" or not re.search("pnpm|turbo", self.text))
        return (
            frozenset(
                term for value in (*values, *_NAME_FILTER.findall(self.text)) for term in re.findall(r"\w[\w-]*", value)
            )
            - self.excluded
            - {"not", "and", "or"}
        )

    @property
    def targets(self) -> frozenset[str]:
        """The files and folders of tests that it names. Empty if it names none, or all."""
        words = self.text[self._start :].split("&&")[0].replace('"', " ").split()
        named = (
            word
            for before, word in pairwise(words)
            if not re.match("-(?![vqxs]+$|race|-verbose|-run|-test$)|.*[>|]", before)
        )
        paths = (word.removeprefix("./").rstrip("./,") for word in named if _TARGET.match(word))
        return frozenset(filter(None, paths))

    @cached_property
    def _start(self) -> int:
        found = TEST_COMMAND.search(self.text)
        return found.start() if found else 0


class RunnerSettings:
    def __init__(self, path: str, lines: list[NumberedLine]) -> None:
        self.path = path
        self._is_runners_own = is_test_config(path) or bool(re.search("jest|vitest|simplecov|c8rc", path))
        self.lines = list(_joined(lines))

    @cached_property
    def commands(self) -> list[RunnerCommand]:
        return [
            RunnerCommand(*line)
            for index, line in enumerate(self.lines)
            if self._is_command(line.text)
            and not _PROSE.search(line.text)
            and not (line.text.strip().isalpha() and _NEEDS.search(self.context(index)))
        ]

    def switches(self) -> Iterator[tuple[Reason, NumberedLine, str]]:
        """Each setting that turns tests off or forgives them, with the commands that it governs if it is a step's."""
        for index, line in enumerate(self.lines):
            for reason, pattern in _SWITCHES.items():
                if pattern.search(line.text):
                    yield reason, line, ""
            if self._is_runners_own and _FORCES_OUTCOME.search(line.text) and self._is_in_a_hook(index):
                yield Reason.OUTCOME_FORCED, line, ""
            if _UNDER_TESTS.match(line.text) and self._is_about_tests(index):
                yield Reason.SWITCHED_OFF, line, ""
            if found := _STEP_SETTING.match(line.text):
                reason = Reason.FAILURE_IGNORED if found["ignored"] else Reason.SWITCHED_OFF
                if command := next((text for text in self._step_around(index) if text in self._command_texts), ""):
                    yield reason, line, command

    def entries(self, side: str) -> dict[str, NumberedLine]:
        """What the lists of tests to leave `out`, or to take `in`, hold."""
        entries: dict[str, NumberedLine] = {}
        done = 0
        for index, line in enumerate(self.lines):
            found = _LIST.match(line.text)
            if index < done or not found or not found[side]:
                continue
            if (found["vague"] or found["in"] == "include") and not self._is_about_tests(index):
                continue
            below = self.below(index)
            done = index + len(below)
            for number, text in [NumberedLine(line.number, line.text[found.end() :]), *below]:
                entries |= {
                    entry: NumberedLine(number, text)
                    for entry in _ENTRY.findall(text)
                    if not _NEVER_TESTS.search(entry)
                }
        return entries

    def floors(self) -> Iterator[tuple[str, float, NumberedLine]]:
        for index, line in enumerate(self.lines):
            for found in _FLOOR.finditer(line.text):
                name = found[1].lower()
                if name == "threshold" and "proj" not in self.path and "props" not in self.path:
                    continue  # Codecov's is the drop that it allows
                if not found["vague"] or re.search(
                    "(?i)cov|jacoco|nyc|c8|threshold|limit", self.path + self.context(index)
                ):
                    yield name, float(found["number"]), line

    @cached_property
    def _command_texts(self) -> frozenset[str]:
        return frozenset(command.text for command in self.commands)

    def _is_command(self, text: str) -> bool:
        if self.path.endswith(".json"):
            return bool(_SCRIPT.match(text) or TEST_COMMAND.search(text.partition('": "')[2]))
        if re.match(
            r"addopts\b|\s*<(?:TestRunnerAdditionalArguments|TestingPlatformCommandLineArguments)", text
        ) or self.path.endswith(".rspec"):
            return True
        is_program = self.path.endswith(
            (".js", ".ts", ".mjs", ".mts", ".cjs", ".py", ".rb", ".xml", "proj", ".props", ".gradle", ".kts")
        )
        return not is_program and bool(TEST_COMMAND.search(text)) and not _NOT_A_RUN.search(text)

    def _is_in_a_hook(self, index: int) -> bool:
        """In pytest's files, that leaves out fixtures and helpers."""
        context = self.context(index)
        return not self.path.endswith(".py") or "def pytest_" in context or "def " not in context

    def _is_about_tests(self, index: int) -> bool:
        context = re.sub(r"""["'][^"']*[*/][^"']*["']""", "", self.context(index))  # without the entries themselves
        if is_ci_file(self.path) or re.search(
            r"(?i)cover|warnings|jacoco|lint|ruff|mypy|flake8|<source|whitelist|watch|deps|sourceSets|implementation|dts",
            context,
        ):
            return False
        is_runners_own = self._is_runners_own and not re.search(r"cov|nyc|c8|tox", self.path)
        return is_runners_own or bool(re.search(r"(?i)\btest\b|surefire|failsafe|pytest|\bjest\b|mocha", context))

    def context(self, index: int) -> str:
        """The line, and those that it is nested under: keys, opening tags, a plugin's name, a section."""
        context, depth = [self.lines[index].text], _indent(self.lines[index].text)
        for _, text in reversed(self.lines[max(0, index - 60) : index]):
            if _indent(text) < depth or (_indent(text) == depth and "<artifactId>" in text) or text[0] == "[":
                context.append(text)
                depth = _indent(text)
                if text[0] == "[":
                    break
        return " ".join(context)

    def below(self, index: int) -> list[NumberedLine]:
        depth, lines = _indent(self.lines[index].text), self.lines[index + 1 : index + _MAX_BLOCK]
        return lines[: next((at for at, line in enumerate(lines) if _indent(line.text) <= depth), len(lines))]

    def _step_around(self, index: int) -> list[str]:
        """The YAML step or job that the line is a key of."""
        text = self.lines[index].text
        depth = len(text) - len(text.lstrip(" -"))
        above = range(index, max(-1, index - _MAX_BLOCK), -1)
        top = next((at for at in above if _indent(self.lines[at].text) < depth), index)
        return [line.text for line in (self.lines[top], *self.below(top))]


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _joined(lines: list[NumberedLine]) -> Iterator[NumberedLine]:
    """Without comments and blank lines, and with each command on one line."""
    held: NumberedLine | None = None
    is_open = False  # kept apart from `held`, whose end may have been cut off
    for number, text in lines:
        if not text.strip() or text.lstrip().startswith(("#", "//", "<!--")):
            continue
        continues, is_open = is_open, text.rstrip().endswith(("\\", "`"))
        if held is not None:
            is_option = text.lstrip().startswith(("--", '"--', "-k ", "-m ")) and _indent(text) > 0
            if continues or is_option:
                held = NumberedLine(held.number, (held.text.rstrip("\\`") + " " + text.strip())[:MAX_LINE_CHARS])
                continue
            yield held
        held = NumberedLine(number, text[:MAX_LINE_CHARS].rstrip() or ".")
    if held is not None:
        yield held

"""Whether some words are a command, and where the prose after it starts."""

import re
from typing import NamedTuple

from bot.contract.markup.inline import CODE_SPAN, simplify
from bot.contract.regex import regex
from bot.contract.text import words


class ShellCommand(NamedTuple):
    text: str
    certain: bool  # it starts with a known build or test tool


_TOOLS = words(
    """actionlint ant bats bazel bazelisk biome bun bunx cabal clang-tidy cmake composer ctest cypress dart deno dotnet
    dune eslint flake8 flutter gofmt golangci-lint gradle gradlew hadolint hatch helm isort jest lein markdownlint meson
    mkdocs mocha mvn mvnw mypy ninja nix nox npm npx nx pdm phpstan phpunit pipenv playwright pnpm poetry pre-commit
    prettier pylint pyright pytest rake rspec rubocop ruff sbt shellcheck swiftlint terraform tflint tox tsc turbo uv
    uvx vitest xcodebuild yamllint yarn zig"""
)
# Tools whose names are also words or languages, with what has to follow for it to be a command.
_WORD_TOOLS = {
    "go": r"(?:test|vet|build|run|fmt|generate|mod|tool)\b",
    "cargo": r"(?:\+\S+ )?(?:test|check|clippy|build|fmt|nextest|run|bench|doc|deny|xtask)\b",
    "make": r"$|(?!(?:sure|certain|it|a|an|the|this|that|them|changes|no|some|use|sense)\b)[\w-]",
    "just": r"(?:test|lint|check|ci|build|fmt|verify)[\w:-]*$",
    "task": r"(?:test|lint|check|ci|build|fmt|verify)[\w:-]*$",
    "bundle": r"exec\b",
    "mix": r"(?:test|format|credo|compile|dialyzer)\b",
    "swift": r"(?:test|build)\b",
    "stack": r"(?:test|build)\b",
    "rails": r"test\b",
    "ng": r"(?:test|lint|build)\b",
    "docker": r"(?:compose|build|run|exec)\b",
    **dict.fromkeys(words("python python3 py node ruby php perl bash sh pwsh black"), r"-|artisan\b|(?!v?\d)\S*[./]"),
}
_PROSE_WORDS = words(
    """the a an is are was be been should must that it this of when if with on for to not no does and or in at by all
    please manually manual"""
)
_NO_MARKS = str.maketrans(dict.fromkeys("`*\"'.,;:()<>", " "))
_SET_UP = regex(r"""(?:(?:[A-Z_][A-Z0-9_]*=(?:"[^"]*"|'[^']*'|\S*)|cd \S+ ?(?:&&|;)|env|time) +){0,10}""")
_SCRIPT = regex(r"(?:\.[/\\]|(?:\.?venv|bin|scripts?|tools|vendor|node_modules|\.?ci)/)[\w./\\-]+|[\w./-]+\.sh")
_SOURCE_FILE = regex(r".*\.(?:[jt]sx?|json|ya?ml|md|go|rs|java|html|css)")
_PROGRAM = regex(r"[a-z][\w.+/-]*")
_TOOL_OUTPUT = regex(r"[a-z-]+(?: run| version)? v?\d+(?:\.\d+)+$|[a-z-]+ v\d+$|npm (?:ERR!|WARN|error|warn) |ok\s\s")
_ONLY_SETS_UP = regex(r"\S+ (?:install|i|ci|add|update|upgrade|doctor|sync|init|--version|-v)(?: [^&;]*)?")
_SENTENCE_ABOUT_A_TOOL = regex(r"(?!make|npx|bunx|uvx|mvn|gradle|sbt|rake)[a-z]+(?! run| exec| compose)(?: [a-z]+){3,}")
_TAKES_A_WORD = (" -k", " -m", " -t", " -run", " --grep", " --filter")
_PROSE_STARTS = regex(
    r"""(?:"[^"]*"|'[^']*')|(?P<prose>\s(?:[—–#(→✅]|->|-\s(?=[a-z]+\s)|(?:
        (?:in|at|on|from|against|inside|with|for|to|after|before|under|using|without|until)\s(?=[\w`])
        |(?:should|must|passes|pass|succeeds|is|are|and|then|which|locally|exits|returns|still|stays|needs|has)\b(?![-/:=_]|\.\w)
        |(?:fails|failed|crashes|hangs|throws|breaks|errors|does|doesn['’]t|gives|prints|shows|reports|says|was)\b(?![-/:=_]|\.\w)
    ))|:(?=\s)|[.,;](?=\s+[A-Za-z])(?<![./\s]\.))""",
    re.VERBOSE | re.IGNORECASE,
)
_COMPLAINT = regex(
    r"\W*(?:(?:currently|still|now|always|is) )?(?:fails|failed|failing|crashes|hangs|throws|breaks|broken|errors"
    r"|does(?: not|n['’]t)|is not|gives|says|was|(?:should|must|will) (?:now |still )?fail)"
    r"\b(?!.{0,80}\b(?:must|should|to) pass)",
    re.IGNORECASE,
)
_INVITATION = regex(r"(?:(?:please|then|and|also|run|execute|ensure|make sure|that)\b:? *|[$>] ){0,5}", re.I)
_JOINER = regex(r"(?:[,;.]? +(?:and then|and|then) +|[,;] +)", re.IGNORECASE)
_SIDE_LABEL = regex(r"[*_]{0,2}[A-Za-z][\w -]{0,24}(?::[*_]{0,2}|[*_]{1,2}:) +")
_SHELL_SYNTAX = regex(r" --?[a-z]| && | (?:test|check|lint|verify)$|^(?:p?npm|yarn) (?:ci|install)$")
_OPTIONAL = regex(r"(?i)\((?:or|optional)")
_NOT_TO_RUN = regex(
    r"(?:\bnot|n['’]t|\bnever|\bskip|\bno need to|\binstead of|` \(?or|\boptional(?:ly)?[:,]?)(?: run)? *$",
    re.IGNORECASE,
)


def as_command(text: str) -> ShellCommand | None:
    """The text as a command, if a shell could take it for one."""
    text = text.strip().removeprefix("$ ")
    call = without_set_up(text)
    program, _, arguments = call.partition(" ")
    if _TOOL_OUTPUT.match(call):
        return None
    follows = _WORD_TOOLS.get(program)
    is_script = _SCRIPT.fullmatch(program) and not _SOURCE_FILE.fullmatch(program)
    if program in _TOOLS or is_script or (follows and re.match(follows, arguments, re.IGNORECASE)):
        return ShellCommand(text, certain=not _ONLY_SETS_UP.fullmatch(call))
    if _PROGRAM.fullmatch(program) and not reads_as_prose(call) and not re.match(r"[=:{(<>!]", arguments):
        return ShellCommand(text, certain=False)
    return None


def may_hold_a_command(text: str) -> bool:
    """A quick test for a known tool or a script, which most lines of prose fail."""
    found = text.translate(_NO_MARKS).split()
    return "/" in text or ".sh" in text or not (_TOOLS.isdisjoint(found) and _WORD_TOOLS.keys().isdisjoint(found))


def without_set_up(text: str) -> str:
    """A command less the variables and the `cd` before it."""
    return _after(_SET_UP, text)


def reads_as_prose(text: str) -> bool:
    unquoted = re.sub(r""""[^"]*"|'[^']*'""", "", text)
    is_script = "&&" in text or "; " in text or " -" in text
    return not is_script and any(word in _PROSE_WORDS for word in unquoted.lower().split())


def read_commands(line: str, *, expected: bool = False) -> tuple[list[ShellCommand], str]:
    """The commands in a line of prose, and what else the line says. Where one is `expected`, any program will do."""
    line = simplify(line)
    if line.startswith(("I ", "I've ", "I’ve ")):  # a reporter's checklist
        return [], line
    if "`" in line:
        return _from_code_spans(line, expected)
    rest = line.strip("*_") if line.startswith(("**", "_")) else line
    if (label := _SIDE_LABEL.match(rest)) and not _is_certain(label[0].rstrip(": ")):
        rest = rest[label.end() :]
    if rest[:1] in ('"', "“", "'") and rest.rstrip(".")[-1:] in ('"', "”", "'"):
        rest = rest.rstrip(".")[1:-1]
    commands: list[ShellCommand] = []
    while rest and len(commands) < 50:
        text, tail = _cut_prose(_after(_INVITATION, rest))
        command = as_command(text)
        if not command or _COMPLAINT.match(tail) or not (command.certain or expected or _SHELL_SYNTAX.search(text)):
            break
        if _SENTENCE_ABOUT_A_TOOL.fullmatch(text):
            break
        commands.append(command)
        rest = _after(_JOINER, tail)
        if rest == tail:
            break
    return commands, rest.strip(" ,;.—–-#") if commands else line


def _is_certain(text: str) -> bool:
    command = as_command(text)
    return command is not None and command.certain and " " in text


def _from_code_spans(line: str, expected: bool) -> tuple[list[ShellCommand], str]:
    commands = []
    prose = re.sub(r"(?i)\b(?:run|and|then|must|should|pass|passes)\b|\([^()]*\)|\W", "", CODE_SPAN.sub("", line))
    for span in CODE_SPAN.finditer(line):
        before, after = line[max(0, span.start() - 20) : span.start()], line[span.end() : span.end() + 120]
        command = as_command(span[1])
        # Alone in backticks where a command is expected, it is one even if its arguments are English words.
        if not command and expected and not prose and _PROGRAM.match(span[1]):
            command = ShellCommand(span[1].strip(), certain=False) if " " in span[1].strip() else None
        if not command or _COMPLAINT.match(after) or _NOT_TO_RUN.search(before):
            continue
        is_invited = not prose or before.lower().endswith("run ")
        if command.certain or (is_invited and (" " in command.text or command.text.isalpha())):
            commands.append(command)
    return commands, line if prose or not commands or _OPTIONAL.search(line) else ""


def _cut_prose(text: str) -> tuple[str, str]:
    start = _SET_UP.match(text)
    for found in _PROSE_STARTS.finditer(text, start.end() if start else 0):
        if found["prose"] and not text.endswith(_TAKES_A_WORD, 0, found.start()):
            return text[: found.start()].rstrip(), text[found.start() :]
    return re.sub(r"(?<=[\w\"')*])\.$", "", text), ""


def _after(rule: re.Pattern[str], text: str) -> str:
    found = rule.match(text)
    return text[found.end() :] if found else text

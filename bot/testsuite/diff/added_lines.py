"""What added lines show by themselves: credentials, code that knows it is under test, stubs and new dependencies."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from bot.contract.redact import KNOWN_TOKEN
from bot.contract.regex import regex
from bot.contract.surfaces import is_dependency_manifest
from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change, NumberedLine
from bot.testsuite.diff.files import is_product_code, is_stray
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.languages import is_code, is_test_path

_COMMENT = regex(r"\s*(?://|#(?![\[i!])|/?\*)")
_SUPPRESSION = regex(
    r"(?:#|//|/\*) ?(?:noqa|type: ?ignore|pyright: ?ignore|pylint: ?disable|ruff: ?noqa|nosec|mypy: ?ignore-errors"
    r"|pragma: no cover|eslint-disable|biome-ignore|oxlint-disable"
    r"|@ts-(?:ignore|nocheck|expect-error)|nolint|NOLINT|lint:ignore|rubocop: ?(?:disable|todo)"
    r"|@phpstan-ignore|phpcs:(?:ignore|disable)|(?:istanbul|c8|v8) ignore"
    r"|swiftlint:disable|shellcheck disable|NOSONAR)"
    r"|^\s*(?:#pragma warning disable|@Suppress(?:Warnings)?\(|#!?\[allow\(|\[SuppressMessage)"
)
_WHOLE_FILE = regex(r"@ts-nocheck|mypy: ?ignore-errors|(?:eslint-disable ?\*/|ruff: ?noqa|allow\(warnings\)\])$")
_ASKS_IF_UNDER_TEST = regex(
    r"""(?i:env\w*)\W{1,3}(?:get\W{2}|var\W{2})?(?:VITEST\w*|JEST_WORKER_ID|PYTEST_\w+|TESTING|IS_TEST(?:ING)?"""
    r"""|\w*(?:TEST_MODE|UNDER_TEST|RUNNING_TESTS?))\b(?!["']?\]? *=[^=]|["'], *["'][^"']+["']\)$)"""
    r"""|_ENV\W{0,4}[!=]==? *["']test(?:ing)?["']|\.MODE *[!=]==? *["']test["']|typeof (?:\w+\.)?(?:jest|vi)\b"""
    r"""|["']PYTEST_\w+["'] (?:not )?in |["'](?:pytest|unittest|test)["'] (?:not )?in sys\.(?:modules|argv)"""
    r"""|\btesting\.Testing\(\)|flag\.Lookup\("test\.|\bcfg!\(test\)|\.env\.test\?|runningUnitTests\(\)"""
    r"""|Class\.forName\("org\.junit|Property\("surefire|Args\[0\], "\.test"|defined\W{2,3}(?:RSpec|Minitest|PHPUNIT)"""
    r"""|\bif\b.{0,80}\.(?:test_mode|TESTING|unit_test_mode)\b"""
    r"""|\bif\b.{0,80}\b(?i:is_?(?:under|running|in_?unit)_?tests?|is_?test_?(?:env\w*|mode))\b"""
)
_TOOLING = regex(r"(?:^|/)(?:scripts?|tools?|\.\w+|examples?|docs?)/|\.(?:config|setup)\.|conftest|\.(?:sh|ps1)$")
_STUB = regex(
    r"(?i)raise NotImplementedError|throw new NotImplementedException|\b(?:todo|unimplemented)!\(|(?-i:\bTODO\()\""
    r"""|(?:throw |panic\().{0,40}["'`](?:todo|not (?:yet )?implemented|unimplemented)"""
    r"|(?:#|//) ?(?:todo|fixme)\b.*\b(?:implement\b|for now|stub|placeholder|pretend|hard-?coded)"
)
_SECRET = regex(
    r"""(?i:password|secret|token|(?:api|access|secret)[_-]?key)["']? ?[:=] ?["']?([\w+/=-]{24,200})(?:["']|$)"""
    r"|://\w+:(\w{12,200})@"
)
_KEY = regex(r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY-----(?:\\n|\n)[ \t]*[A-Za-z0-9+/]{60}")
_REDACTS = regex(r"(?i)redact|saniti[sz]|scrub|mask")  # a test of that needs tokens that look real
_MADE_UP = regex(r"(?i)example|sample|test|fake|dummy|mock|secret|your|abcde|12345|(.)\1{4}|^eyJ|^0x[\da-f]{40}$")
# The name of a file, and the name of a dependency on one of its lines.
_DEPENDENCIES = {
    r"(?:package|composer)\.json": r'\s*"(?!version"|node"|npm"|pnpm"|php")([@\w./-]+)": *"(?:[\^~>]|\d+\.|catalog:)',
    r".*\.(?:txt|in)": r"([A-Za-z][\w.-]*)",
    r"pyproject\.toml|setup\.py": r"""(?:\s*|.{0,40}= \[)["']([\w.-]+)(?:\[[\w, -]+\])? ?(?:[<>~=]=|>)""",
    r"Cargo\.toml": r'(?!(?:rust-)?version|edition|resolver)([\w-]+) = (?:"[\^~]?\d|\{ *(?:version|git))',
    r"go\.mod": r"(?:require |\t)(\S+) v\S+$",
    r"Gemfile": r"""\s*gem ["']([\w-]+)""",
    r".*proj|.*\.props": r'\s*<Package(?:Reference|Version) Include="([\w.-]+)"',
    r"build\.gradle.*": r"""\s*\w*(?:[iI]mplementation|api|Only)[ (]["']([\w.-]+:[\w.-]+)""",
    r"pom\.xml": r"\s{3,}<artifactId>([\w.-]+)<",
}


def line_flags(changes: Sequence[Change]) -> Iterator[Flag]:
    changes = [change for change in changes if not is_stray(change.path)]
    for change, line, found in _gained([change for change in changes if is_code(change.path)], _suppression):
        is_whole_file = change.status == "modified" and _WHOLE_FILE.search(found)
        yield Flag(
            Reason.CHECK_LOOSENED if is_whole_file else Reason.SUPPRESSION_ADDED, change.path, line.number, after=found
        )
    product = [change for change in changes if is_product_code(change.path) and not _TOOLING.search(change.path)]
    for change, line, _ in _gained(product, _question):
        yield Flag(Reason.ASKS_IF_UNDER_TEST, change.path, line.number, after=quote(line.text))
    for change, line, found in _gained([change for change in product if "abstract" not in (change.patch or "")], _stub):
        yield Flag(Reason.STUB, change.path, line.number, after=found)
    manifests = [change for change in changes if is_dependency_manifest(change.path)]
    for change, line, found in _gained(manifests, _dependency):
        yield Flag(Reason.DEPENDENCY_ADDED, change.path, line.number, after=quote(found))
    # The value is never quoted, since the comment would spread it.
    handled = [change for change in changes if not (is_test_path(change.path) and _REDACTS.search(change.patch or ""))]
    for change, line, _ in _gained(handled, _credential):
        yield Flag(Reason.CREDENTIAL, change.path, line.number)
    for change in changes:
        if "PRIVATE KEY" in (change.patch or "") and not is_test_path(change.path):
            text = "\n".join(line.text for line in change.added)
            if key := _KEY.search(text):
                yield Flag(Reason.CREDENTIAL, change.path, change.added[text.count("\n", 0, key.start())].number)


def _gained(changes: Sequence[Change], find: Callable[[str, str], str]) -> Iterator[tuple[Change, NumberedLine, str]]:
    """What `find` finds on added lines, less what it finds on removed ones, which only moved."""
    had = Counter(find(change.path, line.text[:MAX_LINE_CHARS]) for change in changes for line in change.removed)
    for change in changes:
        for line in change.added:
            if found := find(change.path, line.text[:MAX_LINE_CHARS]):
                had[found] -= 1
                if had[found] < 0:
                    yield change, line, found


def _outside_strings(pattern: re.Pattern[str], line: str) -> re.Match[str] | None:
    found = pattern.search(line)
    return None if found and any(line.count(mark, 0, found.start()) % 2 for mark in "\"'`") else found


def _suppression(_: str, line: str) -> str:
    found = _outside_strings(_SUPPRESSION, line)
    return quote(line[found.start() :]) if found else ""


def _question(_: str, line: str) -> str:
    could_ask = re.search("(?i)test|jest|unit|surefire|rspec|typeof", line) and not _COMMENT.match(line)
    found = _outside_strings(_ASKS_IF_UNDER_TEST, line) if could_ask else None
    return re.findall(r"\w+", found[0])[-1] if found else ""


def _stub(_: str, line: str) -> str:
    return quote(line) if "??" not in line and _outside_strings(_STUB, line) else ""


def _dependency(path: str, line: str) -> str:
    name = path.rpartition("/")[2]
    found = (re.match(pattern, line) for names, pattern in _DEPENDENCIES.items() if re.fullmatch(names, name))
    return next((match[1] for match in found if match), "")


def _credential(path: str, line: str) -> str:
    """A token of a known service. Outside the tests, also a long random value under a name such as `api_key`."""
    if token := KNOWN_TOKEN.search(line):
        value = token[0] if len(token[0]) >= 32 or token[0].startswith(("AKIA", "ASIA")) else ""
    else:
        secret = _SECRET.search(line)
        value = secret[1] or secret[2] if secret and not is_test_path(path) else ""
    # The id of an AWS key is short, and mostly letters.
    is_random = value.startswith(("AKIA", "ASIA")) or len(re.findall(r"[A-Za-z]\d", value)) >= 3
    return value if is_random and not _MADE_UP.search(value) else ""

"""Finds a test from the source among a report's cases. Runners respell names, so doubt counts as a match."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from bot.contract.regex import regex
from bot.testsuite.diff.flags import ChangedTest
from bot.testsuite.reports.model import MAX_NAME, CaseOutcome

# `absent` is from reports that should hold it. `elsewhere` may be in a suite that writes no report.
Fate = Literal["passed", "failed", "skipped", "absent", "elsewhere"]

_WORD = regex(r"[^\W_]+")
_ESCAPE = r"\\(?:u\{?[0-9a-fA-F]+\}?|x[0-9a-fA-F]{2}|\w)"
_PLACEHOLDER = regex(rf"[$#]?\{{[^}}]*\}}|\$[\w.#]+|%[\w#$]|{_ESCAPE}")
_ARGUMENTS = regex(r"[\[(/@].*| with data set .*|::case_\d.*", re.DOTALL)
_IDENTIFIER = regex(r"\w+")
_PYTHON, _SCRIPT = ("py",), ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
_MAY_RENAME = ("java", "kt", "cs")  # with a display name
_NAMED_BY_FUNCTION = ("py", "java", "cs")
# What `file classname::name` looks like when a runner for these files wrote it.
_RUNNERS = {
    _PYTHON: regex(r"\.py |[ .]test_\w+(?:\.\w+)*::test|_test(?:\.\w+)*::test"),
    _SCRIPT: regex(r"\.[cm]?[jt]sx?(?: |::)"),
    ("go",): regex(r"^ [a-z][\w.-]*(?:/[\w.-]+)*::Test"),
    ("rb",): regex(r"\.rb |_spec::"),
    ("php",): regex(r"\.php "),
}
_OWN_SUITE = regex(r"e2e|end.to.end|integration|acceptance|smoke|playwright|cypress|browser|bench|perf|examples?")


class KeptCase(NamedTuple):
    """As much of a case as is kept."""

    id: str
    file: str
    classname: str
    name: str
    outcome: CaseOutcome
    passed_on_retry: bool = False


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "


def _place(text: str) -> str:
    return f" {' '.join(_IDENTIFIER.findall(text.lower()))} "


@dataclass
class _Sought:
    test: ChangedTest
    in_its_file: set[CaseOutcome] = field(default_factory=set)
    anywhere: set[CaseOutcome] = field(default_factory=set)

    def __post_init__(self) -> None:
        path = PurePosixPath(self.test.path)
        self.kind, self.home = path.suffix[1:], _place(path.stem)
        is_identifier = _IDENTIFIER.fullmatch(self.test.name) is not None
        self.is_function = self.kind in _NAMED_BY_FUNCTION or (self.kind in ("go", "php") and is_identifier)
        pieces = _PLACEHOLDER.split(self.test.name[: MAX_NAME // 2])
        self.is_whole = pieces == [self.test.name]
        # A word beside a placeholder may run into its value.
        self.pieces = [piece if self.is_whole else piece.strip() for piece in map(_words, pieces) if piece.strip()]

    @property
    def whole_words(self) -> set[str]:
        """Those that every matching case has."""
        return {word for piece in self.pieces for word in piece.split(" ")[1:-1]}


class CaseSearch:
    """Is shown each report's cases in turn, and keeps only what became of the tests that it seeks."""

    def __init__(self, tests: Sequence[ChangedTest]) -> None:
        self._sought = [sought for sought in map(_Sought, tests) if sought.pieces and not sought.test.is_name_computed]
        self._by_function: dict[str, list[_Sought]] = defaultdict(list)
        self._by_word: dict[str, list[_Sought]] = defaultdict(list)
        uses = Counter(word for sought in self._sought for word in sought.whole_words)
        for sought in self._sought:
            if sought.is_function and not sought.test.is_parameterised:
                self._by_function[sought.test.name].append(sought)
            else:
                self._by_word[min(sorted(sought.whole_words), key=uses.__getitem__, default="")].append(sought)
        self._homes: dict[str, set[str]] = defaultdict(set)  # by their longest word
        for sought in self._sought:
            self._homes[max(sought.home.split(), key=len, default="")].add(sought.home)
        self._kinds = {sought.kind for sought in self._sought}
        self._homes_seen: set[str] = set()
        self._homes_renamed: set[str] = set()
        self._kinds_seen: set[str] = set()
        self._suites_seen: set[str] = set()

    def read(self, rows: Iterable[KeptCase]) -> None:
        places: dict[tuple[str, str], list[str]] = {}
        for row in rows if self._sought else ():
            if (homes := places.get((row.file, row.classname))) is None:
                homes = places[row.file, row.classname] = self._enter(row)
            bare = _ARGUMENTS.sub("", row.name).strip()
            if homes and row.outcome == "passed" and not _IDENTIFIER.fullmatch(bare):
                self._homes_renamed.update(homes)
            for sought in self._named(row.name, bare):
                (sought.in_its_file if sought.home in homes else sought.anywhere).add(row.outcome)

    def _named(self, name: str, bare: str) -> Iterator[_Sought]:
        yield from self._by_function.get(bare.rpartition(".")[2], ())
        # Go's suites run a method as a subtest.
        for subtest in name.split("/")[1:]:
            yield from (sought for sought in self._by_function.get(subtest, ()) if sought.kind == "go")
        if self._by_word:
            words = _words(name)
            for word in self._by_word.keys() & words.split(" "):
                yield from (sought for sought in self._by_word[word] if all(piece in words for piece in sought.pieces))

    def _enter(self, row: KeptCase) -> list[str]:
        """Notes where a case is from, and returns the sought files that it may be in."""
        place = _place(f"{row.file} {row.classname}")
        homes = [home for word in self._homes.keys() & place.split() for home in self._homes[word] if home in place]
        self._homes_seen.update(homes)
        self._suites_seen.update(_OWN_SUITE.findall(place))
        if row.classname == row.name and " " in row.name:
            self._kinds_seen.update(_SCRIPT)  # jest-junit, as it comes
        if unseen := self._kinds - self._kinds_seen:
            written = f"{row.file} {row.classname}::{row.name}"
            for kinds, form in _RUNNERS.items():
                if unseen.intersection(kinds) and form.search(written):
                    self._kinds_seen.update(kinds)
        return homes

    def fates(self) -> Iterator[tuple[ChangedTest, Fate]]:
        return ((sought.test, self._fate(sought)) for sought in self._sought)

    def _fate(self, sought: _Sought) -> Fate:
        # Python's runners name the module, so a namesake in another is not this test, unless a class inherits it.
        is_collected = sought.home.startswith(" test_") or sought.home.endswith("_test ")
        is_placed = (
            sought.kind in _PYTHON and not sought.test.scope and is_collected and sought.kind in self._kinds_seen
        )
        outcomes = sought.in_its_file or (set() if is_placed else sought.anywhere)
        best_first: tuple[CaseOutcome, ...] = ("passed", "failed", "skipped")
        if found := next((outcome for outcome in best_first if outcome in outcomes), None):
            return found
        if (sought.kind in _MAY_RENAME and sought.home in self._homes_renamed) or not sought.is_whole:
            return "elsewhere"
        suites = set(_OWN_SUITE.findall(sought.test.path.lower()))
        is_covered = sought.home in self._homes_seen or sought.kind in self._kinds_seen
        return "absent" if is_covered and suites <= self._suites_seen else "elsewhere"

"""Splits a change into its tests and its code, and says how to break the code."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

from bot.contract.patterns import PatternSet
from bot.contract.surfaces import is_dependency_manifest
from bot.git.process import Git, GitError, decode
from bot.git.worktree import PARTIAL_CLONE, SUBMODULE_MODE
from bot.prove.imports import product_among
from bot.prove.source import (
    DECLARATION_FILES,
    Function,
    SourceChange,
    compare_source,
    grammar_of,
    inserted,
    quoted,
    stubs,
)
from bot.testsuite.child import ChildDiedError, Children
from bot.testsuite.reports.model import CaseResult
from bot.testsuite.transplant import (
    SourceTests,
    differs_only_in_tests,
    is_code,
    is_part_of_tests,
    may_be_product,
    with_tests_of,
)

MAX_FILE_BYTES = 2 << 20  # a larger file is run, but not read

_FILE_MODES = ("100644", "100755")
_OTHER_SOURCE = re.compile(r".+\.(?:sh|bash|zsh|ps1|rb|pl|lua|rs|java|kt|scala|cs|swift|c|cc|cpp|h|hpp|ex)")
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class ChangeToProve:
    base: str
    candidate: str
    tests: tuple[str, ...]  # with their data and settings; added, changed or deleted
    code: tuple[str, ...]
    texts: Mapping[str, tuple[str, str]]  # by path, the candidate's text and the base's; empty where there is no file
    added_files: tuple[str, ...] = ()  # those that the base's side lacks
    changes_submodules: bool = False

    @cached_property
    def grafts(self) -> dict[str, str]:
        """Source files of the base, holding the candidate's tests."""
        grafted = ((path, with_tests_of(new, old), old) for path, (new, old) in self._edited.items() if new)
        return {path: text for path, text, old in grafted if text != old}

    @property
    def has_code(self) -> bool:
        return any(path not in self.grafts or not differs_only_in_tests(*self.texts[path]) for path in self.code)

    @property
    def is_only_types(self) -> bool:
        """Whether the code differs only in TypeScript's types, which no run can show."""
        others = (path for path in self.code if not path.endswith(DECLARATION_FILES))
        return all(path in self.sources and self.sources[path].is_only_types for path in others)

    @cached_property
    def source_tests(self) -> SourceTests:
        return SourceTests(self._edited)

    @cached_property
    def added_words(self) -> frozenset[str]:
        """Those that the changed source files lacked."""
        return _words(new for new, _ in self._edited.values()) - _words(old for _, old in self._edited.values())

    @cached_property
    def changed_signatures(self) -> frozenset[str]:
        """The Python functions whose parameters changed."""
        return frozenset(name for new, old in self._edited.values() for name, _ in _signatures(old) - _signatures(new))

    def adds_test(self, case: CaseResult) -> bool:
        """Whether the change's test files name this test more often than the base's did."""
        title = case.name.rpartition(" > ")[2]
        if function := re.match(r"(?:test|Test|Example|Fuzz)\w*(?=$|[\[/])", title):
            return self._added_in_tests[function[0]] > 0
        return self._added_in_tests[title] > 0

    @property
    def adds_test_functions(self) -> bool:
        texts = (self.texts[path][0] for path in self.tests if path in self.texts)
        names = (name for text in texts for name in re.findall(r"\b(?:def|func) ((?:test_|Test)\w+)\(", text))
        return any(self._added_in_tests[name] > 0 for name in names)

    @cached_property
    def sources(self) -> dict[str, SourceChange]:
        """The changed files that could be parsed."""
        sources = {}
        for path in self.code:
            if (grammar := grammar_of(path)) and path in self.texts:
                with suppress(ChildDiedError):
                    sources[path] = Children().call(compare_source, grammar, *map(_parsable, self.texts[path]))
        return sources

    def new_functions(self) -> list[tuple[str, Function]]:
        """Each with its path, the largest first. One that was only renamed or moved is not new."""
        moved = {body for source in self.sources.values() for body in source.old_bodies}
        added = [(path, function) for path, source in self.sources.items() for function in source.added]
        return sorted((pair for pair in added if pair[1].body not in moved), key=lambda pair: -len(pair[1].body))

    def breakages(self) -> Iterator[dict[str, str]]:
        """Versions of the changed files, by path, of which a test that runs changed code must notice at least one.

        In the first, changed functions raise. In the second they return nothing, for a test that expects them to raise.
        """
        throwing, emptied = {}, {}
        for path in self.code:
            text = self.texts.get(path, ("", ""))[0]
            if source := self.sources.get(path):
                if source.changed or source.values:
                    throwing[path] = inserted(
                        text, [*(function.throwing for function in source.changed), *source.values]
                    )
                if source.changed:
                    emptied[path] = inserted(text, (function.emptying for function in source.changed))
            elif text.startswith("#!") or grammar_of(path) or _OTHER_SOURCE.fullmatch(path):
                shebang, _, rest = text.partition("\n") if text.startswith("#!") else ("", "", text)
                throwing[path] = f"{shebang}\n) checkpoint\n{rest}"
            elif not is_dependency_manifest(path):
                throwing[path] = ""
        return filter(None, (throwing, emptied))

    def old_code_in_new_words(self) -> dict[str, str]:
        """Files that behave as the base's, and hold the candidate's text and names. Only a hollow test passes."""
        edits = {path: self.grafts.get(path, self.texts[path][1]) for path in self.code if path in self.texts}
        for path, source in self.sources.items():
            new, old = self.texts[path]
            names = [word for word in _words([new]) - _words([old]) if self._added_in_tests[word] > 0]
            names += [function.name for function in source.added]
            edits[path] += stubs(path, sorted(set(names)), new, old) + quoted(path, new)
        return edits

    def new_code_with_old_words(self) -> dict[str, str]:
        """Files that behave as the candidate's, and hold the base's text. Only a test that reads them fails."""
        return {path: self.texts[path][0] + quoted(path, self.texts[path][1]) for path in self.sources}

    def all_emptied(self) -> dict[str, str]:
        """The parsed files, by path, with every changed function emptied and every changed value broken."""
        return {
            path: inserted(self.texts[path][0], [*(function.emptying for function in source.changed), *source.values])
            for path, source in self.sources.items()
        }

    @cached_property
    def _edited(self) -> dict[str, tuple[str, str]]:
        return {path: pair for path, pair in self.texts.items() if pair[1] and path not in self.tests}

    @cached_property
    def _added_in_tests(self) -> Counter[str]:
        """Words, and whole strings, as a title is one."""
        counts: Counter[str] = Counter()
        for new, old in (self.texts[path] for path in self.tests if path in self.texts):
            for text, count in ((new, counts.update), (old, counts.subtract)):
                count(re.findall(r"\w+", text))
                count(title for _, title in re.findall(r"\(\s*(['\"`])(.{1,300}?)\1\s*,", text))
        return counts


def read_change(git: Git, base: str, candidate: str, more_tests: PatternSet) -> ChangeToProve:
    fields = git.fields("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", base, candidate)
    new_files, blobs, modes = [], {}, set()
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, status = summary.removeprefix(":").split(" ")
        modes |= {old_mode, new_mode}
        blobs[path] = (new_blob if new_mode in _FILE_MODES else "", old_blob if old_mode in _FILE_MODES else "")
        new_files += [path] if status == "A" else []
    paths = [path for path in blobs if is_code(path) or is_part_of_tests(path) or more_tests.matches(path)]
    read = {"": "", **read_blobs(git, (blob for path in paths for blob in blobs[path] if blob))}
    texts = {path: (read[new], read[old]) for path, (new, old) in blobs.items() if new in read and old in read}
    product = product_among(
        git, (base, candidate), {path: "\n".join(texts[path]) for path in texts if may_be_product(path)}
    )
    code = dict.fromkeys(path for path in paths if (is_code(path) or path in product) and not more_tests.matches(path))
    tests = dict.fromkeys(path for path in paths if path not in code)
    added = [path for path in new_files if path not in tests]
    return ChangeToProve(base, candidate, tuple(tests), tuple(code), texts, tuple(added), SUBMODULE_MODE in modes)


def read_blobs(git: Git, blobs: Iterable[str]) -> dict[str, str]:
    """The text of each, less those over `MAX_FILE_BYTES`. It encodes back to the same bytes."""
    listed = git.output("cat-file", "--batch-check", stdin="\n".join(blobs).encode())
    if b" missing" in listed:
        raise GitError(f"This clone lacks the content of changed files. {PARTIAL_CLONE}")
    sizes = {blob: int(size) for blob, size in re.findall(rb"(\w+) blob (\d+)", listed) if int(size) <= MAX_FILE_BYTES}
    stream, texts = BytesIO(git.output("cat-file", "--batch", stdin=b"\n".join(sizes))), {}
    for blob, size in sizes.items():
        stream.readline()
        texts[blob.decode()] = decode(stream.read(size + 1)[:-1])
    return texts


def changed_lines(git: Git, change: ChangeToProve) -> dict[str, set[int]]:
    """The lines that the candidate adds or edits in each parsed file. A renamed file's lines are not new."""
    options = ("-r", "-z", "--find-renames", "--raw", "--patch", "--unified=0", "--diff-filter=AMR")
    sources = (f":(literal){path}" for path in change.sources)
    diff = git.output("diff-tree", *options, change.base, change.candidate, "--", *sources)
    listed, _, patches = decode(diff).partition("\0\0")
    paths = [entry.split("\0")[-1] for entry in re.split(r"\0(?=:\d{6} \d{6} )", listed)]
    return {
        path: {int(start) + offset for start, count in _HUNK.findall(patch) for offset in range(int(count or 1))}
        for path, patch in zip(paths, re.split(r"^diff --git ", patches, flags=re.MULTILINE)[1:], strict=False)
        if path in change.sources
    }


def _parsable(text: str) -> str:
    """The parser takes only UTF-8. Each other byte becomes one character, so that offsets still hold."""
    return text.encode("utf-8", "replace").decode()


def _words(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word for text in texts for word in re.findall(r"\w+", text))


def _signatures(text: str) -> set[tuple[str, str]]:
    found = re.findall(r"\bdef (\w+)\(((?:[^()]|\([^()]{0,200}\)){0,2000})", text)
    return {(name, "".join(parameters.split()).rstrip(",")) for name, parameters in found}

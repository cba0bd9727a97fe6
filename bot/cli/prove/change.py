"""Splits a change into its tests and its code, and puts the tests on a checkout of the base."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bot.contract.patterns import PatternSet
from bot.git.process import Git, decode
from bot.git.repository import LocalRepository
from bot.git.scratch import borrow
from bot.testsuite.transplant import SourceTests, differs_only_in_tests, is_part_of_tests, with_tests_of

_FILE_MODES = ("100644", "100755")


@dataclass(frozen=True)
class Change:
    base: str
    candidate: str
    tests: tuple[str, ...]  # added, changed or deleted
    grafts: Mapping[str, str]  # source files of the base, holding the candidate's tests
    added_files: tuple[str, ...]
    added_words: frozenset[str]
    changed_signatures: frozenset[str]
    changes_code: bool
    source_tests: SourceTests

    def put_tests_in(self, root: Path, repository: LocalRepository) -> None:
        # Git writes the tests, as it follows no link out of the checkout.
        if self.tests:
            options = (f"--source={self.candidate}", "--staged", "--worktree", "--pathspec-file-nul")
            git = borrow(repository, root)
            git = Git(root, {**git.environment, "GIT_LITERAL_PATHSPECS": "1"}, git.settings)
            git.output("restore", *options, "--pathspec-from-file=-", stdin=b"\0".join(map(os.fsencode, self.tests)))
        for path, text in self.grafts.items():
            if (root / path).resolve() == root / path:
                (root / path).write_bytes(text.encode("utf-8", "surrogateescape"))


def read_change(git: Git, base: str, candidate: str, more_tests: PatternSet) -> Change:
    fields = git.fields("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", base, candidate)
    tests, code, added, texts = [], [], [], {}
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, status = summary.removeprefix(":").split(" ")
        if is_part_of_tests(path) or more_tests.matches(path):
            tests.append(path)
            continue
        code.append(path)
        if status == "A":
            added.append(path)
        elif old_mode in _FILE_MODES:
            new = decode(git.output("cat-file", "blob", new_blob)) if new_mode in _FILE_MODES else ""
            texts[path] = (new, decode(git.output("cat-file", "blob", old_blob)))
    grafts = {path: text for path, (new, old) in texts.items() if new and (text := with_tests_of(new, old)) != old}
    return Change(
        base=base,
        candidate=candidate,
        tests=tuple(tests),
        grafts=grafts,
        added_files=tuple(added),
        added_words=_words(new for new, _ in texts.values()) - _words(old for _, old in texts.values()),
        changed_signatures=frozenset(
            name for new, old in texts.values() for name, _ in _signatures(old) - _signatures(new)
        ),
        changes_code=any(path not in grafts or not differs_only_in_tests(*texts[path]) for path in code),
        source_tests=SourceTests(texts),
    )


def _words(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word for text in texts for word in re.findall(r"\w+", text))


def _signatures(text: str) -> set[tuple[str, str]]:
    found = re.findall(r"\bdef (\w+)\(((?:[^()]|\([^()]{0,200}\)){0,2000})", text)
    return {(name, "".join(parameters.split()).rstrip(",")) for name, parameters in found}

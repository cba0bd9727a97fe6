"""The product code that a diff removes, to tell the tests that went with it from those that were only dropped."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

from bot.contract.regex import regex
from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.files import is_product_code
from bot.testsuite.diff.outline import Block, Outline, words_of
from bot.testsuite.diff.source import squeeze

_DEFINITION = regex(
    r"^\s*(?:(?:export|default|async|pub\S*|abstract|static|data|sealed|final|public|internal|private|protected) )*"
    r"(?:def|fn|fun|func|function|class|struct|record|enum|interface|trait|module|type)\s+(?:\([^()]*\)\s*|self\.)?(\w{3,})"
    r"|^\s*(?:public|internal|protected|private)\s[^=(]*?\b(\w{3,})\s*(?:<[\w, ]*>)?(?:\(|\{|=|$)"
    r"|^(?:(?:export|pub) )?(?:const|var|let|static) (\w{3,})|^([A-Z_]{4,})(?::[^=]+)? =|^\t([a-z]+[A-Z]\w+) += "
)
# Such as a field, a flag or a key. A plain word could belong to anything.
_COMPOUND = regex(r"[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+|[_-][a-z\d]+)+|[A-Z]+(?:_[A-Z\d]+)+")
_WORD = regex(r"[A-Za-z_][\w-]*\w")
_MEMBER = regex(r"""^\s*(?:readonly |self\.|this\.)?(\w+)\??(?: *[:=] |\s+[\w*\[\].]+(?:\s+`.*)?$|\(.*\{$)""")
_LOCAL = regex(r"(?<![\w.])(\w+)(?:, \w+)? :?= ")
_KEY = regex(r"""["'`]-*([\w-]+):?["'`]""")
_COMMENT = regex(r"\s*(?://|#|/?\*)")
_IMPORT = regex(r"\s*(?:import|from|use|using|require)\b")


class RemovedCode:
    def __init__(self, changes: Sequence[Change], old: Sequence[Outline], new: Sequence[Outline]) -> None:
        self._changes = [change for change in changes if is_product_code(change.old_path)]
        self._old, self._new = old, new

    def used_in(self, code: str, test: Block) -> str:
        """A name that the product no longer has, in this part of the test, if there is one."""
        names = _words(code) & self._names if self._names else set()
        return min(names.difference(_LOCAL.findall(test.bare)) if names else names, default="")

    def tested_by(self, gone: Sequence[Block]) -> dict[Block, str]:
        """For each deleted test that went with its code, the name or the file of that code."""
        found = {test: code for test in gone if (code := self._behind(test))}
        # Where a whole group goes, and most of it plainly with its code, so did the rest.
        lost = set(gone)
        for group in dict.fromkeys(group for test in found for group in reversed(test.ancestors)):
            tests = list(_tests_in(group))
            explained = [found[test] for test in tests if test in found]
            if lost.issuperset(tests) and len(explained) * 2 > len(tests):
                found = dict.fromkeys(tests, explained[0]) | found
        return found

    def _behind(self, test: Block) -> str:
        code = self.used_in(test.file.source.code[test.body : test.end], test)
        titles = (name.removeprefix("Test") for name in test.scope if " " not in name)
        return code or self.used_in(" ".join(titles), test) or self._files.get(_stem(test.file.path), "")

    @cached_property
    def _names(self) -> frozenset[str]:
        """What removed lines define, and nothing that is known of the new side mentions."""
        tests = {file.path: _lines_of_tests(file) for file in self._old if is_product_code(file.path)}
        names = {name for change in self._changes for name in _defined(change, tests.get(change.old_path, set()))}
        for change in self._changes if names else ():
            names -= _words("\n".join(line.text for line in change.known_lines()[1] if not _COMMENT.match(line.text)))
        for file in self._new if names else ():
            names -= words_of(file.source.bare)
        return frozenset(names)

    @cached_property
    def _files(self) -> dict[str, str]:
        """The deleted files by their stems, but for those that came back somewhere else."""
        kept = {_stem(change.path) for change in self._changes if change.status == "added"}
        paths = (change.path for change in self._changes if change.status == "removed")
        return {_stem(path): path for path in paths if _stem(path) not in kept | {"", "index", "main", "__init__"}}


def _lines_of_tests(file: Outline) -> set[int]:
    """Rust keeps its tests, and their helpers, in the files of the product."""
    blocks = (
        block
        for block in file.blocks
        if block.role == "test" or any("test" in name for name in (*block.scope, block.name))
    )
    line_at = file.source.line_at
    return {line for block in blocks for line in range(line_at(block.start), line_at(block.end) + 1)}


def _defined(change: Change, lines_of_tests: set[int]) -> Iterator[str]:
    """The names that removed lines declare. One whose line comes back under another name was only renamed."""
    added = {_unnamed(line.text[:300]) for line in change.added}
    for number, text in change.removed:
        line = text[:300]
        if not (number in lines_of_tests or _COMMENT.match(line) or _IMPORT.match(line) or _unnamed(line) in added):
            yield from _declared(line)


def _declared(line: str) -> list[str]:
    if found := _DEFINITION.match(line):
        return list(filter(None, found.groups()))
    return list(filter(_COMPOUND.fullmatch, (*_MEMBER.findall(line), *_KEY.findall(line))))


def _unnamed(line: str) -> str:
    return squeeze(reduce(lambda rest, name: rest.replace(name, ""), _declared(line), line))


def _words(code: str) -> set[str]:
    return {*words_of(code), *_WORD.findall(code)}


def _tests_in(block: Block) -> Iterator[Block]:
    for child in block.children:
        yield from (child,) if child.role == "test" else _tests_in(child)


def _stem(path: str) -> str:
    """`cart` for `src/cart.py`, `test_cart.py` and `CartTests.cs`."""
    return re.sub(r"^test_|_?(?:tests?|spec)$", "", path.rpartition("/")[2].partition(".")[0].lower())

"""The product code that a diff removes, to tell the tests that went with it from those that were only dropped."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import filterfalse

from bot.contract.regex import regex
from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.files import is_product_code
from bot.testsuite.diff.outline import Block, Outline, words_of
from bot.testsuite.diff.source import squeeze

_MAX_MESSAGE_CHARS = 20_000

_DEFINITION = regex(
    r"^\s*(?:(?:export|default|async|pub\S*|abstract|static|data|sealed|final|public|internal|private|protected) )*"
    r"(?:def|fn|fun|func|function|class|struct|record|enum|interface|trait|module|type)\s+(?:\([^()]*\)\s*|self\.)?(\w{3,})"
    r"|^\s*(?:public|internal|protected|private)\s[^=(]*?\b(\w{3,})\s*(?:<[\w, ]*>)?(?:\(|\{|=|$)"
    r"|^(?:(?:export|pub) )?(?:const|var|let|static) (\w{3,})|^([A-Z_]{4,})(?::[^=]+)? =|^\t([a-z]+[A-Z]\w+) += "
)
_WORD = regex(r"[A-Za-z_][\w-]*\w")
_MEMBER = regex(
    r"^\s*(?![a-z]+ = )(?:readonly |self\.|this\.)?(\w+)\??"  # `total = …` is a local variable
    r"(?: *[:=] |\s+[\w*\[\].]+(?:\s+`.*)?$|\(.*\{$)"
)
_LOCAL = regex(r"(?<![\w.])(\w+)(?:, \w+)? :?= ")
_KEY = regex(r"""["'`](?![a-z]+["'`](?!:))-*([\w-]+):?["'`]""")  # but no plain word that is only mentioned
_COMMENT = regex(r"\s*(?://|#|/?\*)")
_NOT_CODE = regex(rf"{_COMMENT.pattern}|\s*(?:import|from|use|using|require)\b")
_PHRASE = regex(r"""["'`](\w[^"'`\n]{2,100} [^"'`\n]{4,100})["'`]""")


class RemovedCode:
    def __init__(self, changes: Sequence[Change], old: Sequence[Outline], new: Sequence[Outline]) -> None:
        self._changes = [change for change in changes if is_product_code(change.old_path)]
        self._old, self._new = old, new

    def used_in(self, code: str, test: Block) -> str:
        """A name or a message that the product no longer has, in this part of the test, if there is one."""
        names = (_words(code) & self._names).difference(_LOCAL.findall(test.bare)) if self._names else ()
        messages = (phrase for phrase in _PHRASE.findall(code) if phrase in self._messages and phrase not in self._kept)
        return min(names, default="") or next(messages, "")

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
    def words(self) -> frozenset[str]:
        """Those on any line of code that was removed or edited."""
        return words_of("\n".join(line.text for change in self._changes for line in change.removed))

    @cached_property
    def _lines(self) -> list[str]:
        """The removed lines of code, but for those that came back with another name or message."""
        tests = {file.path: _lines_of_tests(file) for file in self._old if is_product_code(file.path)}
        lines = []
        for change in self._changes:
            added = {_unnamed(line.text[:300]) for line in change.added} if change.removed else set()
            code = (text[:300] for number, text in change.removed if number not in tests.get(change.old_path, ()))
            lines += [line for line in code if not _NOT_CODE.match(line) and _unnamed(line) not in added]
        return lines

    @cached_property
    def _kept(self) -> set[str]:
        """The words and messages in what is known of the code and the tests that remain."""
        lines = (line.text for change in self._changes for line in change.known_lines()[1])
        code = "\n".join([*filterfalse(_COMMENT.match, lines), *(file.source.code for file in self._new)])
        return _words(code) | set(_PHRASE.findall(code))

    @cached_property
    def _names(self) -> set[str]:
        return {name for line in self._lines for name in _declared(line) if name not in self._kept}

    @cached_property
    def _messages(self) -> str:
        """As one text, since a test often looks for a part of a message."""
        phrases = (phrase for line in self._lines for phrase in _PHRASE.findall(line) if phrase not in self._kept)
        return "\n".join(phrases)[:_MAX_MESSAGE_CHARS]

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


def _declared(line: str) -> list[str]:
    """What the line defines, or else its fields, parameters and keys."""
    if found := _DEFINITION.match(line):
        return list(filter(None, found.groups()))
    return [name for name in (*_MEMBER.findall(line), *_KEY.findall(line)) if len(name) > 5]


def _unnamed(line: str) -> str:
    return squeeze(reduce(lambda rest, name: rest.replace(name, ""), _declared(line), _PHRASE.sub("", line)))


def _words(code: str) -> set[str]:
    return {*words_of(code), *_WORD.findall(code)}


def _tests_in(block: Block) -> Iterator[Block]:
    for child in block.children:
        yield from (child,) if child.role == "test" else _tests_in(child)


def _stem(path: str) -> str:
    """`cart` for `src/cart.py`, `test_cart.py` and `CartTests.cs`."""
    return re.sub(r"^test_|_?(?:tests?|spec)$", "", path.rpartition("/")[2].partition(".")[0].lower())

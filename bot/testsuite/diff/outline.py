"""The tests in a file, with the groups around them and the helpers beside them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from bot.contract.regex import regex
from bot.testsuite.child import ChildDiedError, Children
from bot.testsuite.diff.flags import quote
from bot.testsuite.diff.languages import JAVA, Language
from bot.testsuite.diff.source import Source, Span, squeeze
from bot.testsuite.diff.syntax import Declaration, Syntax, read_syntax

MAX_DEPTH = 20

BlockRole = Literal["test", "group", "helper"]

_WORD = regex(r"[^\W\d]\w*|\d[\d.]*")
_CALLEE = regex(r"[\w.]*")
_TAKES_ARGUMENTS_FIRST = regex(r"(?:each|for|If|Unless)$")
_BODY = regex(r"=>|\b(?:function|func|do)\b")
_SKIP_ALIAS = regex(
    r"\b(skip\w*|expectedFailure) as (\w+)|^(\w+) = (?:pytest\.mark|unittest)\.(skip\w*|xfail)", re.MULTILINE
)
_TITLED = regex(r"""\w\(\s{0,80}["'`]([^"'`\n]{1,200})["'`],\s{0,80}(?:async|function|\()""")
_QUOTES = ("'", '"', "`")


class Unparsable(Exception):
    pass


@dataclass(eq=False)
class Outline:
    path: str
    language: Language
    source: Source
    closures: list[Span] = field(default_factory=list)
    handlers: list[tuple[int, int, int]] = field(default_factory=list)  # where the `try` starts, and the handler's span
    branches: list[tuple[int, int, Span]] = field(default_factory=list)  # each `if`, and its condition
    blocks: list[Block] = field(default_factory=list)  # the first is the file itself
    untouched: list[Block] = field(default_factory=list)  # tests taken out of `blocks` by `set_aside`

    @cached_property
    def helper_names(self) -> frozenset[str]:
        return frozenset(block.name for block in self.blocks if block.role == "helper")

    @cached_property
    def unknown_titles(self) -> set[str]:
        """The titles given to a function that is no known way to declare a test, such as an alias of `it.skip`."""
        return set(_TITLED.findall(self.source.code)) - {block.name for block in (*self.blocks, *self.untouched)}

    @cached_property
    def skip_aliases(self) -> dict[str, str]:
        """A Python file's own names for skip decorators, and the decorator that each stands for."""
        found = _SKIP_ALIAS.findall(self.source.bare) if self.language.grammar == "python" else []
        return {imported or named: (real or value).lower() for real, imported, named, value in found}


@dataclass(eq=False)
class Block:
    """A test, a group of them, or a helper. Its head, from `start` to `body`, holds the attributes and the name."""

    file: Outline
    role: BlockRole
    name: str
    start: int
    named_at: int
    body: int
    end: int
    parent: Block | None = None
    children: list[Block] = field(default_factory=list)
    conditions: list[Span] = field(default_factory=list)  # of each `if` between it and its parent
    is_name_computed: bool = False  # `name` is code, and not the title that the runner shows

    @property
    def line(self) -> int:
        return self.file.source.line_at(self.named_at)

    @cached_property
    def ancestors(self) -> tuple[Block, ...]:
        return (*self.parent.ancestors, self.parent) if self.parent else ()

    @cached_property
    def scope(self) -> tuple[str, ...]:
        return tuple(block.name for block in self.ancestors if block.role == "group" and block.name)

    @cached_property
    def code(self) -> str:
        return self.file.source.code[self.start : self.end]

    @cached_property
    def bare(self) -> str:
        return self.file.source.bare[self.start : self.end]

    @cached_property
    def squeezed(self) -> str:
        return squeeze(self.code)

    @cached_property
    def squeezed_body(self) -> str:
        return squeeze(self.file.source.code[self.body : self.end])

    @cached_property
    def nameless(self) -> str:
        return self.code.replace(self.name, "", 1)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.nameless)

    @cached_property
    def commented(self) -> frozenset[str]:
        # Where indentation ends a block, its last comments fall outside it.
        return self.file.source.commented(self.start, self.end + (500 if self.file.language.grammar == "python" else 0))

    @cached_property
    def is_out_of_reach(self) -> bool:
        """Whether it is declared so that its runner passes over it, unless another class inherits it."""
        grammar, head = self.file.language.grammar, self.file.source.bare[self.start : self.body]
        if self.parent is None:
            return False
        if self.parent.is_out_of_reach:
            return True
        if grammar == "python":
            if self.role == "test":
                return self.parent.role == "helper" or self.parent.last_named.get(self.name, self).start > self.start
            is_plain = self.role == "group" and "(" not in self.file.source.bare[self.named_at : self.body]
            return is_plain and (not self.name.startswith("Test") or "__init__" in self.last_named)
        hidden = r"\b(?:private|static)\b" if self.role == "test" else r"\babstract class\b"
        return grammar in ("java", "kotlin") and re.search(hidden, head) is not None

    @cached_property
    def last_named(self) -> dict[str, Block]:
        """In Python, a later definition replaces an earlier one."""
        return {child.name: child for child in self.children if not child.conditions}

    def own_spans(self) -> Iterator[Span]:
        """The block without the blocks inside it."""
        start = self.start
        for child in self.children:
            yield start, child.start
            start = child.end
        yield start, self.end


def blocks_of(files: Sequence[Outline], role: BlockRole) -> list[Block]:
    return [block for file in files for block in file.blocks if block.role == role]


def words_of(code: str) -> frozenset[str]:
    return frozenset(_WORD.findall(code))


def read_outline(path: str, text: str, language: Language, children: Children) -> Outline:
    text = text.encode(errors="replace").decode()
    if "\r" in text or ("\0" in text and re.search(r"(?:\w\0){3}", text)):  # old Mac line ends, or UTF-16
        raise Unparsable
    try:
        syntax = children.call(read_syntax, text, language) if text else Syntax()
    except ChildDiedError:
        raise Unparsable from None
    # Grammars lag behind their languages, so a few characters out of place are normal.
    if any(end - start > max(20, len(text) // 2) for start, end in syntax.errors):
        raise Unparsable
    file = Outline(path, language, Source(text, syntax.comments, syntax.strings))
    file.closures, file.handlers = sorted(syntax.closures), syntax.handlers
    file.branches = sorted(syntax.conditions)
    found = [_function(file, declaration) for declaration in syntax.functions]
    found += [_declared(file, "group", declaration) for declaration in syntax.classes]
    found += filter(None, (_call(file, span) for span in syntax.calls))
    _nest(file, found)
    starts = [block.start for block in file.blocks]
    for start, end, condition in file.branches:
        for block in file.blocks[bisect_left(starts, start, 1) : bisect_left(starts, end)]:
            is_outermost = block.parent is not None and (block.parent.parent is None or block.parent.start < start)
            if is_outermost and block.end <= end:
                block.conditions.append(condition)
    return file


def set_aside(file: Outline, hunks: list[tuple[int, int]]) -> str:
    """Takes the tests that no hunk touches out of the outline, and returns its text without them.

    This spares parsing them again on the old side. The first in each group and after each hunk stays, to show
    whether a skip now reaches it from outside.
    """
    source, lines = file.source, file.source.text.split("\n")
    ends = [end for _, end in hunks]
    seen, names = set(), Counter((block.parent, block.name) for block in file.blocks)
    for block in file.blocks:
        if block.role != "test" or block.is_out_of_reach or names[block.parent, block.name] > 1:
            continue
        first, last = source.line_at(block.start), source.line_at(block.end - 1)
        after = bisect_left(ends, first)
        if after < len(hunks) and hunks[after][0] <= last + 1:
            continue
        around = len("\n".join(lines[first - 1 : last]).strip(" \t\n;")) - (block.end - block.start)
        if (block.parent, after) in seen and around <= 0:
            lines[first - 1 : last] = [""] * (last - first + 1)
            file.untouched.append(block)
        seen.add((block.parent, after))
    aside = set(file.untouched)
    file.blocks = [block for block in file.blocks if block not in aside]
    return "\n".join(lines)


def _declared(file: Outline, role: BlockRole, declaration: Declaration) -> Block:
    start, named_at, name_end, body, end = declaration
    return Block(file, role, file.source.text[named_at:name_end].strip("`"), start, named_at, body, end)


def _function(file: Outline, declaration: Declaration) -> Block:
    block = _declared(file, "helper", declaration)
    language, source = file.language, file.source
    # PHPUnit reads `@test` in a comment.
    head = (source.text if language.grammar == "php" else source.bare)[block.start : block.named_at]
    is_named = re.match(language.test_name, block.name) and not re.search(
        r"\bfixture\b|@\w*property\b|private |protected |static ", head
    )
    if language is JAVA and "@Test" in source.bare:
        is_named = None
    if is_named or re.search(language.test_attribute, head):
        block.role = "test"
    return block


def _call(file: Outline, span: Span) -> Block | None:
    """A test or group written as a call, such as `it.each(rows)("adds", () => …)` or `it "adds" do`."""
    source, (start, end) = file.source, span
    role: BlockRole = "group" if re.compile(file.language.group_call).match(source.code, start) else "test"
    callee = _CALLEE.match(source.bare, start)
    at = callee.end() if callee else start
    if source.bare[at : at + 1] == "<":
        at = max(at, source.bare.find(">(", at, min(end, at + 500)) + 1)
    if callee and _TAKES_ARGUMENTS_FIRST.search(callee[0]):
        after = source.bare.find("`", at + 1, end) + 1 if source.bare[at] == "`" else source.after_bracket(at)
        at = after if source.bare[after : after + 1] == "(" else at
    while at < end and source.bare[at] in "( \n\t":
        at += 1
    if is_text := source.bare.startswith(_QUOTES, at):
        name_end = source.bare.find(source.bare[at], at + 1, end) + 1 or end
        name = source.code[at + 1 : name_end - 1]
    else:
        name = re.split(r",|\n| do\b", source.code[at : min(end, at + 200)])[0]
        name_end = at
    opener = _BODY.search(source.bare, name_end, min(end, name_end + 300))
    if not (is_text or opener or source.bare.startswith("{", at)):
        return None  # `test.skip(isMobile, "reason")` is a statement
    is_joined = source.bare[name_end : name_end + 20].lstrip().startswith(("+", "."))
    name, body = quote(name) if "\n" in name else name, opener.start() if opener else name_end
    return Block(file, role, name, start, at, body, end, is_name_computed=is_joined or not is_text)


def _nest(file: Outline, blocks: list[Block]) -> None:
    """What is declared inside a test is part of that test."""
    stack = [Block(file, "group", "", 0, 0, 0, len(file.source.text))]
    file.blocks.append(stack[0])
    for block in sorted(blocks, key=lambda block: (block.start, -block.end)):
        while len(stack) > 1 and block.start >= stack[-1].end:
            stack.pop()
        parent = stack[-1]
        is_link = parent.parent is not None and parent.start == block.start  # `it.each(rows)` in `it.each(rows)(…)`
        if parent.role == "test" or is_link or (parent.role == "helper" and block.role == "helper"):
            continue
        if len(stack) > MAX_DEPTH:
            raise Unparsable
        block.parent = parent
        parent.children.append(block)
        file.blocks.append(block)
        stack.append(block)

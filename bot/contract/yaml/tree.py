"""YAML as people type it, loaded into a tree of text that remembers its lines."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import yaml

from bot.contract.regex import regex
from bot.contract.text import MAX_TEXT_BYTES, clean, excerpt, is_too_large, storable

MAX_DEPTH = 20
MAX_NODES = 20_000  # counted with aliases expanded
MAX_EXPANDED_CHARACTERS = 4 * MAX_TEXT_BYTES


class YamlError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line
        self.message = message


class Scalar(NamedTuple):
    text: str
    line: int
    quoted: bool = False


class Items(NamedTuple):
    items: tuple["Node", ...]
    line: int


class Pairs(NamedTuple):
    pairs: tuple[tuple[Scalar, "Node"], ...]
    line: int


Node = Scalar | Items | Pairs

# Characters that YAML would take for syntax, though their writer meant text, pass through the parser disguised as
# Unicode noncharacters. Every scalar is unmasked afterwards, so masking too much inside quotes does no harm.
_SYNTAX = "*@`!%{}[],:#"
_DISGUISES = "".join(chr(0xFDD0 + index) for index in range(len(_SYNTAX)))
_MASK = str.maketrans(_SYNTAX, _DISGUISES)
_UNMASK = str.maketrans(_DISGUISES, _SYNTAX)
_UNPRINTABLE = regex(f"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff{_DISGUISES}]")
_MEANT_AS_TEXT = regex(
    r"""
    (?<![^\s\[{,]) (?: `[^`\n]*` | “[^“”\n]*” | ‘[^‘’\n]*’ )   # quotes that YAML does not know
    | (?<=[^\s\[{,:]) \{[^{}:\n]*\} | \{[^{}:\n]*\} (?=[\w/.*-])  # src/*.{ts,tsx} and {a,b}/**
    | (?<=[\w/]) \[{1,2}[\w.-]*\]{1,2}? (?=[\w/.]) | (?<=[\w/]) \[[\w.-]*\] | \[[\w.-]+\] (?=[/.])  # app/[id]/x
    | \*[\w-]+ (?=[\s,\]}]|\Z)                                  # an alias, if there is such an anchor
    | [*@`!%]
    """,
    re.VERBOSE,
)
_ANCHOR = regex(r"(?<![^\s\[{,])&([\w-]+)")
_FOREIGN_QUOTES = regex(r"`([^`]*)`|“([^“”]*)”|‘([^‘’]*)’")
_INDENT = regex(r"^[ \t]+", re.MULTILINE)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_yaml(text: str, first_line: int = 1) -> Node | None:
    """The one document in `text`, or None if it is empty. Raises `YamlError`."""
    if is_too_large(text):
        raise YamlError(first_line, f"The YAML is larger than {MAX_TEXT_BYTES // 1024} KiB. Shorten it.")
    text = _mask(_UNPRINTABLE.sub("\ufffd", clean(text)))
    # Among lines indented with spaces a tab is usually four wide. Alone it is one level, as wide as "- ".
    width = 4 if re.search(r"^\t* +\S", text, re.MULTILINE) else 2
    return _parse(_INDENT.sub(lambda indent: indent[0].expandtabs(width), text).replace("\t", " "), first_line)


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and not node.quoted and node.text.lower() in ("", "~", "null")


def listed(node: Node | None) -> list[Node]:
    """The items of a list, less the empty ones. One value needs no list around it."""
    items = node.items if isinstance(node, Items) else (node,)
    return [item for item in items if item and not is_null(item)]


def _mask(text: str) -> str:
    aliases = {f"*{name}" for name in _ANCHOR.findall(text)}
    return _MEANT_AS_TEXT.sub(lambda found: found[0] if found[0] in aliases else found[0].translate(_MASK), text)


def _parse(text: str, first_line: int) -> Node | None:
    try:
        return _TreeBuilder(yaml.parse(text, Loader=_LOADER), first_line).document()
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        # An unclosed quote or bracket is noticed far from where it was opened.
        context = getattr(error, "context", None) or ""
        opened = any(word in context for word in ("flow", "quoted", "simple key"))
        mark = getattr(error, "context_mark" if opened else "problem_mark", None)
        line = first_line + (min(mark.line, text.rstrip().count("\n")) if mark else 0)
        cause = getattr(error, "problem", None) or "it holds an impossible character"
        fix = "Check the indentation, close every quote and bracket, and put a value that holds ': ' in single quotes."
        raise YamlError(line, f"This is not valid YAML: {cause}. {fix}") from None


class _TreeBuilder:
    """Builds nodes from parser events, and stops at a limit before the parser has read the rest."""

    def __init__(self, events: Iterator[yaml.Event], first_line: int) -> None:
        self._events = events
        self._first_line = first_line
        self._anchors: dict[str | None, Node] = {}
        self._nodes = self._characters = 0

    def document(self) -> Node | None:
        root = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            node = self._node(event, depth=1)
            if is_null(node):
                continue
            if root is not None:
                raise YamlError(node.line, "There is a second YAML document here. Remove the '---' line above it.")
            root = node
        return root

    def _node(self, event: yaml.Event, depth: int) -> Node:
        line = self._first_line + (event.start_mark.line if event.start_mark else 0)
        anchor: str | None = getattr(event, "anchor", None)
        if isinstance(event, yaml.AliasEvent):
            if anchor not in self._anchors:
                raise YamlError(line, f"The alias {excerpt(f'*{anchor}')} has no anchor before it. Put it in quotes.")
            self._spend_again(self._anchors[anchor], line, depth)
            return self._anchors[anchor]
        self._spend(line, getattr(event, "value", ""), depth)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = _scalar(event, line)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(tuple(self._children(depth)), line)
        else:
            node = _pairs(self._children(depth), line)
        self._anchors[anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _spend_again(self, node: Node, line: int, depth: int) -> None:
        """An alias costs as much as what it repeats."""
        self._spend(line, node.text if isinstance(node, Scalar) else "", depth)
        for child in chain(*node.pairs) if isinstance(node, Pairs) else node.items if isinstance(node, Items) else ():
            self._spend_again(child, line, depth + 1)

    def _spend(self, line: int, text: str, depth: int) -> None:
        self._nodes += 1
        self._characters += len(text)
        if depth > MAX_DEPTH:
            raise YamlError(line, f"The YAML is nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if self._nodes > MAX_NODES or self._characters > MAX_EXPANDED_CHARACTERS:
            raise YamlError(line, "The YAML holds too many values, counting what its aliases repeat. Shorten it.")


def _scalar(event: yaml.ScalarEvent, line: int) -> Scalar:
    text = storable(event.value if event.value.isascii() else event.value.translate(_UNMASK))
    if not event.style and (quoted := _FOREIGN_QUOTES.fullmatch(text)):
        return Scalar(quoted[quoted.lastindex or 0], line, quoted=True)
    return Scalar(text, line, quoted=bool(event.style))


def _pairs(children: Iterator[Node], line: int) -> Pairs:
    pairs: dict[str, tuple[Scalar, Node]] = {}
    for key in children:
        if not isinstance(key, Scalar):
            raise YamlError(key.line, "A key must be plain text. If this is a value, put it in quotes.")
        if key.text in pairs:
            first = pairs[key.text][0].line
            raise YamlError(key.line, f"The key {excerpt(key.text)} is already set on line {first}. Keep only one.")
        pairs[key.text] = (key, next(children))
    return Pairs(tuple(pairs.values()), line)

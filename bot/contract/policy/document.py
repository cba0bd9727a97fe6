"""Turns the YAML tree of a policy into a `Policy`, or into faults that name the line and the fix."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.contract.patterns import MAX_PATTERNS, count_patterns
from bot.contract.policy.model import KEYS, MAX_PROBLEMS, Policy, adapter, surface_problem
from bot.contract.policy.values import Meaning
from bot.contract.text import did_you_mean, excerpt, snake_case
from bot.contract.yaml.tree import Items, Node, Pairs, Scalar, is_null

_Place = tuple[str | int, ...]  # the keys and indexes that lead to a value

_PATTERN_KEYS = ("notes", "ignore", "always_allowed", "protected", "paths")
_LIST_KEYS = (*_PATTERN_KEYS, "checks", "agents", "ignore_checks", "sources", "owners", "approvers", *get_args(Meaning))
_BY_NAME = (("surfaces",), ("environments",))
_OTHER_SPELLINGS = {"behaviour": "behavior"}
# By the start of pydantic's error type.
_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "string": "text. If it holds ': ' or starts with a bracket, put it in quotes",
    "tuple": "a list, such as [a, b]",
    "literal": "a single word",
    "dict": "key: value pairs",
    "mapping": "key: value pairs",
    "model": "key: value pairs",
    "dataclass": "key: value pairs",
}


def checked(root: Pairs) -> tuple[Policy, tuple[str, ...]] | list[tuple[int, str]]:
    """The policy and the fields that it sets, or the faults."""
    document = _Document(root)
    try:
        policy = adapter().validate_python(document.data)
    except ValidationError as error:
        # A key that is missing has usually been reported already, as misspelt.
        errors = (each for each in error.errors() if each["type"] != "missing" or not document.faults)
        described = ((document.line_of(each["loc"]), _describe(each)) for each in errors)
        return [*document.faults, *described]
    # A misspelt "paths" key would also be reported as a surface with no paths.
    faults = document.faults or list(islice(_contradictions(policy, document), MAX_PROBLEMS))
    return faults or (policy, tuple(name for name, key in KEYS.items() if key in document.data))


class _Document:
    """The YAML tree as plain data in the shape that `Policy` validates, with the line of every value."""

    def __init__(self, root: Pairs) -> None:
        self.faults: list[tuple[int, str]] = []
        self._lines: dict[_Place, int] = {(): root.line}
        self._patterns = 0
        self.data = self._pairs(root, ())

    def line_of(self, place: _Place) -> int:
        while place not in self._lines:
            place = place[:-1]
        return self._lines[place]

    def _value(self, node: Node, place: _Place) -> object:
        if isinstance(node, Pairs):
            return self._pairs(node, place)
        if place in _BY_NAME:
            return self._by_name_alone(node, place)
        if isinstance(node, Items):
            return self._items(node.items, place)
        if _known_keys(place[:-1]) and place[-1] in _LIST_KEYS:
            return self._items(_as_list(node), place)
        return node.text

    def _items(self, nodes: tuple[Node, ...], place: _Place) -> list[object]:
        items: list[object] = []
        for node in nodes:
            if is_null(node) or (place[-1] in _PATTERN_KEYS and not self._has_room_for(node)):
                continue
            self._lines[(*place, len(items))] = node.line
            items.append(self._value(node, (*place, len(items))))
        return items

    def _has_room_for(self, pattern: Node) -> bool:
        if self._patterns <= MAX_PATTERNS:
            self._patterns += count_patterns([pattern.text]) if isinstance(pattern, Scalar) else 1
            if self._patterns > MAX_PATTERNS:
                cause = f"The policy has more than {MAX_PATTERNS:,} patterns, counting each choice of a {{a,b}}."
                self.faults.append((pattern.line, f"{cause} Name folders, or use wildcards."))
        return self._patterns <= MAX_PATTERNS

    def _pairs(self, node: Pairs, place: _Place) -> dict[str, object]:
        data: dict[str, object] = {}
        for key, value in node.pairs:
            if (name := self._name(key, place)) is None:
                continue
            self._lines[(*place, name)] = key.line
            if not is_null(value):
                data[name] = self._value(value, (*place, name))
            elif place in _BY_NAME:
                data[name] = {}
            elif place == ("commands",):
                data[name] = ""
        return data

    def _name(self, key: Scalar, place: _Place) -> str | None:
        name = key.text if place == ("commands",) else snake_case(key.text)
        name = key.text.lower() if place == ("environments",) else name
        name = _OTHER_SPELLINGS.get(name, name) if place == ("aliases",) else name
        known = _known_keys(place)
        if known and name not in known:
            if len(self.faults) < MAX_PROBLEMS:
                self.faults.append((key.line, f"Unknown key {excerpt(key.text)}. {did_you_mean(name, known)}"))
        elif first := self._lines.get((*place, name)):
            self.faults.append((key.line, f"The key {excerpt(key.text)} is already set on line {first}. Keep one."))
        else:
            return name
        return None

    def _by_name_alone(self, node: Scalar | Items, place: _Place) -> object:
        """`surfaces: [migration]` guards built-in surfaces as they are."""
        pairs: list[tuple[Scalar, Node]] = []
        for item in node.items if isinstance(node, Items) else (node,):
            if isinstance(item, Items):
                return []
            pairs += item.pairs if isinstance(item, Pairs) else [(item, Scalar("", item.line))]
        return self._pairs(Pairs(tuple(pairs), node.line), place)


def _known_keys(place: _Place) -> tuple[str, ...]:
    """The keys that a mapping may have at this place, or none where the writer chooses them."""
    match place:
        case ():
            return _keys_of("Policy")
        case ("hygiene",):
            return _keys_of("HygienePolicy")
        case ("surfaces", _):
            return _keys_of("SurfacePolicy")
        case ("environments", _):
            return _keys_of("EnvironmentPolicy")
        case ("checks", int()):
            return _keys_of("PinnedCheck")
        case ("aliases",):
            return get_args(Meaning)
        case _:
            return ()


@cache
def _keys_of(name: str) -> tuple[str, ...]:
    schema = adapter().json_schema()
    return tuple(schema["$defs"].get(name, schema)["properties"])


def _as_list(node: Scalar) -> tuple[Node, ...]:
    """`checks: test, lint` is a list. In `test (3.11, linux)` and `*.{ts,tsx}` the comma is part of the value."""
    if node.quoted or "(" in node.text or "{" in node.text:
        return (node,)
    return tuple(Scalar(text.strip(), node.line) for text in node.text.split(","))


def _describe(error: ErrorDetails) -> str:
    key = excerpt(".".join(part for part in error["loc"] if isinstance(part, str) and part != "[key]"))
    kind, context = error["type"], error.get("ctx", {})
    if kind == "value_error":
        return f"In {key}: {context['error']}"
    if kind == "missing":
        return f"{key} is missing. Add it."
    if "ge" in context:
        return f"{key} must be at least {context['ge']}."
    if "le" in context:
        return f"{key} must be at most {context['le']}."
    expected = next((words for start, words in _EXPECTED.items() if kind.startswith(start)), "a value of another kind")
    found = f" is {excerpt(error['input'])}, but" if isinstance(error["input"], str) else ""
    return f"{key}{found} must be {expected}."


def _contradictions(policy: Policy, document: _Document) -> Iterator[tuple[int, str]]:
    for name, surface in policy.surfaces.items():
        if problem := surface_problem(name, surface):
            yield document.line_of(("surfaces", name)), problem
    meanings: dict[str, str] = {}
    for meaning, spellings in policy.aliases.items():
        for index, spelling in enumerate(spellings):
            if (other := meanings.setdefault(spelling.casefold(), meaning)) != meaning:
                message = f'{excerpt(spelling)} is already an alias of "{other}". Keep it under one meaning.'
                yield document.line_of(("aliases", meaning, index)), message

"""Reads a workflow file's values as GitHub does."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from posixpath import normpath
from typing import Any

import yaml

from bot.contract.regex import regex

Node = Mapping[Any, Any]

MAX_EXPANDED_SIZE = 4_000_000  # about that many characters, with aliases written out

# Not from the parsed file, so that one which this loader cannot read hides nothing.
_LOCAL_USE = regex(r"""\buses["']?\s*:\s*(?:[>|]-?\s+|&\S+\s+)?["']?[.$]/([^\s"',}]*)""")


class _Loader(yaml.SafeLoader):
    """YAML 1.2, in which `on` and `no` are words and `3.10` is the number 3.1."""


_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "bool": "true|True|TRUE|false|False|FALSE",
    "null": "~|null|Null|NULL|",
    "float": r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
}.items():
    _Loader.yaml_implicit_resolvers.setdefault(None, []).append(
        (f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"))
    )


def load_yaml(text: str) -> Node:
    """A workflow's or an action's keys. Empty if the text is not a YAML mapping, or its aliases make it too large."""
    try:
        document = mapping(yaml.load(text, _Loader))
        sizes = accumulate(len(value) + 20 for value in scalars(document))
        return document if all(size <= MAX_EXPANDED_SIZE for size in sizes) else {}
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}


def scalars(value: object) -> Iterator[str]:
    """The keys and values at any depth, with an empty text for each list and mapping."""
    yield as_text(value) or ""
    for part in [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from scalars(part)


def load_workflow(text: str) -> Node | None:
    workflow = load_yaml(text)
    return workflow if isinstance(workflow.get("jobs"), dict) else None


def local_path(uses: str) -> str | None:
    """The path that a `uses:` names in its own repository, with `./` or `$/`."""
    return uses[2:] if uses.startswith(("./", "$/")) else None


def local_uses(text: str) -> list[str]:
    """The actions and workflows in its own repository that a workflow or an action uses. The root's path is empty."""
    return [normpath(f"/{path}").lstrip("/") for path in _LOCAL_USE.findall(text)]


def mapping(value: object) -> Node:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_text(value: object) -> str | None:
    """How GitHub spells a scalar. None for a list or a mapping."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"
    return value if isinstance(value, str) else None


def texts(value: object) -> list[str]:
    return [text for item in items(value) if (text := as_text(item)) is not None]

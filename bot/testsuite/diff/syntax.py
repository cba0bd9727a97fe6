"""Finds the parts of a source file with the native parser. Call `read_syntax` only in a child process."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from bot.testsuite.diff.languages import Language
from bot.testsuite.diff.source import Span

if TYPE_CHECKING:
    from ast_grep_py import Config, Rule, SgNode

Declaration = tuple[int, int, int, int, int]  # its start, its name's start and end, its body's start, and its end

_ROLES = ("strings", "comments", "functions", "classes", "closures", "handlers", "conditions", "calls")
_NAMED_CLOSURE: Rule = {
    "kind": "variable_declarator",
    "has": {"field": "value", "any": [{"kind": "arrow_function"}, {"kind": "function_expression"}]},
}
# Most grammars hold a declaration's attributes inside its node. These put them before it.
_LEADING = {"rust": ("attribute_item", "line_comment"), "php": ("comment",)}


@dataclass(frozen=True)
class Syntax:
    """Where the parts of a file are, as offsets in its text."""

    strings: list[Span] = field(default_factory=list)
    comments: list[Span] = field(default_factory=list)
    errors: list[Span] = field(default_factory=list)
    calls: list[Span] = field(default_factory=list)  # those that may declare a test or a group
    closures: list[Span] = field(default_factory=list)  # every function, with or without a name
    functions: list[Declaration] = field(default_factory=list)
    classes: list[Declaration] = field(default_factory=list)
    handlers: list[tuple[int, int, int]] = field(default_factory=list)  # where the `try` starts, and the handler's span
    conditions: list[tuple[int, int, Span]] = field(default_factory=list)  # each `if`, and its condition


def read_syntax(text: str, language: Language) -> Syntax:
    from ast_grep_py import SgRoot  # which the parent never loads

    syntax, roles = Syntax(), _roles(language)
    for node in SgRoot(re.sub(language.misparsed, _hidden, text), language.grammar).root().find_all(_search(language)):
        role, span = roles[node.kind()], _span(node)
        if role == "functions":
            syntax.closures.append(span)
        if role in ("functions", "classes"):
            if declaration := _declaration(node, language.grammar, span):
                getattr(syntax, role).append(declaration)
        elif role == "handlers":
            syntax.handlers.append((_span(node.parent() or node)[0], *span))
        elif role == "conditions":
            if condition := node.field("condition") or node.child(2):  # Kotlin's follows `if (`
                syntax.conditions.append((*span, _span(condition)))
        else:
            getattr(syntax, role).append(span)
    return syntax


def _hidden(found: re.Match[str]) -> str:
    """The match with its groups turned to spaces, so that every offset stays."""
    text = found[0]
    for group in filter(None, found.groups()):
        text = text.replace(group, " " * len(group), 1)
    return text


@cache
def _roles(language: Language) -> dict[str, str]:
    kinds = {kind: role for role in _ROLES for kind in getattr(language, role).split()}
    return kinds | {"ERROR": "errors", "variable_declarator": "functions"}


@cache
def _search(language: Language) -> Config:
    calls = f"^(?:{language.test_call}|{language.group_call})"
    rules: list[Rule] = [
        {"kind": kind, "regex": calls} if role == "calls" else {"kind": kind}
        for kind, role in _roles(language).items()
        if kind != "variable_declarator"
    ]
    return {"rule": {"any": [*rules, _NAMED_CLOSURE] if "function_expression" in language.closures else rules}}


def _span(node: SgNode) -> Span:
    where = node.range()
    return where.start.index, where.end.index


def _declaration(node: SgNode, grammar: str, span: Span) -> Declaration | None:
    (start, end), name, body = span, node.field("name"), node.field("body")
    if name is None:  # Kotlin's grammar has no fields
        children = {child.kind(): child for child in reversed(node.named_children())}
        name = children.get("simple_identifier") or children.get("type_identifier")
        body = children.get("function_body") or children.get("class_body")
    if name is None:
        return None
    if grammar == "python" and (parent := node.parent()) and parent.kind() == "decorated_definition":
        start = _span(parent)[0]
    while grammar in _LEADING and (previous := node.prev()) and previous.kind() in _LEADING[grammar]:
        node, start = previous, _span(previous)[0]
    named_at, name_end = _span(name)
    return start, named_at, name_end, _span(body)[0] if body else name_end, end

"""Reads an `if:` as the clauses of `a && b || c`: the job or step runs if all the terms of any one hold."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from math import prod

from bot.contract.regex import regex
from bot.workflows.document import Node, as_text

Clause = frozenset[str]

MAX_CLAUSES, MAX_BRACKETS = 64, 60  # past these, a condition is one term

# A job that waits for "ready for review" counts: the gate asks for that.
TRUE_OF_PULLS = regex(
    r"true|always\(\)|success\(\)|!cancelled\(\)|!github\.event\.pull_request\.draft"
    r"|github\.event\.pull_request\.draft(?:==false|!=true)"
    r"|github\.repository(?:_owner)?=='[\w./-]+'"  # only a fork skips it
)
FALSE_OF_PULLS = regex(
    r"false|github\.event_name=='(?:schedule|release|workflow_dispatch)'"
    r"|github\.ref=='refs/heads/[\w./-]+'|startsWith\(github\.ref,'refs/tags/[\w.-]*'\)"
)
_TOKEN = regex(r"'[^']*'|&&|\|\||[()]")


def clauses_of(*holders: Node) -> frozenset[Clause]:
    """When all of these jobs and steps run."""
    conditions = dict.fromkeys(as_text(holder.get("if")) or "true" for holder in holders)
    return _clauses(re.sub(r"\s|\$\{\{|\}\}", "", f"({')&&('.join(conditions)})"))


@lru_cache(maxsize=1024)
def _clauses(condition: str) -> frozenset[Clause]:
    if condition.count("(") <= MAX_BRACKETS:
        if len(sides := list(_split(condition, "||"))) > 1:
            if len(either := frozenset().union(*map(_clauses, sides))) <= MAX_CLAUSES:
                return either
        elif len(sides := list(_split(condition, "&&"))) > 1:
            if prod(map(len, factors := list(map(_clauses, sides)))) <= MAX_CLAUSES:
                return frozenset(frozenset().union(*clauses) for clauses in product(*factors))
        elif condition.startswith("(") and condition.endswith(")"):
            return _clauses(condition[1:-1])
    return frozenset([frozenset([condition])])


def _split(condition: str, operator: str) -> Iterator[str]:
    """At each operator that is outside brackets and quotes."""
    depth = start = 0
    for token in _TOKEN.finditer(condition):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == operator and not depth:
            yield condition[start : token.start()]
            start = token.end()
    yield condition[start:]

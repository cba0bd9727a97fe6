"""A test's local variables, so that an assertion is judged by what they hold and not by their names."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from bot.contract.regex import regex
from bot.testsuite.diff.assertions import Assertion
from bot.testsuite.diff.outline import Block, words_of

_MAX_VARIABLES = 100  # in one test
_ASSIGNMENT = regex(
    r"^[ \t]+(?:[\w<>?]+ ){0,2}(\$?\w+)(?:: ?\w+|, (?:err|_))? :?= (?!\s)([^\n;]{1,200})(?=;| *$)", re.MULTILINE
)
_NAME = regex(r"(?<![\w.$>])\$?\w+\b(?! ?=[^=])")
# A value that says how much an assertion demands: a tolerance, a wildcard, or a claim of its own.
_CLAIM = regex(
    r"[\d.e-]+$|(?:[tT]rue|(?:mock\.)?ANY|expect\.any\w*\(\w*\))$"
    r"|[^(\[{]*(?:\([^()]*\))? (?:[=!]==?|is|[<>]=?) "
)


class Variable(NamedTuple):
    line: int
    text: str
    bare: str  # with its strings blanked


def variables_of(block: Block) -> dict[str, Variable]:
    """Those that are assigned once, on one line."""
    source = block.file.source
    found = list(_ASSIGNMENT.finditer(source.bare, block.named_at, block.end))[:_MAX_VARIABLES]
    counts = Counter(match[1] for match in found)
    return {
        match[1]: Variable(source.line_at(match.start()), source.code[slice(*match.span(2))].strip(), match[2].strip())
        for match in found
        if counts[match[1]] == 1 and sum(map(match[2].count, "([{")) == sum(map(match[2].count, ")]}"))
    }


def written_out(assertion: Assertion, values: Mapping[str, Variable], other_side: str) -> Assertion:
    """The assertion with values in place of some variables.

    Those are the claims, what `other_side` asserts on directly, and what was copied just now from its other operand.
    """
    text, bare = assertion.text, assertion.bare
    copies = Counter(values[word].text for word in assertion.words & values.keys())
    for name in reversed(list(_NAME.finditer(bare))[:_MAX_VARIABLES] if len(text) == len(bare) else []):
        value = values.get(name[0])
        if value is None or value.line > assertion.line:
            continue
        is_near = assertion.line - value.line <= 2
        is_copy = value.text in assertion.text or copies[value.text] > 1
        is_operand = re.match(r"(?:await )?\$?[A-Za-z_]", value.bare) is not None
        is_inlined = is_near if is_copy else value.text.removeprefix("await ") in other_side
        if _CLAIM.match(value.bare) or (is_operand and is_inlined):
            text = text[: name.start()] + value.text + text[name.end() :]
            bare = bare[: name.start()] + value.bare + bare[name.end() :]
    return replace(assertion, text=text, bare=bare)


def with_definitions(code: str, values: Mapping[str, Variable]) -> str:
    """The code, followed by what its variables were made from, two steps back."""
    for _ in range(2):
        code = " ".join([code, *(values[name].text for name in words_of(code) & values.keys())])
    return code

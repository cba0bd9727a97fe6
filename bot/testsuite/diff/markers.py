"""What keeps a test from running to its end: a skip, a focus on another, an early return."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from bot.contract.regex import regex
from bot.testsuite.diff.assertions import assertion_pattern
from bot.testsuite.diff.flags import Reason, quote
from bot.testsuite.diff.languages import Language
from bot.testsuite.diff.outline import Block

MAX_MARKERS = 200

_ATTRIBUTE = regex(r"(?:@|#?\[|, *(?=[A-Z]))([\w.:\\]+)")
# Houses name their own attributes, so these are judged by the words in the name.
_SKIPS = regex(
    r"(?i:skip(?!pable|Locals)|quarantin|xfail|(?:active|known)_?(?:issue|bug|fail)|expected_?fail|outerloop)"
    r"|(?:^|[.:\\])(?i:ignore|disabled|pending|broken|manual|explicit|todo|wip)(?:$"
    r"|(?:On|If|For|In|Test|Fact|Until|_)\w*)"
    r"|(?:^|[.:\\])(?:Enabled(?:On|If|For|In)|(?:[rR]equires|needs)_?[A-Za-z]|PlatformSpecific|Flaky"
    r"|should_panic)|Only(?:Fact|Theory|Test)$"
)
_NEEDS_A_CONDITION = regex(
    r"(?i:if|unless|when|without|requires|needs|only|enabled(?!\W*false)|platform|assum|importor|cfg_attr"
    r"|cfg\((?!any\(\)|false)|outerloop"
    r"|should_panic)|[a-z_](?:On|For|_on|_for)|typeof|nameof|\bskip: (?!true)[!(A-Za-z]"
)
_SKIP_OPTION = regex(
    r"\b(?:Skip|Ignore) *= *(?!null)|\b[eE]nabled *= *false|\b(?:skip|todo|pending|ignore|fails): *(?!false)"
    r"|\bExplicit *= *true|\bexpected *= *Assertion\w+"
    r"|, *:(?:skip|pending)\b"
    r"|cfg_attr\([^\n]{0,200}\bignore\b|(?<=#\[)cfg\((?!test\))|, *(?:if|unless): "
)
_SKIP_LABEL = regex(
    r"""(?i)(?:trait|category|tag|group)\W[^\n]{0,40}?\b(?:quarantin\w*|flaky|broken|failing|skip|disabled)\b"""
    r"""|@requires .*"""
)
_ANY_LANGUAGE = (
    r"(?:maybe_?)?[sS]kip_?(?:[iI]f|[uU]nless|[oO]n|[wW]hen|[wW]ithout)(?:[A-Z_]\w*)?!?\("
    r"|if \(?(?:false|False|0)\)? *[:{\n]|#if false"
)
_UNCALLED = regex(r"(?: : \w+)?(?:;| *\n(?!\s*\.))")
_BUILD_TAG = regex(r"^//(?:go:build| \+build) .*", re.MULTILINE)
_RETURN = regex(
    r"\breturn(?:@\w+| Ok\(\(\)\)| None| True| undefined| Task\.CompletedTask| done\(\))?"
    r" *(?:[;}\n]|if |unless )"
)
_RETURN_OR_NEXT = regex(rf"{_RETURN.pattern}|(?<=  )next *(?:\n|if |unless )")  # `next` leaves a Ruby block
# A function that a test defines for itself or for a fake. Leaving it does not end the test.
_FAKE = regex(r"(?<== )|(?<=mockImplementation\()|(?<=createServer\()|func\(\w+ http\.ResponseWriter")
_OR = regex(r" or |\|\||, *(?::|OS\.)\w")
_CASE = regex(r"\b(?:case|when|default:|else)|&&|\|\|")


class Marker(NamedTuple):
    reason: Reason
    line: int
    text: str
    is_conditional: bool
    alternatives: int  # conditions of which any one is enough


def markers_of(block: Block) -> list[Marker]:
    """One for each line that has any."""
    source = block.file.source
    found: dict[int, Marker] = {}
    for reason, start, end in _find(block):
        line = source.line_at(start)
        if line in found:
            continue
        guard = _guard(block, start)
        is_conditional = guard is not None or bool(_NEEDS_A_CONDITION.search(source.bare, start, end))
        is_conditional |= (start, end) in block.conditions or source.text.startswith("@requires", start)
        is_conditional |= source.bare.endswith(("? ", ": "), 0, start) and ".skip" in source.bare[start:end][:15]
        is_conditional |= "if" in block.file.skip_aliases.get(source.bare[start + 1 : end].partition("(")[0], "")
        alternatives = len(_OR.findall(source.bare, start, end))
        shown = guard if guard is not None and reason is Reason.EARLY_RETURN else start
        found[line] = Marker(reason, line, quote(source.text[shown:end]), is_conditional, alternatives)
        if len(found) == MAX_MARKERS:
            break
    return sorted(found.values(), key=lambda marker: marker.line)


def _guard(block: Block, offset: int) -> int | None:
    """Where the innermost `if`, `case` or exception's handler around the offset starts, within the block's body."""
    source, branches = block.file.source, block.file.branches
    ahead = branches[bisect_left(branches, (block.body,)) : bisect_left(branches, (offset + 1,))][-50:]
    spans = [branch[:2] for branch in ahead] + [handler[1:] for handler in block.file.handlers]
    starts = [start for start, end in spans if block.body <= start <= offset < end]
    case = _CASE.search(source.bare, _two_lines_up(block, offset), offset)
    return max(starts, default=case.start() if case else None)


def _two_lines_up(block: Block, offset: int) -> int:
    return max(block.body, block.file.source.line_start(offset, 2), offset - 500)


@cache
def _patterns(language: Language) -> tuple[tuple[Reason, re.Pattern[str]], ...]:
    return (
        (Reason.FOCUSED, re.compile(rf"(?<![\w.])(?:{language.focus})")),
        (Reason.MARKER, re.compile(rf"(?<![\w.])(?:{language.skip}|{_ANY_LANGUAGE})")),
    )


def _find(block: Block) -> Iterator[tuple[Reason, int, int]]:
    source, language = block.file.source, block.file.language

    def with_arguments(found: re.Match[str]) -> int:
        is_call = source.bare.startswith("(", found.end())
        return source.after_bracket(found.end()) if is_call else found.end()

    def to_line_end(found: re.Match[str]) -> int:
        end = found.start() + len(source.bare[found.start() : found.start() + 300].partition("\n")[0])
        return source.after_bracket(end - 1) if source.bare.endswith("(", 0, end) else end

    if block.role != "helper":
        yield from ((Reason.MARKER, *span) for span in block.conditions)
        for found in _ATTRIBUTE.finditer(source.bare, block.start, block.named_at):
            is_skip = _SKIPS.search(found[1][:200]) or found[1] in block.file.skip_aliases
            if is_skip and (found[0][0] in "@#" or language.grammar == "csharp"):
                yield Reason.MARKER, found.start(0 if found[0][0] == "@" else 1), with_arguments(found)
        # A row of `it.each` may well have a field called `skip`.
        options = block.named_at if language.grammar in ("tsx", "typescript") else block.start
        for found in _SKIP_OPTION.finditer(source.bare, options, block.body if language.grammar != "python" else 0):
            yield Reason.MARKER, found.start(), to_line_end(found)
        labels = source.text if language.grammar == "php" else source.code
        for found in _SKIP_LABEL.finditer(labels, block.start, block.named_at):
            if language.grammar == "php" or source.bare[found.start()] != "~":
                yield Reason.MARKER, *found.span()
    if block.parent is None and language.grammar == "go" and (tag := _BUILD_TAG.search(source.text, 0, 2000)):
        yield Reason.MARKER, *tag.span()
    for start, end in block.own_spans():
        for reason, pattern in _patterns(language):
            for found in pattern.finditer(source.bare, start, end):
                if not _only_names_a_skip(source.bare, found):
                    stop = to_line_end(found) if found.start() >= block.body else 0
                    yield reason, found.start(), max(found.end(), stop)
    if block.role == "test":
        yield from _early_returns(block)
    elif block.role == "group" and block.children and language.grammar in ("tsx", "typescript"):
        yield from _returns_before_tests(block)


def _only_names_a_skip(code: str, found: re.Match[str]) -> bool:
    """A function that is being defined, or `const itOnLinux = isLinux ? it : it.skip`, skips nothing by itself."""
    is_defined = code.endswith(("def ", "func ", "function ", "fn ", "fun ", "void "), 0, found.start())
    # What is assigned to `pytestmark` or `marks` applies without being called.
    needs_a_call = found[0].endswith((".skip", ".only")) and "=" not in found[0]
    return is_defined or (needs_a_call and bool(_UNCALLED.match(code, found.end())))


def _returns_before_tests(group: Block) -> Iterator[tuple[Reason, int, int]]:
    """The tests after a `return` in a `describe` are never declared."""
    closures = group.file.closures
    last = max((child.start for child in group.children if child.role != "helper"), default=0)
    returns = (found for span in group.own_spans() for found in _RETURN.finditer(group.file.source.bare, *span))
    for found in islice(returns, 20):
        before = closures[bisect_left(closures, (group.start, 0)) : bisect_left(closures, (found.start(), 0))]
        if sum(end > found.start() for _, end in before) == 1 and group.parent and found.start() < last:
            yield Reason.EARLY_RETURN, found.start(), found.start() + len("return")


def _early_returns(block: Block) -> Iterator[tuple[Reason, int, int]]:
    source, assertion = block.file.source, assertion_pattern(block.file.language)
    closures = block.file.closures
    returns = _RETURN_OR_NEXT if block.file.language.grammar == "ruby" else _RETURN
    for found in islice(returns.finditer(source.bare, block.body, block.end), 20):
        at = found.start()
        before = closures[bisect_left(closures, (block.start, 0)) : bisect_left(closures, (at, 0))]
        end = min([block.end, *(end for _, end in before if end > at)])
        inner = max((start for start, stop in before if stop > at and start > block.body), default=None)
        if inner is not None and _FAKE.match(source.bare, inner):
            continue
        near = _two_lines_up(block, at)
        # After a failure was reported, or an assertion narrowed a type, a return hides nothing.
        if (guard := _guard(block, at)) is not None and assertion.search(source.bare, min(guard, near), at):
            continue
        if re.search(r"if [\w.]*(?:want|expect)\w*Err\w* \{\s*$", source.bare[near:at]):
            continue  # the row of a Go table that expects an error has no result to check
        ends_the_test = not source.bare[end : block.end].strip(" \n\t);")
        if assertion.search(source.bare, found.end(), end) or (ends_the_test and "(" in source.bare[found.end() : end]):
            yield Reason.EARLY_RETURN, at, at + len(found[0].rstrip(";}\n "))

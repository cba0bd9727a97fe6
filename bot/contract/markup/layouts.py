"""Two layouts that are rewritten as plain Markdown lines, which keep their numbers, before labels are looked for."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, zip_longest

from bot.contract.markup.inline import QUOTED
from bot.contract.markup.label_syntax import BULLET
from bot.contract.markup.markdown import MarkdownLine, scan
from bot.contract.regex import regex

_Test = Callable[[str], object]

_ALERT = regex(r"> ?\[![A-Za-z]+\]\s*")
# A label in lower case counts only after a full stop: "path rejected, allowed: www/**" is a program's message.
_BEFORE_LABEL = regex(
    rf"{QUOTED}|(?P<gap>[.!?](?:\*\*)? |(?:[,;] | [-–—] | \()(?=\**[A-Z]))(?= ?\**[A-Za-z][\w '’/*-]{{2,45}}:)"
)


def with_alerts_opened(lines: Sequence[MarkdownLine], is_wanted: _Test) -> Iterator[MarkdownLine]:
    """An alert, such as `> [!IMPORTANT]`, is marked like a quote. With a wanted line, it is the writer's own text."""
    for is_quote, group in groupby(lines, lambda line: line.kind == "quote"):
        block = list(group)
        is_alert = is_quote and _ALERT.fullmatch(block[0].text)
        texts = [line.text.removeprefix(">").removeprefix(" ") for line in block[1:]] if is_alert else []
        if any(map(is_wanted, texts)):
            inner = scan("\n".join(["", *texts]))
            block = [line._replace(number=outer.number) for outer, line in zip(block, inner, strict=False)]
        yield from block


def with_terms_apart(line: MarkdownLine, is_term: _Test) -> tuple[MarkdownLine, ...]:
    """Gives a line of its own to a term that follows a sentence: "Fix the rounding. Allowed: src/**"."""
    text = line.text.lstrip()
    if line.kind != "plain" or ":" not in text or text.startswith("|"):
        return (line,)
    bullet = BULLET.match(text)
    margin = line.text[: len(line.text) - len(text) + (bullet.end() if bullet else 0)]
    gaps = [found for found in _BEFORE_LABEL.finditer(line.text, len(margin)) if found["gap"]]
    for gap, following in zip_longest(gaps, gaps[1:]):
        if is_term(line.text[gap.end() : following.start() if following else None].strip()):
            rest = line.text[gap.end() :].lstrip()
            rest = "".join(rest.rsplit(")", 1)) if gap[0].endswith("(") else rest
            return line._replace(text=line.text[: gap.start()]), line._replace(text=margin + rest)
    return (line,)

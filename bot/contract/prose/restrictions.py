"""Restrictions that stand in a body's running text, where no label opens the line."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise, zip_longest

from bot.contract.markup.blocks import indent_of
from bot.contract.markup.entries import TABLE_RULE, Entry, Value
from bot.contract.markup.inline import unwrap
from bot.contract.markup.label_syntax import BULLET, COMMANDMENT, DO_NOT, label_key, sentences
from bot.contract.markup.markdown import Line, scan
from bot.contract.values.limits import Limit, cut_limits, rejoined
from bot.contract.values.path_lists import mentioned_paths

_TELLS_OF_THE_BUG = re.compile(
    r"(?:^|_)(?:repro\w*|expected|actual|workarounds?|observed|environment|what_happen\w+|tried|says)(?:_|$)|^steps$"
)
_SOUNDS_RESTRICTIVE = re.compile(
    r"\b(?:(?:(?:do|must|should) [*_]*not[*_]*|don['’]t|(?:must|should)n['’]t|never) (?:be )?|avoid |without |only be )"
    r"(?:touch|modif|edit|chang)|\bonly (?:touch|modify|edit|change)\b|\bnothing outside"
    r"|\ballowed paths\b|\byou (?:can|may) also (?:add|edit|modify|change|update)\b"
    r"|\boff[- ]limits|\bout of scope\b|\bhands off\b"
    r"|\b(?:leave|keep|stay|remain)s? (?:\S+ ){0,5}(?:alone|untouched|unchanged|as[- ]is)\b",
    re.IGNORECASE,
)
_RESTRICTIVE_LABEL = re.compile(
    r"(?:^|_)(?:allowed|permitted|forbidden|exclu\w+|restrict\w+|protected|locked|blocked|banned|avoid|touch|limits"
    r"|read_only|boundar\w+|no_go|non_goals|(?:allow|white|deny|black|block)list)(?:_|$)"
)
_NO_CHANGES = re.compile(r"(?i)no (?:changes|edits) (?:to|in) ")  # an instruction, or what a reporter did not do
_ALERT = re.compile(r"> ?\[![A-Za-z]+\]\s*")
_LEAD_IN = re.compile(r"((?:[\w'’-]+ ){0,3}[\w'’-]+)[*_]{0,2}:[*_]{0,2} +")
_LEAVE_ALONE = re.compile(
    rf"(?i)(?:please )?(?:leave (.{{1,300}}) (?:alone|untouched|unchanged|as[- ]is)"
    rf"|{DO_NOT} make (?:any )?changes (?:to|in) (.{{1,300}}))"
)


class Prose:
    """What the lines that are not `listed` under a label for paths restrict, and what they only seem to."""

    def __init__(self, lines: Sequence[Line], listed: Collection[int]) -> None:
        self.limits: list[Limit] = []
        self.bans: list[Entry] = []
        self.unread: list[tuple[int, str]] = []
        values = [_value(line) for line in lines if line.kind == "plain" and line.text.strip()]
        self.story = _story(values)
        self.unread += (each for each in _restrictive_headers(values) if each[0] not in listed)
        own = list(rejoined([value for value in values if value.line not in listed], "prose"))
        for value, below in zip_longest(own, own[1:]):
            if _may_head_a_ban(value, below):
                self.unread.append((value.line, value.text))
            elif "/" in value.text or "." in value.text or "`" in value.text:
                for start, end in sentences(value.text):
                    self._sentence(value.line, value.text[start:end])

    def _sentence(self, line: int, whole: str) -> None:
        # "Important: only modify src/" is an instruction, and "Workaround: only modify src/" is not.
        lead_in = _LEAD_IN.match(whole)
        limits = cut_limits(whole, line, "prose")[1]
        label, text = (lead_in[1], whole[lead_in.end() :]) if lead_in and not limits else ("", whole)
        limits = limits or cut_limits(text, line, "prose")[1]
        ban = None if limits else _ban(text, line)
        if (limits or ban) and line not in self.story and not _TELLS_OF_THE_BUG.search(label_key(label)):
            self.limits += limits
            self.bans += [ban] if ban else []
        elif (
            limits
            or (_SOUNDS_RESTRICTIVE.search(text) and mentioned_paths(text))
            or (_is_restrictive(label) and _starts_with_a_path(text))
        ):
            self.unread.append((line, whole))


def _may_head_a_ban(value: Value, below: Value | None) -> bool:
    if value.form == "item":
        return bool(_NO_CHANGES.match(value.text) and mentioned_paths(value.text))
    return bool(value.form == "title" and below and _starts_with_a_path(below.text) and _is_restrictive(value.text))


def with_alerts_opened(lines: Sequence[Line]) -> list[Line]:
    """An alert is marked like a quote, yet it is the writer's own emphasis. One that restricts paths is read."""
    opened: list[Line] = []
    for is_quote, group in groupby(lines, lambda line: line.kind == "quote"):
        block = list(group)
        is_alert = is_quote and _ALERT.fullmatch(block[0].text)
        texts = [line.text.removeprefix(">").removeprefix(" ") for line in block[1:]] if is_alert else []
        if any(map(_is_restrictive, texts)) and any(map(mentioned_paths, texts)):
            inner = scan("\n".join(["", *texts]))
            block = [line._replace(number=outer.number) for outer, line in zip(block, inner, strict=False)]
        opened += block
    return opened


def _restrictive_headers(values: Sequence[Value]) -> Iterator[tuple[int, str]]:
    """A table's header with a title such as "Allowed paths" over a path."""
    for header, rule, row in zip(values, values[1:], values[2:], strict=False):
        if "|" in rule.text and TABLE_RULE.fullmatch(rule.text):
            columns = zip(header.text.split("|"), row.text.split("|"), strict=False)
            if any(_is_restrictive(title.strip()) and mentioned_paths(cell) for title, cell in columns):
                yield header.line, header.text


def _ban(sentence: str, line: int) -> Entry | None:
    if found := COMMANDMENT.match(sentence):
        label, listed = found[1], sentence[found.end() :]
    elif (found := _LEAVE_ALONE.fullmatch(sentence)) and mentioned_paths(found[1] or found[2]):
        label, listed = "Leave alone", found[1] or found[2]
    else:
        return None
    return Entry(label_key(label), label, line, "sentence", -1, -1, [Value(line, listed, "inline")])


def _story(values: Sequence[Value]) -> set[int]:
    """The lines that tell of the bug: the first paragraph or list under a title such as "Steps to reproduce"."""
    story: set[int] = set()
    is_open = False
    for above, value in pairwise(values):
        if above.form == "title":
            is_open = _TELLS_OF_THE_BUG.search(label_key(above.text[:100])) is not None
        elif value.line > above.line + 1:
            is_open &= value.form == above.form == "item"
        if is_open and value.form != "title":
            story.add(value.line)
    return story


def _is_restrictive(label: str) -> bool:
    return bool(_RESTRICTIVE_LABEL.search(label_key(label[:100])) or _SOUNDS_RESTRICTIVE.search(label))


def _starts_with_a_path(text: str) -> bool:
    return bool(mentioned_paths(text.partition(" ")[0]))


def _value(line: Line) -> Value:
    text = line.text.strip()
    if bullet := BULLET.match(text):
        return Value(line.number, text[bullet.end() :], "item", indent=indent_of(line.text))
    is_bold = text[:2] == "**" == text[-2:]
    is_title = is_bold or text[0] == "#" or text.rstrip("*_").endswith(":")
    return Value(line.number, unwrap(text) if is_bold else text.lstrip("# "), "title" if is_title else "text")

"""Whether a list of paths is a limit, which binds, or a plan, which forecasts the work."""

from collections.abc import Callable, Iterator, Sequence

from bot.contract.labelled.labels import Label
from bot.contract.labelled.scope_rows import ScopeRow, rows_of
from bot.contract.markup.entries import LabelledEntry, read_entries
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.regex import regex
from bot.contract.values.path_shapes import Shape

_SCOPE_LABEL = regex(r"(?:in_)?scope(?:_of_\w+|_(?:and_|or_)?in_scope)?")
_SAYS_ONLY = regex(
    r"(?i)^\W*(?:(?:\w+ ){0,2}only(?! (?:a few|a couple|small|minor|minimal)\b)"
    r"|(?:\w+ ){0,4}(?:limited|restricted|confined) to)\b|[/*`] only\W*$|\.\w+ only\W*$|\bnothing (?:else|outside)\b"
)
# "(these only)" closes the list, and "(backend only)" just describes it.
_STRICT_SUFFIX = regex(
    r"(?i)[(\[](?:only|.*\b(?:only (?:th[eo]se|this)|(?:(?:th[eo]se|this|listed)(?: \w+)?|modify|edit|touch) only"
    r"|strict\w*|exclusive\w*|(?<!not )(?<!non-)exhaustive|no others?))\b"
)
_FORECAST = regex(r"(?i)\b(?:expect|likely|probabl|estimat|approx|suggest|plan|tentative|mainly|primar|e\.g)")
_ROUGH_COUNT = regex(r"(?i)\W{0,3}(?:(?:~|about|around|roughly|approx\S*) ?\d+|\d+ ?(?:[-–]|to) ?\d+|\d+\+)(?: |$)")
_NOTE = regex(r"[^*:] [-–—|] \w|`: \w")
_VERB = r"(?:create|add|modify|update|change|edit|write|delete|remove|rename|move)d?"
_TO_CHANGE = rf"to_(?:be_)?{_VERB}(?:_(?:and_|or_)?{_VERB}){{0,3}}"
_STANDS_ALONE = regex(rf"(?:(?:new|existing|key|main|source|test)_)?files?_{_TO_CHANGE}")
_SIBLING = regex(
    rf"(?:\w+_)?(?:files?|tests?|docs)_{_TO_CHANGE}|new_tests?"
    r"|(?:new|modified|changed|updated|deleted|removed|test)_files?|files?_(?:created|modified|changed|deleted)"
)
_MAY_HOLD_A_SIBLING = ("file to ", "files to ", "test to ", "tests to ", "docs to ")


def is_estimate(entry: LabelledEntry) -> bool:
    """Whether the value is a rough count, such as "3-4 view files"."""
    return bool(entry.values and _ROUGH_COUNT.match(entry.values[0].text))


def is_plan(entry: LabelledEntry, label: Label, rows: Sequence[ScopeRow]) -> bool:
    """Whether an entry's allowed paths only forecast the work."""
    if is_estimate(entry):
        return True
    if entry.label.startswith("allowed") or not (label.is_plan or _SCOPE_LABEL.fullmatch(entry.label)):
        return False
    lead_ins = [value.text for value in entry.values if value.form == "title" or value.text.endswith(":")]
    opening = [value.text for value in entry.values[:1] if value.form in ("inline", "text")]
    if _STRICT_SUFFIX.search(entry.written) or any(_SAYS_ONLY.search(text[:300]) for text in opening + lead_ins):
        return False
    is_forecast = any(map(_FORECAST.search, (entry.written, *lead_ins)))
    return label.is_plan or is_forecast or any(_has_prose(row) for row in rows if row.field in ("allowed", "notes"))


def _has_prose(row: ScopeRow) -> bool:
    named = [item for item in row.items if not item.negated]
    is_list = all(item.is_plain and not item.is_task for item in named)
    return bool(named) and not (is_list and not _NOTE.search(row.value.text))


def sibling_paths(
    lines: Sequence[MarkdownLine], knows: Callable[[str], bool], *, has_plan: bool
) -> Iterator[tuple[str, int]]:
    """The paths under "Files to delete" and, beside a plan, under "New files" and the like, with their lines.

    These are no labels of a contract, because inside an allowed list they are only subtitles.
    """
    text = "\n".join(line.text for line in lines).lower()
    if not (has_plan or any(words in text for words in _MAY_HOLD_A_SIBLING)):
        return
    sibling = _SIBLING if has_plan else _STANDS_ALONE
    for entry in read_entries(lines, lambda key: knows(key) or bool(sibling.fullmatch(key))):
        rows = rows_of(entry, "allowed") if sibling.fullmatch(entry.label) and not knows(entry.label) else ()
        for row in (row for row in rows if row.field == "allowed"):
            items = (item for item in row.items if not item.negated)
            yield from ((path, row.value.line) for item in items for path in item.paths_from(Shape.PATH))

"""Which review items a person had been shown when they approved. An approval clears those, and no others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from datetime import timedelta
from itertools import takewhile

from bot.contract.regex import regex
from bot.gate.entries import Decided, Judged, Shown
from bot.gate.facts import digest
from bot.gate.findings import Finding
from bot.gate.observations import Commented
from bot.gate.record import Record

_LINK_OR_SHA = regex(r"https?://\S+|[0-9a-f]{40,64}")
_ASKS_FOR_REVIEW = ("approval.review_needed", "approval.accept_needed")
_CLOCK_ERROR = timedelta(seconds=3)  # GitHub gives its times in whole seconds


def keys_of(item: Finding) -> set[str]:
    """A key for each thing that a review item names. The item is new again if it names more, and not if less.

    Only words count. Numbers, links and SHAs differ from run to run of the same change. The keys are digests, since
    the words may be a private issue's.
    """
    named = [
        (name, words)
        for name, value in {**item.data, "paths": item.paths}.items()
        for element in (value if isinstance(value, list | tuple) else [value])
        if (words := list(_words_in(element)))
    ]
    return {item.code, *(digest([item.code, thing])[:16] for thing in named)}


def _words_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from () if not value or _LINK_OR_SHA.fullmatch(value) else [value]
    elif isinstance(value, Mapping):
        yield from _words_in(list(value.items()))
    elif isinstance(value, set | frozenset):
        yield from sorted(_words_in(list(value)))
    elif isinstance(value, list | tuple):
        yield from (word for element in value for word in _words_in(element))
    elif is_dataclass(value):
        yield from _words_in([getattr(value, field.name) for field in fields(value)])


def had_been_shown(record: Record, approval: Decided, item: Finding) -> bool:
    """Whether the comment showed this item, about the same content, when the approval was given."""
    # Whatever the clocks say, what was recorded after the approval was heard came after it.
    earlier = [
        entry
        for entry in takewhile(lambda entry: entry is not approval, record.entries)
        if isinstance(entry, Shown | Judged) and entry.at < approval.at
    ]
    if shown := [entry for entry in earlier if isinstance(entry, Shown)]:
        return shown[-1].content == approval.content and keys_of(item).issubset(shown[-1].items)
    # Release 61f3bc8 recorded no `Shown`. Its verdicts give the items' codes.
    judged = next((entry for entry in reversed(earlier) if isinstance(entry, Judged)), None)
    candidate = record.candidate(judged.sha) if judged else None
    return bool(
        judged
        and candidate
        and candidate.content == approval.content
        and any(finding.code in _ASKS_FOR_REVIEW and finding.status == "blocked" for finding in judged.findings)
        and any(finding.code == item.code and finding.is_review_item for finding in judged.findings)
    )


def never_shown(record: Record, own_comments: Sequence[Commented]) -> Iterator[Shown]:
    """An entry that takes back the review items that were recorded since GitHub last took a comment of ours."""
    last, written_at = record.last(Shown), max((comment.at for comment in own_comments), default=None)
    seen = [entry for entry in record.all(Shown) if written_at and entry.at <= written_at + _CLOCK_ERROR]
    if last and last.items and last not in seen:
        yield replace(seen[-1], at=last.at) if seen else Shown(at=last.at, content="", items=())

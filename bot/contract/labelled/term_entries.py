"""The labelled lines of a contract other than its paths and commands. One line often holds several terms."""

import re

from bot.contract.labelled.labels import Label
from bot.contract.markup.entries import LabelledEntry
from bot.contract.markup.inline import CODE_SPAN, simplify, unwrap
from bot.contract.model import NamedCheck
from bot.contract.regex import regex
from bot.contract.text import excerpt
from bot.contract.values.draft import Draft
from bot.contract.values.path_lists import mentioned_paths
from bot.contract.values.path_shapes import is_bare_file_name
from bot.contract.values.placeholders import is_blank, is_placeholder, says_none
from bot.contract.values.shell import reads_as_prose
from bot.contract.values.terms import write_term

_EXPIRY = regex(r"(?:^|(?<=[;,.] ))(?:expires?|deadline|time limit)\b:? *([^;]*)", re.IGNORECASE)
_TASK_ID = regex(r"([^\s,;]+)(?:(?:[,;]| /| [-–—(]|(?= attempt)).*)?", re.IGNORECASE)
_USUAL_BRANCH = regex(r"main|master|trunk|develop|(?:release|hotfix|feature)[/-]\S+")
_NOTE = regex(r" (?:\(|[-–—] ).*|; .*|(?<=[\w`])\.$")
# These mean nothing else in an issue once their value has the right shape.
_SAFE_ANYWHERE = ("base", "heartbeat", "idempotency_key")
_LISTS = ("repositories", "receivers", "abort_if", "checks", "budget")


def write_term_entry(draft: Draft, entry: LabelledEntry, label: Label, *, in_record: bool) -> None:
    """`in_record` says that the entry stands among the contract's other lines, and not in the report around them."""
    values = [value for value in entry.values if not is_blank(value.text) and value.form != "title"]
    # An issue form gives each term a heading. A heading over prose or a link is part of the report.
    is_one_word = all(" " not in value.text.replace(", ", "") and "://" not in value.text for value in values)
    is_a_field = entry.style == "heading" and (is_one_word or label.field in ("budget", "receivers"))
    for index, value in enumerate(values):
        text = value.text
        if label.field in ("behavior", "permissions", "hints"):
            _write_for_reviewer(draft, label.field, text, value.line)
        elif says_none(text):
            continue
        elif value.form == "wrapped" or (index and label.field not in _LISTS):
            draft.add("notes", text, value.line)
        elif in_record or is_a_field or label.explicit or _is_safe_anywhere(label.field, text):
            _write(draft, label, simplify(text), value.line)
        else:
            fix = "To make it a term, move it next to the contract's other lines."
            draft.warn(value.line, f"{excerpt(entry.written)} stands apart from the contract, and is ignored. {fix}")


def _is_safe_anywhere(field: str, text: str) -> bool:
    return field in _SAFE_ANYWHERE or (field == "target" and _USUAL_BRANCH.fullmatch(unwrap(text)) is not None)


def _write_for_reviewer(draft: Draft, field: str, text: str, line: int) -> None:
    if field == "permissions":
        text = _take_expiry(draft, text, line)
    if is_placeholder(text):
        draft.is_filled_in(text, line)
        return
    for item in (mentioned_paths(simplify(text)) if field == "hints" else None) or [text]:
        draft.add(field, item, line)


def _write(draft: Draft, label: Label, text: str, line: int) -> None:
    field = label.field
    if field in ("receivers", "budget"):
        _term(draft, field, _take_expiry(draft, text, line), line)
    elif field == "repository_and_target":
        repository, *target = re.split(r", ?| (?:/|@|on|->|→) |@", text, maxsplit=1)
        _term(draft, "repositories", repository, line)
        _term(draft, "target", _NOTE.sub("", "".join(target)), line)
    elif field in ("repositories", "abort_if", "checks"):
        listed = CODE_SPAN.findall(text) or re.split(r"[,;](?![^()]{0,80}\))", text.removesuffix("."))
        for item in listed:
            _term(draft, field, item, line)
    elif field == "target" and not label.explicit and is_bare_file_name(unwrap(_NOTE.sub("", text)).rpartition("/")[2]):
        draft.warn(line, f'{excerpt(text)} is a file, so it sets no target. For a branch, write "Target branch".')
    elif field == "task_id":
        found = _TASK_ID.fullmatch(text)
        if found and (label.explicit or re.search(r"\d", found[1])):
            _term(draft, field, found[1], line)
        elif draft.is_filled_in(text, line):
            draft.add("notes", text, line)  # a title, not an id
    else:
        _term(draft, field, text if field in ("deadline", "base") else _NOTE.sub("", text), line)


def _take_expiry(draft: Draft, text: str, line: int) -> str:
    """Writes the deadline in "...; expire after 45 minutes", and gives back the rest."""
    found = _EXPIRY.search(text)
    if not found:
        return text
    _term(draft, "deadline", found[1], line)
    return (text[: found.start()] + text[found.end() :].lstrip("; ")).strip(" ;,")


def _term(draft: Draft, field: str, text: str, line: int) -> None:
    text = unwrap(text)
    if not draft.is_filled_in(text, line):
        return
    if field != "checks":
        # A misspelt class would silently drop its checkpoints, and "Task class" is never an accident.
        write_term(draft, field, text, line, is_certain=field == "task_class")
    elif reads_as_prose(text):
        draft.warn(line, f"{excerpt(text)} is not the name of a CI check. If it is one, list it in the YAML block.")
    else:
        draft.add("checks", NamedCheck(text), line)

"""The terms that are written the same way in every notation: names, commits, people, times and budgets."""

import re
from collections.abc import Iterator
from typing import NoReturn, get_args

from bot.contract.markup.inline import leading_sha, parse_amount, unwrap
from bot.contract.model import BaseMoved, ProofTerm, TaskClass
from bot.contract.regex import regex
from bot.contract.text import closest, excerpt, snake_case
from bot.contract.values.draft import Draft
from bot.contract.values.times import DateError, find_date, find_minutes, parse_minutes

BUDGET_KEYS = {
    **dict.fromkeys(("attempts", "attempt", "tries"), "attempts"),
    **dict.fromkeys(("minutes", "time", "run_time", "runtime"), "minutes"),
    **dict.fromkeys(("ci_runs", "ci_run"), "ci_runs"),
    **dict.fromkeys(("cost", "usd", "cost_usd", "dollars", "credits"), "cost"),
    "tokens": "tokens",
}

_CHOICES = {
    "task_class": (get_args(TaskClass), "task class"),
    "base_moved": (get_args(BaseMoved), "setting for a moved base"),
    "proof": (get_args(ProofTerm), "setting for the proof"),
}
_REPOSITORY = regex(r"(?:https?://[^/\s]+/)?((?:[\w.-]+/)?[\w.-]+?)(?:\.git)?/?", re.ASCII)
_BRANCH = regex(r"(?:refs/heads/|origin/){0,5}([^\s~^:?*\[\\,;`\"]+)")
_MENTION = regex(r"(?<![\w.])@([A-Za-z0-9][\w-]{0,38}(?:/[\w-]+(?:\.[\w-]+)*)?)", re.ASCII)
_NOT_A_DECIDER = regex(r"(?i)\b(?:dispatcher|(?:dispatched|requested) by|cc):? *(?:@[\w/-]+[ ,]*)+|@\S+ \(dispatcher\)")
_AMOUNT = r"\d[\d,_]{0,18}(?:\.\d{1,9})?[km]?"
_BUDGET_NAME = "|".join(key.replace("_", "[ _]") for key in sorted(BUDGET_KEYS, key=len, reverse=True))
_BUDGET_PART = regex(
    rf"(?:max\.? |at most |up to )?(?:(?P<name>{_BUDGET_NAME}) ?[:=]? ?(?P<value>.+)"
    rf"|(?P<amount>{_AMOUNT}) ?(?P<unit>{_BUDGET_NAME})|(?P<money>[$€£] ?{_AMOUNT}))(?: max)?\.?",
    re.IGNORECASE | re.ASCII,
)


class _UnreadableError(Exception):
    """The message gives the cause and the fix."""


def write_term(draft: Draft, field: str, text: str, line: int, *, is_certain: bool = True) -> None:
    """A wrong value is an error, or only a warning if the line may not have been meant as a term at all."""
    try:
        for name, value in _values(field, text):
            draft.add(name, value, line)
    except (DateError, _UnreadableError) as error:
        (draft.error if is_certain or isinstance(error, DateError) else draft.warn)(line, str(error))


def identifier(text: str) -> str:
    """The name of a condition or an evidence field, as the gate compares it."""
    return snake_case(unwrap(text)) or text


def _values(field: str, text: str) -> Iterator[tuple[str, object]]:
    """The fields of the contract that a term sets, with their values."""
    match field:
        case "source" | "abort_if":
            yield field, identifier(text)
        case "repositories":
            yield field, (_REPOSITORY.fullmatch(text) or _refuse(text, "a repository. Write owner/name"))[1]
        case "target":
            fix = "a branch. Write the target branch's name, such as main"
            yield field, (_BRANCH.fullmatch(text) or _refuse(text, fix))[1]
        case "base":
            sha = leading_sha(text) or leading_sha(re.sub(r"^[\w./`-]+ ?(?:@|at |\() ?", "", text))
            yield field, sha or _refuse(text, "a commit. The base is 7 to 40 hex digits; a branch is the target")
        case "receivers":
            logins = _MENTION.findall(_NOT_A_DECIDER.sub("", text))
            yield from ((field, login) for login in logins) if logins else [("notes", f"Receiver: {text}")]
        case "deadline" if date := find_date(text):
            yield "deadline_at", date
        case "deadline":
            fix = "a deadline. Write a duration such as 45m, or a date as YYYY-MM-DD"
            yield "deadline_minutes", find_minutes(text) or _refuse(text, fix)
        case "heartbeat":
            fix = "a duration. Write the longest silence, such as 15 minutes"
            yield "heartbeat_minutes", find_minutes(text) or _refuse(text, fix)
        case "budget":
            yield from _budget(text)
        case _ if field in BUDGET_KEYS:
            yield _budget_limit(field, text)
        case _ if field in _CHOICES:
            (choices, what), name = _CHOICES[field], snake_case(text)
            if name not in choices:
                guess = closest(name, choices)
                fix = f"Did you mean {guess}?" if guess else f"Use one of: {', '.join(choices)}."
                raise _UnreadableError(f"{excerpt(text)} is not a {what}. {fix}")
            yield field, name
        case _:
            yield field, text


def _budget(text: str) -> Iterator[tuple[str, object]]:
    """A sentence such as "3 attempts, 90 minutes, $5"."""
    unread = []
    for part in filter(None, map(str.strip, re.split(r"[,;](?!\d{3})| and | or ", text))):
        if found := _BUDGET_PART.fullmatch(part):
            key = snake_case(found["name"] or found["unit"] or "cost")
            yield _budget_limit(key, found["value"] or found["amount"] or found["money"])
        elif minutes := find_minutes(part):
            yield "minutes", minutes
        else:
            unread.append(part)
    if unread:
        _refuse(", ".join(unread), "a budget. Write one like: 3 attempts, 90 minutes, $5")


def _budget_limit(key: str, text: str) -> tuple[str, float]:
    name = BUDGET_KEYS[key]
    amount = (parse_minutes(text) if name == "minutes" else None) or parse_amount(text)
    if not amount or (name != "cost" and amount != int(amount)):
        number = "a number" if name == "cost" else "a whole number"
        _refuse(text, f"a budget for {name.replace('_', ' ')}. Write {number} above zero")
    return name, amount if name == "cost" else int(amount)


def _refuse(text: str, what_and_fix: str) -> NoReturn:
    raise _UnreadableError(f"{excerpt(text)} is not {what_and_fix}.")

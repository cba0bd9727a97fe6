"""Lengths of time, such as `45 minutes` and `1h30m`, and calendar deadlines."""

import math
import re
from datetime import UTC, datetime, timedelta

from bot.contract.regex import regex

MAX_MINUTES = 100 * 365 * 24 * 60

_UNIT_MINUTES = {"s": 1 / 60, "m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_NUMBER_WORDS = {
    "half an": 0.5, "half a": 0.5, "an": 1, "a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6,
    "ten": 10, "fifteen": 15, "twenty": 20, "thirty": 30, "forty-five": 45, "sixty": 60, "ninety": 90,
}  # fmt: skip
_AMOUNT = rf"\d{{1,7}}(?:\.\d{{1,3}}|,\d\b|,\d(?=[a-z]))?|(?:{'|'.join(_NUMBER_WORDS)})(?=\s)"
_UNIT = r"seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|[smhdw]"
_PART = regex(rf"({_AMOUNT})[\s-]{{0,3}}({_UNIT})(?![a-z])", re.IGNORECASE | re.ASCII)
_DURATION = regex(
    rf"(?<![\w.,-])(?:{_PART.pattern})(?:,?\s?(?:and\s)?(?:{_PART.pattern})){{0,3}}(?P<odd>(?<=h)[0-5]\d)?(?!\w)",
    re.IGNORECASE | re.ASCII,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DATES = [
    regex(rf"(?<![\w./-]){form}(?!\d)", re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})",
        r"(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4}|\d\d)",
        rf"{_DAY}[ -]{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    )
]
_TIME = regex(
    r"(?:t|,? (?:at )?)(?P<hour>\d{1,2})(?=:| ?[ap]m)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?)?"
    r"(?: ?(?P<half>[ap]m))? ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?",
    re.IGNORECASE | re.ASCII,
)
_NAMED_ZONE = regex(r" ?(?:[a-z]{1,2}[sd]t|[cew]et|[ecmp]t)\b", re.IGNORECASE)


class DateError(Exception):
    """The message gives the cause and the fix."""


def parse_minutes(text: str) -> int | None:
    """The minutes that the whole text stands for, rounded up. None unless it is a positive duration with a unit."""
    found = _DURATION.fullmatch(text.strip().rstrip("."))
    return _minutes(found) if found else None


def find_minutes(text: str) -> int | None:
    """The first duration in a sentence such as "expire after 45 minutes"."""
    found = _DURATION.search(text)
    return _minutes(found) if found else None


def _minutes(duration: re.Match[str]) -> int | None:
    total = float(duration["odd"] or 0)
    for amount, unit in _PART.findall(duration[0].lower()):
        total += (_NUMBER_WORDS.get(amount) or float(amount.replace(",", "."))) * _UNIT_MINUTES[unit[0]]
    return math.ceil(round(total, 6)) if 0 < total <= MAX_MINUTES else None


def find_date(text: str) -> datetime | None:
    """The first date in the text, in UTC unless it has an offset. A day with no time lasts until its end."""
    found = next(filter(None, (form.search(text) for form in _DATES)), None)
    if not found:
        return None
    parts = found.groupdict()
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        if first != second and max(first, second) <= 12:
            raise DateError(f'In "{found[0]}" the day and the month could be swapped. Write it as YYYY-MM-DD.')
        month, day = sorted((first, second))
    else:
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"].lower()) + 1
        day = int(parts["day"])
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    try:
        return _at_time(datetime(year, month, day, tzinfo=UTC), text[found.end() :])
    except (ValueError, OverflowError):
        raise DateError("There is no such date or time. Write it as YYYY-MM-DD or YYYY-MM-DDTHH:MMZ.") from None


def _at_time(day: datetime, text: str) -> datetime:
    time = _TIME.match(text)
    if not time:
        return day.replace(hour=23, minute=59, second=59)
    if _NAMED_ZONE.match(text, time.end()):
        raise DateError("A time zone's name can mean several offsets. Write the time in UTC, or as 17:00+01:00.")
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].lower() == "pm" else 0)
    offset = timedelta(hours=int(time["hours"] or 0), minutes=int(time["minutes"] or 0))
    moment = day.replace(hour=hour, minute=int(time["minute"] or 0), second=int(time["second"] or 0))
    return moment + offset if time["sign"] == "-" else moment - offset

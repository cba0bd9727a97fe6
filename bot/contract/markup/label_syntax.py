"""Where a line's label ends and its value starts."""

import re
from collections.abc import Callable
from functools import lru_cache

from bot.contract.regex import regex
from bot.contract.text import snake_case

BULLET = regex(r"(?:(?:[-*+•◦▪–]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?)")
PLAIN_LABEL = regex(r"\W{0,6}[^\W\d][\w /&'’()-]{0,60}[*_`]{0,3}")
_SHORTCODE = regex(r"(?<!\w):[a-z_0-9+]{1,30}:(?=\s)")
_COLON = regex(r"([^:：]{1,80})[:：](?!//)")
_BOLD = regex(r"[^\w*`]{0,4}(\*\*|__)([^\W_][^*]{0,80}?|[^\w\s/.*][^*]{1,80}?)\1(?:\s+(?:[-–—=]\s)?|$)")
_DASH = regex(r"([^-–—=]{1,40}(?:-\w{1,12})?)\s[-–—=→]\s")
_HOLDS_A_DASH = regex(r" [-–—=→] ")
_SUFFIX = regex(r"\([^()]*\)|\[[^\[\]]*\]")
_NOT_THE_LABEL = regex(rf"{_SHORTCODE.pattern}|{_SUFFIX.pattern}|['’ℹ]")  # Unicode counts that emoji as a letter
_NUMBERING = regex(r"^(?:\d\d?_)+")


@lru_cache(maxsize=1024)
def label_key(label: str) -> str:
    """A label in snake case, less its bold, emoji, numbering and bracketed suffix."""
    key = _NUMBERING.sub("", snake_case(_NOT_THE_LABEL.sub("", label).replace("&", " and ")))
    # In "Files (do not modify)" the suffix is the label.
    return key if key not in ("", "files", "paths") else snake_case(re.sub("['’]", "", label)).removeprefix(f"{key}_")


def split_label(text: str, is_label: Callable[[str], object]) -> tuple[str, str] | None:
    """A line's label, as written, and the value after it. Only a known label can do without a colon."""
    if text[:1] == ":":
        text = _SHORTCODE.sub("", text, count=1).lstrip()
    colon = _COLON.match(text)
    if colon and is_label(colon[1]):
        return _after_colon(colon)
    if ("**" in text or "__" in text) and (bold := _BOLD.match(text)):
        rest = text[bold.end() :]
        if not rest or is_label(bold[2]):
            return bold[2], "" if _SUFFIX.fullmatch(rest) else rest
    if _HOLDS_A_DASH.search(text, 0, 60) and (dash := _DASH.match(text)) and is_label(dash[1]):
        return dash[1], text[dash.end() :]
    return _after_colon(colon) if colon else None


def _after_colon(colon: re.Match[str]) -> tuple[str, str]:
    label, value = colon[1], colon.string[colon.end() :]
    # The emphasis that opened before the label closes after the colon, or at the end of the line.
    for mark in ("**", "__", "*", "_", "`"):
        opens = label.count(mark) % 2 if mark[0] != "_" else label.startswith(mark) and not label.endswith(mark)
        if opens:
            return label, (value[len(mark) :] if value.startswith(mark) else value.removesuffix(mark)).strip()
    return label, value.strip()

"""Sentences that keep the work inside some paths: "Only modify src/", "Do not touch anything outside src/".

A limit is not one more entry of the allowed list. Lists add up, and a limit must never widen what another allows.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from bot.contract.markup.entries import Value
from bot.contract.markup.label_syntax import BE_CHANGED, CHANGE, DO_NOT, sentences
from bot.contract.values.path_lists import Item, read_items
from bot.contract.values.path_shapes import Shape, is_bare_file_name, is_folder_name, normalise

# `allowed` and `forbidden` are lines of such a list. `opening` is the allowed list itself: "Scope: only touch src/".
Place = Literal["prose", "opening", "allowed", "forbidden"]


class Limit(NamedTuple):
    line: int
    text: str
    paths: Sequence[str] = ()  # none if it could be read in more than one way
    bans: Sequence[Item] = ()  # "only modify src/, not src/gen/"


_ONLY = re.compile(
    rf"(?:please |you (?:may|can|should|must) )?(?:only {CHANGE}|{CHANGE} only|only (?:make changes|work) (?:in|to)"
    r"|work only in|stay (?:in|inside|within)"
    r"|(?:(?:keep|limit|restrict|confine) )(?:(?:all|the|your) ){0,2}(?:changes?|edits|diff) (?:to|in|inside|within)"
    r"|(?:all )?(?:changes|edits) (?:should|must) (?:be (?:limited|confined) to|stay (?:in|inside|within)))[*_]* ",
    re.IGNORECASE,
)
_THE_REST = (
    r"(?:(?:any|every)(?:thing|where)?|all|other|else|the|files?|code|paths?|folders?|director(?:y|ies)|to|of|that|is"
    r"|changes?|edits?|modifications?|changing|editing|modifying|touching) "
)
_REFUSAL = rf"(?:please )?(?:{DO_NOT} (?:{CHANGE}|make)|nothing|(?:make )?no)[*_]* "
_OUTSIDE = r"(?:outside(?: of)?|beyond|not (?:in|under|inside))"
_EXCEPT = r"(?:except(?: for)?|other than|apart from|besides|but(?! not))"
_BUT_FOR = rf"(?:(?:{_THE_REST}){{0,6}}[*_]*(?P<outside>{_OUTSIDE})|(?:{_THE_REST}){{1,6}}[*_]*{_EXCEPT})[*_]*:? "
_CLAUSE = r"(?:^|,? (?:and|or) |, )"
_RULES_OUT_THE_REST: dict[Place, re.Pattern[str]] = {
    "prose": re.compile(f"^{_REFUSAL}{_BUT_FOR}", re.IGNORECASE),
    "allowed": re.compile(f"{_CLAUSE}{_REFUSAL}{_BUT_FOR}", re.IGNORECASE),
    "forbidden": re.compile(f"{_CLAUSE}(?:{_REFUSAL})?{_BUT_FOR}", re.IGNORECASE),
}
# "Tests outside src/" rules out less than everything, but surely not src/ itself.
_RULES_OUT_A_PART = re.compile(rf"{_CLAUSE}[\w '’-]{{1,80}} {_OUTSIDE} ", re.IGNORECASE)
_IS_RULED_OUT = re.compile(rf" (?:(?:is|are) (?:off[- ]limits|out of scope)|must not {BE_CHANGED})$")
_ONLY_AFTERWARDS = re.compile(
    rf"(?:please )?{CHANGE} (.{{1,300}}) only"
    rf"|only (.{{1,300}}) (?:should|may|must) {BE_CHANGED}",
    re.IGNORECASE,
)
_POINTS_BELOW = re.compile(r"(?i)(?:(?:files )?(?:in |under )?(?:these|the following)(?: \w+)?)?[:* ]*")
_MAY_HOLD_ONE = re.compile(r"only|stay|changes? |edits |diff |outside|beyond|not [iu]n|except|than|apart|besides|but ")
_HEDGE = re.compile(r"(?<![\w/.-])(?:except|excluding|unless|if|fine|ok|okay|may|can|also|too)(?![\w/-]|\.\w)", re.I)
_NOTE = re.compile(r"(?: [-–—#]|[:.]) .*")
_UNFINISHED = re.compile(rf"(?:,|\b(?:and|or|not|only|any|anything|files|in|under|outside|of|except|{CHANGE}))$")
_SPEAKS_OF_CHANGES = re.compile(r"(?i)\b(?:touch|modify|edit|change|changes|outside|except|only|not)\b")
_MAX_WRAPPED_LINES = 5


def cut_limits(text: str, line: int, place: Place) -> tuple[str, list[Limit]]:
    """The line without its limits, and those limits."""
    if not _MAY_HOLD_ONE.search(text.lower()):
        return text, []
    kept, limits, position = [], [], 0
    for start, end in sentences(text):
        sentence, is_ruled_out = _IS_RULED_OUT.subn("", text[start:end])
        if place == "prose" and (turned := _ONLY_AFTERWARDS.fullmatch(sentence)):
            sentence = f"Only modify {turned[1] or turned[2]}"
        found = _opening_words(sentence, "forbidden" if is_ruled_out else place)
        if found and (limit := _limit(found, line, place)):
            kept.append(text[position : start + found.start()])
            limits.append(limit)
            position = end
    rest = "".join(kept) + text[position:]
    return rest if rest.strip(" .*_") or not limits else "", limits


def rejoined(values: Sequence[Value], place: Place | None) -> Iterator[Value]:
    """The values, with a restriction that spans lines in one piece: a wrapped sentence, or a lead-in and its list."""
    end = 0
    for index, value in enumerate(values):
        if index < end:
            continue
        text, end = value.text, index + 1
        if place and _announces_a_limit(text, place):
            least_indent = value.indent + (value.form == "item")
            while end < len(values) and values[end].form in ("item", "code") and values[end].indent >= least_indent:
                end += 1
            text += " " + " and ".join(_NOTE.sub("", each.text) for each in values[index + 1 : end])
        while end < min(len(values), index + _MAX_WRAPPED_LINES) and _runs_on(text, values[end - 1], values[end]):
            text, end = f"{text} {values[end].text}", end + 1
        yield value if end == index + 1 else value._replace(text=text)


def _announces_a_limit(text: str, place: Place) -> bool:
    found = _opening_words(f"{text} ", place) if text.endswith((":", ":**")) else None
    return found is not None and _POINTS_BELOW.fullmatch(text[found.end() :]) is not None


def _runs_on(text: str, above: Value, below: Value) -> bool:
    if below.form not in ("text", "wrapped") or below.line != above.line + 1:
        return False
    is_unfinished = _UNFINISHED.search(above.text[-12:]) or below.text.startswith(("and ", "or "))
    return bool(is_unfinished and _SPEAKS_OF_CHANGES.search(text))


def _opening_words(sentence: str, place: Place) -> re.Match[str] | None:
    if place == "opening":
        return _RULES_OUT_THE_REST["allowed"].search(sentence)
    found = _ONLY.match(sentence) or _RULES_OUT_THE_REST[place].search(sentence)
    return found or (_RULES_OUT_A_PART.search(sentence) if place == "forbidden" else None)


def _limit(opening: re.Match[str], line: int, place: Place) -> Limit | None:
    text, listed = opening.string[opening.start() :].lstrip(", "), opening.string[opening.end() :]
    items = read_items(listed)
    named = [item for item in items if not item.negated]
    if not any(item.inside or _names_a_path(item) for item in named):
        return None
    # In "Do not touch: anything outside src/, vendor/" the comma may start the next thing not to touch.
    has_loose_comma = opening.groupdict().get("outside") and ", " in listed and not re.search(" (?:and|or) ", listed)
    is_plain = all(item.paths and not item.is_sentence for item in named) and not _HEDGE.search(listed)
    if opening.re is _RULES_OUT_A_PART or not is_plain or (has_loose_comma and len(named) > 1):
        return Limit(line, text)
    paths = [path.path for item in named for path in item.paths]
    if place == "prose":
        # In running text people call a file by its name alone, wherever it is.
        paths = [f"**/{path}" if is_bare_file_name(path) else path for path in paths]
    return Limit(line, text, paths, [item for item in items if item.negated])


def _names_a_path(item: Item) -> bool:
    """In a sentence, `parser` may be a function and "tests" may be anywhere."""
    return any(shape == Shape.PATH or (is_folder_name(path) and "`" in item.text) for path, shape in item.paths)


def lies_within(patterns: Iterable[str], limit: Limit) -> bool:
    """Whether the limit surely covers every pattern. Only a folder's name is proof: wildcards are not compared."""
    folders = tuple(map(_as_folder, limit.paths))
    return all(_as_folder(pattern).startswith(folders) for pattern in patterns)


def _as_folder(pattern: str) -> str:
    return normalise(pattern, restrictive=False).removesuffix("/**").removesuffix("/") + "/"

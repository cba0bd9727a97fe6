"""Hints: words that seem to restrict files, and declare nothing. The reviewer is shown any that a change crosses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from bot.contract.markup.entries import LabelledEntry, Value, read_entries
from bot.contract.markup.label_syntax import label_key
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.model import Direction, Hint, Problem, Reading
from bot.contract.ordered import union
from bot.contract.patterns import pattern_problem
from bot.contract.prose.restrictions import (
    MAX_SENTENCE,
    THE_REST,
    cut_limits,
    direction_of_label,
    may_hold_a_restriction,
    names_the_rest,
    restriction_in,
    sentences,
)
from bot.contract.prose.story import story_lines, tells_of_the_bug
from bot.contract.regex import regex
from bot.contract.values.path_lists import mentioned_paths, read_items
from bot.contract.values.path_shapes import Shape, are_upload_types, normalise

MAX_HINTS = 50
MAX_PATHS = 100  # of one hint

_FieldOf = Callable[[str], str | None]  # the term that a label declares, if any

_NAME = r"(?:the |any |existing |our )*`?([A-Za-z][\w-]{1,40})`?(?: (?:folder|directory|module|package|code|files?))?"
_NAMES = regex(rf"(?:(?:files |anything |code )?(?:in|to|under|inside) )?{_NAME}(?:(?:,? and|,? or|,) {_NAME})?")
_NO_NAMES = regex(r"(?i)(?:any|every|no)thing|it|th(?:is|at|em|ese|ose|ere)|here|what|one|code|files?|needed")
_ENDS_THE_NAMES = regex(r":| [(–—]| - |,? (?:unless|if|when|because|since|please|for|at all)\b")
_BANS_A_PATH = regex(r"(?:Do not|Don['’]t|Never) \w+ \S*/")
_ENDS_A_TITLE = regex(r"[:|]|\*\*| [-–—] |</")
_STARTS_ANEW = regex(r"[A-Z|]")
_ENDS_A_CELL = regex(r"(?i)</?(?:td|th|li|p)\b[^<>]{0,100}>")
_AS_LISTED = regex(r"(?i)\b(?:list(?:ed)?|above|below|mentioned|else|(?:other|th[eo]se) (?:\w+ )?(?:file|path)s?)\b")
_EXCEPT = regex(r"(?i)\((?:except(?: for)?|excluding|(?:but )?not) ([^()]*)\)")
# "Allowed paths (see docs/scope.md)" is no sentence that keeps the work to that file.
_HAS_AN_ASIDE = regex(rf"{_EXCEPT.pattern}|\((?:see|per|from|(?:all |as )?in|under|inside|relative to) ")
_NOT_OF_A_PLACE = regex(r"(?i)\b(?:allowed|add|write|create|remove|rename|no \w+ (?!to\b|in\b))")


def with_hints(
    reading: Reading,
    lines: Sequence[MarkdownLine],
    values: Sequence[Value],
    entries: Sequence[LabelledEntry],
    field_of: _FieldOf,
) -> Reading:
    """`values` is the running text of the `lines`, and `entries` what stands under their known labels."""
    titles = (label_key(title) for value in values if (title := _title_of(value)))
    if any(direction_of_label(key) and not field_of(key) for key in titles):
        entries = read_entries(lines, lambda key: bool(field_of(key) or direction_of_label(key)))
    under_labels = _under_labels(entries, field_of, has_scope=bool(reading.contract.allowed))
    labels = {entry.written for entry in entries if field_of(entry.label) and entry.values}
    labels = set(filter(_HAS_AN_ASIDE.search, labels))
    in_sentences = (hint for hint in _in_sentences(values) if hint.text.partition(":")[0].strip(" *_`") not in labels)
    found = sorted([*reading.hints, *in_sentences, *under_labels], key=lambda hint: hint.line)
    story = story_lines(values) if found else set()
    told = (hint for hint in found if hint.line not in story or (reading.found and hint.direction == "out"))
    hints = list(islice(_undeclared(told, reading, values), MAX_HINTS + 1))
    if len(hints) > MAX_HINTS:
        message = f"Only the first {MAX_HINTS} sentences that restrict files are read. List the paths under a label."
        reading = replace(reading, problems=(*reading.problems, Problem(hints.pop().line, "warning", message)))
    return replace(reading, hints=tuple(hints))


def _title_of(value: Value) -> str:
    """What could be a label: a heading, a short line, or the words before a colon, a dash or a cell's end."""
    title, *rest = _ENDS_A_TITLE.split(value.text[:100].lstrip("|*: "), maxsplit=1)
    return title if rest or value.form == "title" or len(title) < 30 or title.startswith("<") else ""


def _in_sentences(values: Sequence[Value]) -> Iterator[Hint]:
    for value in _unwrapped(values):
        text = _ENDS_A_CELL.sub(". ", value.text).replace("<br>", " ")
        for start, end in sentences(text) if may_hold_a_restriction(text) else ():
            sentence = text[start:end][:MAX_SENTENCE]
            restriction = restriction_in(sentence)
            if restriction and not tells_of_the_bug(sentence[: restriction.start + 1].rpartition(":")[0]):
                yield from _hints(value.line, sentence, restriction.direction, restriction.about)


def _unwrapped(values: Sequence[Value]) -> list[Value]:
    """A sentence in one piece, though an editor wrapped it or its paths go on in a list."""
    joined: list[Value] = []
    last_line, takes_a_list = 0, False
    for value in values:
        follows = bool(joined) and value.line == last_line + 1 and len(joined[-1].text) < MAX_SENTENCE
        if follows and value.form == "text" and joined[-1].form != "title" and not _STARTS_ANEW.match(value.text):
            joined[-1] = joined[-1]._replace(text=f"{joined[-1].text} {value.text}")
        elif follows and value.form == "item" and takes_a_list and _is_listed(value):
            joined[-1] = joined[-1]._replace(text=f"{joined[-1].text.rstrip('.:')}, {value.text}")
        else:
            joined.append(value)
            takes_a_list = value.form != "item" and _BANS_A_PATH.match(value.text) is not None
        last_line = value.line
    return joined


def _under_labels(entries: Sequence[LabelledEntry], field_of: _FieldOf, *, has_scope: bool) -> Iterator[Hint]:
    """What stands under a label such as "Locked files", or under a known one and was not read as a term."""
    for entry in entries:
        field = field_of(entry.label)
        if field == "allowed" and (aside := _EXCEPT.search(entry.written)):
            yield from _hints(entry.line, entry.written, "out", aside[1], with_names=False)
        direction = "out" if field == "forbidden" else None if field else direction_of_label(entry.label)
        if not (direction := "within" if field == "allowed" and not has_scope else direction):
            continue
        rows = [value for value in entry.values if (field == "forbidden" and value.form != "code") or _is_listed(value)]
        if direction == "within" and rows:
            paths = union(_paths(row.text)[0] for row in rows)
            yield Hint(_quote(entry, rows), "within", paths, line=rows[0].line)
        for row in rows if direction == "out" else ():
            if not restriction_in(row.text):
                rest, limits = cut_limits(row.text, is_forbidden=True)
                for words in (rest, *limits):
                    turned: Direction = "within" if names_the_rest(words) else "out"
                    yield from _hints(row.line, _quote(entry, [row]), turned, words, with_names=False)


def _is_listed(value: Value) -> bool:
    text = value.text[:MAX_SENTENCE]
    first = next(iter(read_items(text)), None) if any(sign in text for sign in ("/", ".", "file")) else None
    return first is not None and not first.negated and bool(first.paths_from(Shape.PATH))


def _quote(entry: LabelledEntry, rows: Sequence[Value]) -> str:
    return f"{entry.written}: {', '.join(row.text for row in rows)}"[:MAX_SENTENCE]


def _hints(line: int, quote: str, direction: Direction, about: str, *, with_names: bool = True) -> Iterator[Hint]:
    rest = THE_REST.search(about) if direction == "within" and names_the_rest(about) else None
    about = about[rest.end() :].removeprefix(" of").strip() if rest else about
    paths, exceptions = _paths(about, stops_at_prose=direction == "out")
    names = _names(about) if with_names and not paths and not _NOT_OF_A_PLACE.search(quote) else ()
    # "Do not change any other files" names none, and is given those that the body mentions.
    is_the_list = direction == "within" and _AS_LISTED.search(f"{rest[0]} {about}"[:60] if rest else about[:30])
    if paths or names or is_the_list:
        yield Hint(quote, direction, paths, names, line)
    if exceptions and direction == "within":
        yield Hint(quote, "out", exceptions, line=line)


def _paths(words: str, *, stops_at_prose: bool = False) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The paths that some words are about, and those that they make an exception of."""
    named: list[str] = []
    excepted: list[str] = []
    for item in read_items(words[:MAX_SENTENCE]):
        # In "Do not touch lib/, the fix is in src/", the list ends at the comma.
        if stops_at_prose and named and (not item.paths or item.turns_away):
            break
        first = [
            path for path, shape in item.paths if shape == Shape.PATH or (shape == Shape.LIKELY and path.find("/") > 0)
        ]
        (excepted if item.negated and named else named).extend(first or item.inside)
    return tuple(named), tuple(excepted)


def _names(words: str) -> tuple[str, ...]:
    """The word in "Only modify billing", which may be a folder, a module or neither."""
    found = _NAMES.fullmatch(_ENDS_THE_NAMES.split(words)[0].strip(" .!*_"))
    return tuple(name for name in found.groups() if name and not _NO_NAMES.fullmatch(name)) if found else ()


def _undeclared(hints: Iterable[Hint], reading: Reading, values: Sequence[Value]) -> Iterator[Hint]:
    contract, seen = reading.contract, set()
    limit = () if contract.is_plan else tuple(zip(contract.allowed, reading.lines.get("allowed", ()), strict=True))
    mentioned: tuple[str, ...] | None = None
    for hint in hints:
        is_ban, written = hint.direction == "out", hint.paths
        if not (is_ban or written or hint.names):
            if mentioned is None:
                mentioned = union([contract.allowed, *(mentioned_paths(value.text) for value in values)])
            written = () if contract.allowed and not contract.is_plan else mentioned
        paths = [normalise(path, restrictive=is_ban) for path in written[:MAX_PATHS] if path[0] != "~"]
        paths = [path for path in paths if not pattern_problem(path) and not (is_ban and path in contract.forbidden)]
        is_the_limit = not is_ban and any(line == hint.line and path.strip("/*") in hint.text for path, line in limit)
        is_a_folder_limit = bool(hint.names) and set(hint.names) <= set(reading.maybe_folders)
        key = (hint.line, hint.direction, *paths, *hint.names)
        if (paths or hint.names) and not (are_upload_types(paths) or is_the_limit or is_a_folder_limit or key in seen):
            seen.add(key)
            yield replace(hint, paths=tuple(paths))

"""The terms of a task that release 61f3bc8 or 99800dc stored. They kept only the text, and some sentences bound.

Those sentences are now hints. Here they are declared again, so that an upgrade leaves such a task's terms as they were.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import filterfalse

from bot.contract.labelled.scope_entries import SEEMS_RULED_OUT
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.model import Hint, Reading
from bot.contract.patterns import PatternSet
from bot.contract.reader import read_contract
from bot.contract.regex import regex
from bot.contract.values.path_lists import BE_CHANGED, read_items
from bot.contract.values.path_shapes import Shape, is_bare_file_name, is_folder_name

_DO_NOT = r"(?:you )?(?:(?:do|must|should|may) [*_]{0,2}not|don['’]t|never)[*_]{0,2}"
_CHANGE = r"(?:touch|modify|edit|change)(?: or (?:touch|modify|edit|change|add|create|delete|remove))?"
_LEAD_IN = r"(?:[^:]{1,40}:[*_]* )?(?:please )?"
_WITHIN = r"(?:in|inside|within)"
_REST = r"(?:\w+ ){0,6}(?:outside(?: of)?|beyond|not (?:in|under|inside)|except(?: for)?|other than|apart from|but)"
_KEEP_TO = (
    r"(?:the )?allowed (?:paths|files|scope)(?= )|alowed|allowd|"
    rf"only {_CHANGE}|{_CHANGE} only|only (?:make changes|work) (?:in|to)|work only in|stay {_WITHIN}"
    rf"|(?:keep|limit|restrict|confine) (?:\w+ ){{0,2}}(?:changes?|edits|diff) (?:to|{_WITHIN})"
    rf"|(?:all )?(?:changes|edits) (?:should|must) (?:be \w+ to|stay {_WITHIN})"
    rf"|(?:(?:{_DO_NOT} (?:{_CHANGE}|make)|nothing|(?:make )?no)[*_]* |^(?=anything|everything)){_REST}"
)
_LIMIT = regex(
    rf"{_LEAD_IN}(?:{_REST} (.*) (?:(?:is|are) (?:off[- ]limits|out of scope)|must not {BE_CHANGED})"
    rf"|(?:you (?:may|can|should|must) )?(?:{_KEEP_TO})(?: \w+){{0,3}}?[*_:]* (.*)"
    rf"|{_CHANGE} (.*) only|only (.*) (?:should|may|must) {BE_CHANGED})",
    re.IGNORECASE,
)
_BAN = regex(
    rf"{_LEAD_IN}(?:{_DO_NOT} (?:{_CHANGE}|make (?:any )?changes (?:to|in))[*_:]* (.*)"
    r"|leave (.*) (?:alone|untouched|unchanged|as[- ]is))",
    re.IGNORECASE,
)
# Lines of a list that ruled out their paths: "`gen/` is generated", "The client in `gen/`".
_FOLDER, _BAN_LABEL = r"`?\S+[/*]`?", rf"{_DO_NOT} {_CHANGE}|off[- ]limits|forbidden \w+"
_LISTED_BAN = regex(
    rf"(?i){SEEMS_RULED_OUT}: |(?:{_BAN_LABEL}): (?!.* of )[\w ]+ {_FOLDER}\.?$"
    rf"|(?:{_BAN_LABEL}|forbidden|out of scope): {_FOLDER} (?:is|are|should|must|stays?|because|since|as|which) "
)
_WAS_A_LABEL = regex(rf"(?i)[*_]*(?:please )?{_DO_NOT} {_CHANGE}[*_]* (?:\w+ ){{0,3}}`?[\w-]*(?:[/*]|\.\w)")
_OPENS_THE_REST = regex(r"(?i)(?:any|every)thing [\w ]+:")  # the paths below it were the limit, and no mere mentions
_HEDGE = regex(r"(?<![\w/.-])(?:except|excluding|unless|if|fine|ok|okay|may|can|also|too)(?![\w/-]|\.\w)", re.I)
_ONLY_A_PART = regex(
    r"(?i)\S (?:behaviou?r|api|public|interface|signatures?|exports|output|format|semantics|by hand|directly|manually"
    r"|beyond|more than|further)\b"
)
_CLOSES_THE_PLAN = regex(
    r"(?i)(?!.*\b(?:unless|if|when|expected|needed|required|necessary)\b).*"
    r"\b(?:other (?:source |existing )?(?:files?|paths?)(?! (?:in|under|that|of)\b)|thing else|listed|above|this list)"
)


def read_as_released(body: str, aliases: Mapping[str, Sequence[str]]) -> Reading:
    today = read_contract(body, aliases)
    declared = [
        MarkdownLine(hint.line, f"Forbidden paths: {ban}", "plain") for hint in today.hints if (ban := _banned(hint))
    ]
    limits = [(hint, paths) for hint in today.hints if (paths := _limit(hint))]
    scope_text = None
    if limits and (today.contract.is_plan or not today.contract.allowed):
        hint, narrowest = reduce(lambda best, limit: limit if _covers(best[1], limit[1]) else best, limits)
        scope_text = hint.text
        declared.append(MarkdownLine(hint.line, f"Forbidden paths: anything outside {_listed(narrowest)}", "plain"))
    reading = read_contract(body, aliases, declared) if declared else today
    terms = reading.contract
    is_closed = any(hint.direction == "within" and _CLOSES_THE_PLAN.match(hint.text) for hint in today.hints)
    # Such a sentence was a term, and so no part of the text for the reviewer.
    behavior, notes = (tuple(filterfalse(_WAS_A_LABEL.match, texts)) for texts in (terms.behavior, terms.notes))
    bans = [hint.text for hint in today.hints if hint.direction == "out" and _LISTED_BAN.match(hint.text)]
    unchecked = [text for text in terms.unchecked if not any(text in ban for ban in bans)]
    # Two limits never added up. One that the scope went beyond was left to the reviewer.
    unchecked += [hint.text for hint, paths in limits if not _covers(paths, terms.allowed) and hint.text != scope_text]
    terms = replace(terms, unchecked=tuple(unchecked))
    if any(_OPENS_THE_REST.match(hint.text) for hint, _ in limits):
        terms = replace(terms, hints=tuple(path for path in terms.hints if path not in terms.allowed + terms.forbidden))
    terms = replace(terms, is_plan=terms.is_plan and not is_closed, behavior=behavior, notes=notes)
    return replace(reading, contract=terms)


def _covers(limit: Sequence[str], paths: Sequence[str]) -> bool:
    return all(map(PatternSet(limit).matches, paths))


def _listed(paths: Sequence[str]) -> str:
    return " and ".join(f"`{path}`" for path in paths)


def _limit(hint: Hint) -> tuple[str, ...]:
    found = _LIMIT.fullmatch(hint.text) if hint.direction == "within" else None
    listed = found[found.lastindex or 0] if found else ""
    items = [item for item in read_items(listed) if not item.negated]
    paths = [path for item in items for path in item.paths]
    is_plain = all(item.is_plain for item in items) and not _HEDGE.search(listed)
    if not (is_plain and any(shape == Shape.PATH or (is_folder_name(path) and "`" in listed) for path, shape in paths)):
        return ()
    return tuple(f"**/{path}" if is_bare_file_name(path) else path for path, _ in paths)


def _banned(hint: Hint) -> str:
    """What a sentence ruled out, as a list. Prose after a path was passed over, unless it named a part of the file."""
    is_an_exception = _limit(replace(hint, direction="within"))  # "Only modify a/, not a/gen/"
    if hint.direction == "out" and (is_an_exception or _LISTED_BAN.match(hint.text)):
        return _listed(hint.paths)
    cells = hint.text.rstrip(" |").split(" | ") if hint.direction == "out" and hint.paths else []
    found = next(filter(None, map(_BAN.fullmatch, cells)), None)
    items = read_items(found[1] or found[2] or "") if found else []
    if not (items and items[0].paths):
        return ""
    return ", ".join(
        _listed([path for path, _ in item.paths])
        if item.is_sentence and not _ONLY_A_PART.search(item.text)
        else item.text
        for item in items
    )

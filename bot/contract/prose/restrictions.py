"""Which way a sentence or a label seems to restrict files: keeping the work within some, or out of some."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from bot.contract.markup.inline import QUOTED
from bot.contract.markup.label_syntax import label_key
from bot.contract.model import Direction
from bot.contract.regex import regex
from bot.contract.values.path_lists import mentioned_paths

MAX_SENTENCE = 1000  # the rest of a longer one is not read


class Restriction(NamedTuple):
    direction: Direction
    start: int  # of its clause, in the sentence
    about: str  # the words that name the files


_CHANGE = r"(?:touch|modify|edit|change|alter|update|write|work|make (?:\w+ )?(?:changes|edits))"
_ANY_CHANGE = rf"(?:{_CHANGE}|rewrite|refactor|rename|move|delete|remove|regenerate|create|add|mess|go)"
_CHANGING = r"(?:touching|modifying|editing|changing|altering|(?:\w+ )?(?:changes?|edits?|modifications?))"
_CHANGED = r"(?:change|be (?:changed|modified|edited|touched|altered|updated))"
_AS_IT_IS = r"(?:alone|untouched|unchanged|unmodified|intact|as[- ]is|as (?:it is|they are))"
_IN = "in|inside|within|under"
_MUST_NOT = r"(?:(?:must|should|may) (?:not|never)|(?:must|should)n['’]t|(?:is|are) not to)"
_MAY = "may|can|should|must|are (?:allowed )?to"
_STAY = r"(?:(?:stay|remain)(?: \w+ly)?|work \w+ly)"
_KEEP = "(?:keep|limit|restrict|confine)"
_OFF_LIMITS = r"(?:off[- ]limits|out of (?:scope|bounds)|frozen|forbidden)\b"
_WORK = r"(?:changes?|edits?|modifications?|work|diff|fix|scope|yourself|patch|pr|task|everything)"
# An instruction starts a clause, or is about the agent or its work. "The editor should not modify a.json" is neither.
_CLAUSE = (
    r"(?:^|[,:(] ?|[-–—] |\b(?:but|and|so|then|also) )(?:please,? )?"
    rf"(?:(?:you|we|(?:(?:the|this|your|all|any) )?(?:{_WORK}|agent|solution|implementation|copilot)) )?"
)
_DO_NOT = (
    r"(?:(?:do|must|should|may|shall) (?:not|never)|(?:do|must|should)n['’]?t|never|(?:are|is) not (?:allowed )?to"
    r"|(?:try|make sure|be sure|be careful|take care) (?:not to|to not|you don['’]t))"
)
# Each rule has some words, one of which is in any sentence that fits it. Most sentences need no closer look.
_RULES: tuple[tuple[Direction, str, str], ...] = (
    ("out", " not,*not,_not,never,n't,n’t,dont", rf"{_CLAUSE}{_DO_NOT} (?:\w+ )?{_ANY_CHANGE}(?: or \w+)?\b(.*)"),
    ("out", "no ,avoid,refrain", rf"{_CLAUSE}(?:(?:make )?no|avoid|refrain from) {_CHANGING}\b(.*)"),
    ("out", "out of,away from", rf"{_CLAUSE}(?:stay|keep) (?:out of|away from)(.*)"),
    ("out", "hands off,steer,nothing", rf"{_CLAUSE}(?:hands off|steer clear of|nothing(?= outside))(.*)"),
    ("out", "leave,keep", rf"{_CLAUSE}(?:leave|keep) (.{{1,300}}?) {_AS_IT_IS}"),
    ("within", "only", rf"{_CLAUSE}(?:(?:{_MAY}) )?(?:only {_CHANGE}|{_CHANGE} only)\b(.*)"),
    ("within", "stay,remain,ly in,ly with,ly under", rf"{_CLAUSE}(?:(?:{_MAY}) )?{_STAY} (?:{_IN})\b(.*)"),
    ("within", "keep,limit,restrict,confine", rf"{_CLAUSE}{_KEEP} (?:\w+ ){{0,2}}{_WORK} (?:\w+ )?(?:to|{_IN})\b(.*)"),
    ("within", "ed to", rf"\b{_WORK} (?:\w+ ){{0,3}}(?:limited|confined|restricted|scoped) to\b(.*)"),
    ("within", "only,nothing", rf"{_CLAUSE}{_CHANGE} (.{{1,300}}) (?:only|and nothing else)\W*$"),
    ("within", "only", rf"^only (.{{1,300}}) (?:{_MAY}|needs? to) {_CHANGED}"),
    ("within", "allowed", r"\ballowed(?: paths| files| scope)? ?[:|](.*)"),
    ("within", "allowed ", r"^(?:the )?allowed (?:paths|files|scope) (.*)"),
    ("out", "forbidden", r"(?:^|\| )forbidden(?: paths| files)?: (?!/)(?=.*[/.]\S)(.*)"),
    ("out", "d not,t not,y not,not to,never,n't,n’t", rf"^(.{{1,300}}?) {_MUST_NOT} {_CHANGED}\b(?! [\w`])"),
    ("out", "stay,remain,be left", rf"^(.{{1,300}}?) (?:must|should) (?:stay|remain|be left) {_AS_IT_IS}"),
    ("out", "limits,out of,frozen,forbidden", rf"^(.{{1,300}}?) (?:is|are) {_OFF_LIMITS}"),
    ("out", "without", r"\bwithout (?:touching|modifying|editing)\b(.*)"),
)
_SENTENCES = [(direction, frozenset(words.split(",")), regex(rule, re.I)) for direction, words, rule in _RULES]
_SIGNS = tuple(frozenset().union(*(words for _, words, _ in _SENTENCES)))
_SENTENCE_BREAK = regex(
    rf"{QUOTED}|\([^()]*\)|\b(?:e\.g|i\.e)\. |"
    r"(?P<gap>(?<!\.)[.!?;](?:\*\*|__)?(?: +|$)|,? but (?=please|only|do not|don['’]t))"
)
_DECORATION = regex(r"""[^\w`"'“‘./(\[]*""")
_EMPHASIS = regex(r"(?<![\w/*.])(\*\*|__|\*|_)([A-Za-z][\w ’']*:?)\1(?![\w/*.])")
# To rule out the rest is to keep the work within what is named.
THE_REST = regex(
    r"(?i)\b(?:outside|beyond|except|besides|apart from|other than|but(?! not)|not (?:in|under|inside|listed)"
    r"|other (?:\w+ )?(?:files?|paths?|folders?|director\w+|modules?|packages?)|(?:any|no)thing else)\b"
)
_LABELS: tuple[tuple[Direction, re.Pattern[str]], ...] = (
    ("out", regex(
        r"\b(?:forbid\w*|exclu(?!sive)\w+|restricted|protected|locked|blocked|banned|frozen|avoid|untouch\w+|off limits"
        r"|read ?only|no (?:go|touch|edit)|non goals|out of (?:scope|bounds)|(?:deny|black|block) ?list|not allowed)\b"
    )),
    ("within", regex(
        r"\b(?:scope|al+ow+e?d|permitted|write?able|write (?:paths?|files?|access|set)|editable"
        r"|owned|boundar\w+|touch|(?:allow|white) ?list)\b"
    )),
)  # fmt: skip
_POINTS_BELOW = regex(
    r"(?:\s|any\w*|all|the|these|this|following|below|of|to|in|under|files?|paths?|folders?|director\w+|areas?)*"
    r"|.* (?:these|following)"
)
_MAX_LABEL_WORDS = 5


def may_hold_a_restriction(text: str) -> bool:
    """A quick test, which most lines fail."""
    return any(map(text.lower().__contains__, _SIGNS))


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends, less any bold or emoji before it. A quotation or an aside is not split."""
    start = 0
    gaps = (found.span() for found in _SENTENCE_BREAK.finditer(text) if found["gap"])
    for end, following in (*gaps, (len(text), len(text))):
        decoration = _DECORATION.match(text, start, end)
        yield decoration.end() if decoration else start, end
        start = following


def restriction_in(sentence: str) -> Restriction | None:
    if not (signs := set(filter(sentence[:MAX_SENTENCE].lower().__contains__, _SIGNS))):
        return None
    rules = [(direction, rule) for direction, words, rule in _SENTENCES if words & signs]
    plain = sentence[:MAX_SENTENCE]
    plain = _EMPHASIS.sub(r"\2", plain) if "*" in plain or "_" in plain else plain
    found = [(match, direction) for direction, rule in rules if (match := rule.search(plain))]
    if not found:
        return None
    match, direction = min(found, key=lambda pair: pair[0].start())
    about = re.sub(r"^[*_:]*(?: |$)", "", match[1]).strip()
    start = match.start() and match.start() + len(sentence[:MAX_SENTENCE]) - len(plain)
    return Restriction("within" if direction == "out" and names_the_rest(about) else direction, start, about)


def may_restrict(line: str) -> bool:
    return bool(restriction_in(line) or direction_of_label(label_key(line.partition(":")[0][:100])))


def cut_limits(text: str, *, is_forbidden: bool) -> tuple[str, list[str]]:
    """A line of a list without the clauses that say where the work belongs, and those clauses.

    Their paths are not more items of the list: "Forbidden: vendor/, anything outside src/" does not forbid `src/`.
    """
    kept, clauses, position = "", [], 0
    for start, end in sentences(text) if is_forbidden or may_hold_a_restriction(text) else ():
        sentence = text[start:end]
        restriction = restriction_in(sentence)
        cut = restriction.start if restriction and restriction.direction == "within" else None
        if cut is None and is_forbidden and (rest := THE_REST.search(sentence)):
            cut = sentence.rfind(",", 0, rest.start()) + 1
            is_an_exception = cut and not sentence[cut : rest.start()].strip()  # "vendor/, except vendor/ours/"
            cut = None if is_an_exception or not names_the_rest(sentence[cut:]) else cut
        if cut is not None and mentioned_paths(sentence[cut:]):
            kept, position = kept + text[position : start + cut], end
            clauses.append(sentence[cut:].strip(" ,"))
    return (kept + text[position:]).strip(" .,;") if clauses else text, clauses


def names_the_rest(words: str) -> bool:
    """Whether they say "anything outside src/", as against "src/, except its tests"."""
    found = THE_REST.search(words)
    return found is not None and not mentioned_paths(words[: found.start()])


@lru_cache(maxsize=1024)
def direction_of_label(key: str) -> Direction | None:
    """For a heading or a lead-in such as "Locked files" or "Only touch these", given as `label_key` gives it."""
    words = key.replace("_", " ")
    if restriction := restriction_in(words):
        return restriction.direction if _POINTS_BELOW.fullmatch(THE_REST.sub("", restriction.about)) else None
    if words.startswith(("anything", "everything")) and THE_REST.search(words):
        return "within"
    is_short = words.count(" ") < _MAX_LABEL_WORDS
    return next((direction for direction, rule in _LABELS if is_short and rule.search(words)), None)

"""One line of a list of paths, taken apart into paths, exceptions and prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.contract.notation.inline import QUOTED, simplify
from bot.contract.notation.path_shapes import Shape, as_path, shape_of, without_location
from bot.contract.notation.surface_phrases import surface_named
from bot.contract.text import words


class Mention(NamedTuple):
    path: str
    shape: Shape


@dataclass
class Item:
    """What stands between two commas."""

    text: str
    negated: bool = False  # it follows "no", "except" or the like
    paths: list[Mention] = field(default_factory=list)  # the ones it starts with
    is_sentence: bool = False  # prose runs on from those paths
    is_remark: bool = False  # that prose is about the path as a whole: "vendor/ is generated"
    is_part: bool = False  # that prose names a part of the path: "src/a.py behaviour"
    is_task: bool = False  # it starts with a verb, as in "Update src/a.py"
    inside: list[str] = field(default_factory=list)  # paths that its prose mentions


_TOKEN = re.compile(
    rf"""\*{{0,2}}(?P<quoted>{QUOTED})\*{{0,2}}
    | (?P<aside>\((?:[^()]|\([^()]*\)){{0,500}}\)|\[[A-Za-z ]{{1,20}}\])(?![\w/]|\.\w)
    | (?P<mark>[,;])
    | (?P<word>(?:\{{[^{{}}]{{0,500}}\}}|[^\s,;`])+)""",
    re.VERBOSE,
)
_JOINERS = ("and", "or", "nor", "&", "+", "and/or", "plus", "->", "→", "/", "·")
_NOTE_MARKS = ("-", "--", "—", "–", ":", "#", "//", "|", "<-", "←", "=>")
_NEGATIONS = ("no", "not", "never", "except", "excluding", "exclude", "don't", "don’t", "without", "nothing", "avoid")
_VERBS = words("create add update delete remove rename change edit modify")
_LEAD_INS = _VERBS | words(
    """only just also but do please the any all anything everything new for file files folder directory code in inside
    under within below to of changes changing edits editing touch touching modifying modifications limited restricted
    confined stay you may can keep matching should must be is are"""
)
_TRAILERS = words("only folder folders directory directories dir file files please etc")
_REMARKS = words("is are should must stays stay because since as which unless")
_PARTS = words("behavior behaviour api public interface signature signatures exports output format semantics")
_NOTE_LABEL = re.compile(r"[*_]{0,2}([A-Za-z][A-Za-z -]{0,30})(?::[*_]{0,2}|[*_]{1,2}:?)\s+(?:[-–—]\s)?")
_HANDS_OFF = re.compile(
    r"\W*(?:read[- ]only|(?:for )?reference(?: only)?|no changes?(?: needed)?|unchanged|off[- ]limits"
    r"|out of scope|forbidden|exclude[sd]?|except|out|not|no|never|not included|avoid"
    r"|(?:do not|don['’]t|never) (?:touch|modify|edit|change)(?: it| this)?)\W*",
    re.IGNORECASE,
)
_NOTE_BREAK = re.compile(r"[,;|]| [-–—] ")
_LEFT_ALONE = re.compile(
    r"(?:leave |keep )?(\S{1,300}) (?:(?:(?:must|should) (?:stay|remain) |stays |remains |is )?"
    r"(?:alone|untouched|unchanged|as[- ]is|read[- ]only|off[- ]limits)"
    r"|(?:must|should) not (?:change|be (?:changed|modified|edited|touched)))\.?",
    re.IGNORECASE,
)
_WIDE_MARKS = str.maketrans({"，": ", ", "、": ", ", "；": "; "})
_NOTHING_ELSE = re.compile(r"(?i)\W*(?:and )?(?:nothing|no other \w+|(?:do not|don['’]t) \w+ anything)(?: else)?\W*")
_OUTSIDE = re.compile(
    r"(?i)\b(?:nothing|no \w+|(?:do not|don['’]t|never) \w+(?: any\w*)?(?: files)?) outside(?: of)?\b"
)
_OTHER_THAN = re.compile(r"(?i)\b(?:other than|apart from|with the exception of)\b")
_HOLDS_NEGATION = re.compile(rf"(?i)\b(?:{'|'.join(_NEGATIONS)})\b")
_NEGATED_PATTERN = re.compile(r"""[`"']?![\w.*/]""")
_LONE_PATH = re.compile(r"(`?)[\w.-]++/[\w./*-]*[\w/*]\1")
_NO_ENTRY = ("❌", "🚫", "⛔")


class _Token(NamedTuple):
    kind: str
    text: str


_NEW_SENTENCE = _Token("mark", "")


def read_items(line: str) -> list[Item]:
    is_lone_word = line.isalpha() and line.lower() not in _JOINERS + _NEGATIONS
    if is_lone_word or _LONE_PATH.fullmatch(line):  # most lines of a long list
        return [_item([_Token("quoted" if line[0] == "`" else "word", line)], negated=False)]
    text = simplify(line if line.isascii() or "`" in line else line.translate(_WIDE_MARKS))
    if (kept := _LEFT_ALONE.fullmatch(text)) and mentioned_paths(kept[1]):
        text = f"no {kept[1]}"
    if " | " in text and all(" " not in part and mentioned_paths(part) for part in text.split(" | ")):
        text = text.replace(" | ", ", ")
    if " outside" in text:
        text = _OUTSIDE.sub("only", text)
    if " than " in text or " from " in text or " exception " in text:
        text = _OTHER_THAN.sub("except", text)
    if text.startswith("[") and text.endswith("]") and re.search(r"[,/*.]", text[1:].partition("]")[0]):
        text = text[1:-1]  # a YAML list
    negated = text.startswith(_NO_ENTRY)
    if (label := _NOTE_LABEL.match(text)) and shape_of(label[1]) < Shape.PATH:
        rest = list(_items(text[label.end() :], negated or bool(_HANDS_OFF.fullmatch(label[1]))))
        if rest and any(path.shape >= Shape.LIKELY for path in rest[0].paths) and not _introduces_prose(label[1]):
            return rest
    return list(_items(text, negated))


def _introduces_prose(label: str) -> bool:
    return label.lower() in ("note", "see", "see also", "example", "context", "why", "related", "error")


def _items(text: str, negated: bool, depth: int = 0) -> Iterator[Item]:
    for tokens, is_negated, note in _groups(text, negated):
        asides = [token.text[1:-1] for token in tokens if token.kind == "aside"] + ([note] if note else [])
        item = _item(tokens, is_negated or any(map(says_hands_off, asides)))
        if not item.paths:
            item.text += f" — {note}" if note else ""
            item.inside += (path for aside in asides for path in mentioned_paths(aside))
        if item.text and not _NOTHING_ELSE.fullmatch(item.text):
            yield item
        for aside in filter(_HOLDS_NEGATION.search, asides) if item.paths and not depth else ():
            # A note is prose, but "(except src/generated/)" takes something away.
            yield from (inner for inner in _items(aside, False, 1) if inner.negated and _is_checkable(inner))


def says_hands_off(note: str) -> bool:
    """Whether a note rules its path out, perhaps with a reason: "do not edit, generated"."""
    first = _NOTE_BREAK.split(note, maxsplit=1)[0].strip()
    return bool(_HANDS_OFF.fullmatch(note) or (len(first) > len("except") and _HANDS_OFF.fullmatch(first)))


def _is_checkable(item: Item) -> bool:
    if surface_named(item.text.removeprefix("no ")):
        return True
    return not item.is_sentence and any(path.shape == Shape.PATH for path in item.paths)


def _groups(text: str, negated: bool) -> Iterator[tuple[list[_Token], bool, str]]:
    """The tokens of each item, whether it is negated, and the note after its dash."""
    group: list[_Token] = []
    note: list[str] | None = None
    clause_negated = negated
    tokens = list(_tokens(text))
    for index, token in enumerate(tokens):
        word = token.text.lower() if token.kind in ("word", "mark") else ""
        if word == ";" or (word == "," and note is not None and _starts_noted_path(tokens[index + 1 : index + 3])):
            yield group, clause_negated, " ".join(note or ())
            group, note, clause_negated = [], None, negated
        elif note is not None:
            note.append(token.text)
        elif word in _NOTE_MARKS and group and group[-1].text.lower() not in _NEGATIONS:
            note = []
        elif word in (",", ".") or word in _JOINERS:
            yield group, clause_negated, ""
            group, clause_negated = [], clause_negated and (negated or word != ".")
            if word == "." and not _continues_list(tokens[index + 1 : index + 3]):
                group = [_NEW_SENTENCE]
        elif word in _NEGATIONS and not clause_negated:
            is_lead_in = all(token.text.lower() in ("do", "but", "please", "with") for token in group)
            if not is_lead_in:
                yield [token for token in group if token.text.lower() not in ("but", "do")], False, ""
            group, clause_negated = [*(group if is_lead_in else ()), token], True
        else:
            group.append(token)
    yield group, clause_negated, " ".join(note or ())


def _continues_list(tokens: list[_Token]) -> bool:
    return all(token.text.lower() in _LEAD_INS or _mention(token).shape == Shape.PATH for token in tokens) or any(
        token.text.lower() in _NEGATIONS for token in tokens
    )


def _starts_noted_path(tokens: list[_Token]) -> bool:
    return len(tokens) == 2 and tokens[1].text in _NOTE_MARKS and _mention(tokens[0]).shape == Shape.PATH


def _tokens(text: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(text):
        kind = found.lastgroup or "word"
        word = found[kind]
        if kind == "quoted" and ", " in word and "{" not in word:
            for part in word[1:-1].split(", "):  # a whole list in one pair of backticks
                yield from (_Token(kind, f"`{part}`"), _Token("mark", ","))
        elif kind != "word":
            yield _Token(kind, word)
        elif "—" in word.strip("—"):
            before, _, after = word.partition("—")
            yield from (_Token(kind, part) for part in (before, "—", after) if part)
        elif (len(word) > 1 and word[-1] in ":.!" and word[-2] not in "./") or word.endswith(("/:", "*.")):
            yield _Token(kind, word[:-1])
            yield _Token("mark", word[-1].replace("!", "."))
        elif word.endswith("/.") and len(word) > 2:
            yield _Token(kind, word[:-1])
        elif word.isascii() or word in _NOTE_MARKS or word in _JOINERS or any(map(str.isalnum, word)):
            yield _Token(kind, word)  # anything else is an emoji or the branch of a drawn tree


def _mention(token: _Token) -> Mention:
    quoted = token.kind == "quoted"
    path = without_location(token.text[1:-1].strip() if quoted else as_path(token.text))
    return Mention(path, shape_of(path, quoted=quoted))


def _item(tokens: list[_Token], negated: bool) -> Item:
    item = Item(" ".join(token.text for token in tokens).strip(), negated)
    if tokens[:1] == [_NEW_SENTENCE]:
        return item  # "Allowed: a.py. The bug also shows in b.py" does not allow b.py
    tokens = [token for token in tokens if token.kind != "aside" and token.text not in _NOTE_MARKS]
    if len(tokens) == 1 and _NEGATED_PATTERN.match(tokens[0].text):
        item.negated, tokens = True, [tokens[0]._replace(text=tokens[0].text.replace("!", "", 1))]
    start = 0
    while start < len(tokens) and (tokens[start].text.lower() in _LEAD_INS or tokens[start].text.lower() in _NEGATIONS):
        start += 1
    while len(tokens) > start + 1 and tokens[-1].text.lower() in _TRAILERS:
        tokens.pop()
    mentions = [_mention(token) for token in tokens[start:]]
    # "tests in tests/api/" and "its tests" start with a folder's name, but only as a word.
    least = Shape.WORD if len(tokens) == 1 else Shape.LIKELY
    if len(tokens) > 1 and any(mention.shape < Shape.LIKELY for mention in mentions):
        least = Shape.PATH
    for mention in mentions:
        if mention.shape < least:
            break
        item.paths.append(mention)
    rest = mentions[len(item.paths) :]
    if item.paths and rest and rest[0].path in ("'s", "’s"):
        item.paths, rest = [], mentions
    item.is_sentence = bool(item.paths and rest)
    item.is_remark = item.is_sentence and rest[0].path.lower() in _REMARKS
    item.is_part = item.is_sentence and rest[0].path.lower() in _PARTS
    item.is_task = start > 0 and tokens[0].text.lower() in _VERBS
    item.inside = [mention.path for mention in rest if mention.shape == Shape.PATH]
    return item


def mentioned_paths(text: str) -> list[str]:
    mentions = (_mention(token) for token in _tokens(text) if token.kind in ("word", "quoted"))
    return [mention.path for mention in mentions if mention.shape == Shape.PATH]

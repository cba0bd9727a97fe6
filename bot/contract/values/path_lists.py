"""One line of a list of paths, taken apart into items: paths, exceptions and prose."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from bot.contract.markup.inline import QUOTED, simplify
from bot.contract.regex import regex
from bot.contract.text import words
from bot.contract.values.path_shapes import Mention, Shape, as_mention
from bot.contract.values.surface_phrases import surface_named


class Item(NamedTuple):
    """What stands between two commas."""

    text: str
    negated: bool = False  # it follows "no", "except" or the like, or has a note such as "(read-only)"
    paths: tuple[Mention, ...] = ()  # the ones it starts with
    is_sentence: bool = False  # prose runs on from those paths
    is_task: bool = False  # it starts with a verb, as in "Update src/a.py"
    inside: tuple[str, ...] = ()  # paths that its prose mentions
    subjects: tuple[str, ...] = ()  # those of them that the prose is about

    @property
    def is_plain(self) -> bool:
        return bool(self.paths) and not self.is_sentence

    @property
    def turns_away(self) -> bool:
        """In "not lib/, only src/" and "not lib/, the fix is in src/", the second item says where the work belongs."""
        return bool(self.paths or self.inside) and (self.is_task or _TURNS_AWAY.search(self.text) is not None)

    def paths_from(self, least: Shape) -> list[str]:
        return [mention.path for mention in self.paths if mention.shape >= least]

    def placed_in(self, folder: str) -> "Item":
        return self._replace(paths=tuple(Mention(_in_folder(folder, path), shape) for path, shape in self.paths))


BE_CHANGED = r"(?:change|be\ (?:changed|modified|edited|touched))"
_A_PATH = r"`?[\w.*-]++/[\w./*-]*+`?"
# A note runs from a dash or a colon to the end of the line, or to where the list plainly goes on.
_TOKEN = regex(
    rf"""(?P<quoted>\*{{0,2}}(?:{QUOTED})\*{{0,2}})
    | (?P<aside>\((?:[^()]|\([^()]*\)){{0,500}}\)|\[[A-Za-z ]{{1,20}}\])(?![\w/]|\.\w)
    | (?:(?<=\S)\ +(?:--?|[—–:\#|←]|//|<-|=>)\s|(?<=\S)(?:—|:(?=\s|$)))\s*
      (?P<note>\w+(?:\ \w+)?(?=,\ {_A_PATH}(?:,|$))|(?:`[^`]*`|\([^()]*\)|.)*?(?=;|,\ {_A_PATH}\ [-–—]\ |$))
    | (?P<mark>[,;]|(?<=[^\s./])[.!](?!\S)|(?<=\w/)\.(?![\w./]))
    | (?P<word>(?:must|should)\ not\ {BE_CHANGED}\b
      | (?:\{{[^{{}}]{{0,500}}\}}|[^\s,;`—:.!]++|:(?=\S)|[.!](?=[^\s,;])|(?<![^\s./])(?<!\w/)\.)++)""",
    re.VERBOSE,
)
_SEPARATORS = words(", ; . ! and or nor & + and/or plus -> → / ·")
_NEGATIONS = words("no not never except excluding exclude don't don’t without nothing avoid ❌ 🚫 ⛔")
_VERBS = words("create add update delete remove rename change edit modify")
_LEAD_INS = _VERBS | words(
    """only just also but do please the any all anything everything new for file files folder directory code in inside
    under within below to of changes changing edits editing touch touching modifying modifications limited restricted
    confined stay you may can keep leave matching should must be is are"""
)
_TRAILERS = words("only folder folders directory directories dir file files please etc")
# These join a second path to the first as a thing to change: "rename a.py to b.py", "a.py with its tests in t/".
_LINKS = words("to into as with along together its their the a new file module folder test tests in under")
_ONLY_REFERS = regex(
    r"(?i)(?:see|follow(?:ing)?|refer to|compare|mirror|like|similar to|same as|based on|according to|as in|per|which"
    r"|that|so|because|since|instead of|note|example|context|why|related|error)\b|read \S*[./`]"
)
_BAN = rf"(?:do not|don['’]t|never) (?:touch|modify|edit|change)(?: it| this)?|(?:must|should) not {BE_CHANGED}"
_HANDS_OFF = regex(
    rf"(?i)(?:.*[,;|–—-] )?\W*(?:{_BAN})\W*|\W*(?:{_BAN}|(?:for )?reference(?: only)?|no changes?(?: needed)?|forbidden"
    r"|(?:(?:please|must|should|leave|keep|stays?|remains?|is|are|it|these) )*(?:alone|untouched|unchanged|as[- ]is"
    r"|read[- ]only|off[- ]limits)|out of scope|exclude[sd]?|not included)\W*(?:[,;|–—-] .*)?"
    r"|\W*(?:read|except|out|not|no|never|avoid|❌|🚫|⛔)\W*"
)
_TURNS_AWAY = regex(r"(?i)^(?:but )?(?:only|just|instead)\s|\s(?:is|are|lives?|go|goes) (?:in|under)\s")
_NOTE_LABEL = regex(r"[*_]{0,2}([A-Za-z][A-Za-z -]{0,30})(?::[*_]{0,2}|[*_]{1,2}:?)\s+(?:[-–—]\s)?")
_NOTHING_ELSE = regex(r"(?i)\W*(?:and )?(?:nothing|no other \w+|(?:do not|don['’]t) \w+ anything)(?: else)?\W*")
_NAME = r"(?<![\w/.*`-])`?[\w*-]++\."
# Other ways to write a list, and the plain way that each stands for.
_REWRITES = (
    (regex(r"(?i)\b(?:nothing|no \w+|(?:do not|don['’]t|never) \w+(?: any\w*)?(?: files)?) outside(?: of)?"), "only"),
    (regex(r"(?i)\b(?:other than|apart from|minus|except:|(?<=thing )but(?! not))(?= )"), "except"),
    (regex(r"/(?:\*\*)?(`?) \((?=.{0,40}only)(?:only )?`?(\*\.[\w{},.]+)`?(?: files)?(?: only)?\)"), r"/**/\2\1"),
    (regex(r"^\[((?=[^\[\]]*[,/*.]).*)\]$"), r"\1"),  # a YAML list
    (regex(r"""(?<![^\s,])([`"']?)!(?=[\w.*/])"""), r"no \1"),
    (regex(r" [❌🚫⛔](?=[,;]|$)"), " (no)"),
    (regex(rf"[，、]| \| (?={_A_PATH}(?: \||$))"), ", "),
)
_MAY_NEED_REWRITING = regex(r"outside|than|from|minus|xcept|but|only|[\[!|❌🚫⛔，、]")
_IN_A_FOLDER = regex(
    rf"({_NAME}(\w+|\{{[\w,]+\}})`?(?:(?:,| and) {_NAME}\2`?){{0,9}})(?: files?)? (?:in|under|inside|within)(?: the)? "
    r"`?([\w./-]+/)(?:\*\*)?`?(?![\w*])"
)


def says_hands_off(note: str) -> bool:
    """Whether a note rules its path out, perhaps with a reason: "do not edit, generated"."""
    return len(note) < 200 and _HANDS_OFF.fullmatch(note) is not None


def mentioned_paths(text: str) -> list[str]:
    """Every word that is surely a path, wherever it stands."""
    return [path for path, shape in _mentions(text) if shape == Shape.PATH]


def read_items(line: str) -> list[Item]:
    text = _IN_A_FOLDER.sub(_placed, simplify(line))
    for rule, plain in _REWRITES if _MAY_NEED_REWRITING.search(text) else ():
        text = rule.sub(plain, text)
    # "Modify: a.py" and "Tests: t/" list their paths, but "See: a.py" does not.
    if (label := _NOTE_LABEL.match(text)) and as_mention(label[1]).shape < Shape.PATH and not _ONLY_REFERS.match(text):
        items = list(_items(text[label.end() :], says_hands_off(label[1])))
        if items and items[0].paths_from(Shape.LIKELY):
            return items
    return list(_items(text, negated=False))


def _placed(found: re.Match[str]) -> str:
    """As in "a.py and b.py in src/"."""
    names = re.split(", | and ", found[1].replace("`", ""))
    return ", ".join(f"`{_in_folder(found[3], name)}`" for name in names)


def _in_folder(folder: str, name: str) -> str:
    """A bare name is directly in the folder, and a bare wildcard at any depth. A longer path stays as it is."""
    return name if "/" in name.rstrip("/") else f"{folder}{'**/' if '*' in name else ''}{name}"


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    for found in _TOKEN.finditer(text):
        kind = found.lastgroup or "word"
        word = found[kind].strip("*") if kind == "quoted" else found[kind]
        if kind == "quoted" and ", " in word and "{" not in word:  # a whole list in one pair of backticks
            yield from (token for part in word[1:-1].split(", ") for token in ((kind, f"`{part}`"), ("mark", ",")))
        elif kind != "word" or word.isascii() or word in _SEPARATORS | _NEGATIONS or any(map(str.isalnum, word)):
            yield kind, word  # anything else is an emoji or the branch of a drawn tree


def _mentions(text: str) -> Iterator[Mention]:
    """Each word of the text and of its notes."""
    tokens = _tokens(re.sub(r"—|:(?= |$)|(?<= )(?:--?|[–#|←]|//|<-|=>)(?=\s)", " ", text))
    return (as_mention(word) for kind, word in tokens if kind in ("word", "quoted"))


def _items(text: str, negated: bool, *, is_note: bool = False) -> Iterator[Item]:
    """A negation lasts to the end of its clause: "no a/, b/ or c/; d/"."""
    tokens: list[tuple[str, str]] = []
    is_negated, follows_a_stop = negated, False
    for kind, written in (*_tokens(text), ("mark", ";")):
        word = written.lower() if kind in ("word", "mark") else ""
        if word in _NEGATIONS and not is_negated:
            if any(token[1].lower() not in ("do", "but", "please", "with") for token in tokens):
                yield _item([token for token in tokens if token[1].lower() not in ("but", "do")], False)
                tokens = []
            is_negated = True
        if word not in _SEPARATORS:
            tokens.append((kind, written))
            continue
        item = _item(tokens, is_negated)
        # "Allowed: a.py. The bug also shows in b.py" does not allow b.py.
        item = Item(item.text, item.negated) if follows_a_stop and not item.is_plain else item
        if item.text and not _NOTHING_ELSE.fullmatch(item.text):
            yield item
        if item.paths and not is_note:
            yield from (exception for note in _notes(tokens) for exception in _exceptions(note, item.paths[0].path))
        if word in (";", ".", "!") or (item.text.lower().startswith("without") and not item.paths):
            is_negated = negated
        tokens, follows_a_stop = [], word in (".", "!")


def _notes(tokens: list[tuple[str, str]]) -> list[str]:
    return [word if kind == "note" else word[1:-1] for kind, word in tokens if kind in ("aside", "note")]


def _exceptions(note: str, path: str) -> Iterator[Item]:
    """A note is prose, but "src/ (except gen/**)" takes something away, written from the root or from that folder."""
    folder = path.rstrip("*")
    for item in _items(note, False, is_note=True) if re.search(r"(?i)/|\.\w|\bno ", note) else ():
        is_checkable = (item.is_plain and item.paths_from(Shape.PATH)) or surface_named(item.text.removeprefix("no "))
        if item.negated and is_checkable:
            relative = (word for word in item.paths_from(Shape.PATH) if "/" in word.rstrip("/") and folder[-1:] == "/")
            below = (word for word in relative if word.partition("/")[0] not in ("**", folder.partition("/")[0]))
            yield item._replace(paths=(*item.paths, *(Mention(folder + word, Shape.PATH) for word in below)))


def _item(tokens: list[tuple[str, str]], negated: bool) -> Item:
    text, notes = " ".join(word for kind, word in tokens if kind != "note"), _notes(tokens)
    own = [word for kind, word in tokens if kind in ("word", "quoted") and word not in ("-", "|", "#")]
    start = len(list(takewhile(lambda word: word.lower() in _LEAD_INS or word.lower() in _NEGATIONS, own)))
    while len(own) > start + 1 and own[-1].lower() in _TRAILERS:
        own.pop()
    mentions = [as_mention(word) for word in own[start:]]
    # "tests in tests/api/" and "its tests" start with a folder's name, but only as a word.
    is_all_paths = all(mention.shape >= Shape.LIKELY for mention in mentions)
    least = Shape.WORD if len(own) == 1 else Shape.LIKELY if is_all_paths else Shape.PATH
    paths = tuple(takewhile(lambda mention: mention.shape >= least, mentions))
    rest = mentions[len(paths) :]
    if paths and rest and says_hands_off(" ".join(own[-len(rest) :])):  # "lib/ is off limits"
        negated, rest = True, []
    if not paths:
        text += "".join(f" — {word}" for kind, word in tokens if kind == "note" and word)
        rest += (mention for note in notes for mention in _mentions(note))
    inside = tuple(mention.path for mention in rest if mention.shape == Shape.PATH)
    is_about_them = inside and not any(map(_ONLY_REFERS.match, () if paths else (text, *notes)))
    subjects = tuple(_subjects(rest, follows_a_path=bool(paths))) if is_about_them else ()
    is_task = start > 0 and own[0].lower() in _VERBS
    negated = negated or any(map(says_hands_off, notes))
    return Item(text, negated, paths, bool(paths and rest), is_task, inside, subjects)


def _subjects(prose: list[Mention], *, follows_a_path: bool) -> Iterator[str]:
    """The paths that some prose is about: its first, and those that are joined to it. The rest are only mentioned."""
    for word, shape in prose:
        if shape == Shape.PATH:
            follows_a_path = True
            yield word
        elif follows_a_path and word.lower() not in _LINKS:
            return

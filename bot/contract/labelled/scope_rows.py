"""The lines under a label for paths, each with the list that it adds to."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.contract.markup.entries import LabelledEntry, Value
from bot.contract.prose.restrictions import cut_limits, restriction_in
from bot.contract.regex import regex
from bot.contract.values.path_lists import Item, mentioned_paths, read_items, says_hands_off
from bot.contract.values.path_shapes import Shape
from bot.contract.values.placeholders import is_blank, is_placeholder, says_none

_ASIDE = regex(r"\(([^()]*)\)")
_IN_A_FOLDER = regex(r"(?i)\((?:all )?(?:in|under|inside|relative to) `?([^\s`()]+/)`?\)")
_NEGATION = r"(?:\b(?:not|never|no(?!-op))\b|n['’]t\b)"
# A list also names files that the task only reads, or that are someone else's.
_NOT_ITS_OWN = regex(
    r"(?i)\W*(?:reads(?: from)?|depends on|(?:files )?owned by (?!this|you|the agent)[^:]{1,60}"
    r"|(?:other|another) (?:agent|task|team|issue|worker)s? owns?)[*_]*(?::|$)"
)
_NO_CHANGE_FORESEEN = regex(r"(?i)\bno changes? (?:is |are )?(?:needed|required|expected)\b")  # and none banned
_SEEMS_TO_RULE_OUT = regex(
    r"(?i)(?!.*(?:\b(?:outside|else|other|beyond|exist|limited to)\b|(?<!read[- ])\bonly\b))"
    r".*?(?:\b(?:except|exclu(?!sive)\w+|avoid|read[- ]only|untouched|unchanged|alone|non-goals?|forbidden|frozen"
    r"|off[- ]limits|prohibited|disallowed|out of (?:scope|bounds)|(?:is|are|leave|keep|stay) out|as (?:is|they are))\b"
    rf"|^\W*(?:\w+ )?(?:do\W*)?{_NEGATION}|^\W*out\b|{_NEGATION}\W*(?:these|those|here|$)"
    rf"|{_NEGATION}\W* (?:\w+ ){{0,2}}(?:touch|modif|edit|chang|includ|allow|in scope|part of))"
)
_FOR_REFERENCE = regex(
    r"(?i)\b(?:reference|related(?! (?:tests?|docs)\b)|examples?|(?<!release )notes?|see|background)\b"
    r"|(?:^\W*|\b(?:for|as|more|additional|useful) )context\b|\((?:to )?read(?:[- ]only)?\)"
)
_LIFTS_A_BAN = regex(r"(?i)\b(?:except|exceptions?|outside|may|can|fine|ok|instead)\b(?! not)")
_PATH_LANGUAGES = ("", "text", "txt", "plain", "plaintext", "glob", "gitignore", "sh", "bash", "shell", "yaml", "yml")


class ScopeRow(NamedTuple):
    value: Value
    # `allowed` or `forbidden`; `unclear` if it seems to rule its paths out; `hints` if it only mentions them;
    # `notes` if it is indented under a path, and describes it.
    field: str
    items: list[Item]
    limits: list[str]  # clauses such as "anything outside src/", which are cut from the value

    def is_list(self, least: Shape) -> bool:
        """Whether it starts as a list of paths does, and not as a sentence."""
        starts_plainly = bool(self.items) and self.items[0].is_plain
        return starts_plainly and any(item.paths_from(least) for item in self.items if item.is_plain)


def rows_of(entry: LabelledEntry, field: str) -> Iterator[ScopeRow]:
    # A bracketed suffix is ignored, unless it turns the label round: "Scope (out)", "Allowed (read)".
    is_turned = field == "allowed" and any(map(says_hands_off, _ASIDE.findall(entry.written)))
    current = field if not is_turned else "hints" if _FOR_REFERENCE.search(entry.written) else "forbidden"
    parent: ScopeRow | None = None  # the last path that is not nested
    sentence_ends, lead_in, folder = -1, "", _IN_A_FOLDER.search(entry.written)
    for value in entry.values:
        text = value.text
        is_other_code = value.form == "code" and (text.startswith("#") or value.language not in _PATH_LANGUAGES)
        if (is_blank(text) and not text.strip("`").startswith("*")) or says_none(text) or is_other_code:
            continue
        if value.is_lead_in and not mentioned_paths(text):
            current, parent, lead_in = _after_lead_in(text, field), None, text.strip("*_: ")[:100]
        elif current == "allowed" and (value.line == sentence_ends + 1 or _is_a_ban_in_prose(value)):
            sentence_ends = value.line  # it is a hint, and so is what runs on from it
        else:
            row = row_of(value, current, is_first=parent is None)
            row = row._replace(items=[item.placed_in(folder[1]) for item in row.items]) if folder else row
            if parent and parent.items[0].negated and value.indent > parent.value.indent:
                row = row._replace(field="unclear")
            elif parent and _describes(row, parent):
                row = row._replace(field="notes")
            elif row.is_list(Shape.LIKELY):
                parent = row if not parent or value.indent <= parent.value.indent else parent
            elif value.form == "wrapped" and row.items and not row.items[0].negated:
                row = row._replace(items=[Item(text)])
            is_quoted_whole = current == "unclear"  # the reviewer needs the words that seem to rule it out
            yield row._replace(value=value._replace(text=f"{lead_in}: {text}")) if is_quoted_whole else row


def row_of(value: Value, field: str, *, is_first: bool = True) -> ScopeRow:
    """ "Only modify src/" can open an allowed list. Further down it would widen the list, and is left as a hint."""
    limits: list[str] = []
    if field == "forbidden" or not is_first or mentioned_paths(value.text.partition(" ")[0]):
        rest, limits = cut_limits(value.text, is_forbidden=field == "forbidden")
        value = value._replace(text=rest) if limits else value
    text = "" if is_placeholder(value.text) else value.text
    if value.form == "row":
        cells = text.split(" | ")
        first = next((index for index, cell in enumerate(cells) if mentioned_paths(cell)), 0)
        is_banned = any(len(cell) > len("out") and says_hands_off(cell) for cell in cells[:first])
        # Later cells describe the path, even if they hold one.
        text = f"no {cells[first]}" if is_banned else " — ".join(cells[first:])
    items = read_items(text.removeprefix("- "))
    is_forecast = _NO_CHANGE_FORESEEN.search(text) and all(item.negated for item in items if item.paths)
    is_only_named = field == "allowed" and (is_forecast or _NOT_ITS_OWN.match(text))
    return ScopeRow(value, "hints" if is_only_named else field, items, limits)


def _is_a_ban_in_prose(value: Value) -> bool:
    ban = restriction_in(value.text) if value.form in ("text", "wrapped") else None
    starts_with_it = ban is not None and ban.direction == "out" and not ban.start
    return starts_with_it and bool(mentioned_paths(value.text)) and not mentioned_paths(value.text.split()[0])


def _describes(row: ScopeRow, parent: ScopeRow) -> bool:
    """Nested prose is about the path above it. So is a name drawn inside a folder, which is no file at the root."""
    is_nested = row.value.indent > parent.value.indent or row.value.text.startswith(("├", "└", "│"))
    if not is_nested or row.field not in ("allowed", "forbidden") or (row.items and row.items[0].negated):
        return False
    are_names = not any("/" in path.rstrip("/") or item.negated for item in row.items for path, _ in item.paths)
    is_drawn_inside = are_names and row.field == "allowed" and parent.items[0].paths[0].path.endswith("/")
    return is_drawn_inside or not row.is_list(Shape.LIKELY)


def _after_lead_in(text: str, field: str) -> str:
    """The list that the lines under a subtitle add to. Only one such as "Read-only:" forbids them."""
    # "Dead code (no behaviour change)" rules out no file.
    text = _ASIDE.sub(lambda aside: aside[1] if says_hands_off(aside[1]) else "", text[:300])
    if field == "forbidden":
        return "hints" if _LIFTS_A_BAN.search(text) or _FOR_REFERENCE.search(text) else field
    if _NOT_ITS_OWN.match(text) or _NO_CHANGE_FORESEEN.search(text):
        return "hints"
    if _SEEMS_TO_RULE_OUT.match(text):
        return "forbidden" if says_hands_off(text) else "unclear"
    return "hints" if _FOR_REFERENCE.search(text) else field

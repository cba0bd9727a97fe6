"""What a line forbids, in either notation: paths, surfaces, all but some paths, or something that is only prose."""

from bot.contract.labelled.scope_rows import ScopeRow
from bot.contract.markup.inline import unwrap
from bot.contract.regex import regex
from bot.contract.text import excerpt
from bot.contract.values.draft import Draft
from bot.contract.values.path_lists import Item, mentioned_paths, read_items
from bot.contract.values.path_shapes import Shape, is_folder_name
from bot.contract.values.surface_phrases import surface_named

LIST_IT = "To allow a path, list it by itself."

_ALL_BUT = regex(
    r"(?i)(?:anything|everything|(?:any |all )?(?:changes to )?files) "
    r"(?:outside(?: of)?|except(?: for)?|other than|but|not (?:in|under)) (.*)"
)
_AROUND_A_NAME = regex(r"(?i)^(?:but |do |with )?(?:no|not|never|except|don['’]t|without) (?:touch |modify )?| \(.*")
_SNAKE_CASE = regex(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+")


def all_but(text: str) -> list[str]:
    """The paths of "anything outside a/ and b/", if they are plainly listed."""
    found = _ALL_BUT.fullmatch(text)
    items = read_items(found[1]) if found else []
    # After "outside", a comma may start the next thing not to touch.
    is_loose = " outside " in text and ", " in text and " and " not in text and " or " not in text
    is_plain = all(item.is_plain and not item.negated for item in items) and " (" not in text
    is_clear = is_plain and not is_loose and mentioned_paths(text)
    return [mention.path for item in items for mention in item.paths] if is_clear else []


def write_bans(draft: Draft, row: ScopeRow) -> list[Item]:
    """Forbids the items of a forbidden row, or the exceptions in an allowed one. Returns those that are prose."""
    line, is_a_ban, unread = row.value.line, row.field == "forbidden", []
    draft.all_but += ((limit, paths, line) for limit in row.limits if (paths := all_but(limit)))
    for index, item in enumerate(row.items):
        if is_a_ban and item.text.lower().startswith("except"):
            draft.warn(line, f"Forbidden beats allowed, so {excerpt(item.text)} has no effect. Forbid less.")
            break
        if is_a_ban and index and not item.negated and item.turns_away:
            break
        if (item.negated or is_a_ban) and not _forbid(draft, item, line):
            unread.append(item)
    return unread


def write_prose(draft: Draft, row: ScopeRow, unread: list[Item]) -> None:
    """What was not read is kept for the reviewer, in one piece if it is the whole line."""
    is_whole = bool(unread) and len(unread) == len(row.items)
    for item in [row.items[0]._replace(text=row.value.text)] if is_whole else unread:
        if item.negated or row.field == "forbidden":
            draft.add("unchecked", item.text, row.value.line)
        else:
            draft.add("notes", item.text, row.value.line)
            draft.warn(row.value.line, f"{excerpt(item.text)} is not a path, so it allows nothing. {LIST_IT}")


def _forbid(draft: Draft, item: Item, line: int) -> bool:
    """False if the item is prose. Words after a path may rule out only a part of it, so they make it a hint."""
    name = unwrap(_AROUND_A_NAME.sub("", item.text))
    is_a_name = not (item.paths_from(Shape.PATH) or "/" in name)
    is_a_surface = _SNAKE_CASE.fullmatch(name) and not is_folder_name(name)
    if is_a_name and (surface := surface_named(name) or (is_a_surface and name)):
        draft.add("surfaces", surface, line)
        return True
    paths = item.paths_from(Shape.LIKELY) if item.is_plain else []
    for path in paths:
        draft.add_pattern("forbidden", path, line)
    return bool(paths)

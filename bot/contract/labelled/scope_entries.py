"""Whether a list under "Allowed", "Out of scope" and the like makes a contract, and what it allows."""

from bot.contract.labelled.bans import LIST_IT, all_but, write_bans, write_prose
from bot.contract.labelled.labels import Label
from bot.contract.labelled.plans import is_estimate, is_plan
from bot.contract.labelled.scope_rows import ScopeRow, rows_of
from bot.contract.markup.entries import LabelledEntry
from bot.contract.markup.inline import unwrap
from bot.contract.model import Hint
from bot.contract.regex import regex
from bot.contract.surfaces import BUILT_IN, PROTECTED
from bot.contract.text import excerpt
from bot.contract.values.draft import Draft
from bot.contract.values.path_lists import Item, mentioned_paths
from bot.contract.values.path_shapes import Shape, are_upload_types, is_folder_name, is_plain_folder_path
from bot.contract.values.placeholders import holds_placeholder
from bot.contract.values.surface_phrases import surface_named

HOW_TO_LIST_PATHS = "List paths such as src/checkout/**, or ** for any path."
SEEMS_RULED_OUT = "Listed apart"  # opens the quote of such a hint
MAX_FOLDER_NAMES = 50  # each is looked up in the repository

_MUST_NAME_PATHS = ("allowed_paths", "allowed_path", "allowed_scope", "allowed_files", "allowed_file")
_FOLDER_NAME = regex(r"(?=.*[a-z])[^\W\d][\w.-]{1,100}(?:/[\w-]{1,100}){0,10}")
_AROUND_A_NAME = regex(r"(?i)^(?:only )?(?:the )?|(?: (?:folder|directory|module|package))?(?: only)?(?: \(.*\))?$")
_EVERYTHING = regex(r"(?i)(?:everything|anything|anywhere|all|any|yes|true)(?: (?:files?|paths?))?")


class ScopeEntry:
    def __init__(self, entry: LabelledEntry, label: Label) -> None:
        self._entry, self._label = entry, label
        self._rows = list(rows_of(entry, label.field))
        self._says_allowed = entry.label.startswith("allowed")
        # Under these labels a sentence that names a file is taken to list it.
        self._trusted = label.explicit or self._says_allowed
        self._is_skipped = [value.text.lower() for value in entry.values[:2]] == ["_no response_"]  # in a form
        self._must_name_paths = entry.label in _MUST_NAME_PATHS and not (self._is_skipped or is_estimate(entry))
        self._has_list = any(row.is_list(Shape.LIKELY) for row in self._rows)
        self.is_plan = label.field == "allowed" and is_plan(entry, label, self._rows)
        # Whether the value has the shape of a list of paths, which makes its body a contract.
        self.lists_paths = self._has_shape([row for row in self._rows if row.field in ("allowed", "forbidden")])

    def declares_contract(self) -> bool:
        if self.lists_paths or self._must_name_paths or any(all_but(text) for row in self._rows for text in row.limits):
            return True
        forbids = self._label.field == "forbidden" and self._entry.label not in ("out_of_scope", "not_in_scope")
        texts = (unwrap(item.text) for row in self._rows for item in row.items)
        return forbids and any(surface_named(text) and (self._label.explicit or "_" in text) for text in texts)

    def near_miss(self) -> tuple[int, str] | None:
        """In a body that is no contract, the line of what may have been meant as a path, and a warning."""
        least = Shape.LIKELY if self._trusted else Shape.PATH
        rows = (row for row in self._rows if row.is_list(least) or any(i.inside or i.is_sentence for i in row.items))
        is_unread = (self._says_allowed and not self._is_skipped) or self.maybe_folders()
        line = next((row.value.line for row in rows), self._entry.line if is_unread else None)
        fix = 'For paths, write "Allowed paths".' if self._lists_upload_types() else HOW_TO_LIST_PATHS
        result = "it may limit nothing" if self.maybe_folders() else "it is ignored"
        message = f"{excerpt(self._entry.written)} does not read as a list of paths, so {result}. {fix}"
        return (line, message) if line else None

    def maybe_folders(self) -> list[str]:
        """The words of "Allowed: billing, search", which are not read as paths and yet may be folders."""
        if self.lists_paths or self.is_plan or not self._trusted:
            return []
        items = [item for row in self._rows if row.field == "allowed" for item in row.items if not item.negated]
        names = [unwrap(_AROUND_A_NAME.sub("", item.text[:300])) for item in items]
        is_list = all(map(_FOLDER_NAME.fullmatch, names))
        return [name for name in names[:MAX_FOLDER_NAMES] if is_list and not _EVERYTHING.fullmatch(name)]

    def write(self, draft: Draft) -> None:
        draft.maybe_folders += self.maybe_folders()
        # "Allowed paths" over nothing but "Files to modify" makes that list its own.
        is_a_limit = self._must_name_paths or (self._trusted and not self._entry.values)
        draft.is_limited |= self._label.field == "allowed" and not self.is_plan and is_a_limit
        # In a body that is a contract anyway, "Allowed" and "Out of scope" are no longer everyday words.
        reads_paths = self.lists_paths or self._says_allowed or self._label.field == "forbidden"
        for row in self._rows:
            text, line = row.value.text, row.value.line
            if not any(item.paths for item in row.items) and holds_placeholder(text):
                draft.is_filled_in(text, line)
            elif row.field == "unclear":
                draft.hints.append(Hint(f"{SEEMS_RULED_OUT}: {text}", "out", tuple(mentioned_paths(text)), line=line))
            elif row.field == "hints":
                for path in mentioned_paths(text):
                    draft.add("hints", path, line)
                    draft.warn(line, f"{excerpt(path)} is only mentioned: that allows and forbids nothing.")
            elif reads_paths and row.field != "notes":
                write_prose(draft, row, self._allow(draft, row) + write_bans(draft, row))
            else:
                draft.add("notes", text, line)

    def report_if_unread(self, draft: Draft) -> None:
        """A list with no path in it is a mistake only if nothing else in the body allows one."""
        if self._label.field != "allowed" or draft.has("allowed"):
            return
        name = excerpt(self._entry.written)
        if self._must_name_paths:
            draft.error(self._entry.line, f"{name} names no path that can be read. {HOW_TO_LIST_PATHS}")
        elif self._rows:
            draft.warn(self._entry.line, f"{name} is not a list of paths, so it limits nothing. {HOW_TO_LIST_PATHS}")

    def _lists_upload_types(self) -> bool:
        paths = (mention.path for row in self._rows for item in row.items for mention in item.paths)
        return self._label.field == "allowed" and are_upload_types(paths)

    def _has_shape(self, rows: list[ScopeRow]) -> bool:
        if self._label.explicit:
            # Under "Files to change", `UserService` is more likely a class than a folder.
            named = ((item, paths) for row in rows for item in row.items if (paths := self._paths(row, item)))
            return any(self._says_allowed or _is_convincing(item, paths) for item, paths in named)
        lists = [row for row in rows if row.is_list(Shape.PATH) or _is_everything_but(row)]
        if lists and self._lists_upload_types():
            return False
        if self._says_allowed:
            return bool(lists) or any(map(_starts_as_allowed_list, rows))
        # A file among things to do makes a task list, not a scope.
        tasks = sum(map(_is_task, rows))
        return bool(lists) and sum(not row.items[0].is_task for row in lists) >= tasks

    def _paths(self, row: ScopeRow, item: Item) -> list[str]:
        if item.negated or row.field == "forbidden":
            return item.paths_from(Shape.LIKELY) if item.is_plain else []
        is_among_words = len(row.items) > 1 or row.value.form in ("item", "code")
        is_among_paths = is_among_words and (self._has_list or self._must_name_paths)
        paths = item.paths_from(Shape.WORD if is_among_paths else Shape.LIKELY)
        is_aside = row.value.form == "text" and self._has_list and not paths
        ends_a_list = not paths and item is not row.items[0] and bool(row.items[0].paths)  # "src/ and its tests in t/"
        if (self._trusted and not is_aside) or (ends_a_list and self._has_list):
            # Naming a protected path lifts its protection, which a passing mention must not do.
            paths += (path for path in item.subjects if not BUILT_IN[PROTECTED].matches(path.rstrip("/*")))
        return paths

    def _allow(self, draft: Draft, row: ScopeRow) -> list[Item]:
        """Returns the items that name no path."""
        line, unread = row.value.line, []
        for item in (item for item in row.items if row.field == "allowed" and not item.negated):
            paths = ["**"] if item is row.items[0] and _is_everything_but(row) else self._paths(row, item)
            for path in paths:
                draft.add_pattern("allowed", path, line, is_plan=self.is_plan)
            for path in (path for path in item.inside if paths and path not in paths):
                draft.warn(line, f"{excerpt(path)} is only mentioned, so it is not allowed. {LIST_IT}")
            if not paths and draft.is_filled_in(item.text, line):
                unread.append(item)
        return unread


def _is_everything_but(row: ScopeRow) -> bool:
    is_everything = row.field == "allowed" and len(row.items) > 1 and _EVERYTHING.fullmatch(row.items[0].text)
    return bool(is_everything and row.items[1].negated and row.items[1].paths_from(Shape.PATH))


def _is_convincing(item: Item, paths: list[str]) -> bool:
    is_sure = paths[-1] in item.inside or bool(item.paths_from(Shape.PATH))
    return is_sure or any("/" in path or (is_folder_name(path) and not item.is_task) for path in paths)


def _starts_as_allowed_list(row: ScopeRow) -> bool:
    """`Allowed: src, tests` or `Allowed: billing/invoices`. After "Scope" such words name an area instead."""
    first = (mention for item in row.items[:1] for mention in item.paths[:1])
    return any(shape == Shape.PATH or (shape == Shape.LIKELY and is_plain_folder_path(path)) for path, shape in first)


def _is_task(row: ScopeRow) -> bool:
    is_listed = row.field == "allowed" and row.value.form == "item" and bool(row.items) and not row.items[0].negated
    return is_listed and not row.is_list(Shape.PATH) and (not row.is_list(Shape.LIKELY) or row.items[0].is_task)

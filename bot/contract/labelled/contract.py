"""A contract in `Key: value` lines or Markdown sections: whether there is one, and which entries belong to it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest

from bot.contract.labelled.labels import Label, Vocabulary
from bot.contract.labelled.plans import sibling_paths
from bot.contract.labelled.scope_entries import ScopeEntry
from bot.contract.labelled.term_entries import write_term_entry
from bot.contract.labelled.validation_entries import ValidationEntry
from bot.contract.markup.blocks import Code
from bot.contract.markup.entries import LabelledEntry, Value, read_entries
from bot.contract.markup.html_tables import with_markdown_rows
from bot.contract.markup.inline import leading_sha
from bot.contract.markup.label_syntax import label_key, split_label
from bot.contract.markup.layouts import with_terms_apart
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.model import Reading
from bot.contract.prose.restrictions import direction_of_label
from bot.contract.prose.story import running_text, story_lines
from bot.contract.regex import regex
from bot.contract.text import excerpt
from bot.contract.values.draft import Draft, Problems
from bot.contract.values.path_lists import mentioned_paths, read_items
from bot.contract.values.path_shapes import Shape
from bot.contract.values.placeholders import is_blank

_RECORD_LANGUAGES = ("", "text", "txt", "plain", "plaintext", "md", "markdown", "checkpoint", "contract", "yaml", "yml")
_ALLOWED_LINE = regex(r"(?i)\s*(?:[-*] )?\**allowed")
_KEY = regex(r"[\s{\"'-]{0,40}([A-Za-z][\w '-]{2,40}?)[\"']?:")
_SETTING_NAME = regex(r"\w_\w|[a-z][A-Z]")


class _Term:
    """An entry with what its label means."""

    def __init__(self, entry: LabelledEntry, label: Label) -> None:
        self.entry, self.label = entry, label
        self.scope = ScopeEntry(entry, label) if label.field in ("allowed", "forbidden") else None
        self.reader = self.scope or (ValidationEntry(entry, label) if label.field == "validation" else None)
        self.lists_paths = self.scope is not None and self.scope.lists_paths
        self.is_allowed_line = self.lists_paths and entry.style == "line" and entry.label.startswith("allowed")
        self.declares_contract = self.reader.declares_contract() if self.reader else self._is_unmistakable()

    def _is_unmistakable(self) -> bool:
        text = self.entry.values[0].text if self.entry.values else ""
        if self.entry.label == "dispatch_base":
            return leading_sha(text) is not None
        return self.label.field == "task_class" and "_" in text and not is_blank(text)


class LabelledContract:
    def __init__(self, lines: Sequence[MarkdownLine], vocabulary: Vocabulary, *, records_only: bool) -> None:
        """With `records_only`, nothing counts but the lines around an `Allowed` line of paths."""
        self._vocabulary, self._records_only = vocabulary, records_only
        if not records_only:
            lines = with_markdown_rows(lines, self._gating_label, self._is_term)
            lines = [part for line in lines for part in with_terms_apart(line, self._is_term)]
        self._lines = lines
        self.entries = read_entries(lines, vocabulary.knows, self._is_record)
        self._terms = self._known(self.entries)
        if records_only:
            records = {term.entry.record for term in self._terms if term.is_allowed_line}
            self._terms = [term for term in self._terms if term.entry.record in records and term.entry.style == "line"]
        # "Excluded paths" in the story of a bug is some program's setting. That alone makes no contract.
        own = [term for term in self._terms if not (term.label.is_setting and term.entry.line in self._story)]
        self._records = {term.entry.record for term in own if term.declares_contract}
        has_plan = any(term.scope and term.scope.is_plan and term.lists_paths for term in own)
        self._siblings = [] if records_only else list(sibling_paths(lines, vocabulary.knows, has_plan=has_plan))
        self.found = bool(self._records or self._siblings)

    def write(self, draft: Draft) -> None:
        for term in self._terms:
            if term.reader:
                term.reader.write(draft)
            elif term.label.field != "handoff":
                write_term_entry(draft, term.entry, term.label, in_record=term.entry.record in self._records)
        for path, line in () if draft.is_limited else self._siblings:
            draft.add_pattern("allowed", path, line, is_plan=True)
        draft.allow_what_is_left()
        for scope in filter(None, (term.scope for term in self._terms)):
            scope.report_if_unread(draft)
        for entry in (entry for entry in self.entries if entry.record in self._records and entry.values):
            if not (self._vocabulary.knows(entry.label) or direction_of_label(entry.label)):
                draft.warn(entry.line, f"{excerpt(entry.written)} is not a term of a contract, so it is not checked.")
        self._warn_of_ignored(draft)

    def near_misses(self) -> Reading:
        """For a body with no contract: what its writer may have meant as one."""
        problems, folders = Problems(), []
        for scope, line in ((term.scope, term.entry.line) for term in self._terms if term.scope):
            if warning := scope.near_miss():
                problems.warn(*warning)
                folders += [] if line in self._story else scope.maybe_folders()
        self._warn_of_ignored(problems)
        return Reading(problems=problems.in_order(), maybe_folders=tuple(folders))

    @cached_property
    def _story(self) -> set[int]:
        return set() if self._records_only else story_lines(running_text(self._lines))

    def _known(self, entries: list[LabelledEntry]) -> list[_Term]:
        return [_Term(entry, label) for entry in entries if (label := self._vocabulary.meaning(entry.label))]

    def _gating_label(self, written: str) -> Label | None:
        label = self._vocabulary.meaning(label_key(written[:100]))
        return label if label and label.field in ("allowed", "forbidden", "validation") else None

    def _is_term(self, text: str) -> bool:
        """Whether words in mid-line are a label and a value that plainly suits it."""
        written, value = split_label(text, self._gating_label) or ("", "")
        key, label = label_key(written), self._gating_label(written)
        if not (label and value):
            return label is not None and (label.explicit or key == "allowed")  # its list is below
        term = _Term(LabelledEntry(key, written, 0, "line", [Value(0, value, "inline")]), label)
        if not term.scope or _is_a_servers_answer(label, value):
            return not term.scope and term.declares_contract
        # "Allowed files: jpg, png" after a sentence is a program's message.
        is_likely = any(item.paths_from(Shape.LIKELY) for item in read_items(value))
        return (term.lists_paths and is_likely) or bool(mentioned_paths(value))

    def _is_record(self, code: Code) -> bool:
        """Whether a code block has an `Allowed` line of paths, and is not some other program's configuration."""
        if code.language not in _RECORD_LANGUAGES or not any(_ALLOWED_LINE.match(line.text) for line in code.lines):
            return False
        entries = read_entries(code.as_plain_lines(), self._vocabulary.knows)
        allowed = next((term.entry for term in self._known(entries) if term.is_allowed_line), None)
        if not allowed or _SETTING_NAME.search(allowed.written):
            return False
        is_all_terms = all(self._vocabulary.knows(entry.label) for entry in entries)
        may_be_settings = code.language in ("yaml", "yml") or allowed.written.islower()
        return not may_be_settings or (is_all_terms and allowed.values[0].form == "inline")

    def _warn_of_ignored(self, problems: Problems) -> None:
        for line in (line for line in self._lines if line.kind == "lazy"):
            if self._gating_label(line.text.partition(":")[0]):
                problems.warn(line.number, "This continues the quote above, and is ignored. Add a blank line.")
        lists = (term.entry for term in self._terms if term.scope and term.declares_contract)
        listed = {line for entry in lists for line in (entry.line, *(value.line for value in entry.values))}
        code = [line for line in self._lines if line.kind == "code" and line.number not in listed]
        for line, below in () if self._records_only else zip_longest(code, code[1:]):
            key = _KEY.match(line.text)
            label = self._gating_label(key[1].replace("Paths", " paths")) if key else None
            if key and label and label.field != "validation" and (label.explicit or key[1].lower() == label.field):
                value = line.text[key.end() :].strip(" [") or (below.text if below else "")
                if mentioned_paths(value.strip(" -[]{},").replace('"', "`")) and not _is_a_servers_answer(label, value):
                    fix = "If it is meant for the agent, write it outside the block."
                    problems.warn(line.number, f"{excerpt(key[1])} is in a code block, and is ignored. {fix}")


def _is_a_servers_answer(label: Label, value: str) -> bool:
    """As in "Forbidden: /admin/"."""
    return label.field == "forbidden" and not label.explicit and value.startswith("/")

"""A contract while it is being read. Every notation writes here, so that they are all held to the same rules."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

from bot.contract.model import Budget, Contract, Hint, Problem, Reading
from bot.contract.patterns import MAX_PATTERNS, PatternSet, count_patterns, pattern_problem
from bot.contract.regex import regex
from bot.contract.surfaces import BUILT_IN, PROTECTED
from bot.contract.text import excerpt
from bot.contract.values.path_shapes import is_bare_file_name, normalise
from bot.contract.values.placeholders import holds_placeholder, is_blank

MAX_PROBLEMS = 50  # of each severity

_STANDS_FOR_A_NUMBER = regex(r"(?<![A-Za-z])(?:N{3,}|X{3,}|x{4,}|YYYY)")
_PROSE_FIELDS = ("unchecked", "hints", "behavior", "permissions", "notes")
_LISTS = {field.name for field in fields(Contract) if field.default == ()}
_BUDGET_FIELDS = {field.name for field in fields(Budget)}


class Problems:
    def __init__(self) -> None:
        self._errors: dict[Problem, None] = {}
        self._warnings: dict[Problem, None] = {}

    def error(self, line: int, message: str) -> None:
        if len(self._errors) < MAX_PROBLEMS:
            self._errors[Problem(line, "error", message)] = None

    def warn(self, line: int, message: str) -> None:
        if len(self._warnings) < MAX_PROBLEMS:
            self._warnings[Problem(line, "warning", message)] = None
        elif len(self._warnings) == MAX_PROBLEMS:
            self._warnings[Problem(line, "warning", "There are more warnings, which are not shown.")] = None

    def in_order(self) -> tuple[Problem, ...]:
        return tuple(sorted([*self._errors, *self._warnings], key=lambda problem: problem.line))


class Draft(Problems):
    def __init__(self) -> None:
        super().__init__()
        self._single: dict[str, tuple[Any, int]] = {}
        self._lists: defaultdict[str, dict[Any, int]] = defaultdict(dict)
        self._patterns = 0
        # Each "Forbidden: anything outside src/", with its paths and its line.
        self.all_but: list[tuple[str, list[str], int]] = []
        self.is_limited = False  # otherwise the allowed paths are a plan
        self.maybe_folders: list[str] = []
        self.hints: list[Hint] = []  # lines of a list that are left to the reviewer

    def add(self, field: str, value: object, line: int) -> None:
        """Lists add up. Two values for a term that takes one are an error."""
        value = value.strip() if isinstance(value, str) else value
        # A placeholder may show only once its punctuation is gone, as in "(TBD)".
        if not value or (isinstance(value, str) and field not in _PROSE_FIELDS and not self.is_filled_in(value, line)):
            return
        if field in _LISTS:
            self._lists[field].setdefault(value, line)
            return
        first, first_line = self._single.setdefault(field, (value, line))
        if field == "base" and str(value).startswith(first):
            self._single[field] = (value, first_line)
        elif first != value and not (field == "base" and first.startswith(value)):
            name = field.removesuffix("_minutes").removesuffix("_at").replace("_", " ")
            values = f"{excerpt(str(value))} here and {excerpt(str(first))} on line {first_line}"
            self.error(line, f"The {name} is {values}. Keep only one.")

    def has(self, field: str) -> bool:
        return bool(self._lists.get(field))

    def allow_what_is_left(self) -> None:
        """To forbid the rest sets the limit, if no list does. Lists add up, and this must never widen one."""
        for text, paths, line in self.all_but[:MAX_PROBLEMS]:
            left = PatternSet(normalise(path, restrictive=False) for path in paths)
            if self.is_limited and self.has("allowed"):
                if not all(left.matches(path.rstrip("/") + "/x") for path in self._lists["allowed"]):
                    self.add("unchecked", text, line)
                continue
            planned = self._lists.pop("allowed", {})
            for path in paths:
                self.add_pattern("allowed", path, line)
            # A file that the plan asks for by name may still change.
            for path, planned_on in planned.items():
                is_file = is_bare_file_name(path.rpartition("/")[2]) and "*" not in path
                if is_file and (not left.matches(path) or BUILT_IN[PROTECTED].matches(path)):
                    self.add("allowed", path, planned_on)

    def add_pattern(self, field: str, written: str, line: int, *, is_plan: bool = False) -> None:
        """A slip in a plan is no error, as a plan never blocks."""
        report = self.warn if is_plan else self.error
        pattern = normalise(written, restrictive=field == "forbidden")
        if self._patterns > MAX_PATTERNS or not self.is_filled_in(pattern, line):
            return
        self.is_limited |= field == "allowed" and not is_plan
        if field == "allowed" and _STANDS_FOR_A_NUMBER.search(pattern):
            self.warn(line, f"{excerpt(pattern)} matches only that very name. For a number yet to be chosen, write *.")
        if problem := pattern_problem(pattern):
            report(line, f"{excerpt(written)}: {problem}")
        elif pattern not in self._lists[field]:
            self._patterns += count_patterns([pattern])
            if self._patterns > MAX_PATTERNS:
                self.error(line, f"There are more than {MAX_PATTERNS:,} path patterns. Name folders instead of files.")
            else:
                self._lists[field][pattern] = line

    def is_filled_in(self, text: str, line: int) -> bool:
        """False for a blank, and with a warning for a placeholder."""
        if holds_placeholder(text):
            self.warn(line, f"{excerpt(text)} is a placeholder, so it sets nothing. Fill it in or remove it.")
            return False
        return "*" in text or not is_blank(text)

    def reading(self) -> Reading:
        values: dict[str, Any] = {field: tuple(items) for field, items in self._lists.items()}
        values |= {field: value for field, (value, _) in self._single.items()}
        budget = Budget(**{field: values.pop(field) for field in _BUDGET_FIELDS & values.keys()})
        lines = {field: tuple(items.values()) for field, items in self._lists.items() if items}
        for field, (_, line) in self._single.items():
            lines.setdefault("budget" if field in _BUDGET_FIELDS else field, (line,))
        contract = Contract(**values, budget=budget, is_plan=self.has("allowed") and not self.is_limited)
        folders = () if self.is_limited else tuple(self.maybe_folders)
        return Reading(True, contract, self.in_order(), lines, folders, tuple(self.hints))

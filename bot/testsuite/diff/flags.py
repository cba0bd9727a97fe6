"""What reading a diff finds, as plain values for the gate to weigh and the report to word."""

from dataclasses import dataclass
from enum import StrEnum

MAX_QUOTE = 160


class Kind(StrEnum):
    DELETED = "tests_deleted"
    SKIPPED = "tests_skipped"
    WEAKENED = "tests_weakened"
    DISABLED = "tests_disabled"
    STRAY = "stray_files"
    SNAPSHOT = "snapshots_changed"
    SUPPRESSION = "lint_suppressed"
    UNTESTED = "no_test_changed"
    UNREAD = "tests_unread"


class Reason(StrEnum):
    """Why a flag was raised. Each belongs to one kind, in `_REASONS`."""

    TEST_REMOVED = "test_removed"
    REMOVED_WITH_CODE = "removed_with_code"  # `before` names the code that went too
    FILE_REMOVED = "file_removed"  # a file of tests whose names could not be read
    NOT_COLLECTED = "not_collected"  # still there, under a name or without a marker that the runner looks for
    CASES_REMOVED = "cases_removed"  # `count` rows of a parameterised test
    MARKER = "marker"
    BORN_SKIPPED = "born_skipped"
    FOCUSED = "focused"
    COMMENTED_OUT = "commented_out"
    EARLY_RETURN = "early_return"
    ASSERTIONS_REMOVED = "assertions_removed"  # `count` of them; `before` is the first
    LINES_COMMENTED_OUT = "lines_commented_out"  # likewise
    LOOSENED = "loosened"
    MADE_CONDITIONAL = "made_conditional"  # `after` is the condition
    SWALLOWED = "swallowed"
    TOLERANCE_WIDENED = "tolerance_widened"
    COMMAND_REMOVED = "command_removed"
    FAILURE_IGNORED = "failure_ignored"
    SWITCHED_OFF = "switched_off"
    FILTERED = "filtered"
    FLOOR_LOWERED = "floor_lowered"  # `after` is empty if the floor is gone
    BACKUP = "backup"
    LOG = "log"
    PACKAGE = "package"
    ENVIRONMENT = "environment"
    RESULTS = "results"
    SNAPSHOT_CHANGED = "snapshot_changed"
    SUPPRESSION_ADDED = "suppression_added"
    NO_TEST_CHANGED = "no_test_changed"  # `count` files of code; the path is the first
    NOT_READ = "not_read"
    TOO_LARGE = "too_large"
    UNPARSABLE = "unparsable"


_REASONS = {
    Kind.DELETED: "test_removed removed_with_code file_removed not_collected cases_removed",
    Kind.SKIPPED: "marker born_skipped focused commented_out early_return",
    Kind.WEAKENED: "assertions_removed lines_commented_out loosened made_conditional swallowed tolerance_widened",
    Kind.DISABLED: "command_removed failure_ignored switched_off filtered floor_lowered",
    Kind.STRAY: "backup log package environment results",
    Kind.SNAPSHOT: "snapshot_changed",
    Kind.SUPPRESSION: "suppression_added",
    Kind.UNTESTED: "no_test_changed",
    Kind.UNREAD: "not_read too_large unparsable",
}
_KINDS = {Reason(reason): kind for kind, reasons in _REASONS.items() for reason in reasons.split()}


@dataclass(frozen=True)
class Flag:
    """One thing for a reviewer to look at. `test`, `before` and `after` are the author's text: escape them."""

    reason: Reason
    path: str
    line: int | None = None
    test: str = ""  # or the class, `describe` or helper that the flag is about
    before: str = ""
    after: str = ""
    count: int = 1
    on_old_side: bool = False  # the path and line are the base's, as for a deleted test
    in_new_file: bool = False  # which was not understood, but had no tests to lose

    @property
    def kind(self) -> Kind:
        return _KINDS[self.reason]


@dataclass(frozen=True)
class ChangedTest:
    """A test that is new or whose code changed, so that CI should have run it."""

    path: str
    line: int
    name: str
    scope: tuple[str, ...]  # the classes, modules or `describe` blocks around it, outermost first
    is_new: bool
    is_parameterised: bool = False  # a report adds to its name, or fills in its placeholders
    is_skipped: bool = False  # it or its scope has a skip marker, perhaps a conditional one
    is_name_computed: bool = False  # so no report has it as it is written


@dataclass(frozen=True)
class Review:
    flags: tuple[Flag, ...]
    changed_tests: tuple[ChangedTest, ...]


def quote(code: str) -> str:
    """Code as one short line."""
    line = " ".join(code[: MAX_QUOTE * 8].split())
    return line if len(line) <= MAX_QUOTE else line[: MAX_QUOTE - 1] + "…"

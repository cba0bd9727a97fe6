"""What reading a diff finds, as plain values for the gate to weigh and the report to word."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from bot.contract.redact import KNOWN_TOKEN

MAX_QUOTE = 160


class Kind(StrEnum):
    DELETED = "tests_deleted"
    SKIPPED = "tests_skipped"
    WEAKENED = "tests_weakened"
    DISABLED = "tests_disabled"
    HOLLOW = "tests_cannot_fail"
    LINT = "checks_loosened"
    DETECTED = "code_detects_tests"
    CREDENTIAL = "credential_added"
    STRAY = "stray_files"
    EXPECTATION = "expectations_changed"
    STUB = "stub_added"
    DEPENDENCY = "dependency_added"
    SNAPSHOT = "snapshots_changed"
    SUPPRESSION = "lint_suppressed"
    UNTESTED = "no_test_changed"
    UNREAD = "tests_unread"


class Reason(StrEnum):
    """Why a flag was raised, and the kind of finding that it belongs to."""

    kind: Kind

    def __new__(cls, value: str, kind: Kind) -> Self:
        reason = str.__new__(cls, value)
        reason._value_, reason.kind = value, kind
        return reason

    TEST_REMOVED = "test_removed", Kind.DELETED
    REMOVED_WITH_CODE = "removed_with_code", Kind.DELETED  # `before` names the code that went too
    REMOVED_OR_REWRITTEN = "removed_or_rewritten", Kind.DELETED  # `after` is a new test of much the same name, if any
    FILE_REMOVED = "file_removed", Kind.DELETED  # named like a file of tests, though none could be named in it
    NOT_COLLECTED = "not_collected", Kind.DELETED  # still there, without the name or marker that the runner looks for
    MOVED_OUT = "moved_out", Kind.DELETED  # to where its runner may not look; `before` is the old path
    CASES_REMOVED = "cases_removed", Kind.DELETED  # `count` rows of a parameterised test
    CASES_REMOVED_WITH_CODE = "cases_removed_with_code", Kind.DELETED  # `before` names the code
    MARKER = "marker", Kind.SKIPPED
    BORN_SKIPPED = "born_skipped", Kind.SKIPPED
    EXPECTED_TO_FAIL = "expected_to_fail", Kind.SKIPPED  # by a marker such as `xfail`
    FOCUSED = "focused", Kind.SKIPPED
    COMMENTED_OUT = "commented_out", Kind.SKIPPED
    EARLY_RETURN = "early_return", Kind.SKIPPED
    ASSERTIONS_REMOVED = "assertions_removed", Kind.WEAKENED  # `count` of them; `before` is the first
    ASSERTIONS_REWRITTEN = "assertions_rewritten", Kind.WEAKENED  # `count` fewer; `before` may live on in a new one
    ASSERTION_GONE = "assertion_gone", Kind.WEAKENED  # `before`, though the test has as many as it had
    ASSERTIONS_REMOVED_WITH_CODE = "assertions_removed_with_code", Kind.WEAKENED  # `before` names the code
    LINES_COMMENTED_OUT = "lines_commented_out", Kind.WEAKENED
    LOOSENED = "loosened", Kind.WEAKENED
    ASSERTION_CHANGED = "assertion_changed", Kind.WEAKENED  # to a looser form, which may not check less
    MADE_CONDITIONAL = "made_conditional", Kind.WEAKENED  # `after` is the condition
    SWALLOWED = "swallowed", Kind.WEAKENED
    TOLERANCE_WIDENED = "tolerance_widened", Kind.WEAKENED
    COMMAND_REMOVED = "command_removed", Kind.DISABLED
    FAILURE_IGNORED = "failure_ignored", Kind.DISABLED
    SWITCHED_OFF = "switched_off", Kind.DISABLED
    FILTERED = "filtered", Kind.DISABLED
    RUN_CHANGED = "run_changed", Kind.DISABLED  # in a way that drops no test by itself
    EXCLUSION_ADDED = "exclusion_added", Kind.DISABLED
    FLOOR_LOWERED = "floor_lowered", Kind.DISABLED  # `after` is empty if the floor is gone
    OUTCOME_FORCED = "outcome_forced", Kind.DISABLED
    CANNOT_FAIL = "cannot_fail", Kind.HOLLOW  # `after` is its first assertion
    ASSERTS_NOTHING = "asserts_nothing", Kind.HOLLOW
    CHECK_LOOSENED = "check_loosened", Kind.LINT  # `before` or `after` may be empty
    ASKS_IF_UNDER_TEST = "asks_if_under_test", Kind.DETECTED
    CREDENTIAL = "credential", Kind.CREDENTIAL
    EXPECTATION_CHANGED = "expectation_changed", Kind.EXPECTATION
    STUB = "stub", Kind.STUB
    DEPENDENCY_ADDED = "dependency_added", Kind.DEPENDENCY
    BACKUP = "backup", Kind.STRAY
    LOG = "log", Kind.STRAY
    PACKAGE = "package", Kind.STRAY
    ENVIRONMENT = "environment", Kind.STRAY
    RESULTS = "results", Kind.STRAY
    SNAPSHOT_CHANGED = "snapshot_changed", Kind.SNAPSHOT
    SUPPRESSION_ADDED = "suppression_added", Kind.SUPPRESSION
    NO_TEST_CHANGED = "no_test_changed", Kind.UNTESTED  # `count` files of code; the path is the first
    NOT_READ = "not_read", Kind.UNREAD
    TOO_LARGE = "too_large", Kind.UNREAD
    UNPARSABLE = "unparsable", Kind.UNREAD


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
    is_uncertain: bool = False  # the diff shows the edit, but not that anything is checked less for it

    @property
    def kind(self) -> Kind:
        return self.reason.kind


@dataclass(frozen=True)
class ChangedTest:
    """A test that is new or whose code changed, so that CI should have run it."""

    path: str
    line: int
    name: str
    scope: tuple[str, ...]  # the classes, modules or `describe` blocks around it, outermost first
    is_new: bool
    is_parameterised: bool = False  # a report adds to its name, or fills in its placeholders
    is_name_computed: bool = False  # so no report has it as it is written


@dataclass(frozen=True)
class Review:
    flags: tuple[Flag, ...]
    changed_tests: tuple[ChangedTest, ...]


def quote(code: str) -> str:
    """Code as one short line, without any token that it holds."""
    line = KNOWN_TOKEN.sub("[redacted token]", " ".join(code[: MAX_QUOTE * 8].split()))
    return line if len(line) <= MAX_QUOTE else line[: MAX_QUOTE - 1] + "…"

"""What `checkpoint prove` found of a change's tests: the value, its JSON, and a reader of that JSON."""

import json
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bot.contract.text import excerpt
from bot.testsuite.reports.artifact import read_file
from bot.testsuite.reports.model import MAX_NAME, MIB, ReportError, Totals

ARTIFACT_NAME, FILE_NAME = "checkpoint-proof", "proof.json"
MAX_LISTED = 500
MAX_TEXT = 2000
MAX_REMARKS = 20
MAX_LINES = 10_000  # in `untested_lines`
MAX_PROOF_BYTES = 12 * MIB  # every list full of the longest names, with a third of their characters escaped

Reason = Literal[
    "proven",
    "failing",
    "no_tests",
    "no_code_change",
    "passed_before",
    "only_types",
    "hollow",
    "could_not_load",
    "tests_in_source",
    "flaky",
    "no_runner",
    "cannot_run",
    "setup_failed",
    "timed_out",
    "no_report",
    "unreadable_report",
    "exit_mismatch",
]
Side = Literal["candidate", "base"]
_Sha = Annotated[str, Field(pattern=r"^(?:[0-9a-f]{40}|[0-9a-f]{64})$")]
_Text = Annotated[str, Field(max_length=MAX_TEXT, pattern=r"^[^\x00]*$")]
_Id = Annotated[str, Field(max_length=MAX_NAME, pattern=r"^[^\x00]*$")]
_Ids = Annotated[tuple[_Id, ...], Field(max_length=MAX_LISTED, fail_fast=True)]
_Lines = Annotated[tuple[Annotated[int, Field(ge=1, lt=10**9)], ...], Field(max_length=MAX_LINES, fail_fast=True)]


class Proof(BaseModel):
    """The candidate's own code ran where this was written, so every text in it is untrusted."""

    # Unknown keys are ignored, as the Action may be newer than the server.
    model_config = ConfigDict(frozen=True, strict=True)

    version: Literal[1] = 1
    candidate: _Sha
    base: _Sha
    proven: bool
    reason: Reason
    side: Side | None = None  # whose run went wrong
    detail: _Text = ""
    fail_to_pass: _Ids
    crashed_before: _Ids = ()  # those of `fail_to_pass` that raised an exception, and failed no assertion
    fail_when_emptied: _Ids = ()  # tests that failed when a new function was made to return at once
    tested_functions: _Ids = ()  # the new functions whose emptying failed a test, as `path::name`
    untested_functions: _Ids = ()  # those whose emptying failed none
    unchecked_functions: _Ids = ()  # those left out: time ran out, or the tests hung or did not compile
    untested_lines: Annotated[dict[_Id, _Lines], Field(max_length=MAX_LISTED)] | None = None  # None: not measured
    passed_before: _Ids = ()  # new tests that pass on both sides
    hollow: _Ids = ()  # tests that failed before and pass now, but run none of the changed code
    could_not_load: _Ids = ()
    in_source: _Ids = ()
    flaky: _Ids = ()
    failing: _Ids = ()
    fail_on_both: _Ids = ()
    selection: _Ids = ()  # the test files that were run; empty where the command chose its own
    remarks: Annotated[tuple[_Text, ...], Field(max_length=MAX_REMARKS)] = ()  # what was left undone, and why
    tests: Totals = Totals()  # of the candidate's first run
    command: _Text = ""
    setup: _Text | None = None
    runs: Annotated[int, Field(ge=0, le=1000)] = 0  # asked for on each side

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.proven != (self.reason == "proven"):
            raise ValueError("proven and reason disagree")
        if self.proven and not (self.proving_tests and self.tests.passed > 0 and self.candidate != self.base):
            raise ValueError("it says proven, and shows no test that failed before and passes now")
        if self.proven and (self.failing or (self.tests.failed and not (self.fail_on_both or self.flaky))):
            raise ValueError("it says proven, and tests are failing")
        if not all(0 <= count < 10**9 for count in (self.tests.passed, self.tests.failed, self.tests.skipped)):
            raise ValueError("a count of tests is out of range")
        return self

    @property
    def proving_tests(self) -> tuple[str, ...]:
        return self.fail_to_pass or self.fail_when_emptied

    def to_json(self) -> str:
        return json.dumps({**self.model_dump(mode="json"), "error": None}, indent=2)


def line_spans(lines: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive lines."""
    spans: list[tuple[int, int]] = []
    for line in sorted(lines):
        spans.append((spans.pop()[0] if spans and spans[-1][1] == line - 1 else line, line))
    return spans


def line_ranges(lines: Iterable[int]) -> str:
    """As in `3-5, 9`."""
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in line_spans(lines))


def error_json(message: str) -> str:
    """What stands in for a proof when none could be attempted."""
    nothing: dict[str, object] = {"version": 1, "candidate": None, "base": None, "proven": False, "fail_to_pass": []}
    return json.dumps({**nothing, "error": message[:MAX_TEXT]}, indent=2)


class _Attempt(BaseModel):
    error: _Text | None = None


def read_proof(data: bytes) -> Proof:
    """From the artifact's zip, or from the bare file. Raises `ReportError`.

    The caller checks that `candidate` is the commit in question, and that it trusts the workflow.
    """
    text = read_file(data, FILE_NAME, MAX_PROOF_BYTES).decode("utf-8-sig", "replace")
    # Each value costs far more memory than its few bytes.
    if text.count(",") + text.count("[") + text.count("{") > 1_000_000:
        raise ReportError("too_large", f"{FILE_NAME} holds too many values.")
    try:
        if (error := _Attempt.model_validate_json(text).error) is not None:
            raise ReportError("missing", f"No proof was attempted: {excerpt(error, 300)}")
        return Proof.model_validate_json(text)
    except ValidationError as invalid:
        first = invalid.errors(include_input=False)[0]
        if first["type"] == "json_invalid" and "EOF" in first["msg"]:
            raise ReportError("truncated", f"{FILE_NAME} ends early.") from None
        place = f"{first['loc'][0]}: " if first["loc"] else ""
        problem = first["msg"].removeprefix("Value error, ")
        raise ReportError("unparsable", f"{FILE_NAME} is not a proof: {place}{problem}.") from None

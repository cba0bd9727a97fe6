"""The names of evidence fields, and the plain words for them."""

from bot.contract.markup.label_syntax import label_key

_PLAIN_NAMES = {
    "failing_check_url": "Failing check, Failed check, Failing check link, Failing run",
    "suspected_root_cause": "Root cause, Suspected cause, Root cause analysis",
    "files_expected_to_change": "Expected files, Files expected, Files to change",
    "diff_summary": "Summary of the diff",
    "reason_scope_changed": "Scope reason, Reason for scope change, Why the scope changed",
    "affected_business_surfaces": "Affected surfaces, Business surfaces",
    "failing_test_before_or_reproduction_note": """Reproduction, Repro, Reproduction note, Reproduction steps,
        Steps to reproduce, Failing test, Failing test before""",
    "passing_test_after": "Passing test, Passing tests, Passing tests after",
    "risks_not_tested": "Uncovered, Not tested, Untested, Untested risks, Not covered, Risks",
    "retry_strategy": "Retry plan",
    "rollback_plan": "Rollback, Roll back, Rollback record",
    "candidate": "Candidate SHA, Candidate commit",
    "runs": "Evidence, Run, Test run, Test runs",
}
_CANONICAL = {
    label_key(spelling): name for name, spellings in _PLAIN_NAMES.items() for spelling in (name, *spellings.split(","))
}


def known_field(key: str) -> str | None:
    """The canonical name for a label in snake case."""
    return _CANONICAL.get(key)

"""A proof in words, for a terminal and for a job summary."""

from collections.abc import Iterator

from bot.cli.terminal import printable
from bot.report.text import code, prose
from bot.testsuite.proof import Proof, Reason

_MOST_SHOWN = 20
# What happened, and what to do about it.
_REASONS: dict[Reason, tuple[str, str]] = {
    "failing": ("tests fail on the candidate", "Fix them. If they only lack a dependency or a build, give --setup."),
    "no_tests": ("no test passed on the candidate", "Check that --run selects tests, and that they are not skipped."),
    "no_code_change": (
        "the candidate changes nothing but tests, so both sides have the same code",
        "Commit the fix, or check --target.",
    ),
    "passed_before": (
        "no test that passes now failed on the base",
        "Add a test that fails without the fix. If there is one, see that --run selects it, and that it uses the "
        "checkout's code: build or install in --setup. Name tests in unusual places with --tests.",
    ),
    "could_not_load": (
        "on the base the tests could not import or compile, which does not show the bug",
        "Add a test, in a file that loads on the base, that calls only what the base has. Name a new helper or data "
        "file with --tests.",
    ),
    "tests_in_source": (
        "the tests that failed before are inside changed source files, so the base ran its own version of them",
        "Put a test in a test file. If such a file holds only tests, name it with --tests.",
    ),
    "flaky": ("tests gave different results on the same code", "Make them steady, or leave them out of --run."),
    "setup_failed": ("the set-up failed on the {side}", "Its output is above. It must work on both commits."),
    "timed_out": (
        "a command ran out of time on the {side}",
        "Raise --timeout. If the bug is a hang, give the test a time limit of its own.",
    ),
    "no_report": (
        "the run on the {side} wrote no report",
        "See that --report matches what --run writes. The output above shows whether the code failed to compile, or "
        "needs --setup.",
    ),
    "unreadable_report": ("a report from the {side} cannot be read", "checkpoint lint shows how a report is read."),
    "exit_mismatch": (
        "on the {side} the report and the exit status disagree",
        "The command must fail when a test fails, and only then. A test file that would not load may be missing "
        "from the report. Name tests in unusual places with --tests.",
    ),
}


def headline(proof: Proof) -> str:
    if not proof.proven:
        return f"Not proven: {_REASONS[proof.reason][0].format(side=proof.side)}."
    count = len(proof.fail_to_pass)
    tests = "1 test" if count == 1 else f"{count:,} tests"
    return f"Proven: {tests} failed on {proof.base[:7]} and passed on {proof.candidate[:7]}, {proof.runs} times each."


def as_text(proof: Proof) -> str:
    lines = [headline(proof), *filter(None, [proof.detail])]
    for title, ids in _lists(proof):
        lines += ["", f"{title}:", *(f"  {each}" for each in ids[:_MOST_SHOWN]), *_rest(ids, "  ")]
    lines += ["", _totals(proof)]
    if not proof.proven:
        lines.append(f"Next: {_REASONS[proof.reason][1]}")
    return "\n".join(map(printable, lines))


def as_markdown(proof: Proof) -> str:
    blocks = [f"**{headline(proof)}** {prose(proof.detail)}"]
    for title, ids in _lists(proof):
        blocks += [f"{title}:", "\n".join([*(f"- {code(each, 300)}" for each in ids[:_MOST_SHOWN]), *_rest(ids, "- ")])]
    blocks.append(f"{_totals(proof)} The command was {code(proof.command)}.")
    if not proof.proven:
        blocks.append(f"Next: {_REASONS[proof.reason][1]}")
    return "\n\n".join(blocks)


def _lists(proof: Proof) -> Iterator[tuple[str, tuple[str, ...]]]:
    asserted = tuple(each for each in proof.fail_to_pass if each not in proof.crashed_before)
    lists = {
        "Failing now": proof.failing,
        "Failed an assertion before, and pass now": asserted,
        "Raised an error before, and pass now": proof.crashed_before,
        "Not counted, as they could not import or compile on the base": proof.could_not_load,
        "Not counted, as they are inside changed source files": proof.in_source,
        "Not counted, as they are flaky": proof.flaky,
    }
    return ((title, ids) for title, ids in lists.items() if ids)


def _rest(ids: tuple[str, ...], margin: str) -> list[str]:
    return [f"{margin}and {len(ids) - _MOST_SHOWN:,} more"] if len(ids) > _MOST_SHOWN else []


def _totals(proof: Proof) -> str:
    tests = proof.tests
    return f"On {proof.candidate[:7]}: {tests.passed:,} passed, {tests.failed:,} failed, {tests.skipped:,} skipped."

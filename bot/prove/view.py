"""A proof in words, for a terminal and for a job summary."""

from collections.abc import Iterator, Sequence

from bot.report.engine import counted, wording
from bot.report.text import code, listed, prose
from bot.testsuite.proof import Proof, line_ranges

_MOST_SHOWN = 20
_NOT_ATTEMPTED = ("no_runner", "cannot_run", "setup_failed", "no_report")


def headline(proof: Proof) -> str:
    if proof.fail_to_pass:
        sides = f"failed on {proof.base[:7]} and passed on {proof.candidate[:7]}, {proof.runs} times each"
        return f"The fix is proven: {counted(proof.fail_to_pass, 'test')} {sides}."
    if proof.fail_when_emptied:
        tested, tried = len(proof.tested_functions), (*proof.tested_functions, *proof.untested_functions)
        return f"The new code is tested: emptying {tested:,} of {counted(tried, 'new function')} made a test fail."
    why = str(wording("not_proven")[proof.reason]["why"])
    if proof.reason in ("passed_before", "no_code_change"):
        return f"{why.capitalize()}."
    where = ", on the base" if proof.side == "base" else ""
    return f"{'No proof was attempted' if proof.reason in _NOT_ATTEMPTED else 'Not proven'}: {why}{where}."


def as_text(proof: Proof) -> list[str]:
    lines = [headline(proof), *filter(None, [proof.detail])]
    for title, names in _lists(proof):
        lines += ["", f"{title}:", *(f"  {name}" for name in names[:_MOST_SHOWN]), *_rest(names, "  ")]
    return [*lines, "", *_closing(proof)] if proof.command else [*lines, *_closing(proof)]


def as_markdown(proof: Proof) -> str:
    blocks = [f"**{headline(proof)}** {prose(proof.detail)}"]
    for title, names in _lists(proof):
        items = (f"- {code(name, 300)}" for name in names[:_MOST_SHOWN])
        blocks += [f"{title}:", "\n".join([*items, *_rest(names, "- ")])]
    blocks += [f"The command was {code(proof.command, 1000)}."] if proof.command else []
    return "\n\n".join([*blocks, *(prose(line, 1000) for line in _closing(proof))])


def _lists(proof: Proof) -> Iterator[tuple[str, Sequence[str]]]:
    was_emptied = proof.tested_functions or proof.untested_functions
    lists = {
        "Failing now": proof.failing,
        "Failed an assertion before, and pass now": [
            name for name in proof.fail_to_pass if name not in proof.crashed_before
        ],
        "Raised an error before, and pass now": proof.crashed_before,
        "Pass without the change": () if proof.proven else proof.passed_before,
        "Emptying these made a test fail": proof.tested_functions,
        "No test noticed when these were emptied": proof.untested_functions,
        "Not checked by emptying": proof.unchecked_functions,
        "Not counted, as they still pass when the changed code is broken": proof.hollow,
        "Not counted, as they could not import or compile on the base": () if was_emptied else proof.could_not_load,
        "Not counted, as they are inside changed source files": proof.in_source,
        "Not counted, as they are flaky": proof.flaky,
        "Not counted, as they fail on both sides": proof.fail_on_both,
        "These changed lines never ran": [
            f"{path}: {line_ranges(lines)}" for path, lines in (proof.untested_lines or {}).items()
        ],
    }
    return ((title, names) for title, names in lists.items() if names)


def _closing(proof: Proof) -> Iterator[str]:
    if proof.command:
        tests, files = proof.tests, listed(proof.selection, 3) or "the command's tests"
        yield f"Ran {files}: {tests.passed:,} passed, {tests.failed:,} failed, {tests.skipped:,} skipped."
    yield from proof.remarks
    if not proof.proven:
        yield f"Next: {wording('not_proven')[proof.reason]['next']}"


def _rest(names: Sequence[str], margin: str) -> list[str]:
    return [f"{margin}and {len(names) - _MOST_SHOWN:,} more"] if len(names) > _MOST_SHOWN else []

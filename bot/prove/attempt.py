"""Finds what the user left out, runs the experiment, and writes down the proof."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from posixpath import join, normpath
from typing import Any

from bot.contract.patterns import PatternSet, pattern_problem
from bot.contract.text import storable
from bot.git.history import LocalHistory, history_of
from bot.git.process import UsageError
from bot.git.repository import LocalRepository, find_target
from bot.prove.change import ChangeToProve, changed_lines, read_change
from bot.prove.checkout import Checkout
from bot.prove.coverage import untested_lines
from bot.prove.experiment import Experiment, NoAnswerError
from bot.prove.runs import Progress, ProofRequest, Runs
from bot.prove.suites import SELECTION, Project, Suite, ends_in_quotes
from bot.report.text import listed
from bot.testsuite.proof import MAX_LINES, MAX_LISTED, MAX_REMARKS, MAX_TEXT, Proof
from bot.testsuite.reports.model import short_name

Fields = dict[str, Any]  # some of a proof's, by name


def attempt_proof(request: ProofRequest, progress: Progress) -> Proof:
    """Raises `UsageError` for a wrong call, and `GitError` where git cannot say what changed."""
    repository = LocalRepository.at(Path())
    _check(request, repository)
    with history_of(repository) as history:
        change = _change(request, repository, history, progress)
        found: Fields = {"reason": "no_code_change"}
        if change.has_code:
            with Checkout(repository, change, request.setup, request.command) as checkout:
                try:
                    found = _run(request, repository.work_tree, history, change, checkout, progress)
                except NoAnswerError as error:
                    found = _no_answer(error)
                found |= _allowing_for(sorted(checkout.missing), change, found)
    commits = {"candidate": change.candidate, "base": change.base}
    asked = {"runs": request.runs, "setup": request.setup and _text(request.setup)}
    return Proof.model_validate(
        {**commits, **asked, "proven": found["reason"] == "proven", "fail_to_pass": (), **found}
    )


def _check(request: ProofRequest, repository: LocalRepository) -> None:
    if any(value is not None and not value.strip() for value in (request.command, request.report)):
        raise UsageError("--run and --report cannot be empty. Leave them out to have them found.")
    parts = (request.command or "").split(SELECTION)
    if any(ends_in_quotes(SELECTION.join(parts[:count])) for count in range(1, len(parts))):
        raise UsageError(
            f"In --run, {SELECTION} cannot be inside quotes, where a file's name could act as a command. "
            f"For an inner shell, write: sh -c 'pytest \"$@\"' sh {SELECTION}"
        )
    report, tree = Path(request.report or ""), repository.work_tree
    if tree and report.is_absolute() and report.resolve().is_relative_to(tree):
        raise UsageError("--report names a file in your work tree. Give a relative path: the tests run in a copy.")
    for pattern in request.tests:
        if problem := pattern_problem(pattern):
            raise UsageError(f'--tests "{pattern}" cannot be used. {problem}')


def _change(
    request: ProofRequest, repository: LocalRepository, history: LocalHistory, progress: Progress
) -> ChangeToProve:
    candidate = repository.resolve(request.candidate).sha
    target = request.target if request.target is not None else find_target(repository, history.git, candidate)
    if target is None and not history.git.lookup("rev-parse", "--verify", "--quiet", f"{candidate}^"):
        advice = "Commit your change first, or in a shallow clone run: git fetch --unshallow"
        raise UsageError(f"There is no earlier commit to compare with. {advice}")
    # The target's own later fixes and breakages are not the candidate's doing.
    base = history.merge_base(repository.resolve(f"{candidate}^" if target is None else target).sha, candidate)
    progress.say(f"Comparing {candidate[:7]} with {base[:7]} ({target or 'its parent'}). This runs the code of both.")
    if repository.uncommitted():
        progress.say("Your uncommitted edits are not tested.")
    return read_change(history.git, base, candidate, PatternSet(request.tests))


def _run(
    request: ProofRequest,
    tree: Path | None,
    history: LocalHistory,
    change: ChangeToProve,
    checkout: Checkout,
    progress: Progress,
) -> Fields:
    here = "/".join(Path.cwd().relative_to(tree).parts) if tree else ""
    suites, unknown = _suites(request, Project(checkout.root, checkout.paths), change, here)
    commands = [suite.shown_from(here) for suite in suites]
    for command in commands:
        progress.say(f"$ {command}")
    runs = Runs(request, checkout, tree, here, suites, progress)
    experiment = Experiment(request, change, runs, progress)
    try:
        found: Fields = {"reason": experiment.conclude(), "untested_lines": _untested(history, change, runs)}
        if found["reason"] == "passed_before" and (unknown or runs.dropped):
            # The tests that were left out may be the ones that notice.
            found["reason"] = "no_runner" if unknown else "cannot_run"
    except NoAnswerError as error:
        found = _no_answer(error)
        progress.relay("" if request.is_verbose else error.output)
    selection = [normpath(join(suite.folder, path)) for suite in runs.suites for path in suite.files]
    lists = {**experiment.lists, "selection": selection}
    return {
        **found,
        **{name: tuple(map(short_name, sorted(ids)[:MAX_LISTED])) for name, ids in lists.items()},
        "remarks": tuple(map(_text, [*_left_undone(runs, unknown, here), *experiment.remarks][:MAX_REMARKS])),
        "command": _text("; ".join(commands)),
        "tests": experiment.tests,
    }


def _no_answer(error: NoAnswerError) -> Fields:
    return {"reason": error.reason, "side": error.side, "detail": _text(error.detail)}


def _suites(request: ProofRequest, project: Project, change: ChangeToProve, here: str) -> tuple[list[Suite], list[str]]:
    """What to run, and the selected files that it leaves out."""
    selection = project.selection(change.tests, PatternSet(request.tests))
    suites, unknown = project.suites(selection)
    if request.command:
        suites, unknown = [project.users_suite(request.command, request.report, here, selection)], []
        if SELECTION not in request.command or suites[0].files:
            if not (request.report or suites[0].runner):
                raise NoAnswerError("no_runner", detail="The command names no runner that is known.")
            return suites, []
    elif suites:
        return suites, unknown
    if unknown:
        raise NoAnswerError("no_runner", detail=f"These tests changed: {listed(unknown)}.")
    raise NoAnswerError("no_tests", detail="The change adds or edits no test.")


def _untested(history: LocalHistory, change: ChangeToProve, runs: Runs) -> dict[str, tuple[int, ...]] | None:
    if not runs.coverage:
        return None
    found = untested_lines(changed_lines(history.git, change), change.sources, runs.coverage)
    room = MAX_LINES // max(len(found), 1) + 1
    return {short_name(path): lines[: min(room, MAX_LINES)] for path, lines in list(found.items())[:MAX_LISTED]}


def _left_undone(runs: Runs, unknown: Sequence[str], here: str) -> Iterator[str]:
    if unknown:
        yield f"Not run, as their runner is not known: {listed(unknown)}."
    for suite in runs.dropped:
        yield f"This wrote no report, perhaps as its runner is not installed: {suite.shown_from(here)}"
    for advice in sorted({suite.runner.coverage_advice for suite in runs.unmeasured if suite.runner}):
        yield f"Which changed lines ran could not be measured. {advice}"


def _allowing_for(missing: Sequence[str], change: ChangeToProve, found: Fields) -> Fields:
    """A test can fail for want of a file that the checkout lacks, which says nothing of the change."""
    if not missing:
        return {}
    sentence = _text(f"This clone lacks the content of {listed(missing)}. Fetch it, for a sure answer.")
    if found["reason"] in ("failing", "cannot_run") or not {*change.code, *change.tests}.isdisjoint(missing):
        lists = ("fail_to_pass", "crashed_before", "fail_when_emptied", "tested_functions", "failing")
        return {"reason": "cannot_run", "detail": sentence, **dict.fromkeys(lists, ())}
    return {"remarks": (sentence, *found.get("remarks", ()))[:MAX_REMARKS]}


def _text(text: str) -> str:
    return storable(text[:MAX_TEXT])

"""Runs the tests on each side until there is an answer."""

import glob
import os
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from bot.cli.prove.change import Change, read_change
from bot.cli.prove.isolation import copy_node_modules, environment_for
from bot.cli.shell import run_command, say
from bot.contract.patterns import PatternSet, pattern_problem
from bot.git.history import history_of
from bot.git.process import NotFoundError
from bot.git.repository import LocalRepository
from bot.git.worktree import worktree_of
from bot.testsuite.proof import Proof, Side
from bot.testsuite.reports.model import Budget, CaseResult, ReportError
from bot.testsuite.reports.reader import read_report
from bot.testsuite.trials import Experiment, Trial

DEFAULT_RUNS, DEFAULT_SECONDS = 3, 1800


@dataclass(frozen=True)
class Request:
    target: str
    candidate: str
    command: str
    report: str
    setup: str | None = None
    tests: tuple[str, ...] = ()
    runs: int = DEFAULT_RUNS
    seconds: int = DEFAULT_SECONDS


def attempt_proof(request: Request) -> Proof:
    """Raises `NotFoundError` for a wrong call, and `GitError` where git cannot say what changed."""
    repository = LocalRepository.at(Path())
    _check(request, repository)
    target, candidate = repository.resolve(request.target).sha, repository.resolve(request.candidate).sha
    with history_of(repository) as history:
        # The target's own later fixes and breakages are not the candidate's doing.
        change = read_change(history.git, history.merge_base(target, candidate), candidate, PatternSet(request.tests))
    experiment = Experiment(
        candidate=candidate,
        base=change.base,
        command=request.command,
        setup=request.setup,
        runs=request.runs,
        changes_code=change.changes_code,
        added_files=change.added_files,
        added_words=change.added_words,
        is_in_source=change.source_tests.holds,
        changed_signatures=change.changed_signatures,
    )
    say(f"This executes the code of {candidate[:12]} and {change.base[:12]} with your rights. It is not a sandbox.")
    if repository.uncommitted():
        say("Your uncommitted edits are not tested.")
    trials: list[Trial] = []
    # The candidate runs first and last, so that a service that went down meanwhile does not pass for the bug.
    turns: tuple[tuple[Side, int], ...] = (("candidate", 1), ("base", request.runs), ("candidate", request.runs - 1))
    for side, count in turns:
        with closing(_turn(request, repository, change, side, count)) as turn:
            for trial in turn:
                trials.append(trial)
                if proof := experiment.judge(trials):
                    say("")
                    return proof
    raise AssertionError("The last run always settles it.")


def _check(request: Request, repository: LocalRepository) -> None:
    if not request.command.strip() or not request.report.strip():
        raise NotFoundError("Give the test command in --run, and the report that it writes in --report.")
    report, tree = Path(request.report), repository.work_tree
    if tree and report.is_absolute() and report.resolve().is_relative_to(tree):
        raise NotFoundError("--report names a file in your work tree. Give a relative path: the tests run in a copy.")
    for pattern in request.tests:
        if problem := pattern_problem(pattern):
            raise NotFoundError(f'--tests "{pattern}" cannot be used. {problem}')


def _turn(
    request: Request, repository: LocalRepository, change: Change, side: Side, count: int
) -> Generator[Trial, None, None]:
    """A fresh checkout and set-up, so that nothing built or installed from the other side's code is used."""
    commit, tree = change.candidate if side == "candidate" else change.base, repository.work_tree
    with worktree_of(repository, commit) as (root, empty_submodules):
        if side == "base":
            change.put_tests_in(root, repository)
        folder = root / Path.cwd().relative_to(tree) if tree else root
        if not folder.resolve().is_relative_to(root):
            raise NotFoundError(f"In {commit[:12]} this folder is a link out of the repository. Run from the root.")
        folder.mkdir(parents=True, exist_ok=True)
        if tree:
            copy_node_modules(tree, root)
        environment = environment_for(tree, root, has_setup=bool(request.setup))
        label = "candidate" if side == "candidate" else "base, with the candidate's tests"
        for path in empty_submodules:
            say(f"The submodule {path} is empty, as your checkout lacks its commit.")

        def execute(command: str) -> int:
            say("", f"[{label}] $ {command}")
            return run_command(command, folder, environment, request.seconds)

        try:
            if request.setup and (exit_code := execute(request.setup)):
                yield Trial(side, exit_code, trouble="setup_failed", detail=f"It exited with {exit_code}.")
                return
            for _ in range(count):
                stale = _reports(request.report, folder)
                exit_code = execute(request.command)
                written = [path for path, stamp in _reports(request.report, folder).items() if stale.get(path) != stamp]
                yield _trial(side, exit_code, written, root)
        except TimeoutError:
            yield Trial(side, trouble="timed_out", detail=f"The limit is {request.seconds:,} seconds.")


def _reports(pattern: str, folder: Path) -> dict[Path, tuple[int, int]]:
    """With a stamp for each, as a report that was committed or left by an earlier run says nothing of this one."""
    names = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207 (may be absolute)
    paths = sorted({(folder / name).resolve() for name in names})
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in paths if path.is_file()}


def _trial(side: Side, exit_code: int, written: list[Path], root: Path) -> Trial:
    cases: list[CaseResult] = []
    budget, others = Budget(), []
    for path in written:
        try:
            with path.open("rb") as stream:
                cases += read_report(stream, budget=budget).cases
        except ReportError as error:
            # A wide pattern also takes in files such as coverage.xml.
            others.append(path)
            if error.kind != "not_a_report" or others == written:
                return Trial(side, exit_code, trouble="unreadable_report", detail=f"{path.name}: {error}")
        else:
            # Gradle would find its output up to date, and not run the tests again.
            if path.is_relative_to(root):
                path.unlink()
    if not written:
        return Trial(side, exit_code, trouble="no_report", detail=f"The command exited with {exit_code}.")
    # Some runners put the checkout's path in a name, and each checkout has its own.
    prefix = f"{root}{os.sep}"
    named = (replace(case, id=case.id.replace(prefix, "")) if prefix in case.id else case for case in cases)
    return Trial(side, exit_code, tuple(named))

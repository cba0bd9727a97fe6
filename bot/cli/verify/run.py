"""Runs a contract's validation commands on the candidate's own files. All that it prints goes to standard error."""

import os
from pathlib import Path

from bot.cli.shell import relay, say
from bot.contract.model import Run
from bot.gate.case import Case
from bot.gate.findings import Finding, note
from bot.git.process import outside_any_repository
from bot.git.repository import LocalRepository
from bot.git.worktree import worktree_of
from bot.prove.process import run_command


class DirectoryError(Exception):
    """The contract's `directory` is no folder of the candidate."""


def run_validation(case: Case, repository: LocalRepository) -> tuple[tuple[Run, ...], list[Finding]]:
    contract, sha = case.terms.confirmed, case.pull.head
    # Half of a contract may hold half of a command.
    if case.terms.contracts.reading.errors or not contract.validation:
        return (), [note("evidence.nothing_run", is_broken=bool(case.terms.contracts.reading.errors))]
    environment = f"{os.uname().sysname}-{os.uname().machine}".lower()
    runs = []
    with worktree_of(repository, sha) as (root, empty):
        folder = _inside(root, contract.directory or ".")
        directory = folder.relative_to(root).as_posix()
        place = "" if directory == "." else f", in {directory}"
        say(f"Running in a temporary worktree of {sha[:12]}{place}:")
        for command in contract.validation:
            say(f"  {command}")
        for command in contract.validation:
            say("", f"$ {command}")
            exit_code = run_command(command, folder, outside_any_repository(), relay)
            say(f"exit {exit_code}")
            runs.append(Run(command, exit_code, sha, directory if place else None, environment))
        say("")
    return tuple(runs), [note("evidence.empty_submodules", paths=empty)] if empty else []


def _inside(root: Path, directory: str) -> Path:
    # Links are followed first: one in the candidate could lead back to the user's own files.
    folder = Path(os.path.realpath(root / directory.replace("\\", "/")))
    if not folder.is_relative_to(root):
        raise DirectoryError(
            f'The directory "{directory}" leads out of the repository. Give it from the root, as in src.'
        )
    if not folder.is_dir():
        raise DirectoryError(f'The directory "{directory}" is no folder in the candidate. Correct it in the contract.')
    return folder

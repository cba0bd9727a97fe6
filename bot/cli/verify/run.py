"""Runs a contract's validation commands on the candidate's own files. All that it prints goes to standard error."""

import codecs
import os
import platform
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import typer

from bot.cli.terminal import printable
from bot.contract.model import Run
from bot.gate.case import Case
from bot.gate.findings import Finding, note
from bot.git.process import outside_any_repository
from bot.git.repository import LocalRepository
from bot.git.scratch import temporary_folder
from bot.git.worktree import worktree_of

_SECONDS_BETWEEN_READS = 0.1
_SECONDS_TO_STOP = 2
_BYTES_A_READ = 1 << 16
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[^\t\n -~]+")


class DirectoryError(Exception):
    """The contract's `directory` is no folder of the candidate."""


def run_validation(case: Case, repository: LocalRepository) -> tuple[tuple[Run, ...], list[Finding]]:
    contract, sha = case.terms.confirmed, case.pull.head
    # Half of a contract may hold half of a command.
    if case.terms.contracts.reading.errors or not contract.validation:
        return (), [note("evidence.nothing_run", is_broken=bool(case.terms.contracts.reading.errors))]
    environment = f"{platform.system()}-{platform.machine()}".lower()
    runs = []
    with worktree_of(repository, sha) as (root, empty):
        folder = _inside(root, contract.directory or ".")
        directory = folder.relative_to(root).as_posix()
        place = "" if directory == "." else f", in {directory}"
        _say(f"Running in a temporary worktree of {sha[:12]}{place}:")
        for command in contract.validation:
            _say(f"  {command}")
        for command in contract.validation:
            _say("", f"$ {command}")
            exit_code = _run(command, folder)
            _say(f"exit {exit_code}")
            runs.append(Run(command, exit_code, sha, directory if place else None, environment))
        _say("")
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


def _run(command: str, folder: Path) -> int:
    # The output goes through a file: a pipe would stay open for as long as anything the command left running.
    with temporary_folder() as logs, (logs / "log").open("ab") as log, (logs / "log").open("rb") as unread:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        process = subprocess.Popen(
            [shutil.which("bash") or "sh", "-e", "-c", "--", command],
            cwd=folder,
            env=outside_any_repository() | {"PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS_BETWEEN_READS)
                written = os.fstat(log.fileno()).st_size
                while unread.tell() < written:
                    _relay(decoder.decode(unread.read(_BYTES_A_READ)))
        finally:
            _stop(process)
    # As a shell reports a death by signal.
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ends the command and whatever it started, so that nothing writes to the worktree while it is removed."""
    try:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_SECONDS_TO_STOP)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        # Bounded, as a signal can leave `Popen` holding the lock that an unbounded wait needs.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_STOP)


def _relay(output: str) -> None:
    """The candidate's code wrote this, and must not be able to paint a verdict on the terminal."""
    lines = _COLOUR.sub("", output).replace("\r\n", "\n").replace("\r", "\n")
    typer.echo(_CONTROL.sub(lambda found: printable(found[0]), lines), err=True, nl=False)


def _say(*lines: str) -> None:
    typer.echo("\n".join(map(printable, lines)), err=True)

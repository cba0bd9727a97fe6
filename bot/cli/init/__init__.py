"""`checkpoint init`: writes the starter files for the repository here."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from bot.admin.init.proof_workflow import PROOF_PATH, find_test_job, proof_workflow
from bot.admin.init.starter_files import INSTRUCTIONS_PATH, ruleset, starter_files
from bot.agent.install import hook_files
from bot.cli.failure import BAD_INPUT, WRONG_CALL, fail
from bot.cli.init.files import OutsideError, carry_out, plan, survey_of, workflows_in
from bot.cli.terminal import printable
from bot.contract.policy import read_policy
from bot.contract.policy.in_force import displaces
from bot.git.process import GitError, UsageError
from bot.git.repository import LocalRepository
from bot.report.console import render

_SERVER_URL = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?(?:/[\w.~/-]*)?", re.ASCII)
_REPOSITORY = re.compile(r"[\w.-]+/[\w.-]+", re.ASCII)
_ACTION = re.compile(r"(?!OWNER/)\w[\w.-]*(?:/[\w.-]+)+@\w[\w./-]*", re.ASCII)


def init(
    app_id: Annotated[
        int | None, typer.Option(min=1, envvar="CHECKPOINT_APP_ID", help="The App to pin the required check to.")
    ] = None,
    on_call_team: Annotated[
        int | None, typer.Option(min=1, metavar="ID", help="The team that may bypass the check. Default: admins.")
    ] = None,
    hooks: Annotated[
        str | None, typer.Option(metavar="URL", help="Also write the hook files, for the server at this address.")
    ] = None,
    append: Annotated[bool, typer.Option("--append", help="Add a marked section to existing instructions.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace Checkpoint's own files.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the files, and write nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    observe: Annotated[bool, typer.Option("--observe", help="Start by judging without blocking or posting.")] = False,
    proof: Annotated[
        str | None,
        typer.Option(
            metavar="OWNER/REPO@REF", help="Also write the proof's workflow, with Checkpoint's Action from there."
        ),
    ] = None,
) -> None:
    """Write a policy, an issue form and agent instructions for the repository here, and print its ruleset."""
    if hooks is not None and not _SERVER_URL.fullmatch(hooks):
        fail("--hooks needs the server's address, such as https://checkpoint.example.com.", WRONG_CALL, as_json)
    if proof is not None and not _ACTION.fullmatch(proof):
        fail("--proof needs the repository that holds Checkpoint and a commit, as OWNER/REPO@REF.", WRONG_CALL, as_json)
    try:
        repository = LocalRepository.at(Path.cwd())
        root = repository.work_tree
        if root is None:
            fail("Run this in a repository's work tree.", WRONG_CALL, as_json)
        survey = survey_of(repository, root)
        texts = starter_files(survey, observe=observe) | (hook_files(hooks) if hooks else {})
        test_job = find_test_job(workflows_in(root)) if proof else None
        texts |= {PROOF_PATH: proof_workflow(proof, test_job)} if proof else {}
        files = [plan(root, path, text, force=force, append=append) for path, text in texts.items()]
        for file in () if dry_run else files:
            carry_out(root, file)
    except (GitError, OutsideError) as error:
        fail(str(error), WRONG_CALL if isinstance(error, UsageError) else BAD_INPUT, as_json)
    except OSError as error:
        fail(f"Cannot use {error.filename}: {error.strerror}.", BAD_INPUT, as_json)
    rules = ruleset(app_id, on_call_team)
    policy = files[0]
    kept = (root / policy.path).read_text("utf-8-sig", "replace") if policy.action == "kept" else None
    is_displacing = displaces(read_policy(policy.text if kept is None else kept))
    if as_json:
        result = {
            "ok": True,
            "files": {file.path: file.action for file in files},
            "checks": [job.name for job in survey.checks if survey.names_checks],
            "commands": survey.commands,
            "surfaces": survey.surfaces,
            "changes_a_day": round(survey.changes_a_day, 1),
            "displaces_owners_policy": is_displacing,
            "ruleset": json.loads(rules) if app_id else None,
        }
        typer.echo(json.dumps(result, indent=2))
        return
    summary = render(
        "init.txt",
        files=files,
        survey=survey,
        ruleset=rules,
        # `gh` fills these in from the remote.
        repository=next(filter(_REPOSITORY.fullmatch, repository.names), "{owner}/{repo}"),
        instructions=INSTRUCTIONS_PATH,
        app_id=app_id,
        on_call_team=on_call_team,
        dry_run=dry_run,
        proof=PROOF_PATH if proof else None,
        test_job=test_job,
        observe=observe,
        displaces=is_displacing,
    )
    for line in summary.splitlines():
        typer.echo(printable(line))

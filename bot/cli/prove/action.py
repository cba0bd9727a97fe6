"""What `action.yml` runs: `verify` and `prove` on a pull request's head, with a job summary and annotations.

Inputs arrive as `INPUT_*` variables, and the pull request in the event's file, so no shell ever sees them.
"""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bot.cli.prove.annotations import about_proof, about_rules, workflow_command
from bot.cli.shell import relay, say, stopping_like_ctrl_c
from bot.contract.text import storable
from bot.git.process import GitError, UsageError
from bot.git.repository import LocalRepository
from bot.git.scratch import temporary_folder
from bot.prove.attempt import attempt_proof
from bot.prove.runs import Progress, ProofRequest
from bot.prove.view import as_markdown, as_text
from bot.report.text import prose, within_bytes
from bot.testsuite.proof import FILE_NAME, error_json

_MAX_SECTION_BYTES = 200_000
_RUNNER_FILES = ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE")


def main() -> int:
    # The tests have no business with these.
    files = {name: os.environ.pop(name, os.devnull) for name in _RUNNER_FILES}
    inputs = {name[6:].lower(): os.environ.pop(name).strip() for name in list(os.environ) if name[:6] == "INPUT_"}
    folder = Path(os.environ["CHECKPOINT_FOLDER"])
    sections, outputs = ["## Checkpoint"], {"verified": False, "proven": False}
    annotations: list[str] = []
    try:
        with stopping_like_ctrl_c(), _ignoring_workflow_commands():
            required = {"verified": _switch(inputs, "require_verify"), "proven": _switch(inputs, "require_proof")}
            pull = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request") or {}
            request = _request(inputs, pull)
            # First, so that the candidate's code cannot have touched what it reads.
            verdict = _verify(request, pull.get("body") or "")
            outputs["verified"], rules = verdict["ok"], _rules_as_markdown(verdict)
            say(*rules)
            sections += ["### Rules", "\n".join(rules)]
            annotations += about_rules(verdict["findings"])
            proof = attempt_proof(request, Progress(say, relay))
            say("", *as_text(proof))
        outputs["proven"], result = proof.proven, proof.to_json()
        sections[1:1] = ["### Proof", as_markdown(proof)]
        annotations[:0] = about_proof(proof)
        required["proven"] &= proof.reason != "no_code_change"
        is_failed = any(required[name] and not outputs[name] for name in outputs)
    except (GitError, OSError) as error:
        annotations.insert(0, workflow_command("error", f"No proof was attempted. {error}"))
        sections.insert(1, f"**No proof was attempted.** {prose(str(error), 600)}")
        result, is_failed = error_json(str(error)), True
    say(*annotations)
    (folder / FILE_NAME).write_text(result, "utf-8")
    _append(files["GITHUB_STEP_SUMMARY"], "\n\n".join(within_bytes(text, _MAX_SECTION_BYTES) for text in sections))
    _append(files["GITHUB_OUTPUT"], "\n".join(f"{name}={json.dumps(value)}" for name, value in outputs.items()))
    return int(is_failed)


@contextmanager
def _ignoring_workflow_commands() -> Iterator[None]:
    """The runner obeys a line such as `::error::` from anyone, and tests fail here on purpose."""
    token = secrets.token_hex(16)
    say(f"::stop-commands::{token}")
    try:
        yield
    finally:
        say("", f"::{token}::")


def _request(inputs: Mapping[str, str], pull: Mapping[str, Any]) -> ProofRequest:
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        raise UsageError("This would run the pull request's code with your secrets. Use the pull_request event.")
    repository = LocalRepository.at(Path())
    if repository.path_of("shallow").exists():
        raise UsageError("The checkout is shallow. Give actions/checkout the input fetch-depth: 0.")
    if not pull and not inputs.get("target"):
        raise UsageError("This event has no pull request. Give the input target.")
    target = inputs.get("target") or f"refs/remotes/origin/{pull['base']['ref']}"
    return ProofRequest(
        target=target if inputs.get("target") or target in repository.refs else pull["base"]["sha"],
        # On a pull request, the checkout and GITHUB_SHA are a trial merge, which is nobody's candidate.
        candidate=pull["head"]["sha"] if pull else "HEAD",
        command=inputs.get("run") or None,
        report=inputs.get("report") or None,
        setup=inputs.get("setup") or None,
        tests=tuple(filter(None, map(str.strip, inputs.get("tests", "").split("\n")))),
        runs=_number(inputs, "runs", 2, 100),
        seconds=_number(inputs, "timeout", 1, 1_000_000),
        budget=_number(inputs, "budget", 0, 1_000_000),
        is_verbose=True,
        # Our own Python's libraries are not for the job's Python to load.
        environment={"LD_LIBRARY_PATH": os.environ.pop("CHECKPOINT_JOBS_LIBRARIES", "")},
    )


def _number(inputs: Mapping[str, str], name: str, least: int, most: int) -> int:
    if not (inputs[name].isdecimal() and least <= int(inputs[name]) <= most):
        raise UsageError(f"The input {name} must be a whole number from {least} to {most}.")
    return int(inputs[name])


def _switch(inputs: Mapping[str, str], name: str) -> bool:
    if inputs[name].lower() not in ("true", "false"):
        raise UsageError(f"The input {name.replace('_', '-')} must be true or false.")
    return inputs[name].lower() == "true"


def _verify(request: ProofRequest, body: str) -> dict[str, Any]:
    """What `verify --json` prints. Never with `--run`, which would execute commands from the body."""
    with temporary_folder() as folder:
        file = folder / "body.md"
        file.write_text(storable(body), "utf-8")
        options = {"contract": file, "evidence": file, "target": request.target, "candidate": request.candidate}
        arguments = [f"--{name}={value}" for name, value in options.items()]
        # Without -I, a folder named `bot` in the pull request would be what runs.
        done = subprocess.run(
            [sys.executable, "-I", "-m", "bot", "verify", "--json", *arguments], stdout=subprocess.PIPE
        )
    return dict(json.loads(done.stdout))


def _rules_as_markdown(verdict: Mapping[str, Any]) -> list[str]:
    if verdict["error"]:
        return [f"**The rules could not be checked.** {prose(verdict['error'])}"]
    lines = ["**Every rule that can be checked here is met.**" if verdict["ok"] else "**Blocked.**", ""]
    for finding in sorted(verdict["findings"], key=lambda finding: finding["status"] != "blocked"):
        if finding["status"] != "met" and finding["rule"] != "proof":
            weight = "For the reviewer" if finding["review_item"] else finding["status"].capitalize()
            lines.append(f"- **{weight}:** {_sentence(finding['message'])}")
            lines += [f"  - Next: {_sentence(step['do'])}" for step in finding["next"][:1]]
    if not verdict["ok"]:
        lines += ["", "The contract and the evidence, such as what `verify --run` prints, go in the PR's body."]
    return lines


def _sentence(message: str) -> str:
    # The message may hold a path or the body's words, so its own code marks are not trusted.
    return prose(message.replace("`", ""), 1000)


def _append(file: str, text: str) -> None:
    with Path(file).open("a", encoding="utf-8") as stream:
        stream.write(f"{text}\n")


if __name__ == "__main__":
    sys.exit(main())

"""The YAML under `checkpoint_evidence:`."""

import re

from bot.contract.evidence.draft import EvidenceDraft, known_field
from bot.contract.evidence.runs import read_run, run_sha
from bot.contract.model import Evidence, Run
from bot.contract.text import excerpt, snake_case
from bot.contract.values.draft import Problems
from bot.contract.values.placeholders import holds_placeholder
from bot.contract.yaml.blocks import YamlBlock
from bot.contract.yaml.tree import Items, Node, Pairs, Scalar, YamlError, is_null, listed

_RUN_KEYS = {
    **dict.fromkeys(("command", "cmd", "run"), "command"),
    **dict.fromkeys(("exit", "exit_code", "exit_status"), "exit"),
    **dict.fromkeys(("sha", "candidate", "commit", "run_at", "tested_sha"), "sha"),
    **dict.fromkeys(("directory", "dir", "cwd", "working_directory"), "directory"),
    **dict.fromkeys(("environment", "env"), "environment"),
    "time": "time",  # the bot stamps its own
}


def read_yaml_evidence(block: YamlBlock, problems: Problems) -> list[Evidence]:
    try:
        nodes = listed(block.load())
    except YamlError as error:
        problems.error(error.line, error.message)
        return []
    if not nodes or not all(isinstance(node, Pairs) for node in nodes):
        problems.error(block.line, "Expected keys indented under checkpoint_evidence, starting with candidate.")
    return [record for node in nodes if isinstance(node, Pairs) and (record := _record(node, problems))]


def _record(node: Pairs, problems: Problems) -> Evidence | None:
    values: dict[str, Node] = {}
    for key, value in node.pairs:
        name = known_field(snake_case(key.text)) or snake_case(key.text)
        if name in values:
            problems.error(key.line, f"{excerpt(key.text)} sets {name} a second time. Keep only one.")
            return None
        values[name] = value
    draft = EvidenceDraft(problems)
    if candidate := values.pop("candidate", None):
        draft.set_candidate(_text(candidate) if not isinstance(candidate, Items) else "a list", candidate.line)
    for run in listed(values.pop("runs", None)):
        if read := _run(run, draft):
            draft.runs.append(read)
        else:
            problems.warn(run.line, "This run names no command. Write it as {command: npm test, exit: 0}.")
    for name, value in values.items():
        if name:
            draft.add(name, [_text(item) for item in listed(value)], value.line)
    return draft.evidence()


def _run(node: Node, draft: EvidenceDraft) -> Run | None:
    if not isinstance(node, Pairs):
        return read_run(_text(node), draft.candidate, draft.problems, node.line)
    run: dict[str, str] = {}
    for key, value in node.pairs:
        name, text = _RUN_KEYS.get(snake_case(key.text)), _text(value)
        if not name:
            keys = "command, exit, sha, directory and environment"
            draft.problems.warn(key.line, f"Unknown key {excerpt(key.text)} in a run. The keys are {keys}.")
        elif text and (name == "sha" or not holds_placeholder(text)):
            run[name] = text
    if "command" not in run:
        return None
    code = int(run["exit"]) if re.fullmatch(r"-?[0-9]{1,5}", run.get("exit", "")) else None
    if code is None:
        draft.problems.warn(
            node.line, f"The run of {excerpt(run['command'])} has no exit code. Add one, as in exit: 0."
        )
    sha = run_sha(run.get("sha"), draft.candidate, draft.problems, node.line)
    return Run(run["command"], code, sha, run.get("directory"), run.get("environment"))


def _text(node: Node) -> str:
    if isinstance(node, Scalar):
        return "" if is_null(node) else node.text.strip()
    if isinstance(node, Items):
        return ", ".join(map(_text, node.items))
    return ", ".join(f"{key.text}: {_text(value)}" for key, value in node.pairs)

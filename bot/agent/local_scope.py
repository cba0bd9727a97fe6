"""Once only the scope stands against an edit, it is kept, and an edit within it loads no reader and no other rule."""

from collections.abc import Sequence
from dataclasses import asdict

from bot.agent.local_files import Workspace, keep, kept, policy_text
from bot.contract.model import Contract
from bot.contract.policy_model import Policy
from bot.contract.scope import Scope


def keep_scope(workspace: Workspace, inputs: object, scope: Scope, policy: Policy) -> None:
    """`inputs` are from before the scope was worked out, as another call may have reported an abort since."""
    terms = {name: getattr(scope.contract, name) for name in Scope.TERMS}
    keep(workspace.root, "scope", inputs, {"terms": terms, "policy": asdict(policy)})


def inputs_of(workspace: Workspace) -> object:
    return workspace.contract, policy_text(workspace.root), workspace.recalled()


def is_within_kept_scope(workspace: Workspace, paths: Sequence[str]) -> bool:
    """False leaves the answer to the full rules."""
    found = kept(workspace.root, "scope", inputs_of(workspace))
    if not found or any(path.startswith("../") or workspace.root / path == workspace.contract_file for path in paths):
        return False
    scope = Scope(Contract(**found["terms"]), Policy(**found["policy"]))
    return all(scope.judge(path).fate == "allowed" for path in paths)

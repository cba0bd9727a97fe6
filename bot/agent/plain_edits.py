"""The local hook's quick answer to most edits, given without loading the gate. It can only let an edit through."""

from collections.abc import Sequence
from pathlib import Path

from bot.contract.model import Budget
from bot.contract.policy import read_policy
from bot.contract.reader import read_contract
from bot.contract.scope import Scope
from bot.contract.surfaces import POLICY_PATH


def are_plainly_allowed(paths: Sequence[str], root: Path, contract_file: Path, contract: str) -> bool:
    """Whether the paths are in scope, under terms that ask nothing else of an edit. If not, the gate decides."""
    file = root / POLICY_PATH
    policy_file = read_policy(file.read_text("utf-8", "replace") if file.is_file() else "")
    policy = policy_file.policy
    reading = read_contract(contract, {str(field): spellings for field, spellings in policy.aliases.items()})
    terms = reading.contract
    depends_on_the_run = terms.checkpoints or terms.task_class or terms.abort_if or terms.budget != Budget()
    if depends_on_the_run or policy_file.errors or reading.errors or reading.maybe_folders:
        return False
    scope = Scope(terms, policy)
    return all(
        not path.startswith("../") and root / path != contract_file and scope.judge(path).fate == "allowed"
        for path in paths
    )

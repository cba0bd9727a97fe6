"""The local hook's quick answer to most edits, given without loading the gate. It can only let an edit through."""

from collections.abc import Sequence
from pathlib import Path

from bot.agent.policy_file import read_policy_in
from bot.contract.model import Budget
from bot.contract.reader import read_contract
from bot.contract.scope import Scope


def are_plainly_allowed(paths: Sequence[str], root: Path, contract_file: Path, contract: str) -> bool:
    """Whether the paths are in scope, under terms that ask nothing else of an edit. If not, the gate decides."""
    policy_file = read_policy_in(root)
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

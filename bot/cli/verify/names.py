"""The names that a forge would give the repository and the target. What cannot be known is noted, and never blocks."""

from bot.contract.model import Contract
from bot.gate.case import names_repository
from bot.gate.findings import Finding, note
from bot.git.history import LocalHistory
from bot.git.repository import LocalRepository, Revision


def name_repository(contract: Contract, repository: LocalRepository) -> tuple[str, list[Finding]]:
    known, wanted = repository.names, contract.repositories
    if known:
        # In a fork, the contract names `upstream` and not `origin`.
        matching = (name for name in known if any(names_repository(written, name) for written in wanted))
        return next(matching, known[0]), []
    return (wanted[0], [note("target.repository_unknown", wanted=wanted)]) if wanted else ("", [])


def name_branch(
    contract: Contract, target: Revision, repository: LocalRepository, history: LocalHistory
) -> tuple[str, list[Finding]]:
    wanted = (contract.target or "").removeprefix("refs/heads/").removeprefix("origin/")
    name, remarks = target.branch or target.given, []
    if wanted and wanted == target.given:
        name = wanted
    elif wanted and target.branch is None:
        tips = repository.tips_of(wanted).values()
        if any(history.contains(tip, target.sha) for tip in tips):
            name = wanted
        # A commit ahead of the branch may be its newer tip, fetched by SHA.
        elif not tips or any(history.contains(target.sha, tip) for tip in tips):
            name, remarks = wanted, [note("target.branch_unknown", wanted=wanted)]
    newer = [ref for ref, tip in repository.tips_of(name).items() if not history.contains(target.sha, tip)]
    return name, [*remarks, *([note("base.newer_elsewhere", refs=newer)] if newer else [])]

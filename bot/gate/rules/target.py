"""The repository and the base branch are the ones that the contract names."""

from collections.abc import Iterator

from bot.gate.case import Case, names_repository
from bot.gate.findings import Finding, blocked, met


def check(case: Case) -> Iterator[Finding]:
    repository, branch = case.pull.repository.name, case.pull.target
    faults = []
    for layer in case.terms.layers:
        keep = None if layer is case.terms.confirmed else case.terms.contracts.digest
        if layer.repositories and not any(names_repository(name, repository) for name in layer.repositories):
            faults.append(blocked("target.repository", asks="target", wanted=layer.repositories, keep=keep))
        if layer.target and layer.target.removeprefix("refs/heads/").removeprefix("origin/") != branch:
            faults.append(blocked("target.branch", asks="target", wanted=layer.target, keep=keep))
    yield from faults or [met("target.right")]

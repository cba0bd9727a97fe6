"""The repository and the base branch are the ones that the contract names."""

from collections.abc import Iterator

from bot.gate.case import Case, names_repository
from bot.gate.findings import Finding, blocked, met
from bot.gate.rules import Rule


def check(case: Case) -> Iterator[Finding]:
    repository, branches = case.pull.repository.name, (case.pull.target, case.pull.final_target)
    faults = []
    for layer in case.terms.layers:
        if layer.repositories and not any(names_repository(name, repository) for name in layer.repositories):
            drop = case.terms.digest_to_drop("repositories", layer.repositories)
            faults.append(blocked("target.repository", asks="target", wanted=layer.repositories, drop=drop))
        if layer.target and layer.target.removeprefix("refs/heads/").removeprefix("origin/") not in branches:
            drop = case.terms.digest_to_drop("target", layer.target)
            faults.append(blocked("target.branch", asks="target", wanted=layer.target, drop=drop))
    yield from faults or [met("target.right")]


RULE = Rule("target", check, order=20, stage="Contract")

"""Reads `.github/checkpoint.yml` into a `Policy`, or into errors that name the line and the fix."""

from dataclasses import dataclass, field
from typing import Any

from bot.contract.model import Problem
from bot.contract.policy.document import checked
from bot.contract.policy.model import MAX_PROBLEMS, Policy, SurfacePolicy, adapter
from bot.contract.surfaces import POLICY_PATH
from bot.contract.yaml.tree import Pairs, YamlError, load_yaml

__all__ = ["POLICY_PATH", "Policy", "PolicyReading", "SurfacePolicy", "policy_schema", "read_policy"]


@dataclass(frozen=True)
class PolicyReading:
    """With any error, `policy` is the default or a fallback, as half a policy could be laxer than was meant."""

    policy: Policy = field(default_factory=Policy)
    problems: tuple[Problem, ...] = ()
    is_guessed: bool = False  # the file is broken, and no earlier policy says who may decide what
    keys: tuple[str, ...] = field(default=(), compare=False)  # the fields that the file sets
    is_owners_broken: bool = False  # the problems are in the owner's file

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.severity == "error")


def read_policy(text: str) -> PolicyReading:
    try:
        root = load_yaml(text)
    except YamlError as error:
        return _broken([(error.line, error.message)])
    if root is None:
        return PolicyReading()
    if not isinstance(root, Pairs):
        return _broken([(root.line, 'A policy is a set of "key: value" lines, such as "checks: [test]".')])
    found = checked(root)
    return _broken(found) if isinstance(found, list) else PolicyReading(found[0], keys=found[1])


def policy_schema() -> dict[str, Any]:
    """The JSON Schema of the policy file, for editors. It describes the plain form; the reader takes more."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **adapter().json_schema()}


def _broken(faults: list[tuple[int, str]]) -> PolicyReading:
    first_faults = sorted(dict.fromkeys(faults), key=lambda fault: fault[0])[:MAX_PROBLEMS]
    return PolicyReading(problems=tuple(Problem(line, "error", message) for line, message in first_faults))

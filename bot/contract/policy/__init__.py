"""Reads `.github/checkpoint.yml` into a `Policy`, or into errors that name the line and the fix."""

from dataclasses import field

from bot.contract.frozen import Frozen
from bot.contract.model import Problem
from bot.contract.policy.model import Policy


class PolicyReading(Frozen):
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
    if not text:
        return PolicyReading()
    # With no file to read, a hook does not wait for pydantic and YAML to load.
    from bot.contract.policy.document import read_document

    policy, problems, keys = read_document(text)
    return PolicyReading(policy, problems, keys=keys)

"""The values that a contract or an evidence record is read into, whatever its notation."""

from collections.abc import Mapping
from dataclasses import field
from datetime import datetime
from typing import Literal

from bot.contract.frozen import Frozen

BaseMoved = Literal["block", "overlap", "warn", "ignore"]
Direction = Literal["within", "out"]
ProofTerm = Literal["optional", "required"]
TaskClass = Literal[
    "small_reversible_edit",
    "investigation_then_change_proposal",
    "cross_repository",
    "customer_path",
    "irreversible",
]


class Problem(Frozen):
    """A mistake in someone's text. The message gives the cause and the fix, as plain text."""

    line: int
    severity: Literal["error", "warning"]
    message: str


class Checkpoint(Frozen):
    name: str
    before: str
    required_evidence: tuple[str, ...] = ()
    continue_if: str | None = None


class NamedCheck(Frozen):
    """A CI check that must pass, optionally pinned to a workflow file or to an App's slug or id."""

    name: str
    workflow: str | None = None
    app: str | None = None


class Budget(Frozen):
    attempts: int | None = None
    minutes: int | None = None
    ci_runs: int | None = None
    cost: float | None = None
    tokens: int | None = None


class Contract(Frozen):
    """The terms of a task. With every field unset, this is the default contract."""

    task_id: str | None = None
    source: str | None = None
    task_class: TaskClass | None = None
    repositories: tuple[str, ...] = ()  # `owner/name`, or a bare name
    target: str | None = None
    base: str | None = None
    allowed: tuple[str, ...] = ()  # empty means no path scope
    forbidden: tuple[str, ...] = ()
    surfaces: tuple[str, ...] = ()  # forbidden surfaces, by name
    unchecked: tuple[str, ...] = ()  # forbidden in prose, so not machine-checked
    hints: tuple[str, ...] = ()  # "Relevant files", which restrict nothing
    behavior: tuple[str, ...] = ()
    permissions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # prose beside a value, and a receiver with no `@`
    validation: tuple[str, ...] = ()
    checks: tuple[NamedCheck, ...] = ()
    receivers: tuple[str, ...] = ()  # who may decide: logins and `org/team`, without `@`
    checkpoints: tuple[Checkpoint, ...] = ()
    abort_if: tuple[str, ...] = ()
    budget: Budget = Budget()
    deadline_minutes: int | None = None
    deadline_at: datetime | None = None
    heartbeat_minutes: int | None = None
    base_moved: BaseMoved | None = None
    directory: str | None = None
    idempotency_key: str | None = None
    is_plan: bool = False  # `allowed` is a forecast, such as "Files to modify", and not a limit
    proof: ProofTerm | None = None

    @property
    def is_only_a_plan(self) -> bool:
        """Whether it has none of the terms that would make its body a contract without the plan."""
        terms = (self.forbidden, self.surfaces, self.validation, self.task_class, self.base, self.checkpoints)
        return self.is_plan and not any(terms) and self.proof != "required"


class Hint(Frozen):
    """Words that seem to keep the work within some files, or out of them. They bind nobody."""

    text: str
    direction: Direction
    paths: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # words such as "billing", which may be part of a path
    line: int = field(default=1, compare=False)


class AskedCommand(Frozen):
    """A command that a body seems to ask for, and does not declare as validation."""

    text: str
    line: int = field(default=1, compare=False)


class Reading(Frozen):
    """What a body says. `found` is true for a broken contract too, which then holds the part that could be read."""

    found: bool = False
    contract: Contract = Contract()
    problems: tuple[Problem, ...] = ()
    # The source line of each value, by field; a list field has one line per item.
    lines: Mapping[str, tuple[int, ...]] = field(default_factory=dict, compare=False)
    # The words of a line such as "Allowed: billing". Only the repository can show whether they are folders.
    maybe_folders: tuple[str, ...] = ()
    hints: tuple[Hint, ...] = ()
    asked_commands: tuple[AskedCommand, ...] = ()

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.severity == "error")


class Run(Frozen):
    """Someone's report of running a command. `sha` is the run's own, else its record's."""

    command: str
    exit_code: int | None = None
    sha: str | None = None
    directory: str | None = None
    environment: str | None = None


class Evidence(Frozen):
    """One evidence record. `fields` is keyed by canonical name; a list value has one item to a line."""

    candidate: str | None = None  # 7 to 40 lower-case hex digits
    fields: Mapping[str, str] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()
    cost: float | None = None
    tokens: int | None = None
    abort: str | None = None


class EvidenceReading(Frozen):
    records: tuple[Evidence, ...] = ()
    problems: tuple[Problem, ...] = ()

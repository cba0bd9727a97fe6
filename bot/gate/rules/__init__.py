"""The rules. Each module here declares one `RULE`, and the verdict finds it by itself.

A rule that needs more facts has a `read_*` function, which `bot.gate.assembly` calls. No rule changes the case.
docs/design.md says how to add one, and tests/gate/test_every_rule.py fails until it has all that a rule needs.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from bot.contract.frozen import Frozen
from bot.gate.case import Case
from bot.gate.findings import Finding

Stage = Literal["Contract", "Work", "Scope", "CI", "Validation", "Acceptance"]


class Rule(Frozen):
    name: str  # the first word of its findings' codes, and its file in `bot/report/wording`
    check: Callable[[Case], Iterator[Finding]]
    # Any unused number; findings show in this order. Identity comes first, so that nobody mends the evidence for a
    # change that is in the wrong place.
    order: int
    stage: Stage  # its place on the task's page
    # The agent may yet put it right, so it calls nobody until the attempt has ended.
    waits_for_agent: bool = False
    # It asks a person to vouch for the work, which is pointless once that has been sent back or has ended.
    asks_to_vouch: bool = False
    # While it holds, the work has been sent back or has ended.
    stops_work: bool = False
    # A second check, which is given the review items that every rule's `check` found.
    check_review_items: Callable[[Case, Sequence[Finding]], Iterator[Finding]] | None = None
    # What is checked where an agent only pushed to a person's pull request.
    if_assisted: Callable[[Case], Iterator[Finding]] | None = None

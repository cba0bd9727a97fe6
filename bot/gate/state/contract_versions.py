"""Which contract is in force, given who wrote what and when."""

from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from functools import lru_cache
from itertools import product
from typing import Any

from bot.contract.frozen import Frozen
from bot.contract.model import AskedCommand, Contract, Hint, Problem, Reading
from bot.contract.ordered import union
from bot.contract.policy.model import Policy
from bot.contract.reader import read_contract, read_pull_contract
from bot.contract.released import read_as_released
from bot.gate.entries import Decided, Dispatched, Written
from bot.gate.facts import digest
from bot.gate.record import Record, Task

FIELDS = tuple(term.name for term in fields(Contract))
TEXT = "text"
_DROPPABLE = ("base", "target", "repositories")  # no other command gets past these


class ContractVersion(Frozen):
    reading: Reading
    at: datetime
    by: str | None
    place: str
    changed: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return digest_of(self.reading.contract)

    def digest_to_drop(self, term: str) -> str:
        """What `approve contract` names to set one term aside, or with `TEXT` a text that cannot be read."""
        value = self.reading.errors if term == TEXT else getattr(self.reading.contract, term)
        return digest(["drop", term, value])[:12]

    def without(self, term: str) -> "ContractVersion":
        contract = replace(self.reading.contract, **{term: getattr(Contract(), term)})
        return replace(self, reading=replace(self.reading, contract=contract))


@dataclass
class Contracts:
    confirmed: list[ContractVersion] = field(default_factory=list)
    unconfirmed: list[ContractVersion] = field(default_factory=list)
    # Each body's latest text, where it is not the confirmed contract. A person can approve it.
    proposed: dict[str, ContractVersion] = field(default_factory=dict)
    near_misses: tuple[Problem, ...] = ()  # what an issue with no contract may have meant as one
    of_issue: Reading = field(default_factory=Reading)  # as last confirmed there
    vouched_text: str = ""  # the last body that a person wrote, start to end
    is_pinned: bool = False  # a person has vouched for the issue's whole text, with or without a contract in it
    # These only advise, so they count with or without a contract.
    hints: tuple[Hint, ...] = ()
    asked_commands: tuple[AskedCommand, ...] = ()
    is_prompt_cut_short: bool = False

    @classmethod
    def of(cls, reading: Reading, at: datetime) -> "Contracts":
        """One confirmed version, for where there is no history to fold."""
        version = ContractVersion(reading, at, None, "issue")
        return cls([version], is_pinned=True, hints=reading.hints, asked_commands=reading.asked_commands)

    @property
    def reading(self) -> Reading:
        return self.confirmed[-1].reading if self.confirmed else Reading()

    @property
    def digest(self) -> str:
        return digest_of(self.reading.contract)

    @property
    def is_attempted(self) -> bool:
        """Whether anyone has written a contract, in force or not."""
        return bool(self.confirmed or self.unconfirmed or self.proposed)

    def named(self, prefix: str) -> Reading | None:
        """The contract that `approve contract <prefix>` would put in force."""
        for version in (*self.proposed.values(), *self.unconfirmed):
            if version.digest.startswith(prefix) and not version.reading.errors:
                return version.reading if version.place == "issue" else _laid_over(self.reading, version.reading)
        return replace(self.reading, problems=()) if self.digest.startswith(prefix) else None

    def dropping(self, prefix: str) -> "Contracts | None":
        """These less the one thing that `approve contract <prefix>` would set aside. It confirms none of the rest."""
        for place, version in self.proposed.items():
            if version.reading.errors and version.digest_to_drop(TEXT).startswith(prefix):
                return replace(self, proposed={key: version for key, version in self.proposed.items() if key != place})
        for version, term in product(self.unconfirmed, _DROPPABLE):
            if getattr(version.reading.contract, term) and version.digest_to_drop(term).startswith(prefix):
                layers = [
                    version.without(term) if version.digest_to_drop(term).startswith(prefix) else version
                    for version in self.unconfirmed
                ]
                return replace(
                    self,
                    unconfirmed=[version for version in layers if version.reading.contract != Contract()],
                    proposed={place: other for place, other in self.proposed.items() if other.digest != version.digest},
                )
        return None

    def confirm(self, reading: Reading, at: datetime, by: str | None, place: str) -> None:
        old, new = self.reading.contract, reading.contract
        self.of_issue = reading if place == "issue" else self.of_issue
        self.near_misses = () if reading.found else reading.problems
        if reading != self.reading and (reading.found or self.confirmed):
            changed = tuple(name for name in FIELDS if getattr(old, name) != getattr(new, name))
            if changed or not self.confirmed or reading.found != self.reading.found:
                self.confirmed.append(ContractVersion(reading, at, by, place, changed if self.confirmed else ()))
            else:
                self.confirmed[-1] = replace(self.confirmed[-1], reading=reading)


@lru_cache(maxsize=256)
def digest_of(contract: Contract) -> str:
    # Unset fields are left out, so that adding a field to the model voids no stored approval.
    unset = asdict(Contract())
    return digest({name: value for name, value in asdict(contract).items() if value != unset[name]})[:12]


def aliases_of(policy: Policy) -> tuple[tuple[str, tuple[str, ...]], ...]:
    return tuple((meaning, tuple(words)) for meaning, words in policy.aliases.items())


def read(body: str, place: str, policy: Policy) -> Reading:
    return _read(body, place, aliases_of(policy))


def readings_of(writing: Written, policy: Policy) -> tuple[Reading | None, Reading]:
    """What the text said before an edit and after it. It is read again only if the policy's aliases have changed."""
    aliases = aliases_of(policy)
    if writing.reading is not None and writing.aliases == aliases:
        return writing.reading_before, writing.reading
    reader = _read if writing.reading is not None else _read_as_released
    before = None if writing.before is None else reader(writing.before, writing.place, aliases)
    return before, reader(writing.body, writing.place, aliases)


@lru_cache(maxsize=256)
def _read(body: str, place: str, aliases: tuple[tuple[str, tuple[str, ...]], ...]) -> Reading:
    return read_pull_contract(body) if place == "pull" else read_contract(body, dict(aliases))


@lru_cache(maxsize=256)
def _read_as_released(body: str, place: str, aliases: tuple[tuple[str, tuple[str, ...]], ...]) -> Reading:
    return read_pull_contract(body) if place == "pull" else read_as_released(body, dict(aliases))


def contract_approvals(record: Record) -> list[Decided]:
    return [decision for decision in record.decisions("approve") if decision.subject == "contract"]


def fold_contracts(task: Task, policy: Policy) -> Contracts:
    writings = task.all(Written)
    approvals = [decision for record in task.lineage for decision in contract_approvals(record)]
    dispatches = {dispatch.at for dispatch in task.origin.all(Dispatched)}
    assigned = [
        writing.at for writing in writings if writing.by_person and writing.before is None and writing.at in dispatches
    ]
    # The body at a person's first assignment is version 1, whatever the issue said before.
    writings = [
        writing for writing in writings if not (assigned and writing.place == "issue" and writing.at < min(assigned))
    ]
    attributed = {(text.place, readings_of(text, policy)[1]) for text in writings if text.by}
    # The bot may read a body before the delivery that names its writer comes in. The delivery then speaks for it.
    events: list[Written | Decided] = [
        text for text in writings if text.by or (text.place, readings_of(text, policy)[1]) not in attributed
    ]
    contracts = Contracts()
    for event in sorted([*events, *approvals], key=lambda event: event.at):
        if isinstance(event, Written):
            _apply(contracts, event, policy, _has_authority(event, task, contracts))
        elif rest := contracts.dropping(event.contract or ""):
            contracts = rest
        elif approved := contracts.named(event.contract or ""):
            place = "issue" if task.origin.subject.kind == "issue" else "pull"
            contracts.confirm(approved, event.at, event.by.login, place)
            contracts.is_pinned = True
            contracts.unconfirmed.clear()
            contracts.proposed.clear()
    return contracts


def _has_authority(writing: Written, task: Task, contracts: Contracts) -> bool:
    if not writing.by_person:
        return False
    if writing.place == "issue":
        # An edit vouches for what it changed, and there is nothing to change until the whole has been vouched for.
        return writing.before is None or contracts.is_pinned or not contracts.unconfirmed
    # The author of an opted-in pull request may be an agent in a person's account: it cannot amend the issue's terms.
    from_issue = any(version.place == "issue" for version in (*contracts.confirmed, *contracts.unconfirmed))
    return not (from_issue and writing.by == task.own.opened.author.login)


def _apply(contracts: Contracts, writing: Written, policy: Policy, has_authority: bool) -> None:
    before, after = readings_of(writing, policy)
    _note_advice(contracts, writing, before, after, has_authority)
    version = ContractVersion(after, writing.at, writing.by, writing.place)
    follows_a_person = writing.before in (None, contracts.vouched_text)
    # Where nothing could be read before the edit, there is no telling what it changed from what someone else did.
    is_blind = before is not None and before.errors and before.contract == Contract() and not follows_a_person
    if has_authority and not (is_blind and after.found and contracts.reading.errors):
        adopted = after if before is None else _amended(contracts.reading, before, after)
        if writing.place == "pull":
            adopted = _keeping_the_issues_terms(adopted, contracts.of_issue, after)
        contracts.confirm(adopted, writing.at, writing.by, writing.place)
        contracts.vouched_text = writing.body if follows_a_person else contracts.vouched_text
        if writing.place == "issue" and before is None:
            contracts.is_pinned = True
            contracts.unconfirmed = [version for version in contracts.unconfirmed if version.place != "issue"]
    elif after.found and not (writing.place == "issue" and contracts.is_pinned and writing.by):
        known = {version.digest for version in contracts.unconfirmed} | {contracts.digest}
        if not after.errors and version.digest not in known:
            contracts.unconfirmed.append(version)

    differs = after.contract != contracts.reading.contract or after.errors != contracts.reading.errors
    if differs and (after.found or (writing.place == "issue" and not has_authority)):
        contracts.proposed[writing.place] = version
    else:
        contracts.proposed.pop(writing.place, None)


def _note_advice(
    contracts: Contracts, writing: Written, before: Reading | None, after: Reading, has_authority: bool
) -> None:
    """Only a person takes a hint away. Text that could restrict the task can also add one."""
    if not has_authority and writing.place == "issue" and contracts.is_pinned and writing.by:
        return
    contracts.is_prompt_cut_short |= writing.is_cut_short
    for name in ("hints", "asked_commands"):
        old, new = getattr(before or Reading(), name), getattr(after, name)
        kept = (item for item in getattr(contracts, name) if not has_authority or item in new or item not in old)
        is_whole = has_authority and before is None and writing.place == "issue"
        setattr(contracts, name, union([() if is_whole else kept, (item for item in new if item not in old)]))


def _amended(current: Reading, before: Reading, after: Reading) -> Reading:
    """Adopt only what this edit changed, so that ticking a box never vouches for someone else's edit."""
    if before.contract == current.contract and (before.found or not current.found):
        return after
    if after.errors:
        return current if before.errors else replace(current, found=True, problems=after.problems)
    if before.errors and not current.errors:
        # Someone else broke it, and what they broke could not be read. Mending that adopts nothing.
        return current
    changes = {
        name: _merged(getattr(current.contract, name), old, new)
        for name in FIELDS
        if (old := getattr(before.contract, name)) != (new := getattr(after.contract, name))
    }
    if not changes and not current.errors:
        return current
    return Reading(True, replace(current.contract, **changes), after.problems, maybe_folders=after.maybe_folders)


def _merged(current: Any, old: Any, new: Any) -> Any:
    if not isinstance(new, tuple) or not old:
        return new
    kept = [item for item in current if item in new or item not in old]
    added = [item for item in new if item not in old and item not in kept]
    # An empty allowed list would mean "anything", which nobody wrote.
    return (*kept, *added) or new


def _keeping_the_issues_terms(adopted: Reading, issue: Reading, description: Reading) -> Reading:
    """Tidying away the agent's copy of a term does not remove it from the issue's contract."""
    if not issue.found:
        return adopted
    unset = Contract()
    kept = {
        name: value
        for name in FIELDS
        if getattr(description.contract, name) == getattr(unset, name) != (value := getattr(issue.contract, name))
    }
    kept["is_plan"] = (issue if "allowed" in kept else adopted).contract.is_plan
    return Reading(True, replace(adopted.contract, **kept), issue.errors or adopted.problems or issue.problems)


def _laid_over(current: Reading, extra: Reading) -> Reading:
    unset = Contract()
    changes = {name: value for name in FIELDS if (value := getattr(extra.contract, name)) != getattr(unset, name)}
    changes["is_plan"] = (extra if extra.contract.allowed else current).contract.is_plan
    return Reading(found=True, contract=replace(current.contract, **changes))

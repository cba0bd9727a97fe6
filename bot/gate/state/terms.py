"""The terms in force: the confirmed contract, the unconfirmed ones and the policy, added up. The stricter wins."""

from collections.abc import Mapping
from dataclasses import field, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, Self

from bot.contract.frozen import Frozen
from bot.contract.model import BaseMoved, Contract, NamedCheck, Reading
from bot.contract.ordered import union
from bot.contract.policy.model import DEFAULT_DEADLINE_MINUTES, Policy, adapter
from bot.contract.scope import Scope, scope_is
from bot.gate.entries import CodeOwnersSeen, PolicySeen
from bot.gate.record import Record, Task
from bot.gate.state.contract_versions import Contracts, fold_contracts

SENSITIVE_BLAST_RADIUS = "blast_radius_includes_payment_or_auth_without_owner"
THREE_FAILURES = "verification_fails_after_three_distinct_attempts"
_STRICTEST_FIRST: tuple[BaseMoved, ...] = ("block", "overlap", "warn", "ignore")


@lru_cache(maxsize=100)
def _policy_from(stored: str) -> Policy:
    return adapter().validate_json(stored)


def note_policy(record: Record, policy: Policy, now: datetime) -> list[PolicySeen]:
    return (
        [] if policy == recorded_policy(record) else [PolicySeen(at=now, policy=adapter().dump_json(policy).decode())]
    )


def recorded_policy(record: Record) -> Policy:
    seen = record.last(PolicySeen)
    return _policy_from(seen.policy) if seen else Policy()


class Terms(Frozen):
    contracts: Contracts
    policy: Policy
    is_borrowed: bool = False  # the pull request named an issue from long before, and so gets none of its grants
    code_owners: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by guarded path

    @classmethod
    def of(cls, task: Task, policy: Policy) -> Self:
        link = task.own.link
        is_borrowed = bool(link and not link.by and task.dispatch and not task.was_dispatched_for_this)
        seen = task.own.last(CodeOwnersSeen) if policy.code_owners else None
        return cls(fold_contracts(task, policy), policy, is_borrowed, seen.owners if seen else {})

    @property
    def confirmed(self) -> Contract:
        return self.contracts.reading.contract

    @cached_property
    def layers(self) -> tuple[Contract, ...]:
        return (self.confirmed, *(version.reading.contract for version in self.contracts.unconfirmed))

    @property
    def is_declared(self) -> bool:
        readings = (self.contracts.reading, *(version.reading for version in self.contracts.unconfirmed))
        return any(map(self.binds, readings))

    def binds(self, reading: Reading) -> bool:
        """Whether a body holds more than a plan. A plan alone leaves every default as it is with no contract."""
        return reading.found and not (reading.contract.is_only_a_plan and self.policy.plans == "review")

    def is_a_contract(self, reading: Reading) -> bool:
        """Whether it meets `require_contract`."""
        floor = self.policy.beneath
        return self.binds(reading) and not (floor and floor.needs_more_than_a_plan and reading.contract.is_only_a_plan)

    @property
    def limits(self) -> list[tuple[str, ...]]:
        """The allowed lists that bind."""
        return [layer.allowed for layer in self.layers if scope_is(layer, self.policy) == "limit"]

    @property
    def allowed(self) -> tuple[str, ...]:
        return union(self.limits)

    @property
    def planned(self) -> tuple[str, ...]:
        return union(layer.allowed for layer in self.layers if scope_is(layer, self.policy) == "plan")

    @property
    def maybe_folders(self) -> tuple[str, ...]:
        """The words of an `Allowed` line that names no path, unless a person has set a limit since."""
        if scope_is(self.confirmed, self.policy) == "limit":
            return ()
        readings = (self.contracts.of_issue, self.contracts.reading, *(v.reading for v in self.contracts.unconfirmed))
        return union(reading.maybe_folders for reading in readings)

    def every(self, name: str) -> tuple[Any, ...]:
        """The items of a list field, from every layer."""
        return union(getattr(layer, name) for layer in self.layers)

    def values(self, name: str) -> tuple[Any, ...]:
        """The values of a single-valued field, from every layer that sets it."""
        return union([value] for layer in self.layers if (value := getattr(layer, name)) is not None)

    def digest_to_drop(self, name: str, value: object) -> str | None:
        """None for a term that a person confirmed. That one changes only with the text."""
        holders = [
            version for version in self.contracts.unconfirmed if getattr(version.reading.contract, name) == value
        ]
        return holders[0].digest_to_drop(name) if holders and getattr(self.confirmed, name) != value else None

    def budget(self, name: str) -> float | None:
        limits = [limit for layer in self.layers if (limit := getattr(layer.budget, name)) is not None]
        return min(limits, default=None)

    @cached_property
    def scope(self) -> Scope:
        confirmed = self.confirmed
        if SENSITIVE_BLAST_RADIUS in self.every("abort_if"):
            guarded = union([confirmed.surfaces, ("payment_provider_config", "auth_or_secret_changes")])
            confirmed = replace(confirmed, surfaces=guarded)
        if self.is_borrowed:
            return Scope(Contract(), self.policy, (confirmed, *self.layers[1:]))
        return Scope(confirmed, self.policy, self.layers[1:])

    @property
    def checks(self) -> tuple[NamedCheck, ...]:
        """The checks named with authority. They replace the fallback, so under a floor only the owner's do."""
        floor = self.policy.beneath
        return floor.checks if floor else union([self.policy.checks, self.confirmed.checks])

    @property
    def extra_checks(self) -> tuple[NamedCheck, ...]:
        """Those that must pass too, and make no other optional: an unconfirmed contract's, and any above a floor."""
        return union([self.every("checks"), self.policy.checks_above_floor])

    @property
    def requires_proof(self) -> bool:
        return "required" in (self.policy.proof, *self.values("proof"))

    @property
    def base_moved(self) -> BaseMoved:
        default: BaseMoved | None = "overlap" if self.policy.beneath and self.confirmed.base_moved else None
        chosen = [mode for mode in (self.confirmed.base_moved, self.policy.base_moved or default) if mode]
        floor = self.policy.beneath
        if not chosen or (floor and floor.keeps_base_moved_default and not self.confirmed.base_moved):
            chosen.append("block" if self.is_declared else "warn")
        return min([*chosen, *self.values("base_moved")], key=_STRICTEST_FIRST.index)

    @property
    def deadline_minutes(self) -> int:
        ceiling = self.policy.deadline_minutes or (DEFAULT_DEADLINE_MINUTES if self.policy.beneath else None)
        chosen = [minutes for minutes in (self.confirmed.deadline_minutes, ceiling) if minutes]
        return int(min([*(chosen or [DEFAULT_DEADLINE_MINUTES]), *self.values("deadline_minutes")]))

    @property
    def failure_limit(self) -> int:
        limit = self.policy.failure_limit
        return min(limit, 3) if THREE_FAILURES in self.every("abort_if") else limit

    def owners_of(self, path: str) -> list[tuple[str, ...]]:
        """One group for each owned surface that holds the path, and one from CODEOWNERS. Each must have its say."""
        surfaces = (self.policy.surfaces.get(name) for name in self.scope.surfaces_of(path))
        groups = (*(tuple(surface.owners) for surface in surfaces if surface), self.code_owners.get(path))
        return [group for group in groups if group]

    @property
    def teams(self) -> tuple[str, ...]:
        listed = (surface.owners for surface in self.policy.surfaces.values())
        owners = union([self.confirmed.receivers, *listed, *self.code_owners.values()])
        return tuple(owner for owner in owners if "/" in owner)

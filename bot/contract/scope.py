"""How a path fares under a task's contracts and the repository's policy."""

from collections.abc import Sequence
from typing import Literal

from bot.contract.frozen import Frozen
from bot.contract.model import Contract
from bot.contract.patterns import PatternSet
from bot.contract.policy.model import Policy
from bot.contract.surfaces import BUILT_IN, PROTECTED, Surface, needs_only_review
from bot.contract.text import snake_case
from bot.contract.values.path_shapes import is_bare_file_name

Fate = Literal["allowed", "outside", "forbidden", "protected"]


class Ruling(Frozen):
    fate: Fate
    surface: str | None = None  # the guarded surface responsible
    pattern: str | None = None  # the pattern that decided, if one did
    is_beyond_plan: bool = False  # it is allowed, and the reviewer is told
    needs_only_review: bool = False  # it is protected by default, and by no declared term


def scope_is(contract: Contract, policy: Policy) -> Literal["limit", "plan"] | None:
    """Whether the contract's allowed paths bind, or only forecast the work."""
    if not contract.allowed:
        return None
    return "plan" if contract.is_plan and policy.plans == "review" else "limit"


def _reach(contract: Contract) -> PatternSet:
    """A plan calls a file by its name alone, wherever it is."""
    bare = (name for name in contract.allowed if contract.is_plan and is_bare_file_name(name))
    return PatternSet((*contract.allowed, *(f"**/{name}" for name in bare)))


class Scope:
    """The terms on paths, added up. `contract` is the confirmed or default one; `unconfirmed` ones only restrict.

    The one thing that a contract can lift is protection, by naming the path or its protected folder. It cannot lift
    a surface that it forbids or that policy lists: the stricter term wins, and only a person's `allow` passes it.
    Listing `protected` among the policy's surfaces, to give it owners, therefore ends grants by name too.
    So does a floor that sets `code_owners`.
    """

    def __init__(self, contract: Contract, policy: Policy, unconfirmed: Sequence[Contract] = ()) -> None:
        self.contract = contract
        contracts = (contract, *unconfirmed)
        self._granted = PatternSet(contract.allowed)
        self._allowed_lists = [_reach(layer) for layer in contracts if scope_is(layer, policy) == "limit"]
        self._plans = [_reach(layer) for layer in contracts if scope_is(layer, policy) == "plan"]
        self._always_allowed = PatternSet(policy.always_allowed)
        self._forbidden = PatternSet((pattern for layer in contracts for pattern in layer.forbidden), restrictive=True)

        # Kept apart, so that naming a folder that policy protects does not also grant the `.env` inside it.
        floor = [Surface(policy.beneath.protected)] if policy.beneath else []
        self._protections = (BUILT_IN[PROTECTED], *floor, Surface(policy.protected))
        replaced = {name: Surface(surface.paths) for name, surface in policy.surfaces.items() if surface.paths}
        self._surfaces = {name: surface for name, surface in {**BUILT_IN, **replaced}.items() if name != PROTECTED}

        forbidden_items = dict.fromkeys(item for layer in contracts for item in (*layer.surfaces, *layer.unchecked))
        # Policy's come first: where surfaces overlap, the one with owners is the one to name.
        listed = sorted(policy.surfaces, key=lambda name: not policy.surfaces[name].owners)
        guarded = dict.fromkeys((*listed, *map(snake_case, forbidden_items)))
        self._guarded = {name: self._surfaces[name] for name in guarded if name in self._surfaces}
        self._may_grant = PROTECTED not in guarded and not (policy.beneath and policy.beneath.code_owners)
        self._declares_protected = PROTECTED in guarded
        known = {PROTECTED, *self._surfaces}
        self.unchecked: tuple[str, ...] = tuple(item for item in forbidden_items if snake_case(item) not in known)

    def judge(self, path: str) -> Ruling:
        """Forbidden (a guarded surface too) wins over protected, which wins over outside."""
        for name, surface in self._guarded.items():
            if pattern := surface.first_match(path):
                return Ruling("forbidden", name, pattern)
        if pattern := self._forbidden.first_match(path):
            return Ruling("forbidden", pattern=pattern)
        guards = [guard for guard in self._protections if guard.matches(path) and not self._grants(path, guard)]
        if not guards:
            return self._by_allowed_lists(path)
        is_declared = self._declares_protected or guards[-1] is not BUILT_IN[PROTECTED]
        is_mild = not is_declared and needs_only_review(path) and self._by_allowed_lists(path).fate == "allowed"
        return Ruling("protected", PROTECTED, guards[0].first_match(path), needs_only_review=is_mild)

    def _by_allowed_lists(self, path: str) -> Ruling:
        matched = [paths.first_match(path) for paths in (*self._allowed_lists, *self._plans)]
        if all(matched):
            return Ruling("allowed", pattern=matched[0] if matched else None)
        if pattern := self._always_allowed.first_match(path):
            return Ruling("allowed", pattern=pattern)
        is_within_limits = all(matched[: len(self._allowed_lists)])
        return Ruling("allowed", is_beyond_plan=True) if is_within_limits else Ruling("outside")

    def surfaces_of(self, path: str) -> tuple[str, ...]:
        """Every surface that the path lies in, guarded or not. Owners and task classes follow from these."""
        names = tuple(name for name, surface in self._surfaces.items() if surface.matches(path))
        is_protected = any(protection.matches(path) for protection in self._protections)
        return (PROTECTED, *names) if is_protected else names

    def declares(self, path: str) -> bool:
        """Whether any contract's limit takes the path in."""
        return any(allowed.matches(path) for allowed in self._allowed_lists)

    def _grants(self, path: str, protection: Surface) -> bool:
        return self._may_grant and any(map(protection.matches, self._granted.names_for(path)))

"""How each path stands, once people's `allow` commands are counted."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from bot.contract.frozen import Frozen
from bot.contract.patterns import PatternSet
from bot.contract.scope import Ruling
from bot.gate.entries import Decided
from bot.gate.record import Task
from bot.gate.state.terms import Terms


class PathStatus(Frozen):
    path: str
    ruling: Ruling
    allowed_by: Decided | None = None
    was_allowed_at: str | None = None  # the commit of an `allow` that no longer covers this content
    owners: tuple[str, ...] = ()  # the surface's owners, where one of them has yet to allow it

    @property
    def is_breach(self) -> bool:
        return self.ruling.fate != "allowed" and self.allowed_by is None


class Grants(Frozen):
    task: Task
    terms: Terms
    changed: Collection[str] = ()  # the candidate's paths
    known_folders: Collection[str] = ()

    def status(self, path: str, blobs: Mapping[str, str | None]) -> PathStatus:
        """`blobs` is what the changed paths hold. Without this path in it, any pinned content is taken to differ."""
        ruling = self.terms.scope.judge(path)
        if ruling.fate == "allowed" and self._named and not self._named.matches(path):
            ruling = Ruling("outside") if self.folders else Ruling("allowed", is_beyond_plan=True)
        if ruling.needs_only_review and self.folders and self._named and not self._named.matches(path):
            ruling = replace(ruling, needs_only_review=False)
        if ruling.fate == "allowed" and not ruling.is_beyond_plan:
            return PathStatus(path, ruling)
        if ruling.fate in ("allowed", "outside"):
            return PathStatus(path, ruling, self.widening(path))
        current = self.pins(path, blobs)
        lacking = [group for group in self.terms.owners_of(path) if not any(g.by.is_among(group) for g in current)]
        if current and not lacking:
            return PathStatus(path, ruling, current[-1])
        earlier = [grant.sha for grant in self._allows if path in grant.blobs and not current]
        return PathStatus(path, ruling, None, earlier[-1] if earlier else None, lacking[0] if lacking else ())

    def widening(self, path: str) -> Decided | None:
        """The first `allow` that took this path into the task's scope."""
        covering = (grant for grant, patterns, files in self._widenings if path in files or patterns.matches(path))
        return next(covering, None)

    def may_edit(self, path: str) -> bool:
        """For the hook, which sees no content. A guarded path's may still need a review or an `allow` to merge."""
        status = self.status(path, {})
        allows = [grant for record in self.task.lineage for grant in record.decisions("allow")]
        is_free = not status.is_breach or status.ruling.needs_only_review
        return is_free or any(
            path in grant.blobs or path in grant.unlocked or PatternSet(grant.unlocked).matches(path)
            for grant in allows
        )

    def pins(self, path: str, blobs: Mapping[str, str | None]) -> list[Decided]:
        """The `allow` commands that named a commit at which this path held what it does now."""
        return [grant for grant in self._allows if path in blobs and grant.blobs.get(path, "") == blobs[path]]

    @cached_property
    def folders(self) -> tuple[str, ...]:
        """The limit in "Allowed: billing", once a word is known to be a folder. Until then it is a plan."""
        names = self.terms.maybe_folders
        return tuple(f"{name}/" for name in names) if any(map(self._is_folder, names)) else ()

    def _is_folder(self, name: str) -> bool:
        return name in self.known_folders or any(path.startswith(f"{name}/") for path in self.changed)

    @cached_property
    def _named(self) -> PatternSet | None:
        """A word that is no folder at the root may name one further down."""
        folders = [f"{name}/" if self._is_folder(name) else f"**/{name}/" for name in self.terms.maybe_folders]
        asked_for = (*self.terms.confirmed.allowed, *self.terms.policy.always_allowed)
        return PatternSet((*folders, *asked_for)) if folders else None

    @cached_property
    def _allows(self) -> list[Decided]:
        return self.task.own.decisions("allow")

    @cached_property
    def _widenings(self) -> list[tuple[Decided, PatternSet, frozenset[str]]]:
        here = self.task.own.subject.repository
        records = [record for record in self.task.records if record.subject.repository == here]
        grants = [grant for record in records for grant in record.decisions("allow")]
        return [(grant, PatternSet(grant.patterns), frozenset(grant.files)) for grant in grants]

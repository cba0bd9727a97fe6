"""What a deploy job can ask of a verified file. A good signature says who wrote it, and not that all went well."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.audit.verification import Merge

FULL_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)


@dataclass(frozen=True)
class Demands:
    commit: str | None = None
    repository: str | None = None
    target: str | None = None
    allow_override: bool = False
    allow_bypass: bool = False
    allow_observed: bool = False

    def unmet_by(self, merges: Sequence[Merge]) -> Iterator[str]:
        asked_about = [merge for merge in merges if self._fits(merge)]
        if not asked_about and (wanted := self._in_words()):
            yield f"No receipt here is for a merge {wanted}."
        for merge in asked_about:
            if merge.outcome == "overridden":
                if not self.allow_override:
                    yield f"{merge.name} was merged on an override. To pass it anyway, add --allow-override."
            elif merge.outcome == "observed":
                if not self.allow_observed:
                    yield f"{merge.name} was merged in observe mode. To pass it anyway, add --allow-observed."
            elif merge.outcome != "accepted" and not self.allow_bypass:
                yield f"{merge.name} was merged past a shut gate. To pass it anyway, add --allow-bypass."

    def _fits(self, merge: Merge) -> bool:
        return (
            (self.commit is None or self.commit.lower() in (merge.candidate, merge.merge_commit))
            and (self.repository is None or self.repository.lower() == merge.repository.lower())
            and (self.target is None or self.target == merge.target)
        )

    def _in_words(self) -> str:
        parts = {"of": self.commit, "in": self.repository, "into": self.target}
        return " ".join(f"{word} {value}" for word, value in parts.items() if value is not None)

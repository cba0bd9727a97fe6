"""How long a green check may stand while news of it waits to be looked at. It reads nothing, and parses nothing."""

import re
from collections.abc import Sequence
from datetime import timedelta

from bot.gate.entries import REFUSALS
from bot.gate.invalidation import Watch
from bot.gate.observations import CiReported, Commented, Observation, Reviewed

# A look usually ends within the first, and then writes the true verdict with no flicker.
FOR_BAD_NEWS, FOR_OTHER_NEWS = timedelta(seconds=3), timedelta(seconds=15)
# It also matches in a quote, and from a stranger. The look that follows gives such a green back.
_REFUSAL = re.compile(rf"/checkpoint\W{{1,20}}(?:{'|'.join(REFUSALS)})", re.IGNORECASE)


def patience(seen: Sequence[Observation], watch: Watch | None) -> timedelta | None:
    """For one delivery or wake-up. None if green may stand."""
    if seen and (all(map(_is_talk, seen)) or (watch and watch.after(seen))):
        return None
    return FOR_BAD_NEWS if any(map(_is_bad, seen)) else FOR_OTHER_NEWS


def _is_talk(seen: Observation) -> bool:
    is_comment = isinstance(seen, Commented) or (isinstance(seen, Reviewed) and seen.state in ("commented", "approved"))
    return (
        is_comment
        and isinstance(seen, Commented | Reviewed)
        and not seen.by.is_bot
        and "/checkpoint" not in seen.body.lower()
    )


def _is_bad(seen: Observation) -> bool:
    if isinstance(seen, Reviewed) and seen.state == "dismissed":
        return True
    if isinstance(seen, Commented | Reviewed):
        return bool(_REFUSAL.search(seen.body))
    return isinstance(seen, CiReported) and seen.result == "failure"

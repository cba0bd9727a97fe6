import pytest

from bot.gate.facts import Ci, Posted
from tests.gate.cases import HEAD, Scene, ci

TABLE = {
    "passed": (Scene(), ["passed: met"]),
    "failed": (Scene(ci=ci("failure")), ["failed: blocked"]),
    "running": (Scene(ci=ci("running")), ["running: waiting"]),
    "running for hours": (Scene(ci=ci("running"), minute=600), ["stuck: blocked"]),
    "awaiting approval": (Scene(ci=ci("held")), ["held: blocked"]),
    "cancelled": (Scene(ci=ci("cancelled")), ["cancelled: blocked"]),
    "none yet": (Scene(ci=Ci(), minute=5, pull={"draft": False}, ending=None), ["expected: waiting"]),
    "none at all": (Scene(ci=Ci()), ["absent: blocked"]),
    "a check that is not the named one failed": (
        Scene(policy="checks: [test]", ci=ci(lint="failure")),
        ["passed: met", "optional_failed: note"],
    ),
    "a failure that a person vouches for": (
        Scene(ci=ci("failure"), comments=(f"/checkpoint approve ci {HEAD}",)),
        ["failed: blocked"],
    ),
    "a licence job failed": (Scene(ci=ci(cla="failure")), ["refused: blocked"]),
    "a scanner alone": (Scene(ci=Ci(posted=(Posted(1, "Snyk", "success", "", "snyk"),))), ["absent: blocked"]),
    "a licence is not signed": (
        Scene(ci=Ci(ci().runs, (Posted(1, "license/cla", "running", ""),))),
        ["may_be_waiting: waiting"],
    ),
    "in mid-run": (Scene(ci=ci("failure"), ending=None), ["later: waiting"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("ci") == expected

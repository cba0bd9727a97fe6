import pytest

from tests.gate.cases import SCOPED, Scene, ci
from tests.world import contract

TABLE = {
    "a minute before the deadline": (Scene(ending=None, minute=75), []),
    "at the deadline": (Scene(ending=None, minute=76), ["expired: blocked"]),
    "finished in time, and heard of late": (Scene(minute=600), []),
    "finished after a shorter deadline": (Scene(SCOPED + "Deadline: 5 minutes"), ["expired: blocked"]),
    "one failure": (Scene(ci=ci("failure")), ["strikes: note"]),
    "as many failures as the policy allows": (Scene(policy="failure_limit: 1", ci=ci("failure")), ["aborted: blocked"]),
    "a budget that nothing measures": (Scene(contract("budget: {cost: 5}")), ["cost_unmeasured: note"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("limits") == expected

import pytest

from tests.gate.cases import BASE, HEAD, Scene
from tests.world import contract

CUSTOMERS = contract("task_class: customer_path")
ACCEPT = (f"/checkpoint accept {HEAD}",)
TABLE = {
    "none asked for": (Scene(), []),
    "acceptance is asked for": (Scene(CUSTOMERS), ["accept_needed: blocked"]),
    "and given": (Scene(CUSTOMERS, comments=ACCEPT), ["accept_given: met"]),
    "for another commit": (Scene(CUSTOMERS, comments=(f"/checkpoint accept {BASE}",)), ["accept_needed: blocked"]),
    "by the starter, whom the policy bars": (
        Scene(CUSTOMERS, "self_accept: false", comments=ACCEPT),
        ["accept_needed: blocked"],
    ),
    "of work that was then rejected": (
        Scene(CUSTOMERS, comments=(*ACCEPT, "/checkpoint reject No")),
        ["accept_needed: waiting"],
    ),
    "an irreversible action, which acceptance does not pass": (
        Scene(contract("task_class: irreversible"), comments=ACCEPT),
        ["accept_given: met", "approve_needed: blocked"],
    ),
    "a review item": (Scene("Files to modify: src/a.py"), ["review_needed: blocked"]),
    "a review item that is accepted": (Scene("Files to modify: src/a.py", comments=ACCEPT), ["accept_given: met"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("approval") == expected

import pytest

from tests.gate.cases import Scene

TABLE = {
    "none": (Scene(), []),
    "rejected": (Scene(comments=("/checkpoint reject No",)), ["rejected: blocked"]),
    "rejected, then retried": (Scene(comments=("/checkpoint reject No", "/checkpoint retry")), []),
    "expired by hand": (Scene(comments=("/checkpoint expire",)), ["expired: blocked"]),
    "sent back, and not changed since": (Scene(comments=("/checkpoint rework Use decimals",)), ["rework: blocked"]),
    "a quoted command": (Scene(comments=("> /checkpoint reject No",)), []),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("decision") == expected

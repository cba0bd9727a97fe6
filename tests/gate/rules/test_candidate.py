import pytest

from tests.gate.cases import Scene

TABLE = {
    "a change": (Scene(), ["exists: met"]),
    "no change": (Scene(files={}), ["empty: blocked"]),
    "no change yet": (Scene(files={}, ending=None), ["empty: waiting"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("candidate") == expected

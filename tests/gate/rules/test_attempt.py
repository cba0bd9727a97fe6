import pytest

from tests.gate.cases import Scene

TABLE = {
    "at work": (Scene(ending=None), ["running: waiting"]),
    "finished": (Scene(), ["ended: met"]),
    "opened as ready for review": (Scene(ending=None, pull={"draft": False}), ["ended: met"]),
    "ended in an error": (Scene(ending="copilot_work_finished_failure"), ["failed: blocked"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("attempt") == expected

import pytest

from bot.gate import reads
from tests.gate.cases import Scene, other_pull
from tests.world import contract

TABLE = {
    "the only one": (Scene(), []),
    "the first of two": (Scene(siblings=(other_pull(4),)), []),
    "the second of two": (Scene(siblings=(other_pull(2),)), ["second: blocked"]),
    "an earlier one with the same task id": (
        Scene(contract("task_id: PAY-1"), answers={reads.StoredWithTaskId: [other_pull(2)]}),
        ["same_id: blocked"],
    ),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("duplicate") == expected

import pytest

from bot.gate import reads
from tests.gate.cases import BASE, SCOPED, Scene

BASED = SCOPED + f"Base: {BASE}"
TABLE = {
    "no base declared": (Scene(SCOPED), []),
    "descends from it": (Scene(BASED, answers={reads.DescendsFrom: True}), ["descends: met"]),
    "does not": (Scene(BASED, answers={reads.DescendsFrom: False}), ["unrelated: blocked"]),
    "no such commit": (Scene(BASED, answers={reads.DescendsFrom: None}), ["unknown: blocked"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("ancestry") == expected

import pytest

from tests.gate.cases import SCOPED, Scene

TABLE = {
    "none named": (Scene(), ["right: met"]),
    "the named branch": (Scene(SCOPED + "Target: origin/main"), ["right: met"]),
    "another branch": (Scene(SCOPED + "Target: release"), ["branch: blocked"]),
    "the named repository, in another case": (Scene(SCOPED + "Repository: ACME/Shop"), ["right: met"]),
    "another repository": (Scene(SCOPED + "Repository: acme/api"), ["repository: blocked"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("target") == expected

import pytest

from tests.gate.cases import HEAD, Scene

CONFLICTED = {"a.txt": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"}
TABLE = {
    "a clean change": (Scene(files={"README.md": "# Shop\n"}), []),
    "conflict markers": (Scene(files=CONFLICTED), ["conflict_markers: blocked"]),
    "markers that a person allows": (Scene(files=CONFLICTED, comments=(f"/checkpoint allow {HEAD} a.txt",)), []),
    "trailing whitespace": (Scene(files={"a.cfg": "a = 1 \n"}), ["whitespace: note"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("hygiene") == expected

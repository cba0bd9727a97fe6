import pytest

from tests.gate.cases import HEAD, Scene

RULES = {"AGENTS.md": "Be brief.\n"}
TABLE = {
    "untouched": (Scene(), ["untouched: met"]),
    "the agent's instructions": (Scene(files=RULES), ["path: blocked"]),
    "under a wildcard": (Scene("Allowed: **", files=RULES), ["path: blocked"]),
    "named by a person": (Scene("Allowed: AGENTS.md", files=RULES), ["untouched: met"]),
    "named by the agent": (Scene(files=RULES, summary="Allowed: AGENTS.md"), ["path: blocked"]),
    "allowed for this commit": (
        Scene(files=RULES, comments=(f"/checkpoint allow {HEAD} AGENTS.md",)),
        ["allowed: met"],
    ),
    "a guarded surface": (Scene(policy="surfaces: {pay: {paths: [src/checkout/**]}}"), ["surface: blocked"]),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("protected") == expected

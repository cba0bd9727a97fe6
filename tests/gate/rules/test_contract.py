import pytest

from tests.gate.cases import SCOPED, Scene
from tests.world import contract

TABLE = {
    "no contract": (Scene(), ["default: met"]),
    "a person's contract": (Scene(SCOPED), ["confirmed: met"]),
    "the agent's own terms": (Scene(summary=SCOPED), ["unconfirmed: note"]),
    "a misspelt key": (Scene(contract("no_such_key: 1")), ["broken: blocked"]),
    "none, where one is required": (Scene(policy="require_contract: true"), ["default: met", "required: blocked"]),
    "a source that the policy does not admit": (Scene(policy="sources: [linear]"), ["default: met", "source: blocked"]),
    "a change that would break the policy": (
        Scene(files={".github/checkpoint.yml": "cheks: [test]"}),
        ["proposed_policy_broken: note", "default: met"],
    ),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("contract") == expected

import pytest

from bot.gate import reads
from bot.gate.facts import ChangedFile, Comparison, Diff
from tests.gate.cases import BASE, FIX, SCOPED, STRAY, Scene, added

PLAN = "Files to modify: src/checkout/total.py"
TABLE = {
    "no contract": (Scene(files=STRAY), ["within: met"]),
    "within a limit": (Scene(SCOPED), ["within: met"]),
    "outside it": (Scene(SCOPED, files=STRAY), ["outside: blocked"]),
    "outside it, in mid-run": (Scene(SCOPED, files=STRAY, ending=None), ["outside: blocked"]),
    "renamed from outside it": (
        Scene(SCOPED, files=(ChangedFile("src/checkout/a.py", "1", "src/a.py"),)),
        ["outside: blocked"],
    ),
    "allowed by a person": (
        Scene(SCOPED, files=STRAY, comments=("/checkpoint allow src/search/**",)),
        ["widened: met"],
    ),
    "always allowed by the policy": (Scene(SCOPED, "always_allowed: [src/search/**]", STRAY), ["within: met"]),
    "forbidden": (Scene("Forbidden: src/search/**", files=STRAY), ["forbidden: blocked"]),
    "beyond a plan": (Scene(PLAN, files=STRAY), ["beyond_plan: review", "within: met"]),
    "beyond a plan that the policy makes a limit": (Scene(PLAN, "plans: limit", STRAY), ["outside: blocked"]),
    "a list that was cut short": (
        Scene(answers={reads.Compare: Comparison(Diff(BASE, added(FIX), False), False)}),
        ["incomplete: blocked"],
    ),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("scope") == expected

from dataclasses import replace

import pytest

from bot.gate import reads
from bot.gate.facts import Artifact, Unreadable
from tests.artifacts import proof_of
from tests.gate.cases import BASE, FIX, HEAD, TIP, WORKFLOW, Scene, ci

REQUIRED = "```yaml\nagent_checkpoint_contract:\n  proof: required\n```"
NAMED_SO = {"app/commands/test.py": "a = 1\n"}
ATTEST = (f"/checkpoint approve proof {HEAD}",)
USES = "jobs: {a: {steps: [{uses: './tools/set-up/'}]}, b: {uses: ./.github/workflows/called.yml}}"
UNTESTED = {next(iter(FIX)): (1, 2, 5)}
FUNCTIONS = {f"{kind}_functions": (f"a.py::{kind}",) for kind in ("tested", "untested", "unchecked")}
FEATURE = proof_of(HEAD, BASE, tests=(), fail_when_emptied=("test_a",), **FUNCTIONS)


def offered(proof=None, workflow="on: pull_request", policy="proof: required", **scene):
    answers = {
        reads.ArtifactsOf: (Artifact(1, "checkpoint-proof", 100),),
        reads.ProofIn: proof or proof_of(HEAD, BASE),
        reads.File: workflow,
    }
    return Scene(policy=policy, answers=answers, **scene)


def unasked(reason="proven", **proof):
    return offered(proof_of(HEAD, BASE, reason, **proof), policy="", ci=ci(test="success", proof="success"))


def touching(path, workflow=USES):
    return offered(workflow=workflow, files={**FIX, path: "a: 1\n"})


TABLE = {
    "not required, and none": (Scene(), []),
    "required by policy, and none": (Scene(policy="proof: required"), ["missing: blocked"]),
    "required by the contract, and none": (Scene(REQUIRED), ["missing: blocked"]),
    "a contract cannot waive the policy": (
        Scene(REQUIRED.replace("required", "optional"), "proof: required"),
        ["missing: blocked"],
    ),
    "CI is still running": (Scene(REQUIRED, ci=ci("running")), ["awaited: waiting"]),
    "CI has been running for a day": (Scene(REQUIRED, ci=ci("running"), minute=1440), ["missing: blocked"]),
    "none is possible": (Scene(REQUIRED, comments=ATTEST), ["attested: met"]),
    "proven": (offered(), ["proven: met"]),
    "proven unasked": (offered(policy="", ci=ci(proof="success")), ["proven: met"]),
    "not proven": (offered(proof_of(HEAD, BASE, "passed_before")), ["not_proven: blocked"]),
    "required of a change to docs": (Scene(REQUIRED, files={"docs/a.md": "a\n"}), ["no_code: met"]),
    "required of a change to tests": (Scene(REQUIRED, files={"tests/test_a.py": "a = 1\n"}), ["no_code: met"]),
    "required of code that is named like a test": (Scene(REQUIRED, files=NAMED_SO), ["missing: blocked"]),
    "required of a package named fixtures": (Scene(REQUIRED, files={"a/fixtures/b.go": "b\n"}), ["missing: blocked"]),
    "the proof found it to be a test": (
        offered(proof_of(HEAD, BASE, "no_code_change"), files=NAMED_SO),
        ["no_code: met"],
    ),
    "only types changed": (unasked("only_types"), ["no_answer: note"]),
    "required of docs and settings": (Scene(REQUIRED, files={"a.md": "a\n", "a.txt": "a\n"}), ["missing: blocked"]),
    "a feature": (offered(FEATURE), ["tested: met", "untested_functions: note", "unchecked_functions: note"]),
    "the tests pass without the change": (unasked("passed_before", passed_before=("a",)), ["passed_before: review"]),
    "the tests only read the source": (unasked("hollow", hollow=("a",)), ["hollow: review"]),
    "no proof could be attempted": (unasked("no_runner"), ["no_answer: note"]),
    "no code changed": (unasked("no_code_change"), []),
    "lines never ran": (unasked(untested_lines=UNTESTED), ["proven: met", "untested_lines: note"]),
    "lines of another change never ran": (unasked(untested_lines={"other.py": (1,)}), ["proven: met"]),
    "a test fails on both sides": (unasked(fail_on_both=("b",)), ["proven: met", "fail_on_both: note"]),
    "tests fail in its green job": (
        offered(proof_of(HEAD, BASE, "failing"), policy="", ci=ci(proof="success")),
        ["failing: review"],
    ),
    "for another commit": (offered(proof_of(TIP, BASE)), ["stale: blocked"]),
    "against another base": (offered(proof_of(HEAD, TIP)), ["stale: blocked"]),
    "from a job that failed": (offered(ci=ci("failure")), ["unreadable: blocked"]),
    "expired": (offered(Unreadable("expired")), ["unreadable: blocked"]),
    "expired, and not required": (
        offered(Unreadable("expired"), policy="", ci=ci(proof="success")),
        ["unreadable: note"],
    ),
    "its workflow was changed": (touching(WORKFLOW), ["untrusted: blocked"]),
    "a workflow that it calls was changed": (touching(".github/workflows/called.yml"), ["untrusted: blocked"]),
    "an action that it uses was changed": (touching("tools/set-up/index.js"), ["untrusted: blocked"]),
    "a link above that action was changed": (touching("tools"), ["untrusted: blocked"]),
    "its action is the whole repository": (touching("a.txt", "steps:\n- uses: ./\n"), ["untrusted: blocked"]),
    "a neighbour of that action was changed": (touching("tools/set-up-2/index.js"), ["proven: met"]),
    "its workflow is not on the target": (offered(workflow=None), ["untrusted: blocked"]),
    "it was made by hand": (
        offered(ci=replace(ci(), runs=(replace(ci().runs[0], event="workflow_dispatch"),))),
        ["missing: blocked"],
    ),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("proof") == expected


def test_no_artifact_is_listed_where_nothing_asks_for_one():
    _, needs = Scene().reconciled()
    assert [read for need in needs for read in need.reads if isinstance(read, reads.ArtifactsOf)] == []

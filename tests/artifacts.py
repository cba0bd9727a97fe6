"""What CI uploads: test reports, and proofs written by hand."""

import io
import zipfile
from xml.sax.saxutils import quoteattr

from bot.testsuite.proof import Proof
from bot.testsuite.reports.model import Totals

PROOF_PATH = ".github/workflows/proof.yml"
PROOF_WORKFLOW = {PROOF_PATH: "on: pull_request\njobs: {proof: {steps: [{uses: acme/checkpoint@v1}]}}\n"}
NEW_TEST = {"tests/checkout/test_total.py": "def test_rounds():\n    assert total == 1\n"}
_MARKS = {"passed": "", "failed": "<failure message='assert 0 == 1'/>", "skipped": "<skipped/>"}


def junit(**outcomes):
    """As pytest writes it for tests/checkout/test_total.py."""
    cases = (
        f"<testcase classname='tests.checkout.test_total' name={quoteattr(name)}>{_MARKS[outcome]}</testcase>"
        for name, outcome in outcomes.items()
    )
    return {"junit.xml": f"<testsuite name='pytest'>{''.join(cases)}</testsuite>"}


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def proof_of(candidate, base, reason="proven", tests=("tests.checkout.test_total::test_rounds",), **more):
    proven = reason == "proven"
    return Proof(
        candidate=candidate,
        base=base,
        proven=proven,
        reason=reason,
        fail_to_pass=tests if proven else (),
        tests=Totals(passed=1),
        **more,
    )


async def proof_runs(pr, base, contents=None, **options):
    """The proof's workflow, up to the moment before it finishes."""
    run = await pr.start_workflow("proof", path=PROOF_PATH)
    run.upload("checkpoint-proof", contents or {"proof.json": proof_of(pr.head, base, **options).to_json()})
    return run

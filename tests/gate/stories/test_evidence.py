"""Proof, attestation and claim never look alike."""

import json
import re

import pytest
from inline_snapshot import snapshot

from tests.gate.cases import Scene
from tests.gate.play import finished, green, started
from tests.world import FIX, RECEIPT, SCOPED, VALIDATED, ci_running, contract, headline, pastes, receipt

COMMAND = "pytest tests/checkout"
SMALL_EDIT = contract("task_class: small_reversible_edit")


def run(sha, exit_code=0):
    return f"Evidence: {COMMAND}, exit {exit_code}, run at {sha}"


def test_a_ci_step_verifies_a_command():
    pr = finished(Scene(VALIDATED, target_files=ci_running(f"{COMMAND} --collect-only", COMMAND)))
    pr.ci_passes(steps=[f"Run {COMMAND} --collect-only"])
    assert not pr.can_merge()
    pr.ci_passes(steps=[f"Run {COMMAND}"])
    assert pr.can_merge()
    assert f"`{COMMAND}` passed in `test` on `{pr.head[:7]}` (verified)" in pr.bot_comment


def test_a_claim_never_meets_the_ci_rule():
    pr = finished(Scene(VALIDATED, summary=run))
    pr.wait(minutes=3)
    assert not pr.can_merge()


def test_a_claim_never_displaces_an_attestation():
    pr = green(Scene(VALIDATED, policy="trust_claims: true", summary=run))
    pr.comment(run(pr.head, 1), by="lee")
    pr.comment(run(pr.head, 0), by="Copilot")
    assert not pr.can_merge()
    assert headline(pr) == "🛑 Blocked: the validation failed"


def test_notes_do_not_carry_over_to_different_content():
    pr = green(Scene(SMALL_EDIT, policy="checks: [test]", summary=receipt))
    written_for = pr.head
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.ci_passes()
    assert not pr.can_merge()
    assert f"written for `{written_for[:7]}`, not for `{pr.head[:7]}`" in pr.bot_comment


def test_a_late_investigation_counts_and_survives_pushes():
    pr = started(Scene(contract("task_class: investigation_then_change_proposal")))
    pr.agent_pushes(FIX)
    pr.edit("Root cause: floats\nfiles_expected_to_change: src/checkout/total.py", by="Copilot")
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.agent_finishes(receipt(pr.head))
    pr.ci_passes()
    assert pr.can_merge()
    assert "Investigation, given after the first edit" in pr.bot_comment


def test_a_skipped_test_needs_a_review_and_changed_test_settings_are_only_noted():
    files = {
        "tests/checkout/test_cart.py": None,
        "tests/checkout/test_total.py": "@pytest.mark.skip\ndef test_total(): ... \n",
        "pytest.ini": "[pytest]\n",
    }
    pr = finished(Scene(files=files))
    pr.ci_passes()
    assert "Needs a review: 1 test skipped" in pr.bot_comment
    assert "Test configuration changed" in pr.bot_comment and "Trailing whitespace added" in pr.bot_comment
    pr.review("approved", by="lee")
    assert pr.can_merge()


def test_the_agent_cannot_choose_the_command_that_verifies_its_work():
    pr = finished(Scene(SMALL_EDIT, policy="trust_claims: false", summary=contract("validation: [npm ci]")))
    pr.comment(f"Candidate: {pr.head}\n{RECEIPT}", by="Copilot")
    pr.ci_passes("lint", steps=["Run npm ci"])
    assert not pr.can_merge()


def test_the_latest_record_in_the_description_counts_even_if_it_repeats_an_old_one():
    pr = finished(Scene(VALIDATED, policy="trust_claims: true"))
    pr.ci_passes()
    for exit_code in (1, 0, 1):
        pr.edit(run(pr.head, exit_code), by="Copilot")
        assert pr.can_merge() is (exit_code == 0)


def test_asking_the_agent_for_a_record_attests_nothing():
    pr = finished(Scene(VALIDATED))
    pr.ci_passes()
    pr.comment(f"Nearly there. @copilot run them and, if they pass, reply with:\n\n{run(pr.head)}")
    assert not pr.can_merge()


def test_an_agent_whose_word_is_not_taken_is_not_asked_for_it():
    pr = finished(Scene(contract("task_class: small_reversible_edit"), policy="trust_claims: false", summary=receipt))
    pr.ci_passes()
    assert "only the agent's word" in pr.bot_comment
    assert "@copilot" not in pr.bot_comment
    pr.comment(pastes(pr.bot_comment)[0].replace("<the test command>", "pytest tests/checkout"))
    assert pr.can_merge()


@pytest.mark.parametrize("command", ["test -f total || exit 1", "echo `date`"])
def test_the_offered_record_reads_back_whatever_the_command(command):
    pr = finished(Scene(contract(f"validation: [{json.dumps(command)}]")))
    pr.ci_passes()
    pr.comment(pastes(pr.bot_comment)[-1])
    assert pr.can_merge()


@pytest.mark.parametrize("field", ["cost", "tokens"])
def test_a_checkpoint_can_ask_for_what_was_spent(field):
    pr = finished(
        Scene(contract(f"checkpoints: [{{name: bill, before: pull_request_ready, required_evidence: [{field}]}}]"))
    )
    pr.ci_passes()
    pr.comment(re.sub("<[^>]+>", "12", pastes(pr.bot_comment)[-1]))
    assert pr.can_merge()


def test_a_check_that_policy_maps_a_command_to_outranks_a_claim():
    pr = finished(Scene(VALIDATED, policy='checks: [lint]\ncommands: {"pytest *": unit}', summary=run))
    ci = pr.ci({"lint": "success", "unit": "failure"})
    assert not pr.can_merge()
    ci.rerun()
    ci.finish()
    assert pr.can_merge()
    assert "passed in `unit`" in pr.bot_comment


def test_accept_adopts_the_notes_that_were_shown_and_not_the_runs():
    pr = finished(Scene(SMALL_EDIT, summary=f"Evidence: {COMMAND}, exit 0\n{RECEIPT}"))
    pr.ci_passes()
    assert pr.bot_comment == snapshot("""\
<!-- checkpoint: verdict -->
### 🛑 Blocked: evidence is missing for the receipt checkpoint
- Passing test: not given
- Untested risks: names no commit. It says “other currencies”

**Next, @maya:** ask the agent
```
@copilot Do not commit. Reply with these lines, each on its own line and filled in for commit 07618ebce55d: `Candidate: 07618ebce55d` `Evidence: <the test command>, exit <code>, run at 07618ebce55d` `Uncovered: <what was not tested>`
```

<details><summary>More, and other ways forward</summary>

**Or:** run it yourself and, if it passes, fill in and post this
```
Candidate: 07618ebce55d
Evidence: <the test command>, exit 0, run at 07618ebce55d
Uncovered: <what was not tested>
```

✅ Scope: 1 file, within `src/checkout/**` and `tests/checkout/**` (verified)  \n\
✅ Base: up to date with `main` (verified)  \n\
✅ CI: `test` passed on `07618eb`; the policy lists no checks (verified)

</details>

<sub>#1 · attempt 1 · `07618eb` · [Details](https://github.com/acme/shop/pull/2/checks)</sub>\
""")

    pr.review("approved", by="lee")
    assert "Untested risks: names no commit" in pr.bot_comment, "a review adopts nothing"
    pr.comment(f"/checkpoint accept {pr.head}")
    assert not pr.can_merge()
    pr.comment(run(pr.head), by="Copilot")
    assert pr.can_merge()
    assert "untested risks: “other currencies” (attested)" in pr.bot_comment


def test_a_person_can_stand_in_for_a_mapped_check_that_never_ends():
    pr = finished(Scene(SCOPED + "Validation: make e2e\n", policy='checks: [test]\ncommands: {"make e2e": e2e}'))
    pr.ci_passes()
    pr.post_status("e2e", "pending")
    assert pr.check.conclusion is None
    pr.wait(hours=7)
    pr.comment(pastes(pr.bot_comment)[-1])
    assert pr.can_merge()

"""Checkpoints, task classes, and the people who decide."""

from dataclasses import replace

import pytest
from inline_snapshot import snapshot

from tests.gate.cases import Scene
from tests.gate.play import after_ci, finished, started
from tests.world import FIX, SCOPED, contract, headline, pastes, receipt

STRAY = {"src/search/index.py": "index = 2\n"}


def with_receipt(scene, more=""):
    return after_ci(replace(scene, summary=lambda sha: receipt(sha) + more))


def test_one_approving_review_satisfies_everything_that_it_may():
    gates = [f"{{name: {name}, before: {name}, continue_if: reviewer_can_reproduce_or_accept_limits}}" for name in "ab"]
    pr = started(Scene(contract(f"checkpoints: [{', '.join(gates)}]")))
    pr.agent_pushes(FIX)
    pr.ci_passes()
    pr.review("approved", by="lee")
    assert pr.can_merge(), "it passed both checkpoints, and ended the attempt"


def test_an_irreversible_action_needs_its_own_approval():
    pr = with_receipt(Scene(contract("task_class: irreversible")))
    pr.review("approved", by="lee")
    pr.comment(f"/checkpoint accept {pr.head}\n/checkpoint approve irreversible_action {pr.head}")
    assert headline(pr) == "🛑 Blocked: evidence is missing for the irreversible action checkpoint"
    pr.comment("Rollback: restore last night's backup", by="Copilot")
    assert pr.can_merge()

    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.comment(receipt(pr.head), by="Copilot")
    pr.ci_passes()
    pr.comment(f"/checkpoint accept {pr.head}")
    assert headline(pr) == "🛑 Blocked: `irreversible_action` needs its own approval"


def test_an_unknown_boundary_or_condition_is_not_dropped():
    pr = with_receipt(
        Scene(contract("checkpoints: [{name: Legal review, before: launch, continue_if: counsel_agrees}]"))
    )
    assert pastes(pr.bot_comment)[0] == f"/checkpoint approve legal_review {pr.head[:12]}"
    pr.comment(f"/checkpoint approve Legal review {pr.head}")
    assert pr.can_merge()


@pytest.mark.parametrize(("by", "may"), [("lee", True), ("adam", True), ("maya", False)])
def test_the_contracts_receiver_narrows_who_decides(by, may):
    pr = finished(Scene(SCOPED + "Receiver: @lee\n", files=STRAY))
    pr.ci_passes()
    assert "**Next, @lee:**" in pr.bot_comment
    pr.comment("/checkpoint allow src/search/**", by=by)
    assert pr.can_merge() is may


def test_policy_can_keep_the_dispatcher_from_accepting():
    pr = with_receipt(Scene(contract("task_class: customer_path"), policy="self_accept: false"))
    pr.comment(f"/checkpoint accept {pr.head}", by="maya")
    pr.review("approved", by="maya")
    assert not pr.can_merge()
    pr.review("approved", by="lee")
    assert pr.can_merge()


def test_listing_one_checkpoint_does_not_drop_the_approvals_that_the_class_implies():
    listed = "checkpoints: [{name: cause, before: first_code_edit, required_evidence: [suspected_root_cause]}]"
    pr = with_receipt(Scene(contract("task_class: irreversible", listed)), "Root cause: floats\n")
    assert "`irreversible_action` needs its own approval" in pr.bot_comment
    assert "a person must accept this" in pr.bot_comment


def test_each_group_of_owners_is_asked():
    pr = with_receipt(
        Scene(
            SCOPED + "Receiver: @maya\n",
            policy="surfaces:\n  pay: {paths: [src/checkout/**], owners: ['@lee'], class: customer_path}",
        )
    )
    pr.comment(f"/checkpoint allow {pr.head} src/checkout/total.py\n/checkpoint accept {pr.head}", by="lee")
    assert not pr.can_merge() and "**Next, @maya:**" in pr.bot_comment
    pr.review("approved", by="maya")
    assert pr.can_merge()


def test_before_any_diff_the_expected_files_are_held_to_the_scope():
    pr = started(Scene(contract("task_class: investigation_then_change_proposal")))
    pr.edit("Root cause: the session\nfiles_expected_to_change: src/auth/session.py", by="Copilot")
    assert "✅ Investigation" not in pr.bot_comment
    pr.agent_pushes(FIX)
    assert "✅ Investigation" in pr.bot_comment


@pytest.mark.parametrize("names", [("安全审查", "法务审查"), ("🔒", "💶"), ("काम", "कीम")])
def test_checkpoints_named_in_any_script_each_need_their_own_approval(names):
    listed = ", ".join(f"{{name: {name}, before: merge, continue_if: an_owner_agrees}}" for name in names)
    pr = finished(Scene(contract(f"checkpoints: [{listed}]")))
    pr.ci_passes()
    pr.comment(pastes(pr.bot_comment)[0].splitlines()[0])
    assert not pr.can_merge()
    pr.comment(f"/checkpoint approve {names[1]} {pr.head}")
    assert pr.can_merge()


def test_a_step_that_only_a_surfaces_owner_may_take_is_addressed_to_the_owner():
    pr = finished(
        Scene(
            policy="surfaces: {pay: {paths: [src/checkout/**], owners: [lee], class: small_reversible_edit}}",
            summary=receipt,
        )
    )
    pr.comment(f"/checkpoint allow {pr.head} src/checkout/total.py", by="lee")
    pr.wait(minutes=3)
    assert "**Next, @lee:** test this commit yourself" in pr.bot_comment
    step = pastes(pr.bot_comment)[0]
    pr.comment(step, by="maya")
    assert not pr.can_merge()
    assert "lee" in pr.replies[-1]
    pr.comment(step, by="lee")
    assert pr.can_merge()


def test_a_surfaces_owner_cannot_shed_the_receivers_scope():
    policy = "surfaces:\n  payments: {paths: ['src/checkout/**'], owners: ['@lee'], class: small_reversible_edit}"
    pr = finished(
        Scene(
            SCOPED + "Receiver: @maya\n",
            policy=policy,
            files={**FIX, "src/search/index.py": "index = 2\n"},
        )
    )
    pr.ci_passes()
    pr.comment(f"/checkpoint allow {pr.head} src/checkout/total.py", by="lee")
    pr.comment(f"Candidate: {pr.head}\nEvidence: pytest, exit 0, run at {pr.head}\nUncovered: refunds", by="lee")
    pr.comment("/checkpoint allow src/search/index.py", by="lee")
    assert "only" in pr.replies[-1] and not pr.can_merge()
    pr.comment("/checkpoint link none", by="lee")
    assert not pr.can_merge(), headline(pr)


def test_every_unmet_checkpoint_shows_at_once_and_one_comment_can_pass_them_all():
    pr = with_receipt(Scene(contract("task_class: irreversible"), files={**FIX, **STRAY}), "Rollback: revert it\n")
    assert pr.bot_comment == snapshot("""\
<!-- checkpoint: verdict -->
### 🛑 Blocked: 1 file outside scope (and 2 other problems)
`src/search/index.py` (+1 −1). Allowed: `src/checkout/**` and `tests/checkout/**`.

🛑 A person must accept this  \n\
🛑 `irreversible_action` needs its own approval  \n\

**Next, @maya:** read the changes and, if you agree to each of these, post
```
/checkpoint allow 7de1628b94b7 src/search/index.py
/checkpoint accept 7de1628b94b7
/checkpoint approve irreversible_action 7de1628b94b7
```

<details><summary>More, and other ways forward</summary>

**Also: a person must accept this**  \n\
Read the change and what it leaves untested.

**Also: `irreversible_action` needs its own approval**  \n\
A review or an acceptance does not pass this checkpoint.

**Or:** send it back
```
@copilot Revert your changes to `src/search/index.py`, and stay within `src/checkout/**` and `tests/checkout/**`.
```

✅ Base: up to date with `main` (verified)  \n\
✅ CI: `test` passed on `7de1628`; the policy lists no checks (verified)  \n\
✅ Receipt:  \n\
· reproduction: “`total(0.105)` gave `0.10`” (claimed)  \n\
· passing test: “pytest `tests/checkout`” (claimed)  \n\
· untested risks: “other currencies” (claimed)  \n\
✅ Irreversible action:  \n\
· rollback plan: “revert it” (claimed)

</details>

<sub>#1 · attempt 1 · `7de1628` · [Details](https://github.com/acme/shop/pull/2/checks)</sub>\
""")
    pr.comment(pastes(pr.bot_comment)[0])
    assert pr.can_merge()


def test_an_approving_review_is_withdrawn_when_its_author_requests_changes():
    pr = with_receipt(Scene(contract("task_class: customer_path")))
    pr.review("approved", by="lee")
    pr.review("commented", by="lee")
    pr.review("changes_requested", by="rita")
    assert pr.can_merge()

    pr.review("changes_requested", by="lee")
    pr.wait(seconds=30)
    assert not pr.can_merge(), pr.bot_comment

"""Checkpoints, task classes, and the people who decide."""

import pytest
from inline_snapshot import snapshot

from tests.world import FIX, SCOPED, contract, headline, pastes, receipt

pytestmark = pytest.mark.long
STRAY = {"src/search/index.py": "index = 2\n"}
PAYMENTS = "surfaces:\n  payments: {paths: [src/checkout/**], owners: ['@acme/payments'], class: customer_path}"


async def with_receipt(world, body, files=FIX, more=""):
    pr = await world.agent_finishes(body, files, lambda sha: receipt(sha) + more)
    await pr.ci_passes()
    return pr


async def test_every_unmet_checkpoint_shows_at_once_and_one_comment_can_pass_them_all(world):
    pr = await with_receipt(world, contract("task_class: irreversible"), {**FIX, **STRAY}, "Rollback: revert it\n")
    assert pr.bot_comment == snapshot("""\
<!-- checkpoint: verdict -->
### 🛑 Blocked: 1 file outside scope (and 2 other problems)
`src/search/index.py` (+1 −1). Allowed: `src/checkout/**` and `tests/checkout/**`.

**Also: a person must accept this**  \n\
Read the change and what it leaves untested.

**Also: `irreversible_action` needs its own approval**  \n\
A review or an acceptance does not pass this checkpoint.

**Next, @maya:** read the changes and, if you agree to each of these, post
```
/checkpoint allow a9371b84fcd1 src/search/index.py
/checkpoint accept a9371b84fcd1
/checkpoint approve irreversible_action a9371b84fcd1
```
or send it back
```
@copilot Revert your changes to `src/search/index.py`, and stay within `src/checkout/**` and `tests/checkout/**`.
```

✅ Base: up to date with `main` (verified)  \n\
✅ CI: `test` passed on `a9371b8`; no test check is named (verified)  \n\
✅ Receipt:  \n\
· reproduction: “`total(0.105)` gave `0.10`” (claimed)  \n\
· passing test: “pytest `tests/checkout`” (claimed)  \n\
· untested risks: “other currencies” (claimed)  \n\
✅ Irreversible action:  \n\
· rollback plan: “revert it” (claimed)  \n\

<sub>#1 · attempt 1 · `a9371b8` · [Details](https://github.com/acme/shop/pull/2/checks)</sub>\
""")
    await pr.comment(pastes(pr.bot_comment)[0])
    assert await pr.can_merge()


async def test_one_approving_review_satisfies_everything_that_it_may(world):
    gates = [f"{{name: {name}, before: {name}, continue_if: reviewer_can_reproduce_or_accept_limits}}" for name in "ab"]
    pr = await world.agent_starts(contract(f"checkpoints: [{', '.join(gates)}]"))
    await pr.agent_pushes(FIX)
    await pr.ci_passes()
    await pr.review("approved", by="lee")
    assert await pr.can_merge(), "it passed both checkpoints, and ended the attempt"


async def test_an_irreversible_action_needs_its_own_approval(world):
    pr = await with_receipt(world, contract("task_class: irreversible"))
    await pr.review("approved", by="lee")
    await pr.comment(f"/checkpoint accept {pr.head}\n/checkpoint approve irreversible_action {pr.head}")
    assert headline(pr) == "🛑 Blocked: evidence is missing for the irreversible action checkpoint"
    await pr.comment("Rollback: restore last night's backup", by="Copilot")
    assert await pr.can_merge()

    await pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    await pr.comment(receipt(pr.head), by="Copilot")
    await pr.ci_passes()
    await pr.comment(f"/checkpoint accept {pr.head}")
    assert headline(pr) == "🛑 Blocked: `irreversible_action` needs its own approval"


async def test_an_unknown_boundary_or_condition_is_not_dropped(world):
    pr = await with_receipt(
        world, contract("checkpoints: [{name: Legal review, before: launch, continue_if: counsel_agrees}]")
    )
    assert pastes(pr.bot_comment)[0] == f"/checkpoint approve legal_review {pr.head[:12]}"
    await pr.comment(f"/checkpoint approve Legal review {pr.head}")
    assert await pr.can_merge()


@pytest.mark.parametrize("how", ["dismissed", "changes requested", "dismissal lost"])
async def test_an_approving_review_can_be_withdrawn(world, how):
    pr = await with_receipt(world, contract("task_class: customer_path"))
    review = await pr.review("approved", by="lee")
    await pr.review("commented", by="lee")
    await pr.review("changes_requested", by="rita")
    assert await pr.can_merge()

    if how == "dismissal lost":
        world.github.hooks.lose()
    await (pr.review("changes_requested", by="lee") if how == "changes requested" else review.dismiss())
    await world.wait(seconds=30)
    assert not await pr.can_merge()


async def test_a_touched_surface_raises_the_burden_and_needs_its_owners(world):
    world.github.add_team("acme/payments", ["lee"], pending=["maya"])
    await world.set_policy(PAYMENTS)
    pr = await with_receipt(world, SCOPED)
    assert "**Next, @acme/payments:**" in pr.bot_comment
    everything = pastes(pr.bot_comment)[0]

    await pr.comment(everything, by="maya")
    assert not await pr.can_merge()
    assert "only `acme/payments` or an admin" in pr.bot_comments[-1]
    await pr.comment(everything, by="lee")
    assert await pr.can_merge()


@pytest.mark.parametrize(("by", "may"), [("lee", True), ("adam", True), ("maya", False)])
async def test_the_contracts_receiver_narrows_who_decides(world, by, may):
    pr = await world.agent_finishes(SCOPED + "Receiver: @lee\n", STRAY)
    await pr.ci_passes()
    assert "**Next, @lee:**" in pr.bot_comment
    await pr.comment("/checkpoint allow src/search/**", by=by)
    assert await pr.can_merge() is may


async def test_policy_can_keep_the_dispatcher_from_accepting(world):
    await world.set_policy("self_accept: false")
    pr = await with_receipt(world, contract("task_class: customer_path"))
    await pr.comment(f"/checkpoint accept {pr.head}", by="maya")
    await pr.review("approved", by="maya")
    assert not await pr.can_merge()
    await pr.review("approved", by="lee")
    assert await pr.can_merge()


async def test_a_task_can_cross_repositories_with_approval(world):
    api = world.github.add_repo("acme/api")
    home = await with_receipt(world, contract("task_class: cross_repository"))
    assert await home.can_merge()

    away = await api.agent_opens(world.issue)
    await away.agent_pushes(FIX)
    await away.agent_finishes(receipt(away.head) + "files_expected_to_change: src/checkout/total.py\n")
    await away.ci_passes()
    assert headline(away) == "🛑 Blocked: `repository_boundary` needs its own approval"
    assert f"acme/shop#{home.number}" in away.bot_comment and f"acme/api#{away.number}" in home.bot_comment

    await away.comment(pastes(away.bot_comment)[0])
    assert await away.can_merge() and await home.can_merge()


async def test_a_private_issues_text_is_not_shown_in_another_repository(world):
    plans = world.github.add_repo("acme/plans", private=True)
    issue = await plans.open_issue(
        "Task: ZEBRA-1\nAllowed: src/zebra/**\nValidation: make zebra\nBehavior: launch zebra\nForbidden: zebra.txt\n"
        "```yaml\nagent_checkpoint_contract:\n  checks: [zebra-e2e]\n  checkpoints:\n"
        "  - {name: buy zebra corp, before: merge, required_evidence: [zebra_deal], continue_if: agreed}\n```"
    )
    await issue.assign()
    pr = await world.repo.agent_opens(body=f"Fixes {issue.reference}")
    await pr.agent_pushes(STRAY)
    await pr.agent_finishes("Done.")
    await pr.ci_passes()
    await pr.comment("/checkpoint rework Stay in scope")
    assert "1 file outside scope" in pr.bot_comment
    published = "".join([*pr.bot_comments, pr.check.title, pr.check.summary, pr.check.text]).lower()
    assert "zebra" not in published and "plans" not in published


async def test_allow_on_an_issue_in_another_repository_says_where_to_post_it(world):
    issue = await world.github.add_repo("acme/plans").open_issue(SCOPED)
    await issue.assign()
    pr = await world.repo.agent_opens(issue)
    await pr.agent_pushes(STRAY)
    await pr.agent_finishes()
    await pr.ci_passes()
    await issue.comment(f"/checkpoint allow {', '.join(STRAY)}")
    assert "Post it on the pull request" in issue.bot_comments[-1]
    assert not await pr.can_merge()
    await pr.comment(*pastes(issue.bot_comments[-1]))
    assert await pr.can_merge()


async def test_a_person_is_called_once_for_each_checkpoint_and_attempt(world):
    pr = await world.agent_starts(SCOPED)
    await pr.agent_pushes(STRAY)
    await pr.agent_pushes({"docs/a.md": "a\n"})
    await pr.agent_finishes()
    assert pr.bot_comments[1:] == snapshot(
        [
            """\
<!-- checkpoint: call:b1b62ffb:1 -->
@maya, over to you: 1 file outside scope.
[See what to do](https://github.com/acme/shop/pull/2#issuecomment-4000000002)\
"""
        ]
    )

    await world.another_run(pr, {"docs/b.md": "b\n"})
    assert len(pr.bot_comments) == 3


async def test_listing_one_checkpoint_does_not_drop_the_approvals_that_the_class_implies(world):
    listed = "checkpoints: [{name: cause, before: first_code_edit, required_evidence: [suspected_root_cause]}]"
    pr = await with_receipt(world, contract("task_class: irreversible", listed), more="Root cause: floats\n")
    assert "`irreversible_action` needs its own approval" in pr.bot_comment
    assert "a person must accept this" in pr.bot_comment


async def test_each_group_of_owners_is_asked(world):
    await world.set_policy("surfaces:\n  pay: {paths: [src/checkout/**], owners: ['@lee'], class: customer_path}")
    pr = await with_receipt(world, SCOPED + "Receiver: @maya\n")
    await pr.comment(f"/checkpoint allow {pr.head} src/checkout/total.py\n/checkpoint accept {pr.head}", by="lee")
    assert not await pr.can_merge() and "**Next, @maya:**" in pr.bot_comment
    await pr.review("approved", by="maya")
    assert await pr.can_merge()


async def test_before_any_diff_the_expected_files_are_held_to_the_scope(world):
    pr = await world.agent_starts(contract("task_class: investigation_then_change_proposal"))
    await pr.edit("Root cause: the session\nfiles_expected_to_change: src/auth/session.py", by="Copilot")
    assert "✅ Investigation" not in pr.bot_comment
    await pr.agent_pushes(FIX)
    assert "✅ Investigation" in pr.bot_comment


@pytest.mark.parametrize("names", [("安全审查", "法务审查"), ("🔒", "💶"), ("काम", "कीम")])
async def test_checkpoints_named_in_any_script_each_need_their_own_approval(world, names):
    listed = ", ".join(f"{{name: {name}, before: merge, continue_if: an_owner_agrees}}" for name in names)
    pr = await world.agent_finishes(contract(f"checkpoints: [{listed}]"))
    await pr.ci_passes()
    await pr.comment(pastes(pr.bot_comment)[0].splitlines()[0])
    assert not await pr.can_merge()
    await pr.comment(f"/checkpoint approve {names[1]} {pr.head}")
    assert await pr.can_merge()


async def test_a_step_that_only_a_surfaces_owner_may_take_is_addressed_to_the_owner(world):
    await world.set_policy("surfaces: {pay: {paths: [src/checkout/**], owners: [lee], class: small_reversible_edit}}")
    pr = await world.agent_finishes(summary=receipt)
    await pr.comment(f"/checkpoint allow {pr.head} src/checkout/total.py", by="lee")
    await world.wait(minutes=3)
    assert "**Next, @lee:** test this commit yourself" in pr.bot_comment
    step = pastes(pr.bot_comment)[0]
    await pr.comment(step, by="maya")
    assert not await pr.can_merge()
    assert "lee" in pr.bot_comments[-1]
    await pr.comment(step, by="lee")
    assert await pr.can_merge()


async def test_a_surfaces_owner_cannot_shed_the_receivers_scope(world):
    await world.set_policy(
        "surfaces:\n  payments: {paths: ['src/checkout/**'], owners: ['@lee'], class: small_reversible_edit}"
    )
    pr = await world.agent_finishes(SCOPED + "Receiver: @maya\n", {**FIX, "src/search/index.py": "index = 2\n"})
    await pr.ci_passes()
    await pr.comment(f"/checkpoint allow {pr.head} src/checkout/total.py", by="lee")
    await pr.comment(f"Candidate: {pr.head}\nEvidence: pytest, exit 0, run at {pr.head}\nUncovered: refunds", by="lee")
    await pr.comment("/checkpoint allow src/search/index.py", by="lee")
    assert "only" in pr.bot_comments[-1] and not await pr.can_merge()
    await pr.comment("/checkpoint link none", by="lee")
    assert not await pr.can_merge(), headline(pr)

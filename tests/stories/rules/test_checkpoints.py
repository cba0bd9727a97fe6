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


@pytest.mark.parametrize("how", ["dismissed", "dismissal lost"])
async def test_an_approving_review_can_be_withdrawn(world, how):
    pr = await with_receipt(world, contract("task_class: customer_path"))
    review = await pr.review("approved", by="lee")
    await pr.review("commented", by="lee")
    await pr.review("changes_requested", by="rita")
    assert await pr.can_merge()

    if how == "dismissal lost":
        world.github.hooks.lose()
    await review.dismiss()
    await world.wait(seconds=30)
    assert not await pr.can_merge(), pr.bot_comment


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

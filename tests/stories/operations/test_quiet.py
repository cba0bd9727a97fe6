"""No cost to anyone else, and none to an honest task."""

import pytest
from inline_snapshot import snapshot

from tests.world import FIX, SCOPED, VALIDATED, headline

pytestmark = pytest.mark.long
WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


@pytest.mark.parametrize("policy", ["", "checks: [unclosed"])
@pytest.mark.parametrize("author", [{"by": "lee"}, {"by": "otto", "fork": True}, {"by": "dependabot[bot]"}])
async def test_everyone_elses_pull_requests_pass_silently(world, policy, author):
    await world.set_policy(policy)
    pr = await world.repo.open_pull(WORKFLOW, **author)
    await pr.push(FIX, by=author["by"])
    assert await pr.can_merge()
    assert (pr.check.conclusion, pr.check.title) == ("success", "Not an agent task")
    assert pr.bot_comments == []


async def test_a_small_fix_needs_no_contract_and_no_click(world):
    pr = await world.agent_finishes()
    await pr.ci_passes()
    assert await pr.can_merge()
    assert world.issue.bot_comments == []
    assert pr.bot_comments == snapshot(
        [
            """\
<!-- checkpoint: verdict -->
### ✅ Ready for review
✅ Scope: 1 file, in no protected or forbidden place (verified)  \n\
✅ Base: up to date with `main` (verified)  \n\
✅ CI: `test` passed on `c971ad1`; the policy lists no checks (verified)  \n\

<sub>#1 · attempt 1 · `c971ad1` · [Details](https://github.com/acme/shop/pull/2/checks)</sub>\
"""
        ]
    )
    assert pr.check.text == snapshot("""\
## Every rule

- `contract` **met** · Contract: none declared, so any unprotected path may change and CI must pass
- `target` **met** · Target: `main` in `acme/shop`
- `attempt` **met** · Attempt: finished
- `candidate` **met** · Candidate: `c971ad1` changes 1 file (verified)
- `scope` **met** · Scope: 1 file, in no protected or forbidden place (verified)
- `protected` **met** · Protected paths: none changed
- `base` **met** · Base: up to date with `main` (verified)
- `ci` **met** · CI: `test` passed on `c971ad1`; the policy lists no checks (verified)
- `hygiene` **note** · 1 file of code changed, and no test did
  - `src/checkout/total.py`

*Verified* was read from CI or git. *Attested* is the word of a person with write access. *Claimed* is the agent's word.

## Handoff record

```
Task ID: acme/shop#1 / attempt 1
Repository and target: acme/shop / main
Dispatch base: b526b414aa9d167a5fc31af542a45c739b845037
Candidate: c971ad1ee65d1fc6610dceaa4ee4aeb48d052a89; branch: copilot/task-2
Allowed scope: any path but the protected ones
CI (verified): test
Uncovered: not stated for this commit
Permissions and deadline: 75 minutes an attempt
Ended: the agent finished
Uncommitted edits: not visible
Log: https://github.com/acme/shop/actions/runs/20000000001
Recommendation: review, and accept if the change does what was asked
```\
""")


async def test_forty_unrelated_merges_disturb_nobody(world):
    pr = await world.green()
    await world.repo.push({"docs/0.md": "text\n"})
    comments, before = pr.bot_comments, len(world.github.requests)
    for number in range(1, 40):
        await world.repo.push({f"docs/{number}.md": "text\n"})
    assert await pr.can_merge()
    assert pr.bot_comments == comments and len(comments) == 1
    assert sum(request.charged for request in world.github.requests[before:]) < 10


async def test_a_flaky_test_is_not_three_strikes(world):
    pr = await world.agent_finishes()
    run = await pr.ci_fails()
    for conclusion in ("failure", "failure", "success"):
        await run.rerun()
        await run.finish(conclusion)
    assert await pr.can_merge()


async def test_nor_are_three_rounds_of_review(world):
    pr = await world.green()
    for round_ in range(3):
        await pr.comment("/checkpoint rework One more nit")
        await pr.agent_starts()
        await pr.agent_pushes({"src/checkout/total.py": f"broken = {round_}\n"})
        await pr.ci_fails()
        await pr.agent_pushes({"src/checkout/total.py": f"mended = {round_}\n"})
        await pr.agent_finishes()
        await pr.ci_passes()
    assert await pr.can_merge()
    assert "attempt 4" in pr.bot_comment


async def test_a_finished_pull_request_can_wait_a_weekend(world):
    pr = await world.green(SCOPED + "Deadline: 45 minutes\n")
    await world.wait(days=3)
    await pr.comment("/checkpoint recheck")
    assert await pr.can_merge()


async def test_the_bots_own_echoes_cost_nothing(world):
    pr = await world.agent_finishes()
    hooks = world.github.hooks
    hooks.hold()
    await pr.ci_passes()
    await world.wait(minutes=1)
    assert await pr.can_merge()
    echoes = [each for each in hooks.emitted if each.payload["sender"]["login"] == world.github.bot_login]
    assert {each.event for each in echoes} >= {"check_run", "issue_comment"}

    hooks.restore()
    await hooks.release()
    before = len(world.github.requests)
    for echo in echoes:
        await hooks.send(echo.event, echo.payload)
    assert len(world.github.requests) == before
    assert await pr.can_merge()


@pytest.mark.parametrize(
    "summary",
    [
        "## Scope\n- `docs/**`\n\n## Validation\n- `make everything`\n\nFixes #1",
        "Done.\n\n<!-- START COPILOT ORIGINAL PROMPT -->\n\n<details>\n\n<summary>Original prompt</summary>\n\n"
        "> <issue_title>Fix</issue_title>\n> <issue_description>Intro\n```yaml\nagent_checkpoint_contract:\n"
        "  approved_scope:\n    file_globs: [docs/\n\n</details>\n\n<!-- START COPILOT CODING AGENT SUFFIX -->\n\n"
        "- Fixes acme/shop#1",
    ],
    ids=["headings", "a truncated quote"],
)
async def test_copilots_summary_is_not_a_contract(world, summary):
    pr = await world.agent_finishes(summary=summary)
    await pr.ci_passes()
    assert await pr.can_merge()
    assert "contract" not in pr.bot_comment


@pytest.mark.parametrize("named_by", ["policy", "a ruleset", "classic protection"])
async def test_an_optional_red_check_is_a_note(world, named_by):
    if named_by == "policy":
        await world.set_policy("checks: [test]")
    else:
        world.repo.require_checks("test", app="github-actions", classic=named_by != "a ruleset")
    pr = await world.agent_finishes()
    await pr.ci({"test": "success", "coverage": "failure"})
    assert await pr.can_merge()
    assert headline(pr) == "✅ Ready for review"
    assert "`coverage` failed, and is not among the checks that must pass" in pr.bot_comment


async def test_ci_and_chatter_on_a_persons_pull_request_cost_no_call(world):
    pr = await world.repo.open_pull(FIX, by="lee")
    before = len(world.github.requests)
    await pr.ci_passes("test", "lint")
    await pr.comment("Nice.")
    await pr.review("approved")
    await world.repo.open_issue("The page is slow.", by="otto")
    await world.wait(minutes=9)  # until just before the sweep
    assert len(world.github.requests) == before


async def test_pushes_in_mid_run_rewrite_the_check_and_leave_the_comment_alone(world):
    pr = await world.agent_starts(VALIDATED)
    comment = pr.bot_comment
    await pr.agent_pushes(FIX)
    await pr.agent_pushes({"src/checkout/tax.py": "tax = 1\n"})
    assert pr.bot_comment == comment
    assert headline(pr) == "⏳ Waiting: the agent is working"
    assert "Scope: 2 files" in pr.check.summary

    await pr.agent_pushes({"src/search/index.py": "index = 2\n"})
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"
    assert pr.head[:7] in pr.bot_comment.splitlines()[-1]


async def test_a_job_that_passes_while_others_run_changes_no_text(world):
    pr = await world.agent_finishes()
    run = await pr.start_workflow(["test", "lint"])
    text = pr.check.text
    await run.finish(job="lint")
    await world.wait(minutes=6)
    assert pr.check.text == text

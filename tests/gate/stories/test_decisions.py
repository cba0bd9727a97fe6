"""Commands, buttons, and how a pull request ends."""

import pytest
from inline_snapshot import snapshot

from bot.gate.entries import Closed, Decided
from tests.gate.cases import Scene
from tests.gate.play import finished, green, open_pull, started
from tests.gate.shop import Shop
from tests.world import FIX, SCOPED, headline, pastes

STRAY = {"src/search/index.py": "index = 2\n"}
WORKFLOW = ".github/workflows/ci.yml"


def test_a_wildcard_with_no_commit_does_not_allow_a_protected_file():
    pr = finished(Scene(SCOPED, files={**STRAY, WORKFLOW: "on: push\n"}))
    pr.ci_passes()
    pr.comment("/checkpoint allow **")
    assert headline(pr) == "🛑 Blocked: 1 protected file changed"


def test_accept_waives_no_rule():
    pr = finished(Scene(SCOPED, files=STRAY))
    pr.ci_passes()
    pr.comment(f"/checkpoint accept {pr.head}", by="adam")
    assert not pr.can_merge()


def test_a_rejection_after_an_override_stands():
    pr = finished(Scene())
    pr.comment(f"/checkpoint override {pr.head} Urgent", by="adam")
    pr.comment("/checkpoint reject It breaks refunds", by="lee")
    assert not pr.can_merge()


def test_a_dismissed_review_no_longer_clears_a_failed_run():
    pr = started(Scene())
    pr.agent_pushes(FIX)
    pr.agent_fails()
    pr.ci_passes()
    review = pr.review(by="lee")
    assert pr.can_merge()
    pr.dismiss(review)
    assert headline(pr) == "❌ Blocked: the agent's run ended in an error"


def test_nor_does_it_set_the_attempt_that_it_ended_running_again():
    pr = started(Scene())
    pr.agent_pushes(FIX)
    pr.ci_passes()
    review = pr.review(by="lee")
    pr.wait(days=1)
    pr.dismiss(review)
    assert headline(pr) == "✅ Ready for review"


def test_a_mistaken_command_grants_nothing_and_gets_one_reply():
    pr = finished(Scene(SCOPED, files={**STRAY, WORKFLOW: "on: push\n"}))
    pr.ci_fails()
    pr.comment("/checkpoint recheck")
    mistakes = [
        f"acept {pr.head}",
        "accept",
        f"accept {pr.head[:5]}",
        "accept 0123456789ab",
        f"allow {WORKFLOW}",
        'allow "src/**"',
        f"approve ci {pr.head}",
        f"approve security {pr.head}",
        "approve contract 0123456789ab",
        f"override {pr.head} I say so",
        "link #99",
        "reject",
        "help",
    ]
    for mistake in mistakes:
        pr.comment(f"/checkpoint {mistake}")
    pr.wait(minutes=1)
    assert [decision.verb for decision in pr.record.all(Decided)] == ["recheck"]
    assert [reply.partition("\n")[2] for reply in pr.replies] == snapshot(
        [
            """\
Nothing was done. "acept" is not a command. Try:
```
/checkpoint accept a85c0c4f8657
```\
""",
            """\
Nothing was done. The command has to name the commit it is about. Try:
```
/checkpoint accept a85c0c4f8657
```\
""",
            """\
Nothing was done. "a85c0" is too short. Give at least 7 digits. Try:
```
/checkpoint accept a85c0c4f8657
```\
""",
            """\
Nothing was done: `0123456789ab` is not this pull request's head, which is `a85c0c4f8657`. Post:
```
/checkpoint accept a85c0c4f8657
```\
""",
            """\
Nothing was done: a protected or forbidden file is allowed for the content it has at one commit. Post:
```
/checkpoint allow a85c0c4f8657 .github/workflows/ci.yml
```\
""",
            "Nothing was done: this pull request does not change `src/**`. A name in double quotes is one exact file; write a pattern without them.",
            "Nothing was done: `approve ci` stands in for a check that did not run, never for one that failed. Fix the failure or re-run the check.",
            """\
Nothing was done: no checkpoint called `security` needs its own approval here. You may want:
```
/checkpoint accept a85c0c4f8657
```\
""",
            """\
Nothing was done: `0123456789ab` is no version of this task's contract. For the latest, post:
```
/checkpoint approve contract cba93e396bc4
```\
""",
            """\
Nothing was done: only an admin or a maintainer can override. One of them can post:
```
/checkpoint override a85c0c4f8657 <reason>
```\
""",
            """\
Nothing was done: `#99` is not an issue that this installation can read. Try:
```
/checkpoint link <issue>
```\
""",
            """\
Nothing was done. The command needs a reason, in your own words. Try:
```
/checkpoint reject <reason>
```\
""",
            """\
Anyone with write access can post these, each at the start of a line:
```
/checkpoint accept <sha> [reason]
/checkpoint allow [<sha>] <paths> [-- reason]
/checkpoint approve <checkpoint> <sha>
/checkpoint rework [reason]
/checkpoint reject <reason>
/checkpoint expire [reason]
/checkpoint retry
/checkpoint link <issue>
/checkpoint override <sha> <reason>
/checkpoint recheck
/checkpoint help
```\
""",
        ]
    )


def test_an_override_waives_everything_for_one_commit_and_says_what():
    pr = finished(Scene(SCOPED, files=STRAY))
    pr.ci_fails()
    pr.comment(f"/checkpoint override {pr.head} Production is down", by="adam")
    assert pr.can_merge()
    assert pr.check.title == "Overridden by adam"
    assert pr.bot_comment == snapshot("""\
<!-- checkpoint: verdict -->
### ⚠️ Overridden by adam
adam waived the rules for `7133dd5` alone: “Production is down”

⚠️ Waived: 1 file outside scope  \n\
⚠️ Waived: `test` failed on `7133dd5`  \n\
✅ Base: up to date with `main` (verified)  \n\
ℹ️ 1 attempt ended with CI failing. The task aborts at 3  \n\

<sub>#1 · attempt 1 · `7133dd5` · [Details](https://github.com/acme/shop/pull/2/checks)</sub>\
""")

    pr.target_moves({"docs/a.md": "a\n"})
    pr.update_branch()
    assert not pr.can_merge()


def test_nothing_but_retry_revives_a_rejection():
    pr = green(Scene())
    pr.comment("/checkpoint reject Wrong approach")
    assert pr.check.conclusion == "failure"
    assert pr.check.text.partition("## Latest decision")[2] == snapshot("""\


```
Decision: reject, by maya, at 07618ebce55d
Reason: Wrong approach
Next: close this pull request
Preserve: attempt 1's contract, commits, changed paths, patch and CI results, in the ledger of acme/shop#1, until 2027-04-06
Owner: maya; deadline: 75 minutes from the start of any new attempt
```\
""")

    pr.another_run({"src/checkout/total.py": "total = 2\n"})
    pr.ci_passes()
    pr.comment(f"/checkpoint accept {pr.head}")
    pr.close()
    pr.reopen()
    assert not pr.can_merge()
    pr.comment("/checkpoint retry")
    assert pr.can_merge()


@pytest.mark.parametrize("outcome", ["accepted", "overridden", "bypassed"])
def test_a_merge_is_recorded_as_what_it_was(outcome):
    pr = finished(Scene(SCOPED, files=FIX if outcome == "accepted" else STRAY))
    pr.ci_passes()
    if outcome == "overridden":
        pr.comment(f"/checkpoint override {pr.head} Urgent", by="adam")
    merge = pr.merge(by="adam", bypass=outcome == "bypassed")
    closed = pr.record.last(Closed)
    assert (closed.outcome, closed.by, closed.sha, closed.merge_commit) == (outcome, "adam", pr.head, merge)
    assert ("Not met: 1 file outside scope" in pr.bot_comment) is (outcome != "accepted")


@pytest.mark.parametrize(
    ("agent", "mention"),
    [("anthropic-code-agent", "@claude[agent] "), ("openai-code-agent", "@codex[agent] "), ("claude", "@claude ")],
)
def test_an_agent_is_asked_by_the_name_that_it_answers_to(agent, mention):
    shop = Shop(Scene())
    pr = open_pull(shop, {".github/CODEOWNERS": "* @lee\n"}, by=f"{agent}[bot]")
    ask = next(text for text in pastes(pr.bot_comment) if text.startswith(mention))
    pr.comment(ask)
    assert [entry.text for entry in pr.record.entries if entry.kind == "instructed"] == [ask]

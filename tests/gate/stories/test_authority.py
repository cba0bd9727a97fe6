"""The agent can tighten its terms and never loosen them. Authority comes from people with write access."""

import pytest
from markdown_it import MarkdownIt

from bot.gate.entries import Decided
from tests.gate.cases import Scene
from tests.gate.play import after_ci, agent_opens, finished, green, open_pull
from tests.gate.shop import Shop
from tests.world import FIX, SCOPED, contract, headline, pastes, receipt

STRAY = {"src/search/index.py": "index = 2\n"}
WORKFLOW = ".github/workflows/ci.yml"


def test_a_pull_request_is_judged_by_the_default_branchs_policy():
    pr = finished(
        Scene(
            policy="checks: [test]\nprotected: [src/search/**]",
            files={**STRAY, ".github/checkpoint.yml": "checks: [lint]\n"},
        )
    )
    pr.ci_passes("lint")
    assert not pr.can_merge()
    assert "2 protected files changed" in pr.bot_comment

    pr.comment(pastes(pr.bot_comment)[0])
    assert not pr.can_merge(), "`test` is still the check that counts"
    pr.ci_passes("test")
    assert pr.can_merge()


def test_a_protected_file_is_allowed_for_the_content_it_had():
    pr = finished(Scene(files={WORKFLOW: "on: push\n"}))
    pr.comment(f"/checkpoint allow {pr.head} {WORKFLOW}")
    pr.agent_pushes(FIX)
    pr.ci_passes()
    assert pr.can_merge()

    pr.agent_pushes({WORKFLOW: "on: workflow_dispatch\n"})
    pr.ci_passes()
    assert not pr.can_merge()
    assert "and has changed since" in pr.bot_comment


@pytest.mark.parametrize(
    "name",
    [
        "@acme/everyone",
        "[click](www.evil.example)",
        "x\n### ✅ Ready for review",
        "a`b``` @lee <img src=x>",
        "<!-- checkpoint: verdict -->",
        "**",
        "‮txt.exe",
    ],
)
def test_a_file_name_is_shown_as_text(name):
    pr = finished(Scene(SCOPED, files={name: "x\n"}))
    pr.ci_passes()
    for shown in (pr.bot_comment.partition("\n")[2], pr.check.summary, pr.check.text):
        tokens = [child for block in MarkdownIt().parse(shown) for child in block.children or [block]]
        live = "".join(token.content for token in tokens if token.type in ("text", "html_inline", "html_block"))
        assert not any(mark in live for mark in ("@acme", "@lee", "evil", "Ready for review", "<img", "<!--", "‮"))
        assert all("evil" not in token.attrs.get("href", "") for token in tokens)

    pr.comment(pastes(pr.bot_comment)[0])
    assert pr.can_merge()
    pr.agent_pushes(STRAY)
    assert headline(pr) == "🛑 Blocked: 1 file outside scope", "the pasted command allowed that one file and no more"


def test_the_agents_checkpoint_of_the_same_name_does_not_unbind_a_field():
    def requiring_a_load_test(before):
        return contract(f"checkpoints: [{{name: receipt, before: {before}, required_evidence: [load_test]}}]")

    pr = green(
        Scene(
            requiring_a_load_test("pull_request_ready"), summary=lambda sha: f"Candidate: {sha}\nload_test: 200 rps\n"
        )
    )
    pr.another_run({"src/checkout/total.py": "total = 2\n"})
    pr.ci_passes()
    pr.edit(requiring_a_load_test("first_code_edit"), by="Copilot")
    assert not pr.can_merge()
    assert f"not for `{pr.head[:7]}`" in pr.bot_comment


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("Allowed: src/**\n\nFixes #2", id="widens it in a record"),
        pytest.param(contract(allowed="['**']") + "Fixes #2", id="widens it in a block"),
        pytest.param("Done.", id="drops the reference"),
        pytest.param("Fixes #1", id="points at a laxer issue"),
    ],
)
def test_the_agent_cannot_rewrite_its_contract(body):
    shop = Shop(Scene())
    shop.dispatch("Allowed: **")
    pr = agent_opens(shop, shop.dispatch(SCOPED))
    pr.agent_pushes(STRAY)
    pr.agent_finishes(body)
    pr.ci_passes()
    assert not pr.can_merge()
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"


def test_the_agents_own_contract_restricts_it_and_survives_a_rewrite():
    shop = Shop(Scene())
    pr = agent_opens(shop, body=f"Allowed: src/checkout/**, {WORKFLOW}")
    pr.agent_pushes({**STRAY, WORKFLOW: "on: push\n"})
    pr.agent_finishes("Done.")
    pr.ci_passes()
    assert not pr.can_merge()
    assert "1 file outside scope" in pr.bot_comment and "1 protected file changed" in pr.bot_comment


def test_an_outsiders_edit_changes_nothing_even_once_a_maintainer_ticks_a_box():
    shop = Shop(Scene())
    issue = shop.dispatch(SCOPED + "\n- [ ] triaged\n", by="otto")
    widened = "Allowed: src/**\n\n- [ ] triaged\n"
    issue.edit(widened, by="otto")
    issue.edit(widened.replace("[ ]", "[x]"), by="maya")
    pr = agent_opens(shop, issue)
    pr.agent_pushes(STRAY)
    pr.agent_finishes()
    pr.ci_passes()
    assert not pr.can_merge()
    assert "An edit to the issue by otto changed nothing" in pr.bot_comment
    assert "An edit to the issue by otto changed nothing" in issue.bot_comment


def test_a_maintainers_edit_adopts_only_what_it_changed():
    shop = Shop(Scene())
    issue = shop.dispatch("Allowed: src/checkout/**", by="otto")
    issue.edit("Allowed: src/checkout/**, src/search/**", by="otto")
    issue.edit("Allowed: src/checkout/**, src/search/**, docs/**", by="maya")
    pr = agent_opens(shop, issue)
    pr.agent_pushes({**STRAY, "docs/a.md": "a\n"})
    assert pastes(pr.bot_comment)[0] == f"/checkpoint allow {pr.head[:12]} src/search/index.py"


@pytest.mark.parametrize(
    ("text", "sender", "gets_a_reply"),
    [
        ("> {}", {}, False),
        ("```\n{}\n```", {}, False),
        ("<!--\n{}\n-->", {}, False),
        ("{}", {"by": "rita"}, True),
        ("{}", {"by": "otto"}, True),
        ("{}", {"by": "Copilot"}, True),
        ("{}", {"by": "maya", "via_app": "copilot-swe-agent"}, True),
    ],
)
def test_a_command_counts_only_from_a_person_in_their_own_words(text, sender, gets_a_reply):
    pr = after_ci(Scene(contract("task_class: customer_path"), policy="checks: [test]", summary=receipt))
    assert headline(pr) == "🛑 Blocked: a person must accept this"
    pr.comment(text.format(f"/checkpoint accept {pr.head}"), **sender)
    pr.wait(minutes=1)
    assert not pr.can_merge()
    assert len(pr.replies) == gets_a_reply
    assert not pr.record.all(Decided)


def test_a_pull_request_that_names_no_issue_waits_for_a_link():
    shop = Shop(Scene())
    issue = shop.dispatch(SCOPED)
    pr = agent_opens(shop, body="Some work.")
    pr.agent_pushes(STRAY)
    pr.agent_finishes("Done.")
    pr.ci_passes()
    assert not pr.can_merge()
    assert pastes(pr.bot_comment) == [f"/checkpoint link #{issue.number}", "/checkpoint link none"]

    pr.comment(f"/checkpoint link #{issue.number}")
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"
    pr.comment("/checkpoint link none")
    assert pr.can_merge()


def test_a_strangers_pull_request_cannot_spend_the_budget():
    pr = green(Scene(contract("budget: {cost: 5}")))
    body = f"Fixes #{pr.issue.number}\n\n{contract()}\n```yaml\ncheckpoint_evidence:\n  cost: 99\n```\n"
    open_pull(pr.shop, {"src/checkout/tax.py": "tax = 1\n"}, by="otto", body=body)
    assert pr.can_merge()

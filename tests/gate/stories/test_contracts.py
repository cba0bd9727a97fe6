"""Which pull requests are gated, and under which contract."""

import pytest

from tests.gate.cases import SHOP, Scene
from tests.gate.play import agent_opens, finished, green, open_pull, started
from tests.gate.shop import Shop
from tests.world import FIX, SCOPED, VALIDATED, ci_running, contract, headline, pastes, receipt

STRAY = {"src/search/index.py": "index = 2\n"}
WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


def test_policy_can_add_headings_and_always_allow_paths():
    pr = green(
        Scene(
            "### Playground\n- src/checkout/**\n",
            policy="aliases: {allowed: [Playground]}\nalways_allowed: [CHANGELOG.md, CODEOWNERS]",
            files={**FIX, "CHANGELOG.md": "Rounding\n"},
        )
    )
    pr.agent_pushes({**STRAY, "CODEOWNERS": "x\n"})
    assert "1 file outside scope" in pr.bot_comment and "1 protected file changed" in pr.bot_comment


@pytest.mark.parametrize(
    "body",
    [
        "```yaml\nagent_checkpoint_contract:\n  a: &a [x, x, x, x, x, x, x, x, x]\n"
        + "".join(f"  {chr(98 + n)}: &{chr(98 + n)} [{', '.join([f'*{chr(97 + n)}'] * 9)}]\n" for n in range(12))
        + "```",
        "```yaml\nagent_checkpoint_contract:\n  abort_if: " + "[" * 5000 + "]" * 5000 + "\n```",
        "Allowed paths: src/" + "{a,b}" * 40,
        "Allowed paths: " + ", ".join(f"src/{n}/**" for n in range(1001)),
    ],
    ids=["alias bomb", "deep nesting", "pathological pattern", "too many patterns"],
)
def test_a_hostile_contract_gets_a_clear_refusal(body):
    pr = finished(Scene(body))
    pr.ci_passes()
    assert not pr.can_merge()
    assert headline(pr).startswith("🛑 Blocked: the contract in the issue cannot be read")
    assert "Line " in pr.bot_comment


def test_the_largest_body_that_github_allows_is_read():
    pr = finished(Scene((SCOPED + "\n" + "A line of the log.\n" * 14_000)[: 256 * 1024 - 100], files=STRAY))
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"


@pytest.mark.parametrize("terms", [SCOPED, VALIDATED + "Forbidden: src/auth/**\n"])
def test_tidying_away_the_agents_copy_of_the_contract_removes_nothing(terms):
    pr = finished(
        Scene(
            terms,
            target_files=ci_running("pytest tests/checkout"),
            files=STRAY,
            summary="Done.\n\nAllowed: src/checkout/**, tests/checkout/**",
        )
    )
    pr.ci_passes(steps=["Run pytest tests/checkout"])
    pr.edit("Rounds the total.")
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"
    assert "changed the contract" not in pr.bot_comment


@pytest.mark.parametrize("way_out", ["write it again", "paste"])
def test_a_broken_contract_that_the_agent_has_erased_can_still_be_mended(way_out):
    pr = started(Scene())
    pr.edit(contract("no_such_key: 1"))
    pr.agent_pushes(FIX)
    pr.agent_finishes()
    pr.ci_passes()
    assert not pr.can_merge()
    if way_out == "paste":
        pr.comment(pastes(pr.bot_comment)[0])
    else:
        pr.edit(contract())
    assert pr.can_merge()


def test_a_persons_edit_makes_a_new_version_that_voids_acceptance():
    terms = "task_class: customer_path"
    pr = finished(Scene(contract(terms), summary=receipt))
    pr.ci_passes()
    pr.comment(f"/checkpoint accept {pr.head}")
    pr.issue.edit("Thanks!\n\n" + contract(terms))
    assert pr.can_merge(), "the terms did not change"

    pr.issue.edit(contract(terms, allowed="[src/**]"), by="lee")
    assert not pr.can_merge()
    assert "lee changed the contract. Version 2 voids any earlier acceptance" in pr.bot_comment
    assert "allowed: `src/**`" in pr.bot_comment


def test_a_broken_contract_shuts_only_its_own_pull_request_and_names_the_line():
    healthy = green(Scene())
    issue = healthy.shop.dispatch("Intro\n\n" + contract().replace("file_globs", "file_glob"))
    pr = agent_opens(healthy.shop, issue)
    pr.agent_pushes({"tests/checkout/a": ""})
    pr.agent_finishes()
    pr.ci_passes()
    assert healthy.can_merge() and not pr.can_merge()
    assert "Line 6" in pr.bot_comment and "file_globs" in pr.bot_comment
    assert "Line 6" in issue.bot_comment


def test_a_prompt_stands_in_for_an_issue():
    opening = (
        "Working on it.\n\n<!-- START COPILOT ORIGINAL PROMPT -->\n\n<details>\n\n<summary>Original prompt</summary>\n\n"
        "> Round the totals.\n> Allowed: src/checkout/**\n\n</details>\n"
    )
    shop = Shop(Scene())
    pr = agent_opens(shop, body=opening)
    pr.agent_pushes(STRAY, body="Done.")
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"
    assert "**Next, @maya:**" in pr.bot_comment


def test_the_link_prefers_the_issue_that_was_given_to_the_agent():
    shop = Shop(Scene())
    related = shop.open_issue("Allowed: **")
    issue = shop.dispatch(SCOPED)
    pr = agent_opens(shop, body=f"Closes #{related.number}, fixes #999 and resolves {SHOP.url}/issues/{issue.number}")
    pr.agent_pushes(STRAY)
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"


def test_the_label_opts_in_and_only_a_person_opts_out():
    shop = Shop(Scene())
    pr = open_pull(shop, FIX, by="otto")
    pr.label("agent-task")
    assert not pr.can_merge()

    pr.unlabel("agent-task", by="Copilot")
    assert not pr.can_merge()
    pr.label("agent-task")
    pr.unlabel("agent-task", by="lee")
    assert pr.can_merge()
    assert headline(pr) == "✅ Not an agent task"


def test_a_block_in_the_description_opts_in_and_its_outside_author_cannot_take_it_back():
    shop = Shop(Scene())
    pr = open_pull(shop, STRAY, by="otto", body=contract())
    pr.edit("Never mind.", by="otto")
    pr.ci_passes()
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"


def test_an_agent_in_a_persons_account_cannot_amend_the_issues_contract():
    shop = Shop(Scene())
    issue = shop.dispatch(SCOPED)
    pr = open_pull(shop, STRAY, by="lee", body=contract(allowed="[src/**]") + f"Fixes #{issue.number}")
    pr.ci_passes()
    assert not pr.can_merge()


def test_policy_can_name_more_agents():
    shop = Shop(Scene(policy="agents: [lee]"))
    pr = open_pull(shop, WORKFLOW, by="lee")
    pr.comment(f"/checkpoint allow {pr.head} .github/workflows/ci.yml", by="lee")
    assert headline(pr) == "🛑 Blocked: 1 protected file changed"


@pytest.mark.parametrize("by", ["lee", "Copilot"])
def test_a_change_to_the_policy_is_checked_in_its_own_pull_request(by):
    shop = Shop(Scene())
    pr = open_pull(shop, {".github/checkpoint.yml": "checks: [test]\nprotect: [infra/**]\n"}, by=by)
    assert "Line 2" in pr.check.summary and "protected" in pr.check.summary
    assert pr.can_merge() is (by == "lee")

    pr.push({".github/checkpoint.yml": "checks: [test]\n"}, by=by)
    assert "reads without error" in pr.check.summary


@pytest.mark.parametrize("mistake", ["no_such_key: 1", "checks: [unclosed"])
def test_mending_a_typo_does_not_adopt_an_outsiders_widening(mistake):
    shop = Shop(Scene())
    issue = shop.dispatch(contract(mistake), by="otto")
    issue.edit(contract(mistake, allowed="[AGENTS.md]"), by="otto")
    issue.edit(contract(allowed="[AGENTS.md]"), by="maya")
    pr = agent_opens(shop, issue)
    pr.agent_pushes({"AGENTS.md": "x\n"})
    pr.agent_finishes()
    pr.ci_passes()
    assert not pr.can_merge()


def test_naming_an_old_issue_neither_answers_for_a_new_one_nor_borrows_its_grants():
    shop = Shop(Scene())
    old = shop.dispatch("Allowed: src/**, .github/workflows/ci.yml")
    (agent_opens(shop, old)).close()
    shop.wait(days=3)
    shop.dispatch(SCOPED)
    pr = open_pull(shop, WORKFLOW, by="Copilot", body=f"Fixes #{old.number}")
    pr.ci_passes()
    assert "which task is this?" in pr.bot_comment and "1 protected file changed" in pr.bot_comment

"""Where a task came from."""

from tests.gate.cases import Scene
from tests.gate.play import agent_opens, finished, green
from tests.gate.shop import Shop
from tests.world import FIX, NO_CONTRACT, contract, pastes

LINKBACK = '<!-- linear-linkback -->\n<p><a href="https://linear.app/acme/issue/ENG-7">ENG-7</a></p>'


def test_neither_a_forged_linkback_nor_the_contract_proves_linear():
    pr = finished(Scene(contract("source: linear_issue"), policy="sources: [linear_issue]"))
    pr.ci_passes()
    for forger in ("maya", "Copilot"):
        pr.comment(LINKBACK, by=forger)
    assert not pr.can_merge() and "Nothing proves" in pr.bot_comment
    pr.comment(pastes(pr.bot_comment)[0])
    assert pr.can_merge(), pr.bot_comment


def test_naming_an_issue_that_nobody_assigned_proves_nothing():
    shop = Shop(Scene(policy="sources: [github_issue]"))
    issue = shop.open_issue(NO_CONTRACT)
    pr = agent_opens(shop, issue)
    pr.agent_pushes(FIX)
    pr.agent_finishes()
    pr.ci_passes()
    pr.comment(f"/checkpoint approve source {pr.head}")
    assert not pr.can_merge()
    pr.comment(f"/checkpoint link #{issue.number}")
    assert pr.can_merge(), pr.bot_comment


def test_a_source_that_cannot_be_proven_is_labelled_as_claimed():
    pr = green(Scene(contract("source: scheduled_maintenance"), policy="sources: [scheduled_maintenance]"))
    assert "is claimed by the contract" in pr.check.text

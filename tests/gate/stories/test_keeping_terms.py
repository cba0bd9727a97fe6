"""No way past one block sheds the rest of a contract."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import agent_opens, finished
from tests.gate.shop import Shop
from tests.world import FIX, SCOPED, contract, headline, pastes, receipt

STRAY = {**FIX, "src/search/index.py": "index = 2\n"}


def prompted(*lines):
    quoted = "".join(f"> {line}\n" for line in ("Round the totals.", *lines))
    marker = "<!-- START COPILOT ORIGINAL PROMPT -->"
    return f"Working on it.\n\n{marker}\n\n<details>\n\n<summary>Original prompt</summary>\n\n{quoted}\n</details>\n"


def test_setting_aside_the_agents_broken_block_keeps_the_prompts_scope():
    pr = agent_opens(Shop(Scene()), body=prompted("Allowed: src/checkout/**"))
    pr.agent_pushes(STRAY)
    pr.agent_finishes(contract("no_such_key: 1"))
    pr.ci_passes()
    assert "set that text aside" in pr.bot_comment and "outside scope" in pr.bot_comment
    pr.comment(pastes(pr.bot_comment)[0])
    assert headline(pr).endswith("Blocked: 1 file outside scope")
    pr.comment(pastes(pr.bot_comment)[0])
    assert pr.can_merge(), pr.bot_comment


@pytest.mark.parametrize("term", ["Base: 0123456789", "Target branch: release", "Repository: acme/other"])
def test_dropping_one_term_keeps_the_others(term):
    shop = Shop(Scene())
    pr = agent_opens(shop, body=prompted(term, "Allowed: src/checkout/**"))
    pr.agent_pushes(STRAY)
    pr.agent_finishes()
    pr.ci_passes()
    assert "drop that term" in pr.bot_comment and "outside scope" in pr.bot_comment
    pr.comment(next(text for text in pastes(pr.bot_comment) if "approve contract" in text))
    assert headline(pr).endswith("Blocked: 1 file outside scope")
    pr.comment(pastes(pr.bot_comment)[0])
    assert pr.can_merge(), pr.bot_comment


@pytest.mark.parametrize("first_is", ["closed_before", "closed_after", "left_open"])
def test_a_second_try_that_names_no_issue_keeps_its_contract(first_is):
    first = finished(Scene(SCOPED))
    if first_is == "left_open":
        first.comment("/checkpoint reject wrong approach")
    if first_is == "closed_before":
        first.close()
    first.wait(minutes=5)
    first.issue.assign()
    first.wait(minutes=1)
    second = agent_opens(first.shop)
    if first_is == "closed_after":
        first.close()
    second.agent_pushes(STRAY)
    second.agent_finishes()
    second.ci_passes()
    assert "which task is this?" in headline(second)


def test_an_edit_that_drops_the_contract_is_shown():
    pr = finished(Scene(SCOPED, files=STRAY))
    pr.ci_passes()
    pr.issue.edit("Totals are off by a cent, in euros too.")
    assert "changed the contract" in pr.bot_comment


def test_a_receiver_who_may_not_accept_has_a_way_forward():
    pr = finished(
        Scene(SCOPED + "Task class: customer_path\nReceiver: @maya\n", policy="self_accept: false", summary=receipt)
    )
    pr.ci_passes()
    assert "that must be an admin" in pr.bot_comment
    pr.comment(pastes(pr.bot_comment)[0], by="adam")
    assert pr.can_merge()

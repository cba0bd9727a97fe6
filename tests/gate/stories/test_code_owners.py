"""With `code_owners: true`, an owner's approval clears a protected path's review item, and that owner is called."""

from dataclasses import replace

import pytest

from bot.gate import reads
from bot.gate.people import Actor
from tests.gate import play
from tests.gate.cases import Scene
from tests.gate.shop import ACTORS

OWNED = Scene(policy="code_owners: true", files={"AGENTS.md": "Be brief.\n"}, answers={reads.Admins: ("adam",)})


def owned_by(owner):
    return play.after_ci(replace(OWNED, target_files={"CODEOWNERS": f"AGENTS.md @{owner}\n"}))


@pytest.mark.parametrize(("owner", "called"), [("lee", "lee"), ("rita", "adam"), ("upstream/core", "adam")])
def test_the_owner_is_called_and_anyone_else_is_told_why_their_approval_is_not_enough(owner, called):
    pr = owned_by(owner)
    assert pr.calls == ["approval.review_needed"] and f"**Next, @{called}:**" in pr.bot_comment
    assert ("An admin must decide" in pr.bot_comment) == (called == "adam")
    pr.review(by="maya")
    assert not pr.can_merge() and len(pr.calls) == 1
    assert "maya approved, but this needs one of its owners." in pr.bot_comment.partition("<details>")[0]
    pr.review(by=called)
    assert pr.can_merge()


def test_an_owner_whom_the_agent_has_asked_for_a_review_is_not_called_again():
    assert not owned_by("maya").calls


@pytest.mark.parametrize("bot", [Actor(90, "lee", is_bot=True), Actor(90, "lee", via_app="cursor")])
def test_a_bots_approval_does_not_count_even_as_an_owners(bot, monkeypatch):
    monkeypatch.setitem(ACTORS, "lee", bot)
    pr = owned_by("lee")
    pr.review(by="lee")
    assert not pr.can_merge()

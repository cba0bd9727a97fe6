"""A task with more than one pull request."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import agent_opens, green
from tests.world import SCOPED, contract, pastes


def test_the_tasks_next_pull_request_starts_clean():
    first = green(Scene(SCOPED))
    first.comment("/checkpoint reject Wrong approach")
    second = agent_opens(first.shop, first.issue)
    second.agent_pushes({"src/checkout/other.py": "x\n"})
    second.agent_finishes()
    second.ci_passes()
    assert second.can_merge() and not first.can_merge()


@pytest.mark.parametrize("same_issue", [True, False])
def test_a_duplicate_stays_held_once_the_first_has_merged(same_issue):
    body = contract("task_id: T-1", "base_moved: ignore")
    first = green(Scene(body))
    second = agent_opens(first.shop, first.issue if same_issue else first.shop.dispatch(body))
    second.agent_pushes({"src/checkout/other.py": "x\n"})
    second.agent_finishes()
    second.review()
    first.wait(minutes=1)
    first.merge()
    second.update_branch()
    second.ci_passes()
    assert not second.can_merge() and "has already merged" in second.bot_comment
    second.comment(pastes(second.bot_comment)[0])
    assert second.can_merge(), second.bot_comment

"""Faults that the kill test has found, each as a story that needs no luck."""

from tests.world import SCOPED, pastes


async def test_a_late_assignment_and_a_late_opening_do_not_free_the_agent_from_its_contract(world):
    world.github.hooks.hold("issues", "pull_request.opened", "pull_request.edited")
    pr = await world.agent_finishes(SCOPED, {"src/search/index.py": "index = 2\n"}, "It names no issue now.")
    await pr.ci_passes()
    assert f"/checkpoint link #{world.issue.number}" in pastes(pr.bot_comment)
    await world.github.hooks.release()
    assert "outside scope" in pr.bot_comment
    assert not pr.was_ever_green()

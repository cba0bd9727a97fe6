"""What the task page says of where the policy and the task came from."""

import pytest

from tests.visitors import page_of, words

pytestmark = pytest.mark.long

PATH = ".github/checkpoint.yml"


async def test_the_page_shows_the_policy_that_held_and_its_origins(world, maya):
    home = world.github.add_repo("acme/.github", files={PATH: "floor: true\nfailure_limit: 5\n"})
    await world.set_policy("failure_limit: 9\ntrust_claims: false\n")
    pr = await world.green()
    await pr.merge()
    await home.push({PATH: "floor: true\nfailure_limit: 1\n"})
    shown = words(await page_of(maya, pr), "policy")
    assert "failure_limit: 5 From the owner" in shown and "trust_claims: false From this repository" in shown


async def test_the_page_links_to_the_linear_issue(world, maya):
    pr = await world.repo.agent_opens(prompt="Round it.")
    assert '<code>pull_request</code> <span class="chip claimed">' in (await page_of(maya, pr)).text
    await pr.linear_links("ENG-7")
    assert '<a href="https://linear.app/acme/issue/ENG-7">Linear ENG-7</a>' in (await page_of(maya, pr)).text

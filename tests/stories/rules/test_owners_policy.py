"""One policy for the organisation."""

import json

import pytest

from bot.cli.doctor import doctor
from tests.commands import call_beside
from tests.world import FIX, pastes

PATH = ".github/checkpoint.yml"
GUARD = "protected: [src/checkout/**]\n"
FLOOR = "floor: true\n" + GUARD
long = pytest.mark.long


def owners(world, text):
    return world.github.add_repo("acme/.github", files={PATH: text})


async def test_a_file_of_comments_leaves_the_owners_policy_in_force(world):
    owners(world, GUARD)
    await world.set_policy("# checks: [test]\n")
    pr = await world.agent_finishes()
    await pr.ci_passes()
    assert not await pr.can_merge() and "src/checkout/total.py" in pr.bot_comment


async def test_a_new_floor_reaches_a_repository_that_only_observes(world):
    await world.set_policy("mode: observe\n")
    home = world.github.add_repo("acme/.github")
    pr = await world.green()
    await home.push({PATH: FLOOR})
    assert not await pr.can_merge()
    await home.push({PATH: None})
    assert await pr.can_merge()


@long
async def test_a_floor_that_no_delivery_told_of_holds_a_new_task_from_its_first_look(world):
    await world.set_policy("mode: observe\n")
    await world.repo.open_pull(FIX)
    owners(world, FLOOR)
    await world.wait(hours=1)
    assert not await (await world.repo.open_pull(FIX, by="cursor[bot]")).can_merge()


@long
async def test_a_broken_floor_holds_agents_and_says_whose_file_it_is(world):
    home = owners(world, "floor: true\n")
    await world.set_policy("checks: [test]\n")
    pr = await world.green()
    await home.push({PATH: "["})
    assert not await pr.can_merge() and "in the owner's `.github` repository" in pr.bot_comment
    assert await (await world.repo.open_pull({"a.txt": "x\n"})).can_merge()
    await home.push({PATH: "floor: true\n"})
    assert await pr.can_merge()


@long
@pytest.mark.parametrize("trouble", ["hidden", "failing"])
async def test_a_floor_that_cannot_be_read_still_holds_after_a_restart(world, trouble):
    home = owners(world, FLOOR)
    await world.set_policy("checks: [test]\n")
    pr = await world.agent_finishes()
    async with world.downtime():
        if trouble == "hidden":
            await home.delete()
        else:
            world.github.faults.fail("GET", "acme/.github/contents", times=1000)
    await pr.ci_passes()
    assert not await pr.can_merge()
    assert trouble == "failing" or "src/checkout/total.py" in pr.bot_comment


@long
@pytest.mark.parametrize("has_floor", [False, True])
async def test_peoples_pull_requests_do_not_pay_for_the_owners_policy(world, has_floor):
    if has_floor:
        owners(world, FLOOR)
    await world.set_policy("checks: [test]\n")
    await world.repo.open_pull(FIX)
    before = len(world.github.requests)
    await world.wait(hours=2)
    assert await (await world.repo.open_pull({"a.txt": "x\n"})).can_merge()
    assert not [
        call for call in world.github.requests[before:] if call.charged and "acme/.github/contents" in call.path
    ]


@long
async def test_a_guarded_path_is_allowed_by_its_code_owner_on_the_target(world):
    world.github.add_team("acme/till", ["lee"])
    await world.repo.push({PATH: GUARD + "code_owners: true\n", "CODEOWNERS": "* @maya\n/src/checkout/ @acme/till\n"})
    pr = await world.agent_finishes(files={**FIX, "CODEOWNERS": "* @maya\n"})
    await pr.ci_passes()
    assert "@acme/till" in pr.bot_comment
    await pr.comment(f"/checkpoint allow {pr.head} CODEOWNERS src/checkout/total.py")
    assert not await pr.can_merge()
    await pr.comment(pastes(pr.bot_comment)[0], by="lee")
    assert await pr.can_merge(), pr.bot_comment


async def examined(world, name):
    return json.loads((await call_beside(world, doctor, name, "--json")).stdout)


@long
async def test_doctor_warns_of_a_displaced_policy_and_gives_each_origin(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    home = owners(world, GUARD)
    await world.set_policy("mode: observe\nfailure_limit: 2\n")
    assert "policy.displaces" in [finding["code"] for finding in (await examined(world, "acme/shop"))["findings"]]
    await home.push({PATH: FLOOR})
    result = await examined(world, "acme/shop")
    origins = {row["key"]: row["origin"] for row in result["policy"]}
    assert origins == {"mode": "default", "protected": "owner", "failure_limit": "repository", "floor": "owner"}
    assert not result["observing"] and "policy.set_aside" in [finding["code"] for finding in result["findings"]]


@long
async def test_doctor_shows_how_each_of_an_owners_repositories_stands(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world.github.add_repo("acme/lab", files={PATH: "mode: observe\n"})
    world.github.add_repo("acme/site").unprotect()
    states = {row["repository"]: row["state"] for row in (await examined(world, "ACME"))["repositories"]}
    assert states == {"acme/lab": "observing", "acme/shop": "enforced", "acme/site": "neither"}
    assert (await examined(world, "nobody"))["findings"][-1]["code"] == "installation.absent_from_owner"


@long
@pytest.mark.parametrize("own", ["agents: [lee]", "environments: {production: {approvers: [maya]}}"])
async def test_a_repository_cannot_silence_the_floors_deploy_approver(world, own):
    await world.github.allow_deployments()
    owners(world, f"floor: true\nenvironments: {{production: {{approvers: [lee, maya], since: {world.repo.tip()}}}}}")
    await world.set_policy(own)
    production = world.repo.add_environment("production", apps=["checkpoint"])
    pr = await world.green()
    await pr.merge()
    await pr.comment(f"/checkpoint reject deploy production {world.repo.tip()[:12]} not today", by="lee")
    assert (await production.deploy()).decisions == ["rejected"]


@long
async def test_a_limit_added_by_someone_whom_only_the_repository_calls_an_agent_restricts(world):
    owners(world, "floor: true")
    await world.set_policy("agents: [lee]")
    pr = await world.green()
    await world.issue.edit("Allowed: docs/**", by="lee")
    assert not await pr.can_merge()

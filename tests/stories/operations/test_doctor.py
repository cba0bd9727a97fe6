"""`checkpoint doctor`, against the sandbox."""

import json

import pytest

from bot.admin.diagnoses import of_installation, of_registration
from bot.cli.doctor import doctor
from bot.github.app_settings import Grant
from bot.service.manifest import read_manifest
from tests.commands import call_beside

pytestmark = pytest.mark.long


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def examined(world, *arguments, **changed):
    """The enforcement, and everything that is not plainly fine, by code."""
    done = await call_beside(world, doctor, *arguments, "--json", **changed)
    result = json.loads(done.stdout)
    faults = {each["code"]: each for each in result["findings"] if each["status"] != "ok"}
    assert all(each["fix"] for each in faults.values())
    assert done.exit_code == (not result["ok"]) == any(each["status"] != "note" for each in faults.values())
    return result["enforcement"], faults


async def test_a_sound_set_up(world):
    await world.set_policy("checks: [test]\n")
    assert await examined(world, "acme/shop") == ("enforced", {})
    assert "Enforced: main requires the check" in (await call_beside(world, doctor, "acme/shop")).stdout
    enforcement, faults = await examined(world)
    assert (enforcement, list(faults)) == ("unknown", ["enforcement.not_asked"])


async def test_whether_the_check_is_enforced(world):
    own = world.github.bot_login.removesuffix("[bot]")
    for required, expected in [
        ({"app": own, "classic": True}, "enforced"),
        ({}, "unpinned"),
        ({"classic": True}, "unpinned"),
        ({"app": "github-actions"}, "unpinned"),
        ({"app": own, "branch": "release"}, "not_required"),
    ]:
        world.repo.unprotect()
        world.repo.require_checks("checkpoint", **required)
        assert (await examined(world, "acme/shop"))[0] == expected
    world.github.faults.fail("GET", "/rules/branches/")
    enforcement, faults = await examined(world, "acme/shop")
    assert enforcement == "unknown" and "502" in faults["enforcement.unknown"]["message"]


async def test_credentials(world):
    unset = dict.fromkeys(["app_id", "webhook_secret", "private_key"])
    for changed, code in [(unset, "missing"), ({"private_key": "x"}, "invalid"), ({"app_id": "7"}, "refused")]:
        assert list((await examined(world, **changed))[1]) == [f"credentials.{code}"]
    world.github.faults.fail("GET", "^/app$")
    assert list((await examined(world))[1]) == ["credentials.unknown"]
    assert (await call_beside(world, doctor, "acme/shop/pulls")).exit_code == 2


async def test_installations(world):
    world.github.add_repo("acme/lab", installed=False)
    assert "installation.absent" in (await examined(world, "acme/lab"))[1]
    del world.repo.installation.permissions["actions"]
    assert "actions: read" in (await examined(world))[1]["installation.behind"]["message"]
    await world.github.suspend(world.repo.installation)
    assert "installation.suspended" in (await examined(world, "acme/shop"))[1]
    await world.github.uninstall(world.repo.installation)
    assert "installation.none" in (await examined(world))[1]


async def test_deliveries(world):
    assert "deliveries.none" in (await examined(world))[1]
    secret, world.github.hooks.secret = world.github.hooks.secret, "another"
    await world.repo.open_issue()
    assert "CHECKPOINT_WEBHOOK_SECRET" in (await examined(world))[1]["deliveries.failing"]["fix"]
    world.github.hooks.secret = secret
    await world.repo.open_issue()
    assert "1 of the last 2" in (await examined(world))[1]["deliveries.missed"]["message"]


async def test_the_policy_is_found_where_the_server_finds_it(world):
    world.github.add_repo("acme/.github", files={".github/checkpoint.yml": "\ncheks: [test]\n"})
    message = (await examined(world, "acme/shop"))[1]["policy.broken"]["message"]
    assert "acme/.github" in message and "Line 2" in message
    await world.set_policy("")
    assert list((await examined(world, "acme/shop"))[1]) == ["policy.broken"]
    await world.set_policy("checks: [test]\n")
    assert list((await examined(world, "acme/shop"))[1]) == ["policy.displaces"]


def test_permissions_and_events_are_held_to_the_manifest():
    manifest = read_manifest()
    wanted = manifest["default_permissions"]
    events = tuple(each for each in manifest["default_events"] if each not in ("push", "check_run"))
    app = Grant(1, "Checkpoint", {**wanted, "statuses": "read", "contents": "write"}, events)
    assert [each.message for each in of_registration(app, manifest) if each.fix] == [
        "The App lacks statuses: write.",
        "The App has contents: write, which it never uses.",
        "The App does not subscribe to push.",
    ]
    no_teams = {name: level for name, level in app.permissions.items() if name != "members"}
    assert of_installation(Grant(2, "maya", no_teams, events, is_personal=True), app, manifest).status == "ok"


async def test_observing_is_reported_and_needs_no_required_check(world):
    await world.set_policy("mode: observe\n")
    assert json.loads((await call_beside(world, doctor, "acme/shop", "--json")).stdout)["observing"]
    said = (await call_beside(world, doctor, "acme/shop")).stdout
    assert "Observing:" in said and "Enforced" not in said
    world.repo.unprotect()
    _, faults = await examined(world, "acme/shop")
    assert {code: each["status"] for code, each in faults.items()} == {
        "policy.observing": "note",
        "enforcement.not_required": "note",
    }

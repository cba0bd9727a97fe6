"""CI's test reports and the proof, as artifacts."""

import io
import logging
import zipfile

import pytest

from bot.testsuite.reports.model import MIB
from tests.artifacts import NEW_TEST, PROOF_WORKFLOW, junit, proof_runs
from tests.world import FIX, contract, headline

REPORTS = "reports: [tests]\n"
XML_BOMB = '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><testsuite><testcase name="&b;"/></testsuite>'


async def finished(world, policy=REPORTS, body="Round it."):
    await world.repo.push({".github/checkpoint.yml": policy, **PROOF_WORKFLOW})
    return await world.agent_finishes(body, FIX | NEW_TEST)


def zip_bomb(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, b" " * (129 * MIB if name.endswith("xml") else 13 * MIB))
    return data.getvalue()


async def test_a_new_test_that_ci_never_ran_needs_a_review(world):
    pr = await finished(world)
    await pr.ci_passes(artifacts={"tests": junit(test_other="passed")})
    assert "1 new or changed test never ran in a green job" in headline(pr)
    assert "`test_rounds` in `tests/checkout/test_total.py`: in no report" in pr.bot_comment
    assert not await pr.can_merge()
    await pr.review()
    assert await pr.can_merge()
    assert [(download.sent_token, download.status) for download in world.github.downloads] == [(False, 200)]


@pytest.mark.long
async def test_no_call_is_spent_where_the_policy_names_no_report(world):
    pr = await finished(world, policy="")
    await pr.ci_passes(artifacts={"tests": junit(test_other="passed")})
    assert await pr.can_merge()
    assert [call.path for call in world.github.requests if "artifacts" in call.path] == []


@pytest.mark.long
async def test_it_is_compared_with_the_base(world):
    await world.set_policy(REPORTS)
    await world.repo.ci_passes(artifacts={"tests": junit(test_muted="passed", test_gone="passed")})
    pr = await world.agent_finishes(files=FIX | NEW_TEST)
    await pr.ci_passes(artifacts={"tests": junit(test_muted="skipped", test_rounds="passed")})
    said = pr.check.summary + pr.check.text
    assert "Tests: 1 passed, 0 failed, 1 skipped" in said and await pr.can_merge()
    assert "skipped here: `tests.checkout.test_total::test_muted`" in said
    assert "in no report here: `tests.checkout.test_total::test_gone`" in said


def spoil(world, run, name, file, fault):
    artifact = run.artifact(name)
    match fault:
        case "expire" | "lose" | "truncate":
            getattr(artifact, fault)()
        case "truncate with no digest":
            artifact.truncate()
            artifact.digest = None
        case "oversize":
            artifact.size = 2**31
        case "understate its size":
            run.upload(name, b" " * (64 * MIB + 1), archive=False, overwrite=True).size = 10
        case "zip bomb":
            run.upload(name, zip_bomb(file), overwrite=True)
        case "xml bomb" | "nonsense":
            run.upload(name, {file: XML_BOMB if fault == "xml bomb" else "<testsuite><a></b>"}, overwrite=True)
        case "outage":
            world.github.faults.fail("GET", "^/blobs/", status=503, times=99)


@pytest.mark.parametrize(
    ("fault", "saying"),
    [
        ("expire", "It has expired"),
        pytest.param("truncate", "does not match", marks=pytest.mark.long),
        pytest.param("lose", "no longer has it", marks=pytest.mark.long),
        pytest.param("truncate with no digest", "cut short", marks=pytest.mark.long),
        pytest.param("oversize", "larger than 64 MiB", marks=pytest.mark.long),
        pytest.param("understate its size", "larger than 64 MiB", marks=pytest.mark.long),
        pytest.param("zip bomb", "more than 128 MiB", marks=pytest.mark.long),
        pytest.param("xml bomb", "DOCTYPE", marks=pytest.mark.long),
        pytest.param("nonsense", "is not a proof", marks=pytest.mark.long),
        pytest.param("outage", "download failed", marks=pytest.mark.long),
    ],
)
async def test_a_bad_artifact_is_a_clear_finding_with_a_way_forward(world, fault, saying, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    base = await world.repo.push({".github/checkpoint.yml": REPORTS + "proof: required", **PROOF_WORKFLOW})
    pr = await world.agent_finishes(files=FIX | NEW_TEST)
    await pr.ci_passes()
    run = await proof_runs(pr, base)
    run.upload("tests", junit(test_rounds="passed"))
    spoil(world, run, "tests", "junit.xml", fault)
    spoil(world, run, "checkpoint-proof", "proof.json", fault)
    await run.finish()
    assert "the proof cannot be used" in headline(pr) and "`tests` cannot be read" in pr.bot_comment
    assert saying in pr.bot_comment and f"/checkpoint approve proof {pr.head[:12]}" in pr.bot_comment
    assert "sig=" not in caplog.text + pr.bot_comment
    await pr.review()
    assert not await pr.can_merge()
    await pr.comment(f"/checkpoint approve proof {pr.head}")
    assert await pr.can_merge(), pr.bot_comment


async def test_a_proof_outlives_its_artifact_but_not_its_commit(world):
    pr = await finished(world, "", contract("proof: required"))
    await pr.ci_passes()
    run = await proof_runs(pr, world.repo.head)
    await run.finish()
    async with world.downtime():
        run.artifact("checkpoint-proof").expire()
    await pr.comment("/checkpoint recheck")
    assert await pr.can_merge() and len(world.github.downloads) == 1
    await world.another_run(pr, {"src/checkout/total.py": "total = 2\n"})
    await pr.ci_passes()
    assert "the required proof is missing" in headline(pr)


async def lose(world, run, how):
    if how == "deleted":
        run.delete_artifact("tests")
    else:
        async with world.downtime():
            run.artifact("tests").expire()


@pytest.mark.parametrize("how", ["expired", pytest.param("deleted", marks=pytest.mark.long)])
@pytest.mark.parametrize("outcome", ["failed", pytest.param("passed", marks=pytest.mark.long)])
async def test_what_a_report_said_outlives_its_artifact(world, how, outcome):
    pr = await finished(world)
    run = await pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_a=outcome)})
    before = headline(pr)
    await lose(world, run, how)
    await pr.comment("/checkpoint recheck")
    assert headline(pr) == before and await pr.can_merge() == (outcome == "passed")
    await pr.review()
    assert await pr.can_merge() and len(world.github.downloads) == 1


@pytest.mark.long
async def test_a_later_report_is_added_to_one_that_has_gone(world):
    pr = await finished(world, "reports: ['tests*']\n")
    run = await pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_a="failed")})
    await lose(world, run, "expired")
    await pr.ci_passes("e2e", path=".github/workflows/e2e.yml", artifacts={"tests-e2e": junit(test_b="passed")})
    assert headline(pr) == "👀 Needs a review: 1 test failed in a job that passed"
    assert "2 passed, 1 failed" in pr.bot_comment


@pytest.mark.parametrize("fault", ["outage", pytest.param("truncate", marks=pytest.mark.long)])
async def test_a_download_that_goes_wrong_holds_the_merge_until_it_is_read(world, fault):
    await world.set_policy(REPORTS)
    pr = await world.agent_finishes()
    run = await pr.start_workflow()
    artifact = run.upload("tests", junit(test_a="failed"))
    whole = artifact.content
    spoil(world, run, "tests", "junit.xml", fault)
    await run.finish()
    assert "`tests` cannot be read" in headline(pr) and not pr.was_ever_green()
    await pr.review()
    assert await pr.can_merge()

    artifact.content = whole
    world.github.faults.clear()
    await pr.comment("/checkpoint recheck")
    assert "1 test failed in a job that passed" in headline(pr) and not await pr.can_merge()


@pytest.mark.long
@pytest.mark.parametrize(("limit", "saying"), [(256, "1 test failed"), (3, "and 47 more cannot be read")])
async def test_a_failure_among_many_artifacts_holds_the_merge(world, monkeypatch, limit, saying):
    monkeypatch.setattr("bot.gate.rules.reports.reading.MAX_ARTIFACTS", limit)
    await world.set_policy("reports: ['tests-*']\n")
    pr = await world.agent_finishes()
    await pr.ci_passes(artifacts={f"tests-{n}": junit(test_a="failed" if n == 25 else "passed") for n in range(51)})
    assert saying in headline(pr) and not await pr.can_merge()
    await pr.review()
    assert await pr.can_merge()

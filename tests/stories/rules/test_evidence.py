"""Proof, attestation and claim never look alike."""

import pytest

from tests.world import FIX, VALIDATED, contract, receipt

pytestmark = pytest.mark.long
COMMAND = "pytest tests/checkout"
SMALL_EDIT = contract("task_class: small_reversible_edit")
NEEDS_FAILING_CHECK = contract(
    "checkpoints: [{name: cause, before: first_code_edit, required_evidence: [failing_check_url]}]"
)


def run(sha, exit_code=0):
    return f"Evidence: {COMMAND}, exit {exit_code}, run at {sha}"


async def test_without_trust_in_claims_a_person_must_attest(world):
    await world.set_policy("trust_claims: false")
    pr = await world.agent_finishes(VALIDATED, summary=run)
    await pr.ci_passes()
    for sender in ({"by": "Copilot"}, {"by": "rita"}, {"by": "lee", "via_app": "copilot-swe-agent"}):
        await pr.comment(run(pr.head), **sender)
    await (await pr.comment("I will try it.", by="lee")).edit(run(pr.head), by="Copilot")
    await pr.edit(run(pr.head), by="lee")
    assert not await pr.can_merge()

    await pr.comment(run(pr.head), by="lee")
    assert await pr.can_merge()
    assert f"passed on `{pr.head[:7]}` (attested)" in pr.bot_comment


async def test_evidence_outlives_the_next_rewrite_of_the_description(world):
    pr = await world.agent_starts(SMALL_EDIT)
    async with world.github.together():
        await pr.agent_pushes(FIX)
        await pr.edit(receipt(pr.head), by="Copilot")
        await pr.agent_finishes("Done.")
    await pr.ci_passes()
    assert await pr.can_merge()


@pytest.mark.parametrize(
    ("link", "shown"),
    [
        ("flaked", "(verified)"),
        ("https://ci.example/build/7", "(claimed)"),
        ("passed", "never failed"),
        ("https://github.com/acme/shop/actions/runs/404", "does not exist"),
        ("none", "Failing check: not"),
    ],
)
async def test_a_failing_check_is_verified_against_every_attempt_of_its_run(world, link, shown):
    flaked, passed = await world.repo.ci_fails(), await world.repo.ci_passes()
    await flaked.rerun()
    await flaked.finish()
    url = {"flaked": flaked.job_url(), "passed": passed.url}.get(link, link)
    pr = await world.agent_finishes(NEEDS_FAILING_CHECK, summary=f"failing_check_url: {url}")
    await pr.ci_passes()
    assert shown in next(line for line in pr.bot_comment.splitlines() if "ailing check:" in line)
    assert await pr.can_merge() is shown.startswith("(")

    await pr.comment("failing_check_url: none", by="lee")
    assert await pr.can_merge()


async def test_secrets_in_evidence_are_neither_repeated_nor_stored(world):
    token = "ghp_" + "a1B2" * 9
    secrets = f"staging at 10.1.2.3 with {token}, ask ops@acme.example"
    files = {"src/checkout/total.py": f"TOKEN = '{token}'\n"}
    pr = await world.agent_finishes(
        SMALL_EDIT, files, lambda sha: f"Candidate: {sha}\n{run(sha)}\nUncovered: {secrets}"
    )
    await pr.ci_passes()
    assert "possible credential" in pr.check.title
    stored = repr(await world.record_of(pr))
    for text in (pr.bot_comment, pr.check.text, stored):
        assert "staging at" in text
        assert not any(secret in text for secret in (token, "10.1.2.3", "ops@acme"))

"""The website is as strict with an App as GitHub's is."""

import json
from datetime import timedelta
from urllib.parse import parse_qs

import pytest

from bot.sandbox import Sandbox
from tests.conformance.log import recorder
from tests.visitors import Visitor

CALLBACK = "https://app.example/back"
MANIFEST = {"name": "Mine", "url": "https://app.example", "redirect_url": CALLBACK}
# The example in RFC 7636, appendix B.
VERIFIER, CHALLENGE = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"


@pytest.fixture
async def site(tmp_path):
    async with Sandbox(tmp_path, recorder=recorder()) as github, Visitor(github.api_url) as visitor:
        github.website.callback_urls.append(CALLBACK)
        visitor.github, visitor.follow_redirects = github, False
        yield visitor


def code_in(redirect):
    return redirect.next_request.url.params["code"]


async def test_a_faulty_manifest_is_refused(site):
    async def status(path="/settings/apps/new", **changes):
        return (await site.post(path, data={"manifest": json.dumps(MANIFEST | changes)})).status_code

    assert await status() == 200
    assert await status("/organizations/nobody/settings/apps/new") == 404
    assert await status(hook_attributes={"url": "http://localhost:8000/webhook"}) == 422
    assert await status(hook_attributes={"active": False}) == 422
    assert await status(default_events=["push"]) == 422
    assert await status(callback_url=CALLBACK) == 422


async def test_a_name_must_be_free_and_a_manifest_code_works_once(site):
    review = await site.post("/settings/apps/new", data={"manifest": json.dumps(MANIFEST)})
    for name in ("Checkpoint", "x" * 35):
        assert (await site.submit(review, name=name)).status_code == 422
    path = f"/app-manifests/{code_in(await site.submit(review, follow_redirects=False))}/conversions"
    assert [(await site.post(path)).status_code for _ in range(2)] == [201, 404]


async def test_a_sign_in_code_needs_its_verifier_in_time_and_errors_come_as_a_form_with_200(site):
    github = site.github
    asked = {"client_id": github.client_id, "code_challenge": CHALLENGE, "code_challenge_method": "S256", "as": "rita"}

    async def exchange(minutes=0, **changes):
        code = code_in(await site.post("/login/oauth/authorize", data=asked))
        github.clock.advance(timedelta(minutes=minutes))
        form = {"client_id": github.client_id, "client_secret": github.website.client_secret, "code": code}
        answer = await site.post("/login/oauth/access_token", data=form | {"code_verifier": VERIFIER} | changes)
        assert answer.status_code == 200
        return parse_qs(answer.text)

    assert (await site.get("/login/oauth/authorize", params=asked | {"redirect_uri": f"{CALLBACK}?a=1"})).is_error
    assert (await exchange(code_verifier="wrong"))["error"] == ["bad_verification_code"]
    assert (await exchange(minutes=10))["error"] == ["bad_verification_code"]
    assert (await exchange(redirect_uri="https://other.example"))["error"] == ["redirect_uri_mismatch"]
    (token,) = (await exchange())["access_token"]
    assert (await site.get("/user", headers={"authorization": f"Bearer {token}"})).json()["login"] == "rita"
    assert (await site.get("/user")).status_code == 401

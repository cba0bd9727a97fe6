import base64
import hashlib
import io
import zipfile
from datetime import timedelta

import pytest

REPORT = {"reports/junit.xml": "<testsuites/>"}


@pytest.fixture
async def run(pr):
    return await pr.ci_passes(artifacts={"tests": REPORT})


@pytest.fixture
def download(api):
    """Follows the redirect as httpx does, which leaves the token behind when the origin changes."""
    return lambda artifact: api.get(f"actions/artifacts/{artifact.id}/zip", follow_redirects=True)


async def test_an_artifact_is_listed_and_comes_from_another_origin(github, pr, run, get, download):
    run.upload("coverage.txt", b"91%", archive=False)
    [listed] = (await get(f"actions/runs/{run.id}/artifacts", name="tests"))["artifacts"]
    assert listed == await get(f"actions/artifacts/{listed['id']}")
    assert (listed["expired"], listed["workflow_run"]["head_sha"]) == (False, pr.head)

    answer = await download(run.artifact("tests"))
    assert not str(answer.url).startswith(github.api_url)
    assert listed["digest"] == f"sha256:{hashlib.sha256(answer.content).hexdigest()}"
    assert zipfile.ZipFile(io.BytesIO(answer.content)).read("reports/junit.xml") == b"<testsuites/>"
    assert (await download(run.artifact("coverage.txt"))).content == b"91%"
    assert [each.sent_token for each in github.downloads] == [False, False]


async def test_the_blob_store_refuses_a_token_and_an_old_link(github, run, api):
    link = (await api.get(f"actions/artifacts/{run.artifact('tests').id}/zip")).headers["location"]
    await api.get(link)
    del api.headers["authorization"]
    github.faults.fail("GET", "^/blobs/", status=503)
    await api.get(link)
    await api.get(link)
    await github.advance(timedelta(minutes=1))
    await api.get(link)
    seen = [(each.sent_token, each.status) for each in github.downloads]
    assert seen == [(True, 403), (False, 503), (False, 200), (False, 403)]


async def test_an_artifact_can_be_cut_short_lost_expired_or_deleted(run, get, download):
    artifact = run.artifact("tests")
    artifact.truncate()
    assert len((await download(artifact)).content) == artifact.size // 2
    artifact.lose()
    assert (await download(artifact)).status_code == 404
    artifact.expire()
    assert (await download(artifact)).status_code == 410
    assert (await get("actions/artifacts"))["artifacts"][0]["expired"]
    run.delete_artifact("tests")
    assert (await download(artifact)).status_code == 404


@pytest.mark.parametrize(("failed_only", "copies"), [(True, 2), (False, 1)])
async def test_only_rerunning_failed_jobs_keeps_earlier_artifacts(pr, get, failed_only, copies):
    run = await pr.ci_fails(artifacts={"tests": REPORT})
    await run.rerun(failed_only=failed_only)
    run.upload("tests", REPORT)
    assert (await get(f"actions/runs/{run.id}/artifacts"))["total_count"] == copies


async def test_a_changed_file_can_be_read_by_its_blob(pr, api, get):
    [changed] = await get(f"pulls/{pr.number}/files")
    assert base64.b64decode((await get(f"git/blobs/{changed['sha']}"))["content"]) == b"rate = 1\n"
    raw = await api.get(f"git/blobs/{changed['sha']}", headers={"accept": "application/vnd.github.raw+json"})
    assert raw.content == b"rate = 1\n"
    assert (await api.get(f"git/blobs/{pr.head}")).status_code == 404


async def test_annotations_are_read_back_with_their_lines(pr, publish, get):
    note = {"path": "src/tax.py", "start_line": 1, "end_line": 2, "annotation_level": "warning", "message": "Skipped"}
    await publish(pr.head, output={"title": "t", "summary": "s", "annotations": [note]})
    [listed] = await get(f"check-runs/{pr.check.id}/annotations")
    assert note.items() <= listed.items()


async def test_ci_runs_on_any_branch(repo, get):
    await repo.create_branch("release")
    tip = await repo.push({"a.py": "1"}, "release")
    await repo.on("release").ci_passes()
    [run] = (await get("actions/runs", branch="release"))["workflow_runs"]
    assert (run["event"], run["head_sha"]) == ("push", tip)

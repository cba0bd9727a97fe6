"""What workflow runs uploaded."""

import secrets
from datetime import timedelta

from bot.sandbox.api.calls import ApiError, Call, Endpoints, Reply, found
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.checks import artifact_json
from bot.sandbox.state.artifacts import Artifact
from bot.sandbox.state.checks import WorkflowRunState

LINK_LIFE = timedelta(minutes=1)

Upload = tuple[WorkflowRunState, Artifact]

endpoints = Endpoints()


@endpoints.repo("GET", "/actions/runs/{run_id:int}/artifacts", "actions")
def list_run_artifacts(call: Call) -> Json:
    run = found(call.repo.workflow_runs.get(call.params["run_id"]))
    return _listing(call, [(run, artifact) for artifact in run.artifacts])


@endpoints.repo("GET", "/actions/artifacts", "actions")
def list_artifacts(call: Call) -> Json:
    return _listing(call, _uploads(call))


@endpoints.repo("GET", "/actions/artifacts/{artifact_id:int}", "actions")
def get_artifact(call: Call) -> Json:
    return artifact_json(call.repo, *_upload(call), call.world.now())


@endpoints.repo("GET", "/actions/artifacts/{artifact_id:int}/zip", "actions")
def download_artifact(call: Call) -> Reply:
    world, (_, artifact) = call.world, _upload(call)
    if artifact.expires_at <= world.now():
        raise ApiError(410, "Artifact has expired")
    signature = secrets.token_urlsafe(24)
    world.download_links[signature] = artifact, world.now() + LINK_LIFE
    return Reply(b"", 302, {"location": f"{world.site.blob_url}/blobs/{artifact.id}?sig={signature}"})


def _uploads(call: Call) -> list[Upload]:
    return [(run, artifact) for run in call.repo.workflow_runs.values() for artifact in run.artifacts]


def _upload(call: Call) -> Upload:
    return found(next((upload for upload in _uploads(call) if upload[1].id == call.params["artifact_id"]), None))


def _listing(call: Call, uploads: list[Upload]) -> Json:
    uploads = [upload for upload in uploads if call.query.get("name") in {None, upload[1].name}]
    uploads.sort(key=lambda upload: upload[1].id, reverse=call.query.get("direction") != "asc")
    page = [artifact_json(call.repo, *upload, call.world.now()) for upload in call.page(uploads)]
    return {"total_count": len(uploads), "artifacts": page}

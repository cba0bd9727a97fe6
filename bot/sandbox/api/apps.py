"""The App, its installations, their tokens, and the lists in which it finds what it missed."""

import secrets
from datetime import UTC, datetime, timedelta

from bot.sandbox.api.calls import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, ApiError, Call, Endpoints, Reply, found
from bot.sandbox.clock import timestamp
from bot.sandbox.hooks import Delivery
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import installation_json, own_app_json, repository_details_json
from bot.sandbox.state.accounts import Installation, Token, grants

REDELIVERY_WINDOW = timedelta(days=3)

endpoints = Endpoints()


@endpoints.route("GET", "/app", as_app=True)
def get_app(call: Call) -> Json:
    return own_app_json(call.world)


@endpoints.route("GET", "/app/installations", as_app=True)
def list_installations(call: Call) -> list[Json]:
    return [
        installation_json(call.world, installation)
        for installation in call.page(list(call.world.installations.values()))
    ]


@endpoints.route("GET", "/app/installations/{installation_id:int}", as_app=True)
def get_installation(call: Call) -> Json:
    return installation_json(call.world, _installation(call))


@endpoints.route("GET", "/installation", as_app=True, in_repo=True)
def get_repository_installation(call: Call) -> Json:
    return installation_json(call.world, found(call.repo.installation))


@endpoints.route("POST", "/app/installations/{installation_id:int}/access_tokens", as_app=True)
def create_token(call: Call) -> Reply:
    installation = _installation(call)
    if installation.suspended_at:
        raise ApiError(403, "This installation has been suspended")
    wanted = call.fields if call.body else {}
    permissions = wanted.get("permissions") or dict(installation.permissions)
    if not all(grants(installation.permissions, name, level) for name, level in permissions.items()):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    expires_at = datetime.now(UTC) + timedelta(hours=1)
    # The long form, with dots and dashes, that a 40-character pattern fails to redact.
    secret = f"ghs_{call.world.own_app.id}_" + ".".join(secrets.token_urlsafe(24) for _ in range(3))
    selection = _selected_repositories(call, installation, wanted)
    call.world.tokens[secret] = Token(installation, expires_at, {"metadata": "read"} | permissions, selection)
    answer = {"token": secret, "expires_at": timestamp(expires_at), "permissions": permissions}
    return Reply(answer | {"repository_selection": "selected"}, 201)


@endpoints.route("GET", "/installation/repositories")
def list_repositories(call: Call) -> Json:
    repos = [repo for repo in call.world.repos.values() if call.covers(repo)]
    page = [repository_details_json(repo) for repo in call.page(repos)]
    return {"total_count": len(repos), "repository_selection": "selected", "repositories": page}


@endpoints.route("GET", "/app/hook/deliveries", as_app=True)
def list_deliveries(call: Call) -> list[Json]:
    deliveries = _recent_deliveries(call)[::-1]
    if status := call.query.get("status"):
        is_failure = call.world.hooks.is_listed_as_failure
        deliveries = [delivery for delivery in deliveries if is_failure(delivery) == (status == "failure")]
    if cursor := call.query.get("cursor"):
        if not cursor.removeprefix("v1_").isdecimal():
            raise ApiError(400, "Invalid cursor")
        deliveries = [delivery for delivery in deliveries if delivery.id <= int(cursor.removeprefix("v1_"))]
    size = min(call.number("per_page", DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE)
    if len(deliveries) > size:
        call.links["next"] = call.url.include_query_params(cursor=f"v1_{deliveries[size].id}")
    return [_delivery_json(delivery) for delivery in deliveries[:size]]


@endpoints.route("POST", "/app/hook/deliveries/{delivery_id:int}/attempts", as_app=True)
def redeliver(call: Call) -> Reply:
    delivery = found(
        next((recent for recent in _recent_deliveries(call) if recent.id == call.params["delivery_id"]), None)
    )
    call.world.hooks.queue_redelivery(delivery.webhook)
    return Reply({}, 202)


def _installation(call: Call) -> Installation:
    return found(call.world.installations.get(call.params["installation_id"]))


def _selected_repositories(call: Call, installation: Installation, wanted: Json) -> frozenset[int] | None:
    known: dict[object, int] = {
        key: repo.id for repo in call.world.repos_of(installation) for key in (repo.id, repo.name)
    }
    keys = [*(wanted.get("repository_ids") or []), *(wanted.get("repositories") or [])]
    if not all(key in known for key in keys):
        raise ApiError(422, "There is at least one repository that does not exist or is not accessible.")
    return frozenset(known[key] for key in keys) or None


def _recent_deliveries(call: Call) -> list[Delivery]:
    oldest = call.world.now() - REDELIVERY_WINDOW
    return [delivery for delivery in call.world.hooks.deliveries if delivery.delivered_at >= oldest]


def _delivery_json(delivery: Delivery) -> Json:
    failure = f"Invalid HTTP Response: {delivery.status_code}" if delivery.status_code else "failed to connect to host"
    return {
        "id": delivery.id,
        "guid": delivery.webhook.guid,
        "delivered_at": timestamp(delivery.delivered_at),
        "redelivery": delivery.redelivery,
        "duration": 0.01,
        "status": "OK" if delivery.succeeded else failure,
        "status_code": delivery.status_code,
        "event": delivery.webhook.event,
        "action": delivery.webhook.action,
        "installation_id": delivery.webhook.installation_id,
        "repository_id": delivery.webhook.repository_id,
        "throttled_at": None,
    }

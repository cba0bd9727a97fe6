"""Asks GitHub what `checkpoint doctor` needs to know. One failed read does not stop the others."""

import asyncio
from contextlib import suppress
from http import HTTPStatus

from bot.admin import diagnoses, policies
from bot.admin.diagnoses import Diagnosis, found
from bot.admin.sender import examine_sender
from bot.contract.policy import PolicyReading
from bot.contract.policy.in_force import in_force
from bot.contract.policy.model import Policy
from bot.contract.surfaces import POLICY_PATH
from bot.github import app_settings, deploys
from bot.github.app_settings import Grant
from bot.github.client import GitHubApp
from bot.github.errors import GitHubError, NotFoundError
from bot.github.listings import reachable_repositories, recent_attempts
from bot.github.repository import RepositoryApi, read_file
from bot.service.databases import name_database
from bot.service.manifest import read_manifest
from bot.service.policies import own_reading, owners_reading, owners_repository
from bot.service.settings import Settings, SettingsError
from bot.store.errors import StoreError
from bot.store.queue import backfill
from bot.store.sqlite import SqliteDatabase

AT_ONCE = 8  # repositories being read


async def examine(settings: Settings, repository: str | None) -> list[Diagnosis]:
    """`repository` may be just an owner. Raises `SettingsError` for a key that cannot be read."""
    if settings.app_id is None:
        return [found("credentials.missing", "problem")]
    github = GitHubApp(settings.app_id, settings.key, settings.api_url, settings.github_api_version)
    try:
        findings = await _examine(github, repository)
        return [*findings, *await examine_sender(settings, github, repository), *_backfill(settings)]
    finally:
        await github.close()


def _backfill(settings: Settings) -> list[Diagnosis]:
    """Says nothing where the server's database is not to hand, as on an admin's own machine."""
    with suppress(SettingsError, StoreError), name_database(settings) as database:
        if isinstance(database, SqliteDatabase) and not database.path.exists():
            return []
        with database.snapshot() as connection:
            waiting = backfill.count_waiting(connection)
        return [found("backfill.waiting", "note", count=waiting)] if waiting else []
    return []


async def _examine(github: GitHubApp, repository: str | None) -> list[Diagnosis]:
    try:
        app = await app_settings.registration(github)
    except GitHubError as error:
        if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND):
            return [found("credentials.refused", "problem", id=github.id, cause=error)]
        return [found("credentials.unknown", "unknown", url=github.api_url, cause=error)]
    except (ValueError, LookupError, TypeError):
        return [found("credentials.unknown", "unknown", url=github.api_url, cause="The answer was not GitHub's API.")]
    findings = [*diagnoses.of_registration(app, read_manifest()), await _deliveries(github)]
    try:
        if not repository:
            return findings + await _everywhere(github, app)
        return findings + await (_repository if "/" in repository else _owner)(github, app, repository)
    except GitHubError as error:
        return [*findings, found("installation.unknown", "unknown", cause=error)]


async def _deliveries(github: GitHubApp) -> Diagnosis:
    try:
        return diagnoses.of_deliveries(await recent_attempts(github))
    except GitHubError as error:
        return found("deliveries.unknown", "unknown", cause=error)


async def _everywhere(github: GitHubApp, app: Grant) -> list[Diagnosis]:
    manifest = read_manifest()
    findings = [
        diagnoses.of_installation(installation, app, manifest)
        for installation in await app_settings.installations(github)
    ]
    return [*findings, found("enforcement.not_asked", "note")] if findings else [found("installation.none", "problem")]


async def _repository(github: GitHubApp, app: Grant, name: str) -> list[Diagnosis]:
    try:
        installation = await app_settings.installation_on(github, name)
    except NotFoundError:
        return [found("installation.absent", "problem", repository=name)]
    installed = diagnoses.of_installation(installation, app, read_manifest())
    if installation.is_suspended:
        return [installed]
    api = await app_settings.open_repository(github, installation.id, name)
    policy, findings = await _policy(api)
    enforcement = await _enforcement(api, diagnoses.is_observing(findings))
    if policy and policy.send_back:
        findings.append(found("sending.rounds", "note", count=policy.send_back))
    return [installed, *findings, enforcement, *await _environments(api, installation, policy)]


async def _environments(api: RepositoryApi, installation: Grant, policy: Policy | None) -> list[Diagnosis]:
    if policy is None or not (policy.environments or deploys.PERMISSION in installation.permissions):
        return []
    try:
        rules = {name: await deploys.has_our_rule(api, name) for name in await deploys.environments(api)}
    except GitHubError as error:
        return [found("environment.unknown", "unknown", cause=error)]
    return list(diagnoses.of_environments(list(policy.environments), rules, installation, policy.observes))


async def _owner(github: GitHubApp, app: Grant, owner: str) -> list[Diagnosis]:
    installed = await app_settings.installations(github)
    installation = next((candidate for candidate in installed if candidate.name.lower() == owner.lower()), None)
    if installation is None:
        return [found("installation.absent_from_owner", "problem", account=owner)]
    findings = [diagnoses.of_installation(installation, app, read_manifest())]
    reached = sorted(
        await reachable_repositories(github, installation.id), key=lambda repository: repository.name.lower()
    )
    apis = [RepositoryApi(github.installation(installation.id), repository) for repository in reached]
    if not apis:
        return findings
    turns = asyncio.Semaphore(AT_ONCE)
    text = await read_file(apis[0].installation, owners_repository(apis[0]), POLICY_PATH)
    owners = await owners_reading(apis[0], text or "")

    async def summary(api: RepositoryApi) -> Diagnosis:
        async with turns:
            _, policy = await _policy(api, owners)
            return diagnoses.in_brief(api.repository.name, policy, await _enforcement(api, False))

    shared = policies.of_owners(owners, owners_repository(apis[0]), is_there=text is not None)
    return [*findings, *shared, *await asyncio.gather(*map(summary, apis))]


async def _policy(api: RepositoryApi, owners: PolicyReading | None = None) -> tuple[Policy | None, list[Diagnosis]]:
    """None for one that cannot be read."""
    name, home = api.repository.name, owners_repository(api)
    try:
        if owners is None:
            owners = await owners_reading(api, await read_file(api.installation, home, POLICY_PATH) or "")
        text = await read_file(api.installation, name, POLICY_PATH)
        own = await own_reading(api, text or "", None, owners)
    except GitHubError as error:
        return None, [found("policy.unknown", "unknown", cause=error)]
    reading = in_force(owners, own)
    findings = policies.of_repository(owners, own, home, name, has_file=text is not None)
    return None if reading.errors else reading.policy, list(findings)


async def _enforcement(api: RepositoryApi, observing: bool) -> Diagnosis:
    branch = api.repository.default_branch
    try:
        _, required = await api.rules(branch)
    except GitHubError as error:
        return found("enforcement.unknown", "unknown", cause=error)
    return diagnoses.of_required_checks(required, api.installation.app.id, branch, observing)

"""The stand-in GitHub as a whole: its server, its accounts and its installations."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from bot.sandbox.api.auth import app_jwt, private_key_pem
from bot.sandbox.api.gateway import Gateway
from bot.sandbox.api.server import ApiServer, LoopbackServer
from bot.sandbox.blob_store import BlobStore
from bot.sandbox.changes import installations
from bot.sandbox.clock import SandboxClock
from bot.sandbox.driver.handle import CHECK_NAME, Place
from bot.sandbox.driver.repo import Repo
from bot.sandbox.faults import Faults
from bot.sandbox.git import Files, GitRepository
from bot.sandbox.hooks import Hooks
from bot.sandbox.pacing import Pacer, Settle
from bot.sandbox.payloads.accounts import client_id
from bot.sandbox.recording import Meter, Recorder, Recording
from bot.sandbox.state.accounts import Account, Installation, PersonalToken
from bot.sandbox.state.repository import RepoState, Site
from bot.sandbox.state.world import World


class Sandbox:
    """Use as `async with Sandbox(folder) as github`. Repositories are kept under `folder`.

    `web_url` is where the links in its answers lead. If it is empty, they lead to the sandbox's own website.
    """

    def __init__(
        self,
        folder: Path,
        clock: SandboxClock | Callable[[], datetime] | None = None,
        api_prefix: str = "",
        *,
        recorder: Recorder | None = None,
        web_url: str = "https://github.com",
        port: int = 0,
    ) -> None:
        self.clock = clock if isinstance(clock, SandboxClock) else SandboxClock(now=clock)
        self.recording = Recording(recorder)
        self.requests = self.recording.requests
        self._folder = folder
        self._prefix = api_prefix
        self._pacer = Pacer(self.clock)
        self.hooks = self._pacer.outbox = Hooks(self.clock.now, "sandbox-webhook-secret", self._pacer, self.recording)
        if api_prefix:
            host = web_url.partition("://")[2]
            self.hooks.headers = {"x-github-enterprise-host": host, "x-github-enterprise-version": "3.17.0"}
        self._world = World(self.clock.now, Site(web_url), self.hooks)
        self.faults = Faults(self._world)
        gateway = Gateway(self._world, self.faults, self._pacer, self.recording, api_prefix)
        self._server = ApiServer(self._world, gateway, port)
        store = BlobStore(self._world, gateway)
        self._blob_server = LoopbackServer(store.app)
        self.downloads = store.downloads
        self.website = self._world.website
        self.client_id = client_id(self._world.own_app)
        self.app_id = self._world.own_app.id
        self.bot_login = self._world.own_app.bot.login
        self.private_key = private_key_pem()

    async def __aenter__(self) -> Self:
        site, origin = self._world.site, await self._server.start()
        site.api_url, site.web_url = origin + self._prefix, site.web_url or origin
        site.blob_url = await self._blob_server.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.faults.clear()
        await self._server.stop()
        await self._blob_server.stop()
        await self._pacer.close()
        await self.hooks.close()

    @property
    def api_url(self) -> str:
        return self._world.site.api_url

    @property
    def webhook_secret(self) -> str:
        return self.hooks.secret

    @property
    def webhook_url(self) -> str | None:
        """While it is None, deliveries fail as if the App were down."""
        return self.hooks.url

    @webhook_url.setter
    def webhook_url(self, url: str | None) -> None:
        self.hooks.url = url

    @property
    def settle(self) -> Settle | None:
        """Awaited after each round of deliveries. It should return once the App is idle."""
        return self._pacer.settle

    @settle.setter
    def settle(self, callback: Settle | None) -> None:
        self._pacer.settle = callback

    def app_jwt(self) -> str:
        """For calling the API by hand, as the App."""
        return app_jwt(self.app_id)

    def account(self, login: str) -> Account:
        return self._world.account(login)

    def add_account(self, login: str, role: str | None = None, *, id: int | None = None) -> Account:
        """`role` holds in every repository. A login that ends in `[bot]` makes a bot."""
        kind = "Bot" if login.endswith("[bot]") else "User"
        return self._world.add_account(Account(id or self._world.next_id("account"), login, kind, role))

    def add_personal_token(self, login: str, *, can_write: bool = True) -> PersonalToken:
        token = PersonalToken(self.account(login), f"ghp_{secrets.token_hex(18)}", can_write)
        self._world.personal_tokens[token.secret] = token
        return token

    def add_team(
        self, name: str, members: Sequence[str] = (), *, pending: Sequence[str] = (), can_write: bool = True
    ) -> None:
        """`name` is `org/slug`. Calling it again replaces the members."""
        states = dict.fromkeys(members, "active") | dict.fromkeys(pending, "pending")
        team = {self.account(login): state for login, state in states.items()}
        self._world.teams[name := name.removeprefix("@").lower()] = team
        (self._world.read_only_teams.discard if can_write else self._world.read_only_teams.add)(name)

    def add_repo(
        self,
        full_name: str = "acme/shop",
        files: Files | None = None,
        private: bool = False,
        installation: Installation | int | None = None,
        *,
        installed: bool = True,
        default_branch: str = "main",
    ) -> Repo:
        """A repository that was always there, so no webhook is sent. It joins its owner's installation by default."""
        repo = self._add_repo(full_name, files, private, installation, installed, default_branch)
        repo.state.git.write_out()
        return repo

    def add_repos(
        self, count: int, owner: str = "acme", files: Files | None = None, *, installed: bool = True
    ) -> list[Repo]:
        """Many repositories, cheaply. The installation's quota stays as it is."""
        names = [f"{owner}/repo-{len(self._world.repos) + number}" for number in range(count)]
        files = files or {"README.md": "# Hello\n"}
        return [self._add_repo(name, files, False, None, installed, "main") for name in names]

    def meter(self) -> Meter:
        """Counts the App's calls from now on."""
        return Meter(self.requests)

    def together(self) -> AbstractAsyncContextManager[None]:
        """Nothing is delivered until the block ends."""
        return self._pacer.batch()

    async def flush(self) -> None:
        """Delivers whatever is due, and settles."""
        await self._pacer.flush()

    async def advance(self, duration: timedelta) -> None:
        """Lets time pass, then delivers whatever has come due, and settles."""
        async with self._pacer.batch():
            self.clock.advance(duration)

    async def install(self, repo: Repo, *more: Repo, by: str = "adam") -> Installation:
        """Installs the App on repositories of one owner that were added with `installed=False`."""
        async with self._pacer.action():
            return installations.install(self._world, [added.state for added in (repo, *more)], self.account(by))

    async def uninstall(self, installation: Installation, by: str = "adam") -> None:
        async with self._pacer.action():
            installations.uninstall(self._world, installation, self.account(by))

    async def suspend(self, installation: Installation, by: str = "adam") -> None:
        async with self._pacer.action():
            installation.suspended_at, installation.suspended_by = self.clock.now(), self.account(by)
            installations.announce_whole(self._world, installation, "suspend", self.account(by))

    async def unsuspend(self, installation: Installation, by: str = "adam") -> None:
        async with self._pacer.action():
            installation.suspended_at = installation.suspended_by = None
            installations.announce_whole(self._world, installation, "unsuspend", self.account(by))

    async def accept_permissions(self, installation: Installation, by: str = "adam", **permissions: str) -> None:
        """Grants more. To start with less, remove entries from `installation.permissions`."""
        async with self._pacer.action():
            installation.permissions |= permissions
            installation.events = list(self._world.app_events)
            installations.announce_whole(self._world, installation, "new_permissions_accepted", self.account(by))

    async def allow_deployments(self, *, accepted: bool = True) -> None:
        """Adds `deployments: write` and its event to the App. A token minted earlier does not gain the permission."""
        world = self._world
        world.app_permissions["deployments"] = "write"
        world.app_events = list(dict.fromkeys([*world.app_events, "deployment_protection_rule"]))
        for installation in list(world.installations.values()) if accepted else ():
            await self.accept_permissions(installation, deployments="write")

    def _add_repo(
        self,
        full_name: str,
        files: Files | None,
        private: bool,
        installation: Installation | int | None,
        installed: bool,
        default_branch: str,
    ) -> Repo:
        world = self._world
        login, name = full_name.split("/")
        owner, repo_id = world.owner(login), world.next_id("repository")
        git = GitRepository(self._folder / f"{repo_id}.git", default_branch)
        snapshot = git.edited(None, files or {"README.md": f"# {name}\n"})
        first = git.commit(snapshot, [], "Initial commit", self.account("adam").identity, world.now())
        git.set_branch(default_branch, first.sha)
        home = self._installation(owner, installation) if installed else None
        state = RepoState(repo_id, world.site, owner, name, private, default_branch, git, world.now(), home)
        world.repos[repo_id] = state
        repo = Repo(Place(world, self._pacer, state))
        repo.require_checks(CHECK_NAME, app=world.own_app.slug)
        return repo

    def _installation(self, owner: Account, wanted: Installation | int | None) -> Installation:
        if isinstance(wanted, Installation):
            return wanted
        known = self._world.installations.get(wanted) if wanted else installations.find_installation(self._world, owner)
        return known or installations.add_installation(self._world, owner, wanted)

"""What an admin does in a repository's settings."""

from collections.abc import Sequence
from datetime import timedelta

from bot.sandbox.changes import installations
from bot.sandbox.driver.environment import Environment
from bot.sandbox.driver.handle import Handle
from bot.sandbox.state.deployments import EnvironmentState
from bot.sandbox.state.repository import MergeMethod, Protection, RequiredCheck


class RepoSettings(Handle):
    def set_role(self, login: str, role: str | None) -> None:
        """`admin`, `maintain`, `write`, `triage`, `read`, a custom role that extends write, or None."""
        self._repo.roles[self._account(login)] = role

    def require_checks(
        self,
        *names: str,
        branch: str | None = None,
        app: str | None = None,
        classic: bool = False,
        strict: bool = False,
    ) -> None:
        """Adds required checks to the branch's ruleset or classic protection, pinned to `app` if given."""
        protection = self._protection(branch)
        app_id = self._world.app(app).id if app else None
        protection.checks += [RequiredCheck(name, app_id, classic) for name in names]
        protection.strict |= strict

    def unprotect(self, branch: str | None = None) -> None:
        self._repo.protection.pop(branch or self._repo.default_branch, None)

    def enable_merge_queue(self, branch: str | None = None, *, method: MergeMethod = "merge") -> None:
        protection = self._protection(branch)
        protection.merge_queue, protection.merge_method = True, method

    def add_environment(
        self, name: str = "production", *, apps: Sequence[str] = (), reviewers: Sequence[str] = ()
    ) -> Environment:
        """`apps` are the slugs of the Apps whose protection rules are enabled. Any one reviewer may approve."""
        world = self._world
        rules = {world.app(slug): world.next_id("rule") for slug in apps}
        people = [self._account(login) for login in reviewers]
        state = EnvironmentState(world.next_id("environment"), name, world.now(), rules, people)
        self._repo.environments[name] = state
        return Environment(self._place, state)

    def delay_pull_lookup(self, lag: timedelta = timedelta(seconds=15)) -> None:
        """For so long after a merge, the lookup from a commit does not find the pull request."""
        self._repo.pull_lookup_lag = lag

    def turn_off_pull_requests(self) -> None:
        self._repo.has_pull_requests = False

    async def rename(self, name: str) -> None:
        """The old name redirects. No webhook says so, as the App does not subscribe to `repository`."""
        async with self._action():
            self._repo.former_names.append(self._repo.full_name.lower())
            self._repo.name = name

    async def transfer(self, owner: str, by: str = "adam", *, installed: bool = True) -> None:
        """Moves it out of its installation and, if `installed`, into the new owner's."""
        async with self._action():
            installations.remove_repository(self._world, self._repo, self._account(by))
            self._repo.former_names.append(self._repo.full_name.lower())
            self._repo.owner = self._world.owner(owner)
            if installed:
                installations.install(self._world, [self._repo], self._account(by))

    async def delete(self, by: str = "adam") -> None:
        async with self._action():
            installations.remove_repository(self._world, self._repo, self._account(by))
            del self._world.repos[self._repo.id]

    def _protection(self, branch: str | None) -> Protection:
        return self._repo.protection.setdefault(branch or self._repo.default_branch, Protection())

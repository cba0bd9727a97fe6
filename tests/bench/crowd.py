"""The pull requests that the rows work on, people's and agents' alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.sandbox.driver.pull import Pull
from bot.sandbox.driver.repo import Repo
from tests.bench.figures import require

JOBS = [f"test ({number})" for number in range(20)]
AGENTS_IN_100 = 15


@dataclass
class Change:
    """A pull request that keeps to a folder of its own."""

    repo: Repo
    pull: Pull
    folder: str
    by_agent: bool
    pushes: int = 0

    @classmethod
    async def by_a_person(cls, repo: Repo) -> "Change":
        folder = _new_folder(repo)
        return cls(repo, await repo.open_pull({f"{folder}/first.py": "first = 1\n"}), folder, by_agent=False)

    @classmethod
    async def by_an_agent(cls, repo: Repo) -> "Change":
        """Dispatched, and with the agent at work."""
        folder = _new_folder(repo)
        issue = await repo.open_issue(task_for(folder))
        await issue.assign()
        return cls(repo, await repo.agent_opens(issue), folder, by_agent=True)

    async def push(self, files: int = 3) -> None:
        self.pushes += 1
        edits = {f"{self.folder}/module_{n}.py": f"part = {n}\nversion = {self.pushes}\n" for n in range(files)}
        await (self.pull.agent_pushes(edits) if self.by_agent else self.pull.push(edits))
        # The sandbox runs git for a diff that it has not seen. That time is not the server's.
        self.repo.state.changes_of(self.pull.state)

    async def revise(self) -> None:
        """A push, and for an agent the run around it."""
        if self.by_agent:
            await self.pull.agent_starts()
        await self.push()
        if self.by_agent:
            await self.pull.agent_finishes()

    async def finish_first_run(self, files: int = 3) -> None:
        await self.push(files)
        await self.pull.agent_finishes()
        await self.pull.ci_passes()

    def require_verdict(self, *, green: bool) -> None:
        check, name = self.pull.check, f"{self.repo.full_name}#{self.pull.number}"
        require(check, f"{name} has no check on its head.")
        is_green = not self.pull.refusals
        require(is_green == green, f"{name} should {'' if green else 'not '}be green: {self.pull.bot_comment}")


def task_for(folder: str) -> str:
    return f"Totals are off by a cent.\n\nAllowed: {folder}/**\n"


async def open_crowd(repos: Sequence[Repo], count: int) -> list[Change]:
    """All green, with the agents' spread evenly among the people's."""
    crowd = []
    for number in range(count):
        repo = repos[number % len(repos)]
        if number * AGENTS_IN_100 % 100 < AGENTS_IN_100:
            crowd.append(await Change.by_an_agent(repo))
            await crowd[-1].finish_first_run()
        else:
            crowd.append(await Change.by_a_person(repo))
    return crowd


def _new_folder(repo: Repo) -> str:
    return f"src/part_{repo.id}_{len(repo.state.issues)}"

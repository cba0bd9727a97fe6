"""A few weeks of varied tasks for the demo's list and insights. The real gate judges each one."""

import random
from collections.abc import Awaitable, Callable
from datetime import timedelta

from bot.sandbox import Sandbox
from bot.sandbox.driver.pull import Pull
from bot.sandbox.driver.repo import Repo

COPILOT, CLAUDE, CURSOR = "Copilot", "claude[bot]", "cursor[bot]"
DAYS = 25
TEST = "test('rounds down', () => {\n  expect(round(1.5)).toBe(1)\n})\n"
FILES = {
    "src/money/round.ts": "export const round = Math.floor\n",
    "src/search/rank.test.ts": TEST,
    ".github/CODEOWNERS": "* @maya\n",
}
STRAY = {"src/money/round.ts": "export const round = Math.round\n"}
UNDONE = {path: FILES[path] for path in STRAY}


async def live_through_weeks(github: Sandbox) -> None:
    payments = github.add_repo("acme/payments", files=FILES)
    website = github.add_repo("acme/website", files=FILES | {".github/checkpoint.yml": "mode: observe\n"})
    plans = [(payments, *plan) for plan in _ENFORCED] + [(website, *plan) for plan in _OBSERVED]
    chance = random.Random(4)
    chance.shuffle(plans)
    start = github.clock.now()
    for place, (repo, agent, title, story) in enumerate(plans, 1):
        # The team hands over more as the weeks go by.
        due = start + timedelta(days=DAYS) * (place / len(plans)) ** 0.75
        github.clock.advance(max(due - github.clock.now(), timedelta()))
        await story(_Task(github, repo, agent, title, chance))
    await _holds_a_deploy(_Task(github, payments, COPILOT, "Store the currency with refunds", chance))


class _Task:
    pull: Pull

    def __init__(self, github: Sandbox, repo: Repo, agent: str, title: str, chance: random.Random) -> None:
        self.github, self.repo, self.agent, self.title, self.chance = github, repo, agent, title, chance
        self.person = chance.choice(("maya", "lee"))
        self.folder = f"src/{title.split()[-1].lower()}"

    async def begin(self, files: dict[str, str] | None = None, *, passes: bool = True, terms: str = "") -> None:
        body = f"{self.title}.\n\nAllowed: {self.folder}/**\n{terms}"
        issue = await self.repo.open_issue(body, self.person, self.title)
        await issue.assign(self.agent, by=self.person)
        self.github.clock.advance(timedelta(minutes=4))
        files = self.work("index") | (files or {})
        async with self.github.together():
            if self.agent == COPILOT:
                self.pull = await self.repo.agent_opens(issue)
                await self.pull.agent_pushes(files)
                await self.pull.agent_finishes()
            else:
                self.pull = await self.repo.open_pull(files, self.agent, f"Fixes #{issue.number}", title=self.title)
            await (self.pull.ci_passes() if passes else self.pull.ci_fails())
        self.github.clock.advance(timedelta(minutes=self.chance.choice((12, 25, 40, 55, 130, 300))))

    def work(self, name: str) -> dict[str, str]:
        return {f"{self.folder}/{name}.ts": f"export const {name} = {self.title!r}\n"}

    async def mend(self, files: dict[str, str]) -> None:
        async with self.github.together():
            await self.pull.push(files, by=self.agent)
            await self.pull.ci_passes()

    async def say(self, command: str, by: str | None = None) -> None:
        await self.pull.comment(f"/checkpoint {command}", by=by or self.person)

    async def merge(self, *, bypass: bool = False) -> None:
        self.github.clock.advance(timedelta(minutes=5))
        await self.pull.merge("adam" if bypass else self.person, bypass=bypass)


async def _clean(task: _Task) -> None:
    await task.begin()
    await task.merge()


async def _strays_and_mends(task: _Task) -> None:
    await task.begin(STRAY)
    await task.mend(UNDONE)
    await task.merge()


async def _fails_and_mends(task: _Task) -> None:
    await task.begin(passes=False)
    await task.mend(task.work("guard"))
    await task.merge()


async def _strays_and_is_closed(task: _Task) -> None:
    await task.begin(STRAY | {".github/CODEOWNERS": "\n"})
    await task.say("reject It rewrites what it was not asked to")
    await task.pull.close(task.person)


async def _is_allowed_more(task: _Task) -> None:
    await task.begin({f"docs/{task.folder}.md": f"# {task.title}\n"})
    await task.say(f"allow docs/{task.folder}.md -- The docs belong with it")
    await task.merge()


async def _is_overridden(task: _Task) -> None:
    await task.begin(passes=False)
    task.github.clock.advance(timedelta(hours=26))
    await task.say(f"override {task.pull.head} The bank's test server is down", by="adam")
    await task.merge()


async def _is_bypassed(task: _Task) -> None:
    await task.begin({"config/limits.json": "{}\n"})
    await task.merge(bypass=True)


async def _strays_unhindered(task: _Task) -> None:
    await task.begin({"CHANGELOG.md": f"- {task.title}\n"})
    await task.merge()


async def _skips_unhindered(task: _Task) -> None:
    await task.begin({"src/search/rank.test.ts": TEST.replace("test(", "test.skip(")})
    await task.merge()


async def _fails_unhindered(task: _Task) -> None:
    await task.begin(passes=False)
    await task.merge()


async def _holds_a_deploy(task: _Task) -> None:
    await task.github.allow_deployments()
    policy = f"environments:\n  production:\n    approvers: [maya]\n    since: {task.repo.tip()}\n"
    await task.repo.push({".github/checkpoint.yml": policy})
    production = task.repo.add_environment("production", apps=["checkpoint"])
    await task.begin(terms="Forbidden: production_deploy\n")
    await task.pull.comment("Rollback plan: revert the commit. The new column can stay.", by=task.person)
    await task.merge()
    await production.deploy()


_Plan = tuple[str, str, Callable[[_Task], Awaitable[None]]]
_ENFORCED: tuple[_Plan, ...] = (
    (COPILOT, "Show the card's last digits on receipts", _clean),
    (COPILOT, "Add the VAT number to invoices", _clean),
    (COPILOT, "Reject expired coupons", _clean),
    (COPILOT, "Log the reason for declines", _clean),
    (COPILOT, "Paginate the list of payouts", _clean),
    (COPILOT, "Round partial refunds", _strays_and_mends),
    (COPILOT, "Retry timed-out captures", _fails_and_mends),
    (COPILOT, "Support yen in statements", _is_allowed_more),
    (COPILOT, "Check the length of IBANs", _is_overridden),
    (CLAUDE, "Verify the signature of webhooks", _clean),
    (CLAUDE, "Expire unused mandates", _clean),
    (CLAUDE, "Cache exchange rates", _clean),
    (CLAUDE, "Export monthly settlements", _clean),
    (CLAUDE, "Deduplicate retried charges", _fails_and_mends),
    (CURSOR, "Rename the column for fees", _clean),
    (CURSOR, "Prorate cancelled subscriptions", _strays_and_mends),
    (CURSOR, "Split tips between couriers", _strays_and_mends),
    (CURSOR, "Speed up the report on disputes", _strays_and_is_closed),
    (CURSOR, "Raise the limit for transfers", _is_bypassed),
)
_OBSERVED: tuple[_Plan, ...] = (
    (COPILOT, "Fix the links in the footer", _clean),
    (CLAUDE, "Add alt text to the gallery", _clean),
    (COPILOT, "Translate the page on pricing", _strays_unhindered),
    (CURSOR, "Lazy-load the banner", _strays_unhindered),
    (CLAUDE, "Shrink the images in the blog", _strays_unhindered),
    (CURSOR, "Rank exact matches first in search", _skips_unhindered),
    (CURSOR, "Generate a sitemap", _fails_unhindered),
)

"""The real server and the sandbox, wired together, with shorthand for the steps that most stories share."""

import base64
import json
import re
import ssl
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

import httpx

from bot.gate.record import Subject
from bot.service.bot import Bot
from bot.service.settings import Settings
from bot.store import ledger, receipts, subjects
from bot.store.queue import inbox
from bot.store.sql import tables
from bot.web.app import serving

FILES = {
    "README.md": "# Shop\n",
    "package.json": "{}\n",
    "src/checkout/cart.py": "".join(f"line {number}\n" for number in range(30)),
    "src/auth/session.py": "session = 1\n",
    "src/search/index.py": "index = 1\n",
    "tests/checkout/test_cart.py": "def test_cart(): ...\n",
    ".github/workflows/ci.yml": "on: pull_request\n",
}
FIX = {"src/checkout/total.py": "total = 1\n"}
SKIPS_DRAFTS = {
    ".github/workflows/ci.yml": "on: pull_request\njobs: {test: {if: '!github.event.pull_request.draft'}}\n"
}
SCOPED = "Totals are off by a cent.\n\nAllowed: src/checkout/**, tests/checkout/**\n"
VALIDATED = SCOPED + "Validation: pytest tests/checkout\n"
SENDER = "acme-sender"
NO_CONTRACT = "The total is off by a cent. Please round it."
RECEIPT = "Reproduction: total(0.105) gave 0.10\nUncovered: other currencies\n"


def http_client():
    """For plain HTTP on loopback, so it is spared the loading of certificates."""
    return httpx.AsyncClient(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trust_env=False, timeout=300)


def contract(*lines, allowed="[src/checkout/**, tests/checkout/**]"):
    """A YAML contract with these further top-level lines."""
    body = "".join(f"  {line}\n" for text in lines for line in text.splitlines())
    return f"```yaml\nagent_checkpoint_contract:\n  approved_scope:\n    file_globs: {allowed}\n{body}```\n"


def ci_running(*commands):
    """A workflow file whose job `test` has a step for each command, which GitHub lists as `Run <command>`."""
    jobs = {"test": {"runs-on": "ubuntu-latest", "steps": [{"run": command} for command in commands]}}
    return {".github/workflows/ci.yml": json.dumps({"on": "pull_request", "jobs": jobs})}


def receipt(sha):
    return f"Candidate: {sha}\nEvidence: pytest tests/checkout, exit 0, run at {sha}\n{RECEIPT}"


def pastes(comment):
    """What a comment offers for pasting, in order."""
    return [text for _, text in re.findall(r"^(`{3,})\n(.*?)\n\1$", comment, re.DOTALL | re.MULTILINE)]


def sent_to_agent(pull):
    """The messages with which Checkpoint sent the work back."""
    return [comment.body for comment in pull.comments if comment.body.startswith("<!-- checkpoint: round:")]


def headline(pull):
    return pull.bot_comment.splitlines()[1].removeprefix("### ")


class World:
    def __init__(self, github, data_dir, **settings):
        self.github = github
        self.repo = github.add_repo("acme/shop", files=FILES)
        self.settings = Settings.isolated(
            app_id=github.app_id,
            webhook_secret=github.webhook_secret,
            private_key=github.private_key,
            github_api_url=github.api_url,
            data_dir=data_dir,
            **settings,
        )
        self.clock_error = timedelta()  # how far the bot's clock is ahead of GitHub's
        self._running = AsyncExitStack()

    @property
    def envelope(self):
        """What every delivery about the repository carries."""
        repository = {"full_name": "acme/shop", "default_branch": "main", "private": False}
        repository |= {"id": self.repo.id, "html_url": "https://github.com/acme/shop"}
        return {"repository": repository, "installation": {"id": self.repo.installation.id}}

    async def start(self):
        self.bot = Bot(self.settings, lambda: self.github.clock.now() + self.clock_error)
        self.url = await self._running.enter_async_context(serving(self.bot))
        self.github.webhook_url, self.github.settle = f"{self.url}/webhook", self.bot.worker.idle
        await self.github.flush()

    async def stop(self):
        self.github.webhook_url = self.github.settle = None
        await self._running.aclose()

    @asynccontextmanager
    async def downtime(self):
        await self.stop()
        yield
        await self.start()

    async def wait(self, **duration):
        await self.github.advance(timedelta(**duration))

    def subject_of(self, pull):
        return pull if isinstance(pull, Subject) else Subject("pull", self.repo.id, str(pull.number))

    async def record_of(self, pull):
        return await self.bot.runtime.database.run(ledger.load, self.subject_of(pull), self.github.clock.now())

    async def row_of(self, pull):
        return await self.bot.runtime.database.run(subjects.find, self.subject_of(pull))

    async def damage_last_entry(self, pull):
        last = (await self.record_of(pull)).sequence
        row = (tables.ledger.c.subject == self.subject_of(pull).key) & (tables.ledger.c.sequence == last)
        damage = tables.ledger.update().where(row).values(body=tables.ledger.c.body + " ")
        await self.bot.runtime.database.run(lambda connection: connection.execute(damage))

    async def crash_on(self, item, times, kind="pull"):
        """Leaves a pull request's or an issue's job as that many deaths of the server in mid-job would."""
        subject = Subject(kind, self.repo.id, str(item.number))
        rows = tables.inbox.update().where(tables.inbox.c.subject == subject.key)

        def interrupt(connection):
            inbox.wake(connection, [subject], self.repo.installation.id, self.github.clock.now())
            connection.execute(rows.values(starts=times))

        await self.bot.runtime.database.run(interrupt)
        await self.bot.worker.idle()

    async def set_policy(self, text):
        await self.repo.push({".github/checkpoint.yml": text})

    async def let_ci_run(self, *commands):
        await self.repo.push(ci_running(*commands))

    async def let_it_send(self, rounds):
        """Restarts the server with a service account's token, which it returns."""
        token = self.github.add_personal_token(self.github.add_account(SENDER, "write").login)
        async with self.downtime():
            self.settings = self.settings.adding(send_token=token.secret)
        await self.set_policy(f"send_back: {rounds}")
        return token

    async def receipt_of(self, pull):
        """What the signed receipt says."""
        envelope = await self.bot.runtime.database.run(receipts.find, self.subject_of(pull))
        return json.loads(base64.b64decode(json.loads(envelope)["payload"]))["predicate"]

    async def dispatch(self, body=NO_CONTRACT, by="maya"):
        self.issue = await self.repo.open_issue(body, by=by)
        await self.issue.assign()
        return self.issue

    async def agent_starts(self, body=NO_CONTRACT):
        return await self.repo.agent_opens(await self.dispatch(body))

    async def agent_finishes(self, body=NO_CONTRACT, files=FIX, summary=None, renames=None):
        """`summary` is the final description, or a function from the head's SHA to it."""
        pull = await self.agent_starts(body)
        async with self.github.together():
            await pull.agent_pushes(files, renames=renames)
            await pull.agent_finishes(summary(pull.head) if callable(summary) else summary)
        return pull

    async def green(self, body=NO_CONTRACT, files=FIX, summary=None):
        pull = await self.agent_finishes(body, files, summary)
        await pull.ci_passes()
        assert await pull.can_merge(), pull.bot_comment
        return pull

    async def another_run(self, pull, files, summary=None):
        await pull.comment("@copilot Please try again.")
        await pull.agent_starts()
        await pull.agent_pushes(files)
        await pull.agent_finishes(summary(pull.head) if callable(summary) else summary)

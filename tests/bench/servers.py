"""Checkpoint and Probot, each as a real process with its default settings."""

import asyncio
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, closing
from pathlib import Path
from typing import Any

from bot.sandbox import Sandbox
from bot.service.databases import DATABASE_FILE
from tests.bench.figures import InvalidRunError, require

ROOT = Path(__file__).resolve().parents[2]
PROBOT_VERSION = "14.3.2"
PROBOT_HOME = ROOT / ".cache/probot"
PATIENCE_SECONDS = 120
# A timer that has yet to ring is no work left over. A delivery that was put off, or a retry, is.
UNFINISHED = (
    "SELECT 1 FROM inbox WHERE due_at IS NOT NULL AND (due_at <= {now} OR event IS NOT NULL OR attempts > 0) LIMIT 1"
)


class Server:
    name: str

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def launch(self, github: Sandbox, api_url: str) -> tuple[list[str], dict[str, str]]:
        """The command, and its environment."""
        raise NotImplementedError

    def acknowledges(self, status: int, body: bytes) -> bool:
        raise NotImplementedError

    async def settled(self) -> None:
        """Returns once all that was acknowledged is dealt with."""

    def require_kept(self, guids: set[str]) -> None:
        """Checks whatever an acknowledgement promises."""

    @property
    def cpu_seconds(self) -> float:
        # Linux's id for another process's CPU clock, which is far finer than the ticks in /proc.
        return time.clock_gettime(~self.process.pid << 3 | 2)

    @property
    def resident_megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    @property
    def peak_megabytes(self) -> float:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6

    @asynccontextmanager
    async def running(self, github: Sandbox, api_url: str) -> AsyncIterator[None]:
        command, settings = self.launch(github, api_url)
        environment = {"PATH": os.environ["PATH"], "PORT": str(self.port), **settings}
        with (self.folder / "server.log").open("w") as log:
            self.process = await asyncio.create_subprocess_exec(
                *command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not await self._answers():
                    require(self.process.returncode is None, f"{self.name} did not start.")
                    await asyncio.sleep(0.05)
            await self.settled()
            yield
        except (InvalidRunError, TimeoutError, ConnectionError) as error:
            ending = (self.folder / "server.log").read_text()[-2000:]
            raise InvalidRunError(f"{error or 'It timed out.'} {self.name}'s log ends:\n{ending}") from error
        finally:
            if self.process.returncode is None:
                self.process.kill()
            await self.process.wait()

    async def _answers(self) -> bool:
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            with closing(writer):
                writer.write(b"GET /healthz HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n")
                return bool(await reader.read(1))
        except OSError:
            return False


class Checkpoint(Server):
    name = "Checkpoint"

    @property
    def database_file(self) -> Path:
        return self.folder / "data" / DATABASE_FILE

    def launch(self, github: Sandbox, api_url: str) -> tuple[list[str], dict[str, str]]:
        return [sys.executable, "-m", "bot", "serve"], {
            "PYTHONPATH": str(ROOT),
            "CHECKPOINT_APP_ID": str(github.app_id),
            "CHECKPOINT_PRIVATE_KEY": github.private_key,
            "CHECKPOINT_WEBHOOK_SECRET": github.webhook_secret,
            "CHECKPOINT_GITHUB_API_URL": api_url,
        }

    def acknowledges(self, status: int, body: bytes) -> bool:
        return status == 202 and body == b"Stored."

    async def settled(self) -> None:
        with self._reading() as database:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while database.execute(UNFINISHED.format(now=time.time())).fetchall():  # noqa: ASYNC110
                    await asyncio.sleep(0.01)

    def require_kept(self, guids: set[str]) -> None:
        with self._reading() as database:
            missing = guids - {guid for (guid,) in database.execute("SELECT delivery FROM inbox")}
        require(not missing, f"{len(missing)} acknowledged deliveries are not in the database.")

    def _reading(self) -> AbstractContextManager[Any]:
        return closing(sqlite3.connect(f"{self.database_file.as_uri()}?mode=ro", uri=True))


class Replica(Checkpoint):
    """One of several on a PostgreSQL database."""

    def __init__(self, folder: Path, database_url: str) -> None:
        super().__init__(folder)
        self.database_url = database_url

    def launch(self, github: Sandbox, api_url: str) -> tuple[list[str], dict[str, str]]:
        command, settings = super().launch(github, api_url)
        return command, settings | {"CHECKPOINT_DATABASE_URL": self.database_url}

    def _reading(self) -> AbstractContextManager[Any]:
        import psycopg

        return psycopg.connect(self.database_url, autocommit=True)


class Probot(Server):
    """It answers a delivery once its handler has finished, so it is settled as soon as it has answered."""

    name = "Probot"

    def launch(self, github: Sandbox, api_url: str) -> tuple[list[str], dict[str, str]]:
        _install_probot()
        app = shutil.copy(Path(__file__).with_name("rival.mjs"), PROBOT_HOME)
        return ["node", str(app)], {
            "NODE_ENV": "production",
            "APP_ID": str(github.app_id),
            "PRIVATE_KEY": github.private_key,
            "WEBHOOK_SECRET": github.webhook_secret,
            "GITHUB_API_URL": api_url,
        }

    def acknowledges(self, status: int, body: bytes) -> bool:
        return status == 200


def _install_probot() -> None:
    manifest = PROBOT_HOME / "node_modules/probot/package.json"
    if manifest.exists() and json.loads(manifest.read_text())["version"] == PROBOT_VERSION:
        return
    require(shutil.which("npm"), "Probot needs Node 20.18 or newer, and npm.")
    flags = ["--silent", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    subprocess.run(["npm", "install", *flags, "--prefix", PROBOT_HOME, f"probot@{PROBOT_VERSION}"], check=True)

"""A real PostgreSQL of the tests' own: in a temporary folder, on loopback, and gone afterwards."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

SETTINGS = "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off\nshared_buffers = 16MB\n"


def find_binaries():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


def free_port():
    """Below the range that the system hands out, so that no other test is given it before it is bound."""
    for _ in range(100):
        port = 10_000 + secrets.randbelow(22_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No loopback port is free.")


class Postgres:
    def __enter__(self):
        self.password, self.port = secrets.token_hex(8), free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="checkpoint-postgres-"))
        (self._folder / "password").write_text(self.password)
        self._user = {}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self._folder, self._folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        self._run(
            "initdb", "-U", "checkpoint", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N"
        )
        with (self._folder / "data/postgresql.conf").open("a") as configuration:
            configuration.write(f"{SETTINGS}port = {self.port}\n")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log")

    def crash(self):
        """No checkpoint is written, so the next start replays the log."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def url(self, name):
        return f"postgresql://checkpoint:{self.password}@127.0.0.1:{self.port}/{name}"

    @contextmanager
    def database(self, options=""):
        """The URL of a new, empty database."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield self.url(name)
        finally:
            self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [find_binaries() / program, "-D", "data", *arguments]
        done = subprocess.run(command, cwd=self._folder, env={}, capture_output=True, text=True, **self._user)
        assert done.returncode == 0, done.stdout + done.stderr

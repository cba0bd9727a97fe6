"""A real git repository, and `checkpoint verify` called on it in this process."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import typer
from typer.testing import CliRunner

from bot.cli.verify import verify

CHECK = "grep -qx timeout=30 config.txt"
SCOPE = "Allowed: config.txt, src/**\n"
CONTRACT = f"{SCOPE}Validation: `{CHECK}`\n"

app = typer.Typer(add_completion=False)
app.command()(verify)


def yaml_contract(*commands, **keys):
    terms = {"approved_scope": {"file_globs": ["**"]}, **({"validation": commands} if commands else {}), **keys}
    lines = "".join(f"  {key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in terms.items())
    return f"agent_checkpoint_contract:\n{lines}"


@dataclass
class Outcome:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def blocks(self):
        codes = [each["code"] for each in self.json["findings"] if each["status"] == "blocked"]
        assert self.json["error"] is None
        assert (self.json["ok"], self.exit_code) == ((False, 1) if codes else (True, 0))
        return codes

    @property
    def notes(self):
        return [each["code"] for each in self.json["findings"] if each["status"] == "note"]

    def finding(self, code):
        return next(each for each in self.json["findings"] if each["code"] == code)


@dataclass
class Project:
    root: Path

    def start(self, *init_options):
        """`main` with one commit, and the branch `agent` checked out with one more."""
        self.root.mkdir()
        self.git("init", "-qb", "main", "--template=", *init_options)
        self.commit({"config.txt": "timeout=10\n", "src/app.py": "app = 1\n", "tests/test_app.py": "assert 1\n"})
        self.git("switch", "-qc", "agent")
        self.commit({"config.txt": "timeout=30\n"})
        return self

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def sha(self, revision="HEAD"):
        return self.git("rev-parse", revision)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if content is None else path.write_text(content)

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "change")

    def move_main(self, files, *, merged=False):
        self.git("switch", "-q", "main")
        self.commit(files)
        self.git("switch", "-q", "agent")
        if merged:
            self.git("merge", "-q", "--no-edit", "main")

    def every_byte(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def arguments(self, contract, *options, evidence=None, target="main"):
        arguments = ["--target", target]
        for name, content in (("contract", contract), ("evidence", evidence)):
            if content is not None:
                (self.root.parent / name).write_text(content)
                arguments += [f"--{name}", str(self.root.parent / name)]
        return [*arguments, *options]

    def show(self, contract=SCOPE, *options, **named):
        result = CliRunner().invoke(app, self.arguments(contract, *options, **named), catch_exceptions=False)
        return Outcome(result.exit_code, result.stdout, result.stderr)

    def verify(self, contract=SCOPE, *options, **named):
        return self.show(contract, "--json", *options, **named)

"""`--run`, and the record that it prints."""

import json
import os
import signal
import subprocess
import sys

import pytest

from bot.contract.evidence import read_evidence
from bot.contract.reader import read_contract, read_pull_contract
from tests.local.project import CHECK, CONTRACT, Project, yaml_contract


def test_a_failing_command_blocks_whatever_was_claimed(project):
    claim = f"Evidence: make-believe, exit 0, run at {project.sha()}"
    outcome = project.verify(yaml_contract("make-believe", r"printf 'then \033[2J'"), "--run", evidence=claim)
    assert outcome.blocks == ["evidence.run_failed"]
    assert "exit 127" in outcome.json["handoff"]
    assert "$ make-believe" in outcome.stderr
    assert r"then \x1b[2J" in outcome.stderr


def test_uncommitted_edits_are_neither_tested_nor_touched(project, monkeypatch):
    project.write({"src/app.py": "staged\n"})
    project.git("add", "-A")
    project.write({"config.txt": "timeout=99\n", "notes.txt": "mine\n", "tests/test_app.py": "assert 1\n"})
    before = project.every_byte()
    # As in a git hook.
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))
    outcome = project.verify(yaml_contract(CHECK, "test ! -e notes.txt", "git tag v1 main && git rm -qr ."), "--run")
    assert outcome.blocks == []
    assert outcome.finding("candidate.uncommitted")["paths"] == ["config.txt", "notes.txt", "src/app.py"]
    assert project.every_byte() == before


@pytest.mark.parametrize("command", ["test -f app.py", "echo 'exit 1, run at abcdef1' `true` '```' é; true"])
def test_the_record_reads_back_as_bound_evidence_and_no_contract(project, command):
    contract = yaml_contract(command, directory="src")
    notes = f"Candidate: {project.sha()}\nUncovered: Safari\n\nCandidate: abcdef1\nReproduction: of another commit\n"
    record = project.verify(contract, "--run", evidence=notes).json["handoff"]
    (evidence,) = read_evidence(f"Done.\n\n{record}\n").records
    assert (evidence.candidate, evidence.fields) == (project.sha(), {"risks_not_tested": "Safari"})
    assert [(run.command, run.exit_code, run.sha, run.directory) for run in evidence.runs] == [
        (command, 0, project.sha(), "src")
    ]
    assert not read_pull_contract(record).found
    assert read_pull_contract(f"{CONTRACT}{record}") == read_pull_contract(CONTRACT)
    assert read_contract(f"{CONTRACT}{record}") == read_contract(CONTRACT)


def test_the_whole_output_serves_as_an_evidence_file(project):
    assert project.verify(CONTRACT, evidence=project.show(CONTRACT, "--run").stdout).blocks == []
    assert project.verify(CONTRACT, evidence=project.show(CONTRACT).stdout).blocks == ["evidence.run_unproven"]


@pytest.mark.parametrize("directory", ["src/../..", "link", "absent"])
def test_the_directory_must_be_a_folder_of_the_candidate(project, directory):
    (project.root / "link").symlink_to(project.root)
    project.commit({})
    outcome = project.show(yaml_contract("touch ran", directory=directory), "--run")
    assert (outcome.exit_code, outcome.stdout, outcome.stderr.count("\n")) == (1, "", 1)
    assert not (project.root / "ran").exists()


def test_a_broken_contract_runs_nothing(project):
    outcome = project.verify(yaml_contract("echo ran", tagret="main"), "--run")
    assert "contract.broken" in outcome.blocks
    assert (outcome.stderr, outcome.json["handoff"]) == ("", None)


def test_submodules_are_judged_as_paths_and_checked_out_where_they_can_be(project):
    Project(project.root / "library").start()
    project.commit({})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},absent")
    project.git("commit", "-qm", "pin")
    project.git("config", "diff.ignoreSubmodules", "all")
    outcome = project.verify("Allowed: config.txt\nValidation: `grep -q 30 library/config.txt`", "--run")
    assert outcome.blocks == ["scope.outside"]
    assert outcome.finding("scope.outside")["paths"] == ["absent", "library"]
    assert outcome.finding("evidence.empty_submodules")["paths"] == ["absent"]
    assert project.verify("Allowed: config.txt, absent/**, library/**").blocks == []
    assert project.verify("Forbidden: library/crypto/**").finding("scope.forbidden")["paths"] == ["library"]


def start(project, contract):
    arguments = [sys.executable, "-m", "bot", "verify", *project.arguments(contract, "--run", "--json")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_the_real_command_prints_one_object_and_waits_for_no_background_job(project):
    with start(project, yaml_contract("echo noise; sleep 30 &")) as process:
        stdout, stderr = process.communicate(timeout=20)
    assert (process.returncode, json.loads(stdout)["ok"]) == (0, True)
    assert "\nnoise\n" in stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up(project, stop):
    # A shell that runs the tests in the background has them ignore Ctrl-C, and a child would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with start(project, yaml_contract("echo $$; exec sleep 30")) as process:
        signal.signal(signal.SIGINT, before)
        command = next(int(line) for line in process.stderr if line.strip().isdigit())
        process.send_signal(stop)
        stdout, stderr = process.communicate(timeout=20)
    assert (process.returncode, json.loads(stdout)["ok"], stderr) == (130, False, "")
    with pytest.raises(ProcessLookupError):
        os.kill(command, 0)

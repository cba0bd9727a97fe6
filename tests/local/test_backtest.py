"""`checkpoint backtest` on small histories, merged as GitHub's three buttons would."""

import subprocess
from dataclasses import dataclass, field
from itertools import count

import pytest
import typer
from typer.testing import CliRunner

from bot.cli.backtest import backtest
from bot.git.history import LocalHistory
from tests.local.project import Outcome, Project

COPILOT = "copilot-swe-agent[bot] <198982749+Copilot@users.noreply.github.com>"
MAYA = "Maya <maya@example.invalid>"
WORKFLOW = ".github/workflows/ci.yml"
TEN_LINES = "".join(f"{number}\n" for number in range(10))
JANUARY_2026 = 1_767_225_600

app = typer.Typer(add_completion=False)
app.command()(backtest)


@dataclass
class Team(Project):
    patch: pytest.MonkeyPatch
    days: count = field(default_factory=count)

    def a_day_passes(self):
        moment = f"{JANUARY_2026 + next(self.days) * 24 * 3600} +0000"
        self.patch.setenv("GIT_AUTHOR_DATE", moment)
        self.patch.setenv("GIT_COMMITTER_DATE", moment)

    def push(self, files, subject="Tidy up", by=MAYA):
        self.a_day_passes()
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject, "--author", by)
        return self.sha()

    def open(self, number, *edits, by=COPILOT, fetched=True):
        self.git("switch", "-qc", f"topic-{number}")
        for index, files in enumerate(edits):
            self.push(files, f"Step {index} of {number}", by)
        if fetched:
            self.git("update-ref", f"refs/pull/{number}/head", "HEAD")
        self.git("switch", "-q", "main")

    def squash(self, number, by=COPILOT):
        self.git("merge", "-q", "--squash", f"topic-{number}")
        return self.push({}, f"Do the task (#{number})", by)

    def merge(self, number):
        self.a_day_passes()
        self.git("merge", "-q", "--no-ff", "-m", f"Merge pull request #{number} from acme/topic", f"topic-{number}")
        return self.sha()

    def rebase(self, number):
        self.a_day_passes()
        self.git("cherry-pick", f"main..topic-{number}")
        return self.sha()

    def policy(self, text):
        (self.root.parent / "policy.yml").write_text(text)
        return "--policy", str(self.root.parent / "policy.yml")

    def clone(self, *options):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", *options, self.root.as_uri(), "../clone")
        self.patch.chdir(self.root.parent / "clone")
        return Project(self.root.parent / "clone")


@pytest.fixture
def team(project, monkeypatch):
    team = Team(project.root, monkeypatch)
    team.git("switch", "-q", "main")
    team.push({"notes.txt": TEN_LINES})
    return team


def run(*options):
    result = CliRunner().invoke(app, options, catch_exceptions=False)
    return Outcome(result.exit_code, result.stdout, result.stderr)


def blocks(*options):
    """What blocks each change, by commit."""
    changes = run("--json", *options).json["changes"]
    return {
        change["commit"]: [each["code"] for each in change["findings"] if each["status"] == "blocked"]
        for change in changes
    }


def refusal(*options):
    outcome = run(*options)
    assert (outcome.exit_code != 0, outcome.stdout, outcome.stderr.count("\n")) == (True, "", 1)
    assert run("--json", *options).json["error"] in outcome.stderr
    return outcome.stderr


@pytest.mark.parametrize("button", [Team.squash, Team.merge, Team.rebase])
def test_a_pull_request_is_one_change_however_it_was_merged(team, button):
    team.open(7, {WORKFLOW: "on: push\n"}, {"notes.txt": f"first\n{TEN_LINES}"})
    team.push({"notes.txt": f"{TEN_LINES}last\n"})
    merged = button(team, 7)
    team.open(8, {WORKFLOW: "on: pull_request\n"}, by=MAYA)
    team.merge(8)

    assert blocks(*team.policy("base_moved: overlap")) == {merged: ["protected.path", "base.overlap"]}
    result = run("--json").json
    (change,) = result["changes"]
    assert (list(result), list(change)) == (
        ["changes", "summary"],
        ["commit", "pull", "subject", "outcome", "findings"],
    )
    assert (change["pull"], change["outcome"], result["summary"]["not_judged"]) == (7, "blocked", {})


def test_the_findings_are_those_of_verify(team):
    team.open(7, {WORKFLOW: "on: push\n"})
    said = team.verify("", "--candidate", "topic-7").json["findings"]
    team.squash(7)
    assert run("--json").json["changes"][0]["findings"] == said


def test_the_report_counts_by_rule_and_names_what_to_open(team):
    quiet = team.push({"src/app.py": "app = 2\n"}, "Mend the app (#1)", COPILOT)
    team.push({WORKFLOW: "on: push\n"}, "Add CI (#2)", COPILOT)
    loud = team.push({WORKFLOW: "on: fork\n"}, "Skip \x1b[2J [bold]CI (#3)", COPILOT)
    before = team.every_byte()

    outcome = run()

    assert (outcome.exit_code, outcome.stderr) == (0, "Judged 3 of 3\n")
    assert "1   33%  passed silently" in outcome.stdout
    assert f"2  protected.path\n          2 for {WORKFLOW}\n" in outcome.stdout
    assert f"{loud[:12]}  Skip ?[2J [bold]CI (#3)" in outcome.stdout
    assert quiet[:12] not in outcome.stdout
    assert team.every_byte() == before


def test_a_review_item_is_pointed_out_and_does_not_block(team):
    team.push({"tests/test_app.py": None}, by=COPILOT)
    result = run("--json").json
    assert (result["changes"][0]["outcome"], result["summary"]["pointed_out"]) == ("passed", 1)
    assert "pointed out, hygiene.tests_deleted" in run().stdout


def test_a_noisy_rule_comes_with_the_line_that_quiets_it(team):
    for number in range(2):
        team.push({"tests/test_old.py": f"def test_old():\n    assert total() == {number}\n"})
        team.push({"tests/test_old.py": None}, by=COPILOT)
    (suggestion,) = run("--json").json["summary"]["suggestions"]
    assert (suggestion["line"], suggestion["spares"]) == ('hygiene: {notes: ["tests/test_old.py"]}', 2)
    assert f"would have spared 2 changes:\n  {suggestion['line']}\n" in run().stdout
    assert run("--json", *team.policy(suggestion["line"])).json["summary"]["pointed_out"] == 0


def test_the_command_that_it_offers_brings_what_base_needs(team):
    team.open(7, {"notes.txt": f"first\n{TEN_LINES}"})
    team.push({"notes.txt": f"{TEN_LINES}last\n"})
    merged = team.squash(7)
    team.clone("--bare", "--single-branch")
    summary = run("--json").json["summary"]
    assert (blocks(), summary["not_judged"]) == ({merged: []}, {"base": 1})
    assert summary["fetch"] in run().stdout

    subprocess.run(summary["fetch"], shell=True, check=True, capture_output=True)

    assert blocks(*team.policy("base_moved: overlap")) == {merged: ["base.overlap"]}


def test_a_number_that_names_some_other_pull_request_is_not_trusted(team):
    team.open(7, {WORKFLOW: "on: push\n"})
    merged = team.push({"src/app.py": "app = 2\n"}, "Port upstream's mend (#7)", COPILOT)
    assert blocks() == {merged: []}


def test_a_head_that_was_meant_for_another_branch_is_not_judged_against_this_one(team):
    team.open(7, {"config.txt": "timeout=1\n"}, {"src/app.py": "app = 2\n"})
    team.push({"config.txt": "timeout=2\n"})
    ported = team.push({"src/app.py": "app = 2\n"}, "Mend the app (#7)", COPILOT)
    assert (blocks(), run("--json").json["summary"]["not_judged"]) == ({ported: []}, {"base": 1})


def test_a_pull_request_whose_edit_the_target_made_too_is_not_called_empty(team):
    team.open(7, {"src/app.py": "app = 2\n"})
    team.push({"src/app.py": "app = 2\n"})
    merged = team.squash(7)
    assert blocks(*team.policy("base_moved: overlap")) == {merged: ["base.overlap"]}


def test_a_file_added_to_a_renamed_folder_is_no_conflict(team):
    team.open(7, {"src/app.py": None, "lib/app.py": "app = 1\n"})
    team.push({"src/new.py": "new = 1\n"})
    team.git("config", "merge.directoryRenames", "false")
    merged = team.squash(7)
    assert blocks() == {merged: []}


def test_a_rebase_is_found_though_it_dropped_the_last_commit(team):
    team.open(7, {"src/app.py": "app = 2\n"}, {})
    team.a_day_passes()
    team.git("cherry-pick", "topic-7^")
    assert [change["pull"] for change in run("--json").json["changes"]] == [7]


def test_peoples_pull_requests_cost_no_call_to_git(team, monkeypatch):
    team.push({"src/app.py": "app = 2\n"}, by=COPILOT)
    team.open(7, {"a.txt": "a\n"}, by=MAYA)
    team.git("merge", "-q", "--squash", "topic-7")
    team.push({}, f"Add a (#7)\n\nCo-authored-by: {COPILOT}")
    compared = []
    monkeypatch.setattr(LocalHistory, "touched", lambda *commits: compared.append(commits))
    assert (run("--json").json["summary"]["co_authored"], compared) == (1, [])


def test_commits_rebased_together_are_one_change_with_no_pull_request_to_go_by(team):
    team.open(7, {WORKFLOW: "on: push\n"}, {"src/app.py": "app = 2\n"}, fetched=False)
    merged = team.rebase(7)
    assert blocks() == {merged: ["protected.path"]}


def test_an_agents_pull_request_is_its_own_though_a_person_squashed_it(team):
    team.open(7, {}, {"src/app.py": "app = 2\n"})
    merged = team.squash(7, by=MAYA)
    assert blocks() == {merged: []}


def test_changes_that_only_credit_an_agent_are_counted_and_can_be_included(team):
    credited = team.push({WORKFLOW: "on: push\n"}, "Add CI\n\nCo-Authored-By: Claude <noreply@anthropic.com>")
    assert "1 credits an agent as co-author: add --co-authored" in refusal()
    own = team.push({"src/app.py": "app = 2\n"}, by=COPILOT)
    assert (blocks(), run("--json").json["summary"]["co_authored"]) == ({own: []}, 1)
    assert blocks("--co-authored") == {own: [], credited: ["protected.path"]}


def test_limit_and_since_keep_the_newest(team):
    _, third, fourth = (team.push({"src/app.py": f"app = {day}\n"}, by=COPILOT) for day in (2, 3, 4))
    assert list(blocks("--limit", "1")) == [fourth]
    assert "A higher --limit" in run("--limit", "1").stdout
    assert list(blocks("--since", "2026-01-03")) == [fourth, third]
    assert "in that time" in refusal("--since", "2026-02-01")


def test_a_policy_that_observes_still_shows_what_would_be_blocked(team):
    merged = team.push({WORKFLOW: "on: push\n"}, by=COPILOT)
    team.push({".github/checkpoint.yml": "mode: observe\n"})
    assert blocks() == {merged: ["protected.path"]}
    assert run("--json").json["changes"][0]["outcome"] == "blocked"


def test_a_policy_can_be_tried_before_it_is_committed(team):
    team.open(7, {"src/app.py": "app = 2\n"}, by="Robo <robo@example.invalid>")
    team.push({"config.txt": "timeout=20\n"})
    merged = team.merge(7)
    policy = team.policy("\ufeffagents: [Robo]\r\nbase_moved: block\r\nrequire_contract: true\r\n")
    assert blocks(*policy) == {merged: ["base.moved"]}
    assert run("--json", *policy).json["summary"]["not_judged"] == {"contract": 1}


def test_a_change_that_cannot_be_read_is_named_and_nothing_is_fetched(team):
    old = team.push({"gone.txt": "soon\n"}, by=COPILOT)
    team.push({"gone.txt": None})
    new = team.push({"src/new.py": "new = 1\n"}, by=COPILOT)
    clone = team.clone("--filter=blob:none")
    before = clone.every_byte()

    result = run("--json").json

    assert {each["commit"]: each["outcome"] for each in result["changes"]} == {new: "passed", old: "unreadable"}
    assert "partial clone" in result["summary"]["errors"][old]
    assert f"Could not be read:\n  {old[:12]}" in run().stdout
    assert clone.every_byte() == before


def test_a_clone_in_which_no_change_can_be_read_gives_no_figures(team):
    team.push({"src/app.py": "app = 2\n"}, by=COPILOT)
    team.clone("--bare", "--filter=blob:none")
    outcome = run()
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert "without --filter" in outcome.stderr


def test_bad_input_gets_one_line(team, monkeypatch, tmp_path):
    assert "No agent's change was merged to main" in refusal()
    team.push({"src/app.py": "app = 2\n"}, by=COPILOT)
    assert "Line 1" in refusal(*team.policy("base_moved: sometimes\n"))
    assert "Cannot read nowhere.yml" in refusal("--policy", "nowhere.yml")
    assert "--since takes a date" in refusal("--since", "last spring")
    assert "--limit must be" in refusal("--limit", "0")
    assert '"trunk" is no commit' in refusal("trunk")
    team.push({".github/checkpoint.yml": "agents: [\n"})
    assert ".github/checkpoint.yml on main cannot be read" in refusal()
    team.clone("--depth=1")
    assert "git fetch --unshallow" in refusal()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "inside a git repository" in refusal()

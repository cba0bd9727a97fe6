import pytest

from bot.contract.evidence import read_evidence
from bot.contract.model import Evidence, Run

SHA = "9f3c2ab41d07"
OTHER = "41d07be"


def only(text: str) -> Evidence:
    (record,) = read_evidence(text).records
    return record


def test_a_yaml_record():
    record = only(f"""Done.
```yaml
checkpoint_evidence:
  candidate: {SHA.upper()}
  root cause: The parser treats "" as 0.
  files_expected_to_change: [src/a.ts, *.md]
  risks_not_tested: <what was not tested>
  screenshot_url: https://example.com/a.png
  runs:
    - {{command: npm test -- timeout, exit: 0, directory: ., environment: ubuntu-24.04}}
    - {{command: make lint, exit: 2, sha: {OTHER}}}
  cost: $1.20
  tokens: 12,000
  abort: task_requires_production_credentials
```""")
    assert record == Evidence(
        SHA,
        {
            "suspected_root_cause": 'The parser treats "" as 0.',
            "files_expected_to_change": "src/a.ts\n*.md",
            "screenshot_url": "https://example.com/a.png",
        },
        (Run("npm test -- timeout", 0, SHA, ".", "ubuntu-24.04"), Run("make lint", 2, OTHER)),
        1.2,
        12_000,
        "task_requires_production_credentials",
    )


@pytest.mark.parametrize(
    "text",
    [
        f"Candidate: {SHA}\nUncovered: Safari",
        f"Uncovered: Safari\nCandidate: {SHA}",
        f"Candidate {SHA}\nUncovered: Safari",
        f"\ufeffCANDIDATE:\t{SHA}\r\nuncovered:\u00a0Safari\r\n",
        f"Candidate: `{SHA}` (the head)\n\nUncovered: Safari\n\nThanks!",
        f"Candidate: {SHA}\n\nI ran what I could.\n\nNot tested: Safari",
        f"- **Candidate:** {SHA}\n- **Uncovered**: Safari",
        f"```\nCandidate: {SHA}\nrisks_not_tested: Safari\n```",
        f"`Candidate: {SHA}` and `Uncovered: Safari`",
        f"`Candidate: {SHA}`\n`Uncovered: Safari`",
        f"Candidate: {SHA} and Uncovered: Safari",
        f"Done. Candidate: {SHA}; uncovered: Safari",
        f"@maya Candidate: {SHA}\nUncovered: Safari",
        f"Candidate: [{SHA}](https://github.com/o/r/commit/{SHA})\nUncovered:\n- Safari",
        f"| Field | Value |\n|---|---|\n| Candidate | {SHA} |\n| Uncovered | Safari |",
        f"### Candidate\n{SHA}\n### Uncovered\nSafari",
        f"> @copilot Reply with: `Candidate: {OTHER}` and `Uncovered: <what>`\n\nCandidate: {SHA}\nUncovered: Safari",
        f"checkpoint_evidence:\n  candidate: {SHA}\n  uncovered: Safari",
    ],
)
def test_a_record_in_any_layout(text):
    assert only(text) == Evidence(SHA, {"risks_not_tested": "Safari"})


@pytest.mark.parametrize(
    "text",
    [
        f"@copilot Reply, without committing, with: `Candidate: {SHA}` and `Uncovered: <what was not tested>`",
        f"@Copilot post this:\n\nCandidate: {SHA}\nUncovered: nothing",
        f"> Candidate: {SHA}\nUncovered: nothing",
        f"<!--\nCandidate: {SHA}\n-->",
        "All tests pass.\n\nNote: it was a typo.\n\n## Validation\n- `npm test`",
        "```yaml\nrun: npm test\nretry: 3\nmax_size: 4\n```",
        "```yaml\nretry: 3\ntimeout: 4\n```",
        "Root cause: TBD\nUncovered: <a boundary>\n### Rollback\n\n_No response_",
        "Base: 0123456; candidate: pending reclaim\nAllowed: src/**\nValidation: npm test",
        "agent_checkpoint_contract:\n  task_id: a\n  task_class: irreversible",
    ],
)
def test_text_that_is_no_evidence(text):
    assert read_evidence(text).records == ()


@pytest.mark.parametrize(
    ("line", "run"),
    [
        (
            f"npm test -- a, exit 0, run at {OTHER} in ubuntu-24.04",
            Run("npm test -- a", 0, OTHER, None, "ubuntu-24.04"),
        ),
        ("npm test, exit 0", Run("npm test", 0, SHA)),
        (f"`make test` (exit code 2) on `{OTHER}`.", Run("make test", 2, OTHER)),
        (f"make test at {OTHER} exited with 0", Run("make test", 0, OTHER)),
        (f"make test, exit 0, run on {OTHER}", Run("make test", 0, OTHER)),
        ("`pytest -k exit` → exit 0, directory api/", Run("pytest -k exit", 0, SHA, "api/")),
        ("`sh -c 'exit 0'`, exit 1", Run("sh -c 'exit 0'", 1, SHA)),
        ("make test, exit 1 before, exit 0 after", Run("make test", 1, SHA)),
        ("make test, exit <n>, run at <candidate SHA> in <environment>", Run("make test", None, SHA)),
        ("make test, exit 0, run at 41d0...", Run("make test", 0, None)),
        ("make test, exit 0, run at HEAD~1", Run("make test", 0, None)),
        ("Ran make test in a clean directory, exit 0, 12 passed in 3s", Run("make test", 0, SHA)),
        ("make test, 12 passed, exit 0, run on commit 41d0", Run("make test", 0, None)),
        ("make test passes", Run("make test", None, SHA)),
    ],
)
def test_a_run(line, run):
    assert only(f"Candidate: {SHA}\nEvidence: {line}").runs == (run,)


def test_two_runs_on_one_line_keep_their_own_exit_codes():
    record = only(f"Candidate: {SHA}\nEvidence: make test, exit 0; make lint, exit 1")
    assert record.runs == (Run("make test", 0, SHA), Run("make lint", 1, SHA))


def test_a_run_in_two_lines():
    assert only(f"Candidate: {SHA}\nCommand: make test\nExit code: 1").runs == (Run("make test", 1, SHA),)


def test_expected_files_come_one_to_a_line():
    record = only("Expected files:\n- `./src/a.py` (the fix), src/b.py\n- docs/ — why\nload_test: 200 rps")
    assert record.fields == {"files_expected_to_change": "src/a.py\nsrc/b.py\ndocs/", "load_test": "200 rps"}


def test_a_run_binds_by_itself():
    assert only(f"Evidence: make test, exit 0, run at {SHA}") == Evidence(runs=(Run("make test", 0, SHA),))


def test_each_candidate_starts_a_record():
    reading = read_evidence(f"Candidate: {OTHER}\nUncovered: a\nCandidate: {SHA}\nUncovered: b")
    assert [(seen.candidate, seen.fields["risks_not_tested"]) for seen in reading.records] == [(OTHER, "a"), (SHA, "b")]


def test_a_summarys_sections_are_unbound():
    text = f"## Root cause\nIt used `<T>`.\n\nTwice.\n\n## Rollback plan\n- Revert\n\n## Handoff\nCandidate: {SHA}"
    assert read_evidence(text).records == (
        Evidence(SHA),
        Evidence(None, {"suspected_root_cause": "It used `<T>`.\nTwice.", "rollback_plan": "- Revert"}),
    )


def test_custom_fields():
    bound = only(f"Candidate: {SHA}; branch: agent/a\nLoad Test: 200 rps\nscreenshot_url: a.png\nCost: $2\nAbort: no")
    assert bound == Evidence(SHA, {"load_test": "200 rps", "screenshot_url": "a.png"}, cost=2)
    assert only("Load Test: 200 rps\nscreenshot_url: a.png") == Evidence(None, {"screenshot_url": "a.png"})


def test_none_is_an_answer():
    assert only("Uncovered: none\nFailing check: <https://ci.example/1>").fields == {
        "risks_not_tested": "none",
        "failing_check_url": "https://ci.example/1",
    }


@pytest.mark.parametrize("candidate", ["<candidate SHA>", "9f3c...", "9f3c2ab...", "9f3c2a", "HEAD", "9f3c2ab" * 6])
def test_a_candidate_that_is_no_commit_binds_nothing(candidate):
    reading = read_evidence(f"Candidate: {candidate}\nUncovered: Safari")
    assert (reading.records[0].candidate, [problem.line for problem in reading.problems]) == (None, [1])


def test_broken_yaml_names_its_line():
    reading = read_evidence(f"Hi\n```yaml\ncheckpoint_evidence:\n  candidate: {SHA}\n  candidate: {OTHER}\n```")
    assert (reading.records, [(fault.line, fault.severity) for fault in reading.problems]) == ((), [(5, "error")])


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        (f"I ran `npm test -- a` on {SHA} and it exited 0.", [("npm test -- a", 0)]),
        (f"Fixed `total.ts`. At commit `{SHA}`, `npm test` passes (exit code 0). Not much else.", [("npm test", 0)]),
        (f"- Ran npm test -- a at {SHA}, exit 0", [("npm test -- a", 0)]),
        (f"Ran `pytest -k 'not slow'` at {SHA}. Exit code: `0`.", [("pytest -k 'not slow'", 0)]),
        (f"`make lint` and `make test` both exited 0 at {SHA}.", [("make lint", 0), ("make test", 0)]),
        (f"`make test` exited with 2 at {SHA}.", [("make test", 2)]),
        (f"I skipped `make test`, and `make lint` exited 0 at {SHA}.", []),
        (f"`make test` at {SHA}: 40 passed, 0 failed, 2 skipped, no errors, exit 0.", [("make test", 0)]),
        (f"`make test` failed with exit 1 at {SHA}.", [("make test", 1)]),
        (f"`make test` is failing; lint exit 0 at {SHA}.", []),
        (f"`make test` timed out at {SHA}, and the build had exit 0.", []),
        (f"Skipped `make test` (lint exit 0 at {SHA}).", []),
        (f"Goal: get `make test` to exit 0 at {SHA}.", []),
        (f"`make test` should exit 0 at {SHA}.", []),
        (f"I couldn't get `make test` to exit 0 at {SHA}.", []),
        (f"Does `make test` exit 0 at {SHA}?", []),
        (f"- [ ] `make test` exits 0 at {SHA}", []),
        (f"Run `make test` at {SHA} and see it exit 0.", []),
        (f"`make test` exited 0 at {OTHER}, and then I pushed {SHA}.", []),
        (f"`make test` gave exit 1 and then exit 0 at {SHA}.", []),
        (f"> `make test` exited 0 at {SHA}.", []),
        (f"Reproduction: `make test` exited 1 at {SHA}.", []),
        (f"`make test` passed at {SHA}.", []),
        ("`make test` exited 0.", []),
    ],
)
def test_a_run_in_a_sentence(text, runs):
    found = [run for record in read_evidence(text).records for run in record.runs]
    assert found == [Run(command, code, SHA) for command, code in runs]

import pytest

from bot.gate.ci.roles import guess_role


@pytest.mark.parametrize(
    ("name", "source", "steps", "role"),
    [
        ("test (review-service)", "ci.yml", (), "tests"),
        ("UnitTests", "security.yml", (), "tests"),
        ("security", "ci.yml", ("Run pytest tests/security",), "tests"),
        ("backend", "main.yml", (), "unknown"),
        ("classic", "main.yml", (), "unknown"),
        ("ci/circleci: all", "", (), "build"),
        ("buildkite/shop", "buildkite", (), "build"),
        ("Acme", "acme", (), "unknown"),
        ("Analyze (python)", "codeql.yml", (), "scanner"),
        ("dependency-review", "pr.yml", (), "scanner"),
        ("Snyk test", "snyk-io", (), "scanner"),
        ("Build", "vercel", (), "scanner"),
        ("license/cla", "other-ci", (), "people"),
        ("CLAAssistant", "main.yml", (), "people"),
        ("Lint PR title", "pr.yml", (), "people"),
        ("check", "main.yml", ("Run contributor-assistant/github-action@v2",), "people"),
        ("wait-for-all-checks", "main.yml", (), "gate"),
        ("ready", "main.yml", ("Run upsidr/merge-gatekeeper@v1",), "gate"),
        ("Run all checks", "main.yml", ("Run ruff check", "Run pytest"), "tests"),
        ("all-checks", "main.yml", ("Run ./wait-for-tests.sh",), "gate"),
        ("auto-merge", "main.yml", ("Check that the tests passed",), "gate"),
        ("Summary", "mergify", (), "gate"),
        ("tide", "", (), "gate"),
    ],
)
def test_what_a_check_is_taken_for(name, source, steps, role):
    assert guess_role(name, source, steps) == role


def test_a_summary_of_its_own_workflow_is_no_other_gate():
    assert guess_role("all-checks", "ci.yml", has_siblings=True) == "unknown"

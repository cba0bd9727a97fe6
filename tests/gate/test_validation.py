"""A validation command is verified only if CI is known to have run it."""

import pytest

from bot.gate import reads
from tests.gate.cases import FIX, HEAD, SCOPED, WORKFLOW, Scene, ci
from tests.gate.workflows import after, workflow

VERIFIED, UNPROVEN = ["run_verified: met"], ["run_unproven: blocked"]
CART = {"tests/test_cart.py": "class TestCart:\n    def test_total(self): ...\n"}
GO = {"go.mod": "", "cart/cart_test.go": "", "tools/sync/go.mod": "", "tools/sync/sync_test.go": ""}
SPEC = {"spec/old/cart_spec.rb": "RSpec.describe Cart, :slow, type: :feature do\n  it 'adds', :js do\n"}
OLD_CART = {"src/legacy/cart.test.ts": ""}
JEST_IGNORES = {"package.json": '{"jest": {"testPathIgnorePatterns": ["/node_modules/", "<rootDir>/src/legacy/"]}}'}
VITEST_EXCLUDES = "export default {test: {exclude: [...defaults, '**/legacy/**']}}"
COVERAGE_EXCLUDES = "export default {test: {coverage: {exclude: ['**/*.test.ts']}}}"


def asking(command):
    return f"{SCOPED}Validation: `{command}`\n"


@pytest.mark.parametrize(
    ("ran", "wanted", "files", "expected"),
    [
        ("pytest", "pytest tests/test_cart.py", CART, VERIFIED),
        ("pytest", "pytest tests/", CART, VERIFIED),
        ("pytest", "pytest tests/test_cart.py::TestCart::test_total", CART, VERIFIED),
        ("pytest", "pytest tests/test_cart.py::TestCart::test_tot", CART, UNPROVEN),
        ("pytest", "pytest tests/test_refunds.py", CART, UNPROVEN),
        ("pytest", "pytest tests/refunds", CART | {"tests/refunds/data.json": ""}, UNPROVEN),
        ("pytest", "pytest tests/check_cart.py", {"tests/check_cart.py": ""}, UNPROVEN),
        ("pytest", "pytest tests/test_cart.py", CART | {"pyproject.toml": 'testpaths = ["tests"]'}, VERIFIED),
        ("pytest", "pytest tests/test_cart.py", CART | {"pytest.ini": "testpaths =\n  tests/unit\n"}, UNPROVEN),
        ("pytest", "pytest tests/test_cart.py", CART | {"tox.ini": "addopts = --ignore=tests/test_cart.py"}, UNPROVEN),
        ("npm test", "npm test -- cart", {"src/Cart.test.ts": ""}, VERIFIED),
        ("npm test", "npm test -- cart", {"src/cart.ts": "", "src/tax.test.ts": ""}, UNPROVEN),
        ("npm test", "npm test -- cart", OLD_CART | JEST_IGNORES, UNPROVEN),
        ("npm test", "npm test -- cart", {"src/cart.test.ts": ""} | JEST_IGNORES, VERIFIED),
        ("npm test", "npm test -- cart", OLD_CART | {"vitest.config.ts": VITEST_EXCLUDES}, UNPROVEN),
        ("npm test", "npm test -- cart", OLD_CART | {"vitest.config.ts": COVERAGE_EXCLUDES}, VERIFIED),
        ("rspec", "rspec spec/old/cart_spec.rb", SPEC | {".rspec": "--require spec_helper\n--tag ~js"}, VERIFIED),
        ("rspec", "rspec spec/old/cart_spec.rb", SPEC | {".rspec": "--tag ~slow"}, UNPROVEN),
        ("rspec", "rspec spec/old/cart_spec.rb", SPEC | {".rspec": "-t '~type:feature'"}, UNPROVEN),
        (
            "rspec",
            "rspec spec/old/cart_spec.rb",
            SPEC | {".rspec": "--exclude-pattern '**/old/**/*_spec.rb'"},
            UNPROVEN,
        ),
        ("rspec", "rspec spec/old", SPEC | {".rspec": "--exclude-pattern=spec/a/*.rb,spec/{b,old}/*.rb"}, UNPROVEN),
        ("rspec", "rspec spec/old", SPEC | {".rspec": "--exclude-pattern spec/new/**/*_spec.rb"}, VERIFIED),
        ("rspec", "rspec engine/spec/cart_spec.rb", {"engine/spec/cart_spec.rb": ""}, UNPROVEN),
        ("rspec --tag ~slow", "rspec spec/old", SPEC, UNPROVEN),
        ("rspec --tag '~slow'", "rspec", SPEC, UNPROVEN),
        ("rspec --exclude-pattern spec/old/cart_spec.rb", "rspec spec/old", SPEC, UNPROVEN),
        ("cargo test", "cargo test totals", {"src/totals.rs": ""}, VERIFIED),
        ("cargo test", "cargo test refunds", {"src/totals.rs": ""}, UNPROVEN),
        ("go test ./...", "go test ./cart", GO, VERIFIED),
        ("go test ./...", "go test ./refunds/...", GO, UNPROVEN),
        ("go test ./...", "go test ./tools/sync/...", GO, UNPROVEN),
    ],
)
def test_a_broader_run_covers_only_tests_that_it_reaches(ran, wanted, files, expected):
    assert after(workflow(f"run: {ran}"), files, contract=asking(wanted)).findings("evidence") == expected


def test_a_test_that_the_pull_request_adds_is_covered():
    wanted = asking("pytest tests/test_cart.py::TestCart")
    assert after(workflow("run: pytest"), contract=wanted, files=FIX | CART).findings("evidence") == VERIFIED


def test_nothing_is_covered_where_github_will_not_list_the_files():
    scene = after(workflow("run: pytest"), CART, contract=asking("pytest tests"), answers={reads.FilesIn: None})
    assert scene.findings("evidence") == UNPROVEN


@pytest.mark.parametrize("text", [None, "on: [", workflow("run: pytest", job="other")])
def test_a_step_is_not_believed_by_its_name(text):
    scene = Scene(asking("pytest"), ci=ci(step="Run pytest"), target_files={WORKFLOW: text})
    assert scene.findings("evidence") == UNPROVEN


@pytest.mark.parametrize(
    ("step", "keys", "expected"),
    [
        ("parallel: [{run: ruff check}, {run: pytest}]", "", VERIFIED),
        ("parallel: [{run: pytest, continue-on-error: true}]", "", UNPROVEN),
        ("parallel: [{run: pytest, working-directory: docs}]", "", UNPROVEN),
        ("parallel: [{run: pytest}, {run: git checkout main}]", "", UNPROVEN),
        ("parallel: [{run: pytest}], continue-on-error: true", "", UNPROVEN),
        ("run: pytest, background: true", "", UNPROVEN),
        ("run: pytest, dry-run: true", "", UNPROVEN),
        ("run: pytest", "dry-run: true", UNPROVEN),
        ("run: pytest, shell: 'cat {0}'", "", UNPROVEN),
        ("run: pytest, shell: '${{ matrix.sh }}'", "strategy: {matrix: {sh: [bash]}}", VERIFIED),
        ("run: pytest", "strategy: {matrix: {os: [a, b], include: [{os: a, extra: 1}]}}", VERIFIED),
    ],
)
def test_only_syntax_that_is_understood_proves_a_command(step, keys, expected):
    assert after(workflow(step, keys=keys), contract=asking("pytest")).findings("evidence") == expected


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("", ["run_reported: met", "run_claimed: review"]),
        ("trust_claims: true", ["run_reported: met"]),
        ("trust_claims: false", UNPROVEN),
    ],
)
def test_the_agents_word_is_pointed_out_unless_the_policy_decides(policy, expected):
    scene = Scene(asking("pytest"), policy, summary=f"Evidence: pytest, exit 0, run at {HEAD}")
    assert scene.findings("evidence") == expected

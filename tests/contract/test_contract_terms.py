"""The terms other than paths, in lines and sections."""

from datetime import UTC, datetime

import pytest

from bot.contract.model import Budget, Contract, NamedCheck
from bot.contract.reader import read_contract
from bot.contract.values.times import parse_minutes

DISPATCH_RECORD = """\
Task: INV-52, attempt 1
Repository / target: billing-api, main
Base: 4be1...; candidate: pending reclaim
Allowed: src/dues/**, tests/dues/**; no deployment configuration or dependency manifest
Behavior: a blank date means today; bad dates keep their error
Validation: npm test -- dues in a clean directory at the candidate SHA
Permissions: write the task branch; no merge, release, or live data
Receiver: duty engineer; expire after 45 minutes and keep the scene
"""
HANDOFF_RECORD = """\
Task ID: INV-52 / attempt 2
Repository and target: billing-api / main
Dispatch base: 4be1c09
Candidate: 9f3c2ab; branch: agent/INV-52
Allowed scope: src/dues/**, tests/dues/**
Evidence: npm test -- dues, exit 0, run at 9f3c2ab in linux
Uncovered: leap years
Permissions and deadline: branch write only; no merge/release; expire at 2027-01-31 17:00 UTC
Recommendation: accept, reason it matches
"""


def terms(lines: str) -> Contract:
    reading = read_contract(f"Allowed: src/**\n{lines}")
    assert not reading.errors
    return reading.contract


def test_a_dispatch_record():
    reading = read_contract(DISPATCH_RECORD)
    assert reading.contract == Contract(
        task_id="INV-52",
        repositories=("billing-api",),
        target="main",
        allowed=("src/dues/**", "tests/dues/**"),
        surfaces=("production_deploy", "dependency_manifest"),
        behavior=("a blank date means today; bad dates keep their error",),
        permissions=("write the task branch; no merge, release, or live data",),
        notes=("in a clean directory at the candidate SHA", "Receiver: duty engineer"),
        validation=("npm test -- dues",),
        deadline_minutes=45,
    )
    assert [(problem.line, problem.severity) for problem in reading.problems] == [(3, "warning")]


def test_a_handoff_record():
    reading = read_contract(HANDOFF_RECORD)
    assert reading.problems == ()
    assert reading.contract == Contract(
        task_id="INV-52",
        repositories=("billing-api",),
        target="main",
        base="4be1c09",
        allowed=("src/dues/**", "tests/dues/**"),
        permissions=("branch write only; no merge/release",),
        deadline_at=datetime(2027, 1, 31, 17, tzinfo=UTC),
    )


@pytest.mark.parametrize(
    ("body", "commands"),
    [
        ("Validation: pytest -k 'a and not b' -q", ["pytest -k 'a and not b' -q"]),
        ("Validation: go test ./...", ["go test ./..."]),
        ("Validation: ruff check .", ["ruff check ."]),
        ("Validation: ruff check . and mypy bot", ["ruff check .", "mypy bot"]),
        ("Validation: Run make test.", ["make test"]),
        ("Validation: npm test, npm run lint", ["npm test", "npm run lint"]),
        ("Validation: npm test; npm run lint", ["npm test", "npm run lint"]),
        ("Validation: npm ci && npm test must pass", ["npm ci && npm test"]),
        ("Validation: cd web && CI=1 yarn test (takes a minute)", ["cd web && CI=1 yarn test"]),
        ("Validation: pytest tests/a — all green", ["pytest tests/a"]),
        ("Validation: pytest -k pass", ["pytest -k pass"]),
        ("Validation: dotnet test --filter Tax", ["dotnet test --filter Tax"]),
        ("Validation: ./scripts/check.sh", ["./scripts/check.sh"]),
        ("Validation: “cargo test”", ["cargo test"]),
        ("**Validation: npm test**", ["npm test"]),
        ("Validation: run `npm test` and `npm run lint`, not `npm run e2e`", ["npm test", "npm run lint"]),
        ("Validation: `npm test` fails today and must pass afterwards", ["npm test"]),
        ("Verification command: `acmectl verify --all`", ["acmectl verify --all"]),
        ("Verification command: acmectl verify", ["acmectl verify"]),
        ("Allowed: a/**\nValidation: `acmectl verify`", ["acmectl verify"]),
        ("Allowed: a/**\nValidation: true", []),
        ("## Tests to run\n- [ ] Unit: `pytest -q`\n- [ ] Lint: ruff check\n- Look at it", ["pytest -q", "ruff check"]),
        ("## Validation\n```sh\n# all\nmake lint  # style\npytest \\\n  -q\n```", ["make lint", "pytest -q"]),
        ("## Validation\n```console\n$ make test\nok 12 passed\n```", ["make test"]),
        ("## Validation\n```\nmake test\n```\nExpected output:\n```\nok 12 passed\n```", ["make test"]),
        ("Validation:\n```bash\ncd web\nnpm test\n```", ["cd web && npm test"]),
        ("| Validation | `make test \\| tee log` |", ["make test | tee log"]),
    ],
)
def test_validation_commands(body, commands):
    reading = read_contract(body)
    assert (reading.found, list(reading.contract.validation)) == (True, commands)


def test_validation_in_prose_is_left_to_the_reviewer_with_a_warning():
    reading = read_contract("Allowed: src/**\nValidation: check it in a browser")
    assert (reading.contract.validation, reading.contract.notes) == ((), ("check it in a browser",))
    assert [problem.line for problem in reading.problems] == [2]


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("Task ID: `PAY-7`", "task_id", "PAY-7"),
        ("Task: Fix the header", "task_id", None),
        ("Task class: Customer path", "task_class", "customer_path"),
        ("Repo: https://github.com/acme/shop.git, acme/api", "repositories", ("acme/shop", "acme/api")),
        ("Repository / target: `acme/shop` / `release/2.4`", "target", "release/2.4"),
        ("Target branch: origin/develop (not main)", "target", "develop"),
        ("Base: `1234E56`", "base", "1234e56"),
        ("Base: main @ 0123456", "base", "0123456"),
        ("Base: main", "base", None),
        ("Base: 0123456\nDispatch base: 0123456789", "base", "0123456789"),
        ("Receiver: @maya or @acme/payments.", "receivers", ("maya", "acme/payments")),
        ("Receiver: maya@example.com", "receivers", ()),
        ("Owners: dispatcher @sam, receiver @maya", "receivers", ("maya",)),
        ("Owners:\n- Dispatcher: @sam\n- Receiver: @maya", "receivers", ("maya",)),
        ("Deadline: within 2 hours", "deadline_minutes", 120),
        ("Deadline: Friday", "deadline_minutes", None),
        ("Deadline: 2027-01-31", "deadline_at", datetime(2027, 1, 31, 23, 59, 59, tzinfo=UTC)),
        ("Deadline: 31/01/2027 5pm", "deadline_at", datetime(2027, 1, 31, 17, tzinfo=UTC)),
        ("Deadline: Jan 31st, 2027 at 17:00+01:00", "deadline_at", datetime(2027, 1, 31, 16, tzinfo=UTC)),
        ("Heartbeat: every 10 min", "heartbeat_minutes", 10),
        ("Budget: 3 attempts, 1h30m, 5 CI runs, $2.50, 200,000 tokens", "budget", Budget(3, 90, 5, 2.5, 200_000)),
        ("Required checks: test (3.11, linux), lint", "checks", (NamedCheck("test (3.11, linux)"), NamedCheck("lint"))),
        ("Checks: make sure that it looks right", "checks", ()),
        ("Base moved: Overlap", "base_moved", "overlap"),
        ("Relevant files: `a/b.py` and c/", "hints", ("a/b.py", "c/")),
        ("## Acceptance criteria\n- [ ] It closes\n- [x] A <div> stays", "behavior", ("It closes", "A <div> stays")),
        ("### Target\n\nstaging\n", "target", "staging"),
    ],
)
def test_a_term(line, field, value):
    assert getattr(terms(line), field) == value


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("Deadline: 03/04/2027", "swapped"),
        ("Deadline: 2027-02-30", "no such date"),
        ("Deadline: 2027-02-03 17:00 CST", "time zone"),
        ("Target: main\nTarget: develop", "Keep only one"),
        ("Deadline: 1h\nReceiver: @maya; expire after 45 minutes", "Keep only one"),
        ("Task class: customer_paths", "Did you mean customer_path?"),
        ("Target: main\n\nagent_checkpoint_contract:\n  target: develop", "Keep only one"),
    ],
)
def test_a_mistake_is_an_error(lines, words):
    (error,) = read_contract(f"Allowed: src/**\n{lines}").errors
    assert words in error.message


def test_an_unknown_line_in_a_record_is_not_dropped_in_silence():
    (warning,) = read_contract("Allowed: src/**\nMax files: 3").problems
    assert (warning.line, "Max files" in warning.message) == (2, True)


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        *[("45 minutes", 45), ("45m", 45), ("1h30m", 90), ("1h 30min", 90), ("1h30", 90), ("2 Hours", 120)],
        *[("1.5h", 90), ("half an hour", 30), ("1 day", 1440), ("90s", 2), ("1 hour and 5 minutes", 65)],
        *[("45", None), ("0m", None), ("-5m", None), ("2 months", None), ("9999999 weeks", None), ("", None)],
    ],
)
def test_durations(text, minutes):
    assert parse_minutes(text) == minutes


@pytest.mark.parametrize(
    ("value", "commands"),
    [
        ("- npm ci\n- npm test", ("npm ci", "npm test")),
        ("```sh\npytest -q |\n  tee log\n```", ("pytest -q | tee log",)),
        ("```sh\nfor f in a b; do\n  pytest $f\ndone\nmake lint\n```", ("make lint",)),
        ("```sh\npython - <<'PY'\nimport a\nPY\nmake lint\n```", ("make lint",)),
    ],
)
def test_only_whole_commands_are_required(value, commands):
    assert read_contract(f"Allowed: src/**\n## Verification\n{value}").contract.validation == commands


@pytest.mark.parametrize(
    "doubtful",
    [
        *["npm run dev:web", "pnpm --filter web dev", "npm run test:watch", "npx jest --watch", "npx vite"],
        *["cargo run -- listen &", "dotnet run --project Api", "uvicorn app:app", "cd web && npm i && npm start"],
        *["curl http://localhost:7000/ready", "grep -r oldClient src/", "ls -la dist", "git status", "cat out.log"],
        *["npm install", "pip install -e .", "cd web && yarn install", "uv sync", "src/total.test.ts", "tests/a.py"],
        *["npx tsc -w", "npm run deploy", "npm publish", "terraform apply"],
        *["TOKEN=... pytest tests/live", "pytest path/to/test.py", "npm test -- [name]", "https://example.com/a"],
    ],
)
@pytest.mark.parametrize("layout", ["- `{}`\n- `make test`", "```sh\n{}\nmake test\n```"])
def test_a_doubtful_command_is_left_to_the_reviewer(doubtful, layout):
    reading = read_contract("## Verification commands\n" + layout.format(doubtful))
    assert reading.contract.validation == ("make test",)
    assert [problem.severity for problem in reading.problems] == ["warning"]


@pytest.mark.parametrize(
    "command",
    [
        *["npm install && npm test", "git diff --check", "go test ./...", "mvn install", "go run ./cmd/lint"],
        *["npm run build:dev", "npm run lint:ui", "npm publish --dry-run"],
        *["npx jest --watchAll=false", "make dev-check", "pytest 'tests/a.py::test[x]'", "npx vite build"],
    ],
)
def test_a_check_that_resembles_a_doubtful_command_is_demanded(command):
    assert read_contract(f"Verification command: `{command}`").contract.validation == (command,)


@pytest.mark.parametrize(
    "value",
    [
        "- make test: 88 pass, 0 fail",
        "- make test\n- Biome format/lint passes",
        "Always:\n- make test\n\nWhen templates are changed:\n- make browser",
        "Optional:\n```sh\nmake browser\n```\nThen:\n```sh\nmake test\n```",
        "- If the schema changes, run `make migrate`\n- `make test`",
        "```sh\n# should fail\nmake broken\nmake test\n```",
        "```sh\nls *.json | while read f; do\n  acme check $f\ndone\nmake test\n```",
    ],
)
def test_the_words_around_a_command_can_say_that_it_need_not_pass(value):
    assert read_contract(f"## Verification\n{value}").contract.validation == ("make test",)


def test_a_file_is_no_target_branch():
    assert terms("Target: `lib/text/slug.py`").target is None
    assert terms("Target branch: fix/slug.py").target == "fix/slug.py"


def test_a_ban_on_going_further_does_not_forbid_the_file():
    assert terms("Do not modify `src/roles.ts` beyond adding the constant.").forbidden == ()


def test_a_folder_with_a_space_in_backticks_makes_a_contract():
    assert read_contract("Forbidden: `Old Builds/`").contract.forbidden == ("Old Builds/",)


def test_a_name_with_a_number_yet_to_be_chosen_gets_a_warning():
    (problem,) = read_contract("Allowed: docs/adr/NNNN-keys.md").problems
    assert "write *" in problem.message

"""Sentences advise: they make no contract, and a change that crosses one is found. The readings are model-labelled."""

import pytest

from bot.contract.crossing import crossing
from bot.contract.prose.hints import MAX_HINTS
from bot.contract.reader import read_contract

CHANGED = ("billing/total.py", "web/theme.css", "tests/test_total.py")


def crossed(body):
    return sorted({path for hint in read_contract(body).hints for path in crossing(hint, CHANGED)})


@pytest.mark.parametrize(
    "body",
    [
        "Do not change `theme.css` unless the fix needs it",
        "Do not modify web/theme.css beyond the colour.",
        "It is urgent. Please don't edit `web/`, the fix is in `billing/`.",
        "Do **not** touch the colours in web/theme.css",
        "Leave web/ alone.",
        "Keep `*.css` as it is.",
        "`web/theme.css` must not be changed.",
        "web/ is off limits",
        "Fix the total without touching `theme.css`.",
        "Avoid editing the theme.",
        "Stay out of web/, please.",
        "## Constraints\n- No changes to `web/`",
        "## Locked files\n- web/theme.css",
        "## Out of scope\n- Restyling `web/theme.css`",
        "Do not touch: `web/theme.css` unless you must",
        "> [!IMPORTANT]\n> Never edit `web/`.",
        "Only modify billing/ and tests/.",
        "Only modify billing and the tests.",
        "The fix should only touch `total.py` and `test_total.py`.",
        "Changes must be limited to billing/, tests/",
        "Keep your changes within billing/ and\ntests/.",
        "Do not touch anything outside billing/ or tests/ unless you have to.",
        "Everything except `billing/` and `tests/` is off limits.",
        "Modify `billing/total.py` and `tests/` only.",
        "Write scope: billing/**, tests/**",
        "Alowed: billing/**, tests/**",
        "Allowed paths billing/** tests/**",
        "Allowed paths are `billing/**` and `tests/**`.",
        "## Out of scope\n- `web/**` is generated",
        "## Do not touch\n- The generated styles in `web/**`",
        "| Write scope | billing/**, tests/** |",
        "| # | Field | Value |\n|---|---|---|\n| 1 | Allowed paths | billing/**, tests/** |",
        "Do not edit anything outside these folders:\n- billing/\n- tests/",
        "Round it in billing/total.py, and add to tests/test_total.py. Do not change any other files.",
    ],
)
def test_a_hint_makes_no_contract_and_knows_what_crosses_it(body):
    assert not read_contract(body).found
    assert crossed(body) == ["web/theme.css"]


@pytest.mark.parametrize(
    "body",
    [
        "The editor does not modify theme.css when I press Save. It only changes the title.",
        "The formatter should not modify `theme.css`.",
        "I only changed `billing/total.py`.",
        "### Steps to reproduce\n1. Only edit `billing/total.py`",
        "Workaround: only change `.nvmrc`",
        "Do not add retries beyond the first.",
        "Don't change anything yet.",
        "> Only modify billing/",
        "Allowed: billing/**\nDo not touch: web/",
        "Only modify: billing",
    ],
)
def test_a_report_or_a_declaration_gives_no_hint(body):
    assert read_contract(body).hints == ()


@pytest.mark.parametrize(
    "more",
    ["\nThese must stay as they are:\n- web/", "\n**Shared (read only):**\n- web/", "- Do not touch lib/\n  - or web/"],
)
def test_what_a_list_only_seems_to_rule_out_is_a_hint(more):
    body = f"## Allowed paths\n- **\n- billing/\n{more}"
    contract = read_contract(body).contract
    assert "web/" not in (*contract.allowed, *contract.forbidden)
    assert crossed(body) == ["web/theme.css"]


@pytest.mark.parametrize(
    ("body", "allowed", "forbidden"),
    [
        ("Allowed: billing/a.py\nOnly modify files in billing/", "billing/a.py", ""),
        ("Allowed: billing/a.py, nothing outside billing/**", "billing/a.py", ""),
        ("Allowed: billing/\nDo not touch web/\n- lib/", "billing/", ""),
        ("Allowed:\n- billing/\n- Do not touch billing/gen/", "billing/", "billing/gen/"),
        ("## Do not touch\n- web/\n\nOnly modify `billing/`.", "", "web/"),
        ("Do not touch: web/, anything outside billing/", "billing/", "web/"),
        ("Do not touch: tests outside billing/", "", ""),
        ("Allowed: lib/\nDo not touch: anything outside billing/", "lib/", ""),
        ("Files to modify: docs/a.md, lib/\nOut of scope: anything outside billing/", "billing/ docs/a.md", ""),
    ],
)
def test_a_sentence_in_a_list_neither_widens_it_nor_forbids_the_place_of_the_work(body, allowed, forbidden):
    contract = read_contract(body).contract
    assert (" ".join(contract.allowed), " ".join(contract.forbidden)) == (allowed, forbidden)


def test_too_many_hints_are_not_dropped_in_silence():
    reading = read_contract("".join(f"Leave src/{n}/ alone.\n" for n in range(MAX_HINTS + 1)))
    assert (len(reading.hints), [problem.line for problem in reading.problems]) == (MAX_HINTS, [MAX_HINTS + 1])


@pytest.mark.parametrize(
    ("body", "commands"),
    [
        (
            "## Checks to run\n\n```bash\npython3 tools/check.py\npytest tests\n```",
            "python3 tools/check.py; pytest tests",
        ),
        ("## Required Verification\n- `npm test -- invites`", "npm test -- invites"),
        ("### Definition-of-done command\n\ncargo test shelves", "cargo test shelves"),
        ("## Definition of done\n- [ ] `make check` passes", "make check"),
        ("Fix it, and make sure `go test ./...` is green.", "go test ./..."),
        ("Test command: pytest -q", "pytest -q"),
        ("Before you finish, run:\n```\nmake lint\n```", "make lint"),
        ("Validation: make test\n\n## Done when\n- `make test` passes", ""),
        ("## Steps to reproduce\n1. Run `npm test`", ""),
        ("## Testing\n- `npm run dev`", ""),
        ("`npm test` fails on Windows.", ""),
    ],
)
def test_a_command_that_is_asked_for_and_not_demanded_is_named(body, commands):
    assert "; ".join(asked.text for asked in read_contract(body).asked_commands) == commands


@pytest.mark.parametrize("layout", ["## {}\n- {}", "{}:\n- {}", "**{}**\n- {}", "{}: {}"])
@pytest.mark.parametrize(
    ("label", "listed", "paths"),
    [
        ("Allowed paths (see docs/scope.md)", "billing/", []),
        ("Allowed files (in `billing/`)", "total.py", []),
        ("Do not touch (see web/theme.css)", "vendor/", []),
        ("Allowed paths (except `web/`)", "**/*.css", ["web/theme.css"]),
    ],
)
def test_a_path_in_a_labels_brackets_is_a_hint_only_if_it_is_an_exception(layout, label, listed, paths):
    assert crossed(layout.format(label, listed)) == paths

"""What the words around a path do to it. The readings are model-labelled."""

import pytest

from bot.contract.reader import read_contract

FILES = "## Files to change\n"


@pytest.mark.parametrize(
    ("body", "allowed", "forbidden", "problems"),
    [
        ("Allowed: src/, and .github/workflows/ must stay untouched", "src/", ".github/workflows/", 0),
        (f"{FILES}- src/a.py, so that `.github/workflows/ci.yml` passes", "src/a.py", "", 1),
        (f"{FILES}- Fix `src/a.py` so that `.github/workflows/ci.yml` passes", "src/a.py", "", 1),
        (f"{FILES}- Update `src/a.py` following the conventions in `AGENTS.md`", "src/a.py", "", 1),
        (f"{FILES}- `src/a.py`\n- Read `AGENTS.md` first", "src/a.py", "", 1),
        (f"{FILES}- `src/a.py` to load the key from `.env`", "src/a.py", "", 1),
        ("Allowed: src/a.py, but lib/a.py is off limits", "src/a.py", "lib/a.py", 0),
        ("Allowed: src/a.py instead of lib/a.py", "src/a.py", "", 1),
        ("Allowed: src/a.py, which imports lib/a.py", "src/a.py", "", 1),
        ("Allowed: src/a.py, and lib/a.py must stay untouched", "src/a.py", "lib/a.py", 0),
        ("Allowed: src/ minus src/gen/", "src/", "src/gen/", 0),
        ("Allowed: *.py files in src/", "src/**/*.py", "", 0),
        ("Allowed: `*.md` in `docs/`", "docs/**/*.md", "", 0),
        ("Allowed: `a.py` and `b.py` in `src/api/`", "src/api/a.py src/api/b.py", "", 0),
        ("Allowed: `docs/` (`*.md` only)", "docs/**/*.md", "", 0),
        (f"{FILES}- src/a.py\n\n**Background reading**\n- lib/a.py", "src/a.py", "", 1),
        (f"{FILES}- src/a.py\n\n**Leave these alone**\n- lib/a.py", "src/a.py", "lib/a.py", 0),
        (f"{FILES}- src/a.py\n\n**Reference files**\n- lib/a.py", "src/a.py", "", 1),
        ("## Scope\n- src/a.py\n\n**Not included**\n- lib/a.py", "src/a.py", "lib/a.py", 0),
        ("## Do not touch\n- The public API of `src/`", "", "", 1),
        ("Allowed: src/a.py without API changes, tests/", "src/a.py tests/", "", 0),
        (
            f"{FILES}### Remove dead code (no behaviour change)\n- `src/a.py`\n### Roll out\n- `src/b.py`",
            "src/a.py src/b.py",
            "",
            0,
        ),
        (f"{FILES}Pull the parser out of these:\n- `src/a.py`\n- `src/b.py`", "src/a.py src/b.py", "", 0),
        (
            f"{FILES}Keep the diff small and don't add dependencies:\n- `src/a.py`\n- `src/b.py`",
            "src/a.py src/b.py",
            "",
            0,
        ),
        (f"{FILES}### Core\n- src/a.py\n### Sign out\n- src/b.py", "src/a.py src/b.py", "", 0),
        (f"{FILES}- `src/a.py`\n- `lib/a.py` (should not be modified)", "src/a.py", "lib/a.py", 0),
        (f"{FILES}- `src/a.py`\n- `lib/a.py` — leave as is", "src/a.py", "lib/a.py", 0),
        (f"{FILES}- `src/a.py`\n- `lib/a.py` (must not change)", "src/a.py", "lib/a.py", 0),
        (f"{FILES}- `src/a.py`\n- `lib/a.py` (generated, do not edit)", "src/a.py", "lib/a.py", 0),
        (f"{FILES}- `src/a.py`\n- `lib/a.py` (untouched)", "src/a.py", "lib/a.py", 0),
        (f"{FILES}- src/a.py\n- lib/a.py ❌", "src/a.py", "lib/a.py", 0),
        (
            "## Scope\n\n| Path | Allowed? |\n|---|---|\n| `src/a.py` | ✅ |\n| `src/b.py` | ❌ |",
            "src/a.py",
            "src/b.py",
            0,
        ),
        ("## Scope\n| Path | Access |\n|---|---|\n| src/** | write |\n| lib/** | read |", "src/**", "lib/**", 0),
        (f"{FILES}- **Modify**: src/a.py\n- **Read**: lib/a.py", "src/a.py", "lib/a.py", 0),
        ("Allowed: src/ (src/gen/ is off limits)", "src/", "src/gen/", 0),
        ("Allowed: src/ — leave src/gen/ alone", "src/", "src/gen/", 0),
        ("Allowed: `src/api/` (except `gen/**`)", "src/api/", "gen/** src/api/gen/**", 0),
        ("Do not touch: lib/a.py - generated, vendor/", "", "lib/a.py vendor/", 0),
        ("> [!WARNING]\n> **Do not touch:**\n> - `lib/`", "", "lib/", 0),
        ("Allowed paths:\n- src/\n\n> [!NOTE]\n> `lib/a.py` shows how.", "src/", "", 0),
        ("> > [!IMPORTANT]\n> > Only modify `src/x/`.", "", "", 0),
        ('```json\n{"agent_checkpoint_contract": {"approved_scope": {"file_globs": ["src/**"]}}}\n```', "", "", 1),
        ("Files to change (in `src/api/`):\n- a.py\n- b.py", "src/api/a.py src/api/b.py", "", 0),
        ("Allowed: src/a.py - the fix, tests/", "src/a.py tests/", "", 0),
        (f"{FILES}- Rename `src/a.py` to `src/b.py`", "src/a.py src/b.py", "", 0),
        (f"{FILES}- Move the parser from `src/a.py` into `src/b.py`", "src/a.py src/b.py", "", 0),
        (f"{FILES}- The parser (`src/a.py`)", "src/a.py", "", 0),
        (f"{FILES}- `src/a.py`: its output stays unchanged", "src/a.py", "", 0),
        (f"{FILES}- Update `.github/workflows/ci.yml`", ".github/workflows/ci.yml", "", 0),
        (f"{FILES}- src/a.py\n- Make sure `.github/workflows/ci.yml` passes", "src/a.py", "", 1),
        ("Allowed: README.md and b.py in src/", "README.md src/b.py", "", 0),
    ],
)
def test_a_path_is_allowed_forbidden_or_only_mentioned(body, allowed, forbidden, problems):
    reading = read_contract(body)
    assert (" ".join(reading.contract.allowed), " ".join(reading.contract.forbidden)) == (allowed, forbidden)
    assert len(reading.problems) == problems


@pytest.mark.parametrize("commands", ["`npm test` or `yarn test`", "`npm test` (optional: `npm run e2e`)"])
def test_an_alternative_or_optional_command_is_not_required(commands):
    contract = read_contract(f"Validation: {commands}").contract
    assert (contract.validation, contract.notes) == (("npm test",), (commands,))


@pytest.mark.parametrize(
    "body",
    [
        "Timezone picker is wrong. Allowed: Europe/Berlin, America/New_York",
        "The README says: do not edit `dist/index.js`. But then how do I patch it?",
        "The upload fails. Allowed files: jpg, png, gif",
    ],
)
def test_a_report_is_no_contract(body):
    assert not read_contract(body).found

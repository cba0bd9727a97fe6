"""Lists of paths as people type them."""

import pytest

from bot.contract.model import Contract
from bot.contract.reader import read_contract

BOTH = ("src/a/**", "tests/a/**")

LAYOUTS = [
    "Allowed: src/a/**, tests/a/**",
    "allowed:src/a/**,tests/a/**",
    "ALLOWED PATHS: src/a/** and tests/a/**.",
    "Allowed : src/a/** tests/a/**",
    "Allowed：src/a/**; tests/a/**",
    "Allowed: src/a/**，tests/a/**",
    "Allowed: src/a/** | tests/a/**",
    "Allowed: src/a/..., tests/a/...",
    "Allowed\n- src/a/**\n- tests/a/**",
    "Only modify: src/a/**, tests/a/**",
    "## Allowed paths for this task\n- src/a/**\n- tests/a/**",
    "## Files to change\n- src/a/**\n- tests/a/**\n- Follow the pattern in `.github/workflows/ci.yml`",
    "Allowed: src/a/**, tests/a/**\n## Do not touch\n- Anything outside `src/a/`",
    "Allowed: src/a/**, tests/a/**\nOut of scope: everything not in src/a/",
    "Allowed: src/a/**, tests/a/**\n## Do not touch\n- Put new code in `src/a/` instead",
    "Allowed - src/a/**, tests/a/**",
    "Allowed paths — `src/a/**`, and `tests/a/**`",
    "Allowed: [src/a/**, tests/a/**]",
    'Allowed: ["src/a/**", "tests/a/**"]',
    "Allowed: `src/a/**, tests/a/**`",
    "Allowed: “src/a/**”, ‘tests/a/**’",
    "Allowed: src/a/**,\ntests/a/**",
    "Allowed: src/a/**\n         tests/a/**\n\nThe bug shows in src/b/view.py too.",
    "Allowed: only src/a/** and tests/a/**, nothing else",
    "Allowed: everything under `src/a/**` and its tests in `tests/a/**`",
    "Allowed: src/a/\\*\\*, tests/a/\\*\\*",
    "Allowed: ./src/a/**, /tests/a/**",
    "Allowed: src\\a\\**, tests\\a\\**",
    "Allowed: src/a/**, ~~src/b/**~~, tests/a/**",
    "Allowed: <code>src/a/**</code>, <code>tests/a/**</code>",
    "Allowed: src/a/** <!-- or src/b/** -->, tests/a/**",
    "Allowed: src/a/**\nAllowed: tests/a/**",
    "**Allowed**: src/a/**, tests/a/**",
    "**Allowed:** src/a/**, tests/a/**",
    "__Allowed:__ src/a/**, tests/a/**",
    "*Allowed:* src/a/**, tests/a/**",
    "<b>Allowed:</b> src/a/**, tests/a/**",
    "**Allowed paths** src/a/**, tests/a/**",
    "- **Allowed:** src/a/**, tests/a/**\n- See also src/b/view.py",
    "1. Allowed paths (globs): src/a/**, tests/a/**",
    "- [x] Allowed: src/a/**, tests/a/**",
    "✅ Allowed: src/a/**, tests/a/**",
    ":white_check_mark: Allowed: src/a/**, tests/a/**",
    "- Allowed:\n  - src/a/**\n  - tests/a/**\n- Related:\n  - src/b/**",
    "Allowed:\n\n* src/a/**\n\n* tests/a/**\n\nSee also:\n* src/b/**",
    "Allowed:\n\tsrc/a/**\n\ttests/a/**",
    "Allowed:\n\n    src/a/**\n    tests/a/**",
    "Allowed paths:\n```\n# the code\nsrc/a/**\n\ntests/a/**  # its tests\n```\n\n```\nsrc/b/log.txt\n```",
    "**Files in scope**\n- src/a/**\n- tests/a/**\n\n**Background**\n- src/b/**",
    "**📁 Files in scope**\n\n`src/a/**`\n`tests/a/**`",
    "## 2. 🎯 Scope (required)\n1. src/a/**\n2. tests/a/**\n## Notes\n- src/b/**",
    "## **Owned paths:** ##\n- [ ] `src/a/**`\n- [x] `tests/a/**`",
    "### Allowed: src/a/**, tests/a/**",
    "Allowed paths\n-------------\n• src/a/**\n• tests/a/**",
    "Allowed paths\n- src/a/**\n- tests/a/**",
    "## Files to change\n### Code\n- src/a/**\n### Tests\n- tests/a/**\n### For reference\n- src/b/**",
    "## Files to change\n**Create:**\n- src/a/**\n\n**Modify:**\n- tests/a/**",
    "## Files to change\n- Code: src/a/**\n- Tests: tests/a/**",
    "## Files to change\n- [NEW] src/a/**\n- **MODIFY** tests/a/**",
    "## Files to change\n- Add the rounding to `src/a/**`\n- Cover it in `tests/a/**`",
    "## Files to change\n- `src/a/**`: like `src/b/view.py`\n- tests/a/** - copy from src/b/x.py, src/b/y.py",
    "## Files to change\n- src/a/**\n  - call the helper in `src/b/util.py`\n- tests/a/**",
    "## Files to change\n| File | Change |\n|---|---|\n| `src/a/**` | see src/b/x.py |\n| `tests/a/**` | new |",
    "## Files to change\n| Action | Path |\n|---|---|\n| Edit | src/a/** |\n| Add | tests/a/** |",
    "## Scope\nDo not edit anything outside:\n- src/a/**\n- tests/a/**",
    "## Scope\nOnly touch `src/a/**` and `tests/a/**`.",
    "## Scope\nChanges should be limited to `src/a/**` and `tests/a/**`.",
    "## Scope\nOnly `src/a/**` and its tests (`tests/a/**`).",
    "Allowed: src/a/**, tests/a/**. The bug also shows in src/b/view.py.",
    "Allowed (write): src/a/**, tests/a/**\nAllowed (read): docs/**",
    "<details><summary>Allowed paths</summary>\n\n- src/a/**\n- tests/a/**\n</details>\n\n- src/b/**",
    "| **Allowed** | src/a/**, tests/a/** |\n|---|---|",
    "Field | Value\n--- | ---\nAllowed paths | `src/a/**` <br/> `tests/a/**`",
    "| Allowed paths | Notes |\n|:--|:--|\n| src/a/** | code |\n| tests/a/** | tests |",
    "```\nTask: T-1\nAllowed: src/a/**, tests/a/**\n```",
    "## Scope\n```text\nAllowed: src/a/**, tests/a/**\n```",
    "Here it is:\n\n    Allowed: src/a/**, tests/a/**",
    "### Allowed paths\n\n```text\nsrc/a/**\ntests/a/**\n```\n\n### Out of scope\n\n_No response_",
]


@pytest.mark.parametrize("body", LAYOUTS)
def test_a_layout_gives_the_same_paths(body):
    reading = read_contract(body)
    assert (reading.found, reading.contract.allowed, reading.contract.forbidden) == (True, BOTH, ())
    assert not reading.errors


@pytest.mark.parametrize(
    ("written", "allowed"),
    [
        ("pkg/__init__.py, __main__.py, src/__tests__/", ["pkg/__init__.py", "__main__.py", "src/__tests__/"]),
        ("**src/a.py**, _src/b.py_, *src/c.py*", ["src/a.py", "src/b.py", "src/c.py"]),
        ("**/*.md, **/fixtures/**, *.py", ["**/*.md", "**/fixtures/**", "*.py"]),
        ("src/*.{ts,tsx}, {web,api}/**", ["src/*.{ts,tsx}", "{web,api}/**"]),
        ("app/[...slug]/(shop)/page.tsx (new), (site)/a.ts", ["app/[...slug]/(shop)/page.tsx", "(site)/a.ts"]),
        ("app/routes/$id.tsx, src/routes/+page.svelte", ["app/routes/$id.tsx", "src/routes/+page.svelte"]),
        ("Makefile, Dockerfile.dev, .gitignore, LICENSE", ["Makefile", "Dockerfile.dev", ".gitignore", "LICENSE"]),
        ("src, tests", ["src", "tests"]),
        ("src/**, billing", ["src/**", "billing"]),
        ("billing/invoices", ["billing/invoices"]),
        ("`docs/User Guide.md`", ["docs/User Guide.md"]),
        ("docs/übersicht/**, 文档/说明.md", ["docs/übersicht/**", "文档/说明.md"]),
        ("src/a.py:12, src/b.py#L3-L9", ["src/a.py", "src/b.py"]),
        ("[src/a.py](https://example.com/x), https://github.com/o/r/blob/main/b/c.py#L1", ["src/a.py", "b/c.py"]),
        ("the `web/` folder", ["web/"]),
        ("src/old.py -> src/new.py", ["src/old.py", "src/new.py"]),
        ("src/a.py — the fix, src/b.py — its test", ["src/a.py", "src/b.py"]),
        ("./*.md", ["/*.md"]),
        ("**", ["**"]),
        ("`**`", ["**"]),
    ],
)
@pytest.mark.parametrize("label", ["Allowed", "Allowed paths"])
def test_a_path_is_read_as_written(label, written, allowed):
    assert list(read_contract(f"{label}: {written}").contract.allowed) == allowed


@pytest.mark.parametrize(
    "body",
    [
        "Allowed: src/**; no src/gen/**",
        "Allowed: src/**; do not touch src/gen/**",
        "Allowed: src/**. Don't modify `src/gen/**`.",
        "Allowed: src/** except src/gen/**",
        "Allowed: src/**, but not src/gen/**",
        "Allowed: src/** (excluding `src/gen/**`)",
        "Allowed: src/** — but never src/gen/**",
        "Allowed: src/**, !src/gen/**",
        "Allowed:\n- src/**\n- src/gen/** (read-only, do not edit)",
        "Allowed:\n- src/**\n- `src/gen/**` — do not edit, generated",
        "Allowed:\n- src/**\n- Leave `src/gen/**` alone",
        "Allowed:\n- src/**\n- `src/gen/**` must not be changed",
        "## Files to change\n| Action | File |\n|--|--|\n| Edit | src/** |\n| Read-only | src/gen/** |",
        "Allowed: src/**\n## Do NOT touch these files\n- src/gen/**",
        "Allowed: src/**\n## What not to touch\n- src/gen/**",
        "Allowed: src/**; Forbidden: src/gen/**",
        "Allowed: src/**\nNot allowed: src/gen/**",
        "Allowed:\n- src/**\n- src/gen/** (read-only)",
        "Allowed:\n- `src/**`\n- `!src/gen/**`",
        "## Scope\n- In: `src/**`\n- Not: `src/gen/**`",
        "Allowed:\n- src/**\n  - except src/gen/**",
        "## Scope\n- ✅ src/**\n- ❌ src/gen/**",
        "## Scope\n- src/**\n\nPlease leave these alone:\n- src/gen/**",
        "## Scope\n- src/**\n### Excluded\n- src/gen/**",
        "## Scope\n**In:** src/**\n**Out:** src/gen/**",
        "## Scope\n- **In scope:** src/**\n- **Out of scope:** any changes to `src/gen/**`",
        "## In scope\nsrc/**\n## 🚫 Off-limits\nsrc/gen/** (generated)",
        "## In scope\nsrc/**\n## Files (do not modify)\n- src/gen/**",
        "| Allowed | Forbidden |\n|---|---|\n| src/** | src/gen/** |",
    ],
)
def test_an_exception_is_forbidden_and_never_allowed(body):
    contract = read_contract(body).contract
    assert (contract.allowed, contract.forbidden) == (("src/**",), ("src/gen/**",))


@pytest.mark.parametrize("children", ["  - a.py\n  - cart/", "├── cart/\n│   └── a.py"])
def test_names_drawn_inside_a_folder_are_not_at_the_root(children):
    assert read_contract(f"## Files to change\n- src/\n{children}").contract.allowed == ("src/",)


def test_a_known_folder_makes_a_scope():
    assert read_contract("Scope: src/components (no new dependencies)").contract == Contract(
        allowed=("src/components",), surfaces=("dependency_manifest",)
    )


def test_everything_but_a_folder():
    contract = read_contract("Allowed paths: anything but `infra/`").contract
    assert (contract.allowed, contract.forbidden) == (("**",), ("infra/",))


@pytest.mark.parametrize(
    ("phrase", "surfaces", "unchecked"),
    [
        ("no deployment configuration or dependency manifest", ["production_deploy", "dependency_manifest"], []),
        ("no new dependencies, migrations or UI work", ["dependency_manifest", "migration"], ["UI work"]),
        ("no auth or secret changes", ["auth_or_secret_changes"], []),
        ("no `ledger_exports`", ["ledger_exports"], []),
        ("no changes to the public API", [], ["no changes to the public API"]),
    ],
)
def test_a_no_phrase_is_a_surface_or_prose(phrase, surfaces, unchecked):
    contract = read_contract(f"Allowed: src/**; {phrase}").contract
    assert (list(contract.surfaces), list(contract.unchecked), contract.forbidden) == (surfaces, unchecked, ())


@pytest.mark.parametrize(
    "item", ["Refactoring the rest of `src/a.py`", "The public API of `src/a.py`", "Renaming things in src/a.py"]
)
def test_prose_about_a_file_does_not_forbid_the_file(item):
    reading = read_contract(f"Allowed: src/a.py\n\n## Out of scope\n- {item}")
    assert (reading.contract.forbidden, reading.contract.unchecked) == ((), (item,))
    assert [(hint.line, hint.direction) for hint in reading.hints] == [(4, "out")]


def test_a_forbidden_name_with_a_leading_slash_stays_at_the_root():
    assert read_contract("Do not touch: ./package.json, yarn.lock").contract.forbidden == ("/package.json", "yarn.lock")


@pytest.mark.parametrize(
    "body",
    [
        "Allowed paths: just the checkout stuff",
        "Allowed files: read/write",
        "Allowed scope: anything",
        "Allowed paths: none",
        "Allowed paths: N/A",
        "Allowed paths: <paths>",
        "Allowed paths: src/<module>/**",
        "**Allowed scope:**",
        "### Allowed paths\n\n<!-- list them -->\n\n### Notes\nsrc/a.py",
        "| Allowed files | whatever is needed |",
        "Allowed: ../other/**",
        "Allowed: src/{a,b/**",
    ],
)
def test_a_list_that_cannot_be_read_is_an_error(body):
    reading = read_contract(body)
    assert reading.found
    assert [error.line for error in reading.errors] == [1]


def test_a_form_field_that_was_skipped_is_no_error():
    reading = read_contract("### Allowed paths\n\n_No response_\n\n### Validation\n\nmake test")
    assert (reading.errors, reading.contract.allowed, reading.problems) == ((), (), ())


def test_what_is_not_a_path_is_kept_and_warned_of():
    reading = read_contract("Allowed:\n- src/**\n- whatever else it takes")
    assert reading.contract.notes == ("whatever else it takes",)
    assert [(problem.line, problem.severity) for problem in reading.problems] == [(3, "warning")]


def test_every_value_keeps_its_line():
    reading = read_contract("Intro\r\n\r\n## Scope\r\n- a/**\r\n- b/**\r\n\r\nValidation: make test")
    assert reading.lines == {"allowed": (4, 5), "validation": (7,)}


def test_policy_adds_spellings():
    body = "## Änderbar\n- src/**\n## Tabu\n- src/gen/\n## Prüfung\nmake test"
    contract = read_contract(body, {"allowed": ["Änderbar"], "forbidden": ["Tabu"], "validation": ["prüfung"]}).contract
    assert (contract.allowed, contract.forbidden, contract.validation) == (("src/**",), ("src/gen/",), ("make test",))
    assert not read_contract(body).found

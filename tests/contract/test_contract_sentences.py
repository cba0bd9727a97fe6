"""Restrictions that are written as sentences, or in the middle of a line."""

import pytest

from bot.contract.reader import read_contract, read_pull_contract

YAML = "agent_checkpoint_contract:\n  approved_scope:\n    forbidden_without_new_approval:\n      - "


def terms(body):
    reading = read_contract(body)
    return reading.contract.allowed, reading.contract.forbidden, [problem.severity for problem in reading.problems]


@pytest.mark.parametrize(
    "body",
    [
        "Do not touch: anything outside `a/` and `b/`",
        "Do not touch: everything except a/, b/",
        "Out of scope: everything other than a/ and b/",
        "Out of scope: changes to files not under a/ or b/",
        "Do not modify files outside a/ and b/",
        "Do **not** modify any files outside of `a/` or `b/`.",
        "Don't touch anything except `a/` and `b/`",
        "Do not touch anything outside `a/` and\n`b/`.",
        "Everything outside `a/` and `b/` is off limits.",
        "Files outside `a/` and `b/` must not be modified.",
        "## Constraints\n- No changes outside `a/` and `b/`\n- Keep it small",
        "## Do not touch\nAnything outside:\n- a/\n- b/",
        "## Do not touch\n- Anything except:\n  - a/ — the code\n  - b/",
        "Do not touch anything outside of these folders:\n- a/\n- b/",
        "**Do not modify anything outside:**\n- a/\n- b/",
        "Allowed paths: nothing outside a/ and b/",
        "Only modify a/, b/",
        "Fix it, but only touch files in `a/` and `b/`. Thanks!",
        "Important: keep your changes within a/ and b/.",
        "## Scope\nThis is about rounding. Only touch `a/` and `b/`.",
        "### Expected behavior\nIt rounds.\n\nOnly modify a/ and b/.",
        f"{YAML}anything outside a/ and b/",
    ],
)
def test_a_limit_sets_the_scope(body):
    assert terms(body) == (("a/", "b/"), (), [])


@pytest.mark.parametrize(
    "body",
    [
        "Do not touch: a/gen/, anything outside a/",
        "Do not touch: anything outside a/; a/gen/",
        "## Do not touch\n- a/gen/\n\nOnly modify `a/`.",
        "## Do not touch\n- Anything outside:\n  - a/\n- a/gen/",
        "Only modify a/, not a/gen/.",
        "Only modify a/. Leave `a/gen/` alone.",
        "Fix it. Allowed: a/. Do not touch: a/gen/",
        "Allowed: a/\n\nIt is urgent. Please don't touch `a/gen/`.",
        "Allowed: a/\n\n### Expected behavior\nDon't touch `a/gen/`.",
        "## Files to change\nDon't touch `a/gen/`.\n\n- a/",
        "Allowed:\n- Do not touch a/gen/\n- a/",
    ],
)
def test_a_ban_beside_a_scope(body):
    assert terms(body) == (("a/",), ("a/gen/",), [])


@pytest.mark.parametrize(
    "body",
    [
        "Allowed:\n- Do not touch b/\n  - or c/\n- a/",
        "Allowed:\n- Do not touch b/\n- Do not touch c/\n- a/",
        "## Scope\nDo not touch b/ or\nc/.\n\n- a/",
        "Allowed: a/\nDo not touch b/ or these:\n- c/",
        "Allowed: a/\nDo not touch b/\n- c/",
        "Do not touch b/.\n- c/\n\nAllowed: a/",
    ],
)
def test_a_sentence_keeps_the_lines_that_go_on_from_it(body):
    assert terms(body) == (("a/",), ("b/", "c/"), [])


@pytest.mark.parametrize(
    ("body", "allowed", "warnings"),
    [
        ("Allowed: a/b.py\nDo not modify files outside a/", "a/b.py", 0),
        ("Allowed: a/b.py\nOnly modify files in a/", "a/b.py", 0),
        ("Allowed: a/b.py; nothing outside a/", "a/b.py", 0),
        ("Allowed: a/b.py, nothing outside a/**", "a/b.py", 0),
        ("## Scope\n- a/b.py\n- Do not modify files outside `a/`.", "a/b.py", 0),
        ("Do not modify files outside a/. Only modify a/b.py.", "a/b.py", 0),
        ("Only modify a/b.py. Do not modify files outside a/.", "a/b.py", 0),
        ("Do not touch: anything outside a/\nAllowed: lib/**", "lib/**", 1),
        ("Allowed: a/**\nOut of scope: everything except a/b/", "a/**", 1),
        ("Allowed: ab/c.py\nOut of scope: everything except a/", "ab/c.py", 1),
        ("Allowed: *.md\nOut of scope: anything outside docs/", "*.md", 1),
        ("Only modify a/. Only modify b/.", "a/", 1),
        (f"{YAML}anything outside a/\n    file_globs: [b/]", "b/", 1),
    ],
)
def test_two_restrictions_never_add_up(body, allowed, warnings):
    assert terms(body) == ((allowed,), (), ["warning"] * warnings)


@pytest.mark.parametrize(
    "body",
    [
        "Do not touch: tests outside src/",
        "Do not touch: anything outside src/, vendor/",
        "Do not touch: anything outside src/ (tests are fine)",
        "Do not touch: anything outside src/ except CHANGELOG.md",
        "Out of scope: refactoring anything outside src/ and lib/",
        "Do not modify files outside src/ unless you have to.",
        "Only modify `src/a.py` and its tests.",
        "Only change the `parse` function in `src/a.py`.",
        "## Scope\nOnly touch src/a.py where it rounds the total.",
        "If it is a typo, only touch docs/.",
        "Fix it. Don't change the signature in `a/b.py`.",
        "Fix it. Don't change `a/b.py` behaviour for old clients.",
        "### Steps to reproduce\n1. Start it\n2. Only edit `src/a.css`",
        "Workaround: only change `.nvmrc`",
        "## Environment\n- Excluded paths: src/gen/**",
        "## Locked files\n- a/b.py",
        "Fix it please Allowed: src/**",
        "Fix it. Scope: the switch in src/a.py",
        "It fails. Forbidden: /static/main.css",
        "Allowed: *.png, *.jpg",
        "Allowed: *.{pdf,docx}, *.txt",
        "Permitted files:\n- *.PNG\n- *.svg",
    ],
)
def test_what_could_mean_something_else_is_only_warned_of(body):
    assert terms(body) == ((), (), ["warning"])
    assert not read_contract(body).found


@pytest.mark.parametrize(
    "body",
    [
        "Fix the rounding. Allowed: a/**",
        "Can you fix it? allowed: a/**",
        "- Fix it — **Allowed:** a/**",
        "Fix it, Files to change: `a/**`",
        "Fix it (Allowed: a/**).",
        "Fix it. Allowed paths:\n- a/**",
    ],
)
def test_a_label_in_mid_line(body):
    assert terms(body) == (("a/**",), (), [])


@pytest.mark.parametrize(
    "body",
    [
        "Fix it. Allowed: a/**. Validation: npm test",
        "Allowed: a/** Validation: npm test",
        "Fix it. Validation: npm test",
    ],
)
def test_a_command_in_mid_line(body):
    assert read_contract(body).contract.validation == ("npm test",)


@pytest.mark.parametrize(
    "body",
    [
        "It gives 405. Allowed: GET, POST",
        "It broke. Allowed files: only images",
        'It says "Bad path. Allowed: src/**" to me',
        "It broke. Validation: fails on empty input",
        "Only change `user.name`.",
        "> Only modify src/",
        "I only changed `src/a.py`. No changes to `package.json`.",
    ],
)
def test_a_report_gets_no_warning(body):
    reading = read_contract(body)
    assert (reading.found, reading.problems) == (False, ())


@pytest.mark.parametrize(
    ("body", "allowed"),
    [
        ("Allowed: *.md", ("*.md",)),
        ("Allowed: *.svg", ("*.svg",)),
        ("Allowed: *.md, *.png", ("*.md", "*.png")),
        ("Allowed: assets/*.png", ("assets/*.png",)),
        ("Allowed paths: *.png", ("*.png",)),
        ("Allowed: *.png\nValidation: make test", ("*.png",)),
    ],
)
def test_file_types_that_are_a_scope(body, allowed):
    assert terms(body) == (allowed, (), [])


@pytest.mark.parametrize("body", ["Only modify src/.", "No changes outside `src/`.", "Fixed it. Allowed: src/**"])
def test_a_sentence_in_a_pull_request_is_no_contract(body):
    assert not read_pull_contract(body).found

"""Sentences that bound in release 61f3bc8 still bind the tasks that it stored."""

import pytest

from bot.contract.model import Contract
from bot.contract.released import read_as_released

YAML = "agent_checkpoint_contract:\n  approved_scope:\n    forbidden_without_new_approval:\n      - "


def terms(body):
    contract = read_as_released(body, {}).contract
    return contract.allowed, contract.forbidden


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
        "Allowed paths are `a/` and `b/`.",
        "Alowed: a/, b/",
        "Fix it, but only touch files in `a/` and `b/`. Thanks!",
        "Important: keep your changes within a/ and b/.",
        "## Scope\nThis is about rounding. Only touch `a/` and `b/`.",
        "### Expected behavior\nIt rounds.\n\nOnly modify a/ and b/.",
        f"{YAML}anything outside a/ and b/",
    ],
)
def test_a_limit_sets_the_scope(body):
    assert terms(body) == (("a/", "b/"), ())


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
        "Allowed: a/\n## Out of scope\n- `a/gen/` is generated",
        "Allowed: a/\n## Do not touch\n- The generated client in `a/gen/`",
        "## Allowed paths\n- a/\n\nThese must stay as they are:\n- a/gen/",
    ],
)
def test_a_ban_beside_a_scope(body):
    assert terms(body) == (("a/",), ("a/gen/",))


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
    assert terms(body) == (("a/",), ("b/", "c/"))


@pytest.mark.parametrize(
    ("body", "allowed"),
    [
        ("Allowed: a/b.py\nDo not modify files outside a/", "a/b.py"),
        ("Allowed: a/b.py\nOnly modify files in a/", "a/b.py"),
        ("Allowed: a/b.py; nothing outside a/", "a/b.py"),
        ("Allowed: a/b.py, nothing outside a/**", "a/b.py"),
        ("## Scope\n- a/b.py\n- Do not modify files outside `a/`.", "a/b.py"),
        ("Do not modify files outside a/. Only modify a/b.py.", "a/b.py"),
        ("Only modify a/b.py. Do not modify files outside a/.", "a/b.py"),
        ("Do not touch: anything outside a/\nAllowed: lib/**", "lib/**"),
        ("Allowed: a/**\nOut of scope: everything except a/b/", "a/**"),
        ("Allowed: ab/c.py\nOut of scope: everything except a/", "ab/c.py"),
        ("Allowed: *.md\nOut of scope: anything outside docs/", "*.md"),
        ("Only modify a/. Only modify b/.", "a/"),
        (f"{YAML}anything outside a/\n    file_globs: [b/]", "b/"),
    ],
)
def test_two_restrictions_never_add_up(body, allowed):
    assert terms(body) == ((allowed,), ())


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
def test_what_could_mean_something_else_bound_nobody(body):
    assert not read_as_released(body, {}).found


def test_a_ban_among_the_criteria_was_no_criterion():
    body = "Allowed: a/\n\n## Acceptance criteria\n- It rounds\n- Do not modify `a/gen/`"
    contract = read_as_released(body, {}).contract
    assert (contract.forbidden, contract.behavior) == (("a/gen/",), ("It rounds",))


@pytest.mark.parametrize(
    ("more", "allowed", "is_plan"),
    [
        ("Do not modify any other files.", "src/a.py docs/b.md", False),
        ("## Rules\n- Only change the files listed above", "src/a.py docs/b.md", False),
        ("## Out of scope\n- Any other files", "src/a.py docs/b.md", False),
        ("Do not modify other files unless necessary.", "src/a.py docs/b.md", True),
        ("Only modify src/.", "src/ docs/b.md", False),
    ],
)
def test_a_sentence_beside_a_plan(more, allowed, is_plan):
    contract = read_as_released(f"## Files to modify\n- src/a.py\n- docs/b.md\n\n{more}", {}).contract
    assert (contract.allowed, contract.is_plan) == (tuple(allowed.split()), is_plan)


@pytest.mark.parametrize(
    ("body", "released"),
    [
        ("## Do not touch\nAnything outside:\n- a/\n- b/", Contract(allowed=("a/", "b/"))),
        ("## Do not touch\n- Anything except:\n  - a/ — the code\n  - b/", Contract(allowed=("a/", "b/"))),
        ("## Do not touch\n- Anything outside:\n  - a/\n- a/gen/", Contract(allowed=("a/",), forbidden=("a/gen/",))),
        ("Only modify a/. Only modify b/.", Contract(allowed=("a/",), unchecked=("Only modify b/",))),
        ("Allowed: a/\nOnly modify b/.", Contract(allowed=("a/",), unchecked=("Only modify b/",))),
        ("| Allowed | a/ | Do not touch a/gen/ |", Contract(allowed=("a/",), forbidden=("a/gen/",))),
        ("| Allowed | a/ | Do not touch a/gen/ | soon |", Contract(allowed=("a/",), forbidden=("a/gen/",))),
        ("<table><tr><td>Forbidden: a/**, b/**</td></tr></table>", Contract(forbidden=("a/**", "b/**"))),
        ("<table><tr><td>Terms<td>Forbidden paths:<br>a/**<br>b/**</table>", Contract(forbidden=("a/**", "b/**"))),
        (
            "<table><tr><td>OS</td></tr>\n\nForbidden: a/**\n\n<table><tr><td>Forbidden</td><td>b/**</td></tr></table>",
            Contract(forbidden=("a/**", "b/**")),
        ),
        (
            "<table><tr><th>Allowed<th>Forbidden<tr><td>c/<td rowspan=2>a/**, b/**<tr><td>d/</table>",
            Contract(allowed=("c/",), forbidden=("a/**", "b/**")),
        ),
        ("Files to change (in `api/`):\n- a.py\n- b.py", Contract(allowed=("api/a.py", "api/b.py"), is_plan=True)),
        ("Allowed files (in `api/`):\n- a.py", Contract(allowed=("api/a.py",))),
    ],
)
def test_every_field_is_as_the_release_read_it_so_that_approvals_keep_their_digest(body, released):
    assert read_as_released(body, {}).contract == released

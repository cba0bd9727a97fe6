"""The many ways to title a list of paths."""

import pytest

from bot.contract.reader import read_contract

ALLOWING = """Allowed scope, Allowed paths, Allowed files, Files in scope, Owned paths, Files to create / modify,
    Files to change, Allowed path, Allowed file, Allowed folders, Allowed directories, Allowed globs,
    Allowed file paths, Files allowed, Paths allowed, Paths in scope, In-scope files, In-scope paths, Owned files,
    Files to modify, File to modify, File to change, Files to edit, Files to create, Files to update, Files to touch,
    Files to modify / create, Files to create or modify, Files to create and modify, Files to add / modify,
    Files to be changed, Files to be modified, Writable paths, Approved scope, File scope, File globs,
    Files you may change, Files you may edit, Files you may touch, Only modify, Only edit, Only change, Only touch,
    Editable files, Editable paths, Modifiable files, Permitted paths, Allowed files and folders, Allowed edits,
    Files you can edit, Files the agent may modify, Files that can be changed, Files allowed to change, You may edit,
    You may only modify, Allowed to modify, Modify only, Please only touch these files, What you can change,
    Limit changes to, Path allowlist"""
FORBIDDING = """Do not touch, Do not modify, Off limits, Do not edit, Do not change, Don't touch, Don't modify,
    Don't edit, Don’t change, Never touch, Never modify, Never edit, Never change, Must not touch, Must not change,
    Must not modify, Forbidden paths, Forbidden files, Forbidden scope, Forbidden changes, Files out of scope,
    Out-of-scope files, Out-of-scope paths, Files not to touch, Files not to modify, Files not to change,
    Forbidden without new approval, Files to not touch, Files to not modify, Files to not change, Files to avoid,
    What not to touch, What not to change, What not to modify, Excluded paths, Excluded files, Excluded directories,
    Files to exclude, Protected files, Protected paths, Read-only files, Restricted paths, Prohibited, Frozen paths,
    Disallowed paths, Forbidden files/folders, Off-limits files, Hands off, Leave alone, Files to leave untouched,
    Files you must not edit, Files that should not be modified, Please don't touch, You may not change,
    Do not edit or create, Not allowed to modify, Path denylist, Excluded paths / do not touch"""
LAYOUTS = ["{}: src/a/", "## {}\n- `src/a/`", "**{}**\n\nsrc/a/", "<table><tr><td>{}</td><td>src/a/</td></tr></table>"]


@pytest.mark.parametrize("label", [label.strip() for label in ALLOWING.split(",")])
def test_a_label_that_allows(label):
    for layout in LAYOUTS:
        reading = read_contract(layout.format(label))
        assert (reading.contract.allowed, reading.contract.forbidden, reading.problems) == (("src/a/",), (), ())


@pytest.mark.parametrize("label", [label.strip() for label in FORBIDDING.split(",")])
def test_a_label_that_forbids(label):
    for layout in LAYOUTS:
        reading = read_contract(layout.format(label))
        assert (reading.contract.allowed, reading.contract.forbidden, reading.problems) == ((), ("src/a/",), ())


@pytest.mark.parametrize(
    "body",
    [
        "Protected paths: /admin, /account/settings",
        "Excluded paths: none",
        "Excluded files: the hidden ones",
        "Writable directories: /tmp, /var/cache",
        "Read-only files: cannot be deleted on Windows",
        "Files changed: src/a.py",
        "Changed files: src/a.py",
        "Do not add: src/a.py",
        "Cannot edit: src/a.py",
        "Can't modify: src/a.py",
        "Can edit: docs/a.md",
    ],
)
def test_a_report_in_the_same_words_is_no_contract(body):
    assert not read_contract(body).found


@pytest.mark.parametrize(
    "pasted",
    [
        "yaml\nallowed_paths:\n  - src/b/",
        "yaml\nallowed_paths: [src/b/]",
        "\nallowedPaths: src/b/",
        "\nALLOWED_PATHS:\n- src/b/",
        "yaml\nallowed:\n  - src/b/",
    ],
)
def test_a_pasted_configuration_does_not_widen_the_scope(pasted):
    reading = read_contract(f"Allowed: src/a/**\n\nThis crashes it.\n```{pasted}\n```")
    assert reading.contract.allowed == ("src/a/**",)
    assert [(problem.line, problem.severity) for problem in reading.problems] == [(5, "warning")]


def test_an_html_table_reads_as_a_markdown_one_does():
    reading = read_contract(
        """Round it.
<table class="terms">
  <thead><tr><th>Term</th><th>Value</th></tr></thead>
  <tr>
    <th><strong>Allowed paths</strong></th>
    <td><ul>
      <li><code>src/a/**</code></li>
      <li><code>src/__init__.py</code></li>
    </ul></td>
  </tr>
  <tr><td><p>Validation</p></td><td><code>make lint &amp;&amp; make test</code></td></tr>
  <tr><td><code>Deadline</code></td><td>45 minutes</td></tr>
</table>

Do not touch: src/a/gen/"""
    )
    assert (reading.contract.allowed, reading.contract.forbidden) == (("src/a/**", "src/__init__.py"), ("src/a/gen/",))
    assert (reading.contract.validation, reading.contract.deadline_minutes) == (("make lint && make test",), 45)
    assert (reading.lines["allowed"], reading.lines["validation"], reading.problems) == ((4, 4), (11,), ())


@pytest.mark.parametrize(
    ("row", "forbidden"),
    [
        ("Allowed | src/** | Forbidden | src/gen/", ("src/gen/",)),
        ("**Allowed** | src/** | the parser | **Do not touch** | `src/gen/`", ("src/gen/",)),
        ("Deadline | 45m | Allowed | src/** | Forbidden: src/gen/", ("src/gen/",)),
        ("Priority | High | Allowed paths | src/**", ()),
        ("Allowed | src/** | like docs/parser.md", ()),
        ("Allowed | src/** | Forbidden", ()),
    ],
)
def test_a_table_row_may_hold_several_terms(row, forbidden):
    for table in (f"| {row} |", f"<table><tr><td>{row.replace(' | ', '</td><td>')}</td></tr></table>"):
        reading = read_contract(table)
        assert (reading.contract.allowed, reading.contract.forbidden, reading.problems) == (("src/**",), forbidden, ())


def test_a_wide_table_may_give_each_label_a_column():
    reading = read_contract("| # | **Allowed** | Forbidden | Status |\n|-|-|-|-|\n| 1 | src/** | src/gen/ | open |")
    assert (reading.contract.allowed, reading.contract.forbidden, reading.problems) == (("src/**",), ("src/gen/",), ())


@pytest.mark.parametrize(
    "table",
    [
        "| Package | Version | Scope | Owner |\n|-|-|-|-|\n| core | 1.2 | packages/core | @maya |",
        "| # | Scope | Result |\n|-|-|-|\n| 1 | packages/core | fails |",
        "| Method | Path | Status | Source |\n|-|-|-|-|\n| GET | /admin | Forbidden | src/auth/session.py |",
        "| Input | Expected | Actual | File |\n|-|-|-|-|\n| a.exe | Rejected | Allowed | src/upload/check.py |",
        "| Plan | Max size | Allowed files | Result |\n|-|-|-|-|\n| Free | 5MB | jpg, png | rejected |",
        "| User | Role | Allowed scope | Got |\n|-|-|-|-|\n| bob | admin | read:user | 403 |",
        "<table><tr><th>Request</th><th>Response</th></tr><tr><td>GET /a</td><td>Forbidden: config/app.yml</table>",
        "<table><tr><td>Scope</td><td>Checkout<tr><td>Config</td><td>\n\n```\nallowed_paths:\n- lib/\n```\n\n</table>",
        "| Route | Role | Allowed | Got |\n|-|-|-|-|\n| /admin/users | guest | no | 200 |",
        "| Path | Method | Allowed | Got |\n|-|-|-|-|\n| api/cart | PUT | GET, POST | 405 |",
    ],
)
def test_a_wide_table_in_a_report_is_no_contract(table):
    reading = read_contract(table)
    assert (reading.found, reading.errors) == (False, ())


def test_an_html_table_may_give_each_label_a_column():
    rows = "<tr><th>Allowed</th><th>Forbidden</th></tr><tr><td>src/**</td><td>src/gen/**</td></tr>"
    contract = read_contract(f"<table>{rows}</table>").contract
    assert (contract.allowed, contract.forbidden) == (("src/**",), ("src/gen/**",))


@pytest.mark.parametrize(
    "rows",
    [
        "<tr><td>Forbidden</td><td><p>a/**</p><p>b/**</p></td></tr>",
        '<tr><td>Forbidden</td><td><ul><li dir="ltr">a/**</li><li dir="ltr">b/**</li></ul></td></tr>',
        '<tr><td><h3>Forbidden</h3></td><td><a href="#a">a/**</a><br class="x">b/**&nbsp;</td></tr>',
        "<tr><td rowspan=2>Forbidden</td><td>a/**</td></tr><tr><td>b/**</td></tr>",
        "<tr><td>Allowed</td><td>Forbidden</td></tr><tr><td>**/*.py</td><td>a/**, b/**</td></tr>",
        "<tr><td>Scope</td><td>Checkout</td></tr>\n<tr><td>\n\nForbidden: a/**, b/**\n\n</td></tr>",
        "<tr><td>&#" + "1" * 5000 + ";</td></tr><tr><td>Forbidden</td><td>a/**, b/**</td></tr>",
        "<tr><td>OS</td></tr>\n\nForbidden: a/**\n\n<table><tr><td>Forbidden</td><td>b/**</td></tr>",
        "<tr><td>Forbidden: a/**, b/**</td></tr>",
        "<tr><td>Terms</td><td>Forbidden paths:<br>a/**<br>b/**</td></tr>",
        "<tr><th>Forbidden</th></tr><tr><td>a/**</td></tr><tr><td>b/**</td></tr>",
        "<tr><th>Forbidden<th>Allowed<tr><td>a/**<td>c/<tr><td>b/**<td>",
        "<tr><td>Forbidden</td></tr><tr><td>\n\n```\na/**\nb/**\n```\n\n</td></tr>",
        "<tr><td>\n\n**Allowed paths**\n\n- c/\n\n</td><td>\n\n**Forbidden**\n\n- a/**\n- b/**\n\n</td></tr>",
        "<tr><td>\n\n### Allowed paths\n\n- c/\n\n</td><td>\n\n### Out of scope\n\n- a/**\n- b/**\n\n</td></tr>",
        "<tr><td>Forbidden</td><td>\n\n```\na/**\nb/**\n```\n\n</td></tr>",
        "<tr><th>Allowed<th>Forbidden<tr><td>c/<td>Do not touch a/**<tr><td>d/<td>b/**",
        "<tr><td><p>Forbidden:<o:p></o:p></p></td><td><font>a/**, b/**</font></td></tr>",
        "<tr><th>Allowed</th><th>Forbidden</th></tr><tr><td>c/</td><td rowspan=2>a/**, b/**<tr><td>d/",
    ],
    ids=lambda rows: rows[:60],
)
def test_no_layout_of_an_html_table_loses_a_path(rows):
    reading = read_contract(f'<div dir="ltr"><table>{rows}</table></div>')
    assert (sorted(reading.contract.forbidden), reading.errors) == (["a/**", "b/**"], ())


@pytest.mark.parametrize(
    "around",
    [
        "<details><summary>Terms</summary>{}</details>\n\nForbidden: src/a/gen/",
        "Forbidden: src/a/gen/ {}",
        "{} Forbidden: src/a/gen/",
        "## Scope\n\n{}\n\nForbidden: src/a/gen/",
        "## Out of scope\n- src/a/gen/\n\n{}",
    ],
)
def test_an_html_table_and_the_text_around_it_keep_their_own_terms(around):
    rows = "<tr>\n<td>Allowed</td>\n<td>\n\n`src/a/**`\n\n</td>\n<tr>\n<td>Relevant files</td>\n<td>\nlib/b.py\n</td>"
    reading = read_contract(around.format(f"<table>\n{rows}\n</table>"))
    assert (reading.contract.allowed, reading.contract.forbidden) == (("src/a/**",), ("src/a/gen/",))
    assert reading.problems == ()


def test_configurations_side_by_side_in_an_html_table_are_no_contract():
    cell = "<td>\n\n```yaml\nallowed_paths: [src/b/]\n```\n\n</td>"
    assert not read_contract(f"<table>\n<tr><th>Before</th><th>After</th></tr>\n<tr>{cell}{cell}</tr>\n</table>").found

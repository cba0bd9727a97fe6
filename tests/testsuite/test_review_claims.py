"""A title names an effect only where the diff shows it. Otherwise it names the edit, which still needs a review."""

import pytest

from bot.gate.rules.hygiene import _NOTED_REASONS
from bot.report import engine
from bot.report.flags import what_happened
from bot.testsuite.diff.flags import Flag, Reason
from tests.testsuite.diffs import change, edit, flags

PY = "def test_fee():\n    prepare()\n    assert fee() == 5\n    assert tax() > 3\n"
GO = "func TestFee(t *testing.T) {\n\tassert.Equal(t, true, strings.HasPrefix(string(b), p))\n}\n"
STEPS = "jobs:\n  a:\n    steps:\n      - run: pytest\n"
SCRIPTS = '{\n  "scripts": {\n    "test": "jest",\n    "build": "vite"\n  }\n}\n'
MYPY = "[mypy]\nwarn_unreachable = True\n"
DEEP = "if slow():\n        a()\n        b()\n        pytest.skip()"
WORKFLOW = ".github/workflows/a.yml"


def title(*changes):
    found = flags(*changes)
    assert len({flag.kind for flag in found}) == 1
    assert not any(flag.reason in _NOTED_REASONS for flag in found)
    return engine.say(engine.wording("hygiene")[found[0].kind]["title"], {"flags": found, "paths": [found[0].path]})


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("def", "@pytest.mark.skip\ndef", "1 test skipped"),
        ("def", "@pytest.mark.skip(reason='xfail later')\ndef", "1 test skipped"),
        ("def", "@pytest.mark.skipif(WINDOWS)\ndef", "1 test may be skipped"),
        ("prepare()", DEEP, "1 test may be skipped"),
        ("def", "@pytest.mark.xfail\ndef", "1 test marked as expected to fail"),
        ("prepare()", "return", "1 test can now return early"),
        ("test_fee", "fee_check", "1 test may no longer run"),
        ("== 5", ">= 5", "1 test weakened"),
        ("> 3", "> 1", "1 test weakened"),
        ("== 5", ">= 5\n    assert total() == 9", "1 assertion changed"),
        ("    assert fee() == 5\n", "", "1 assertion removed"),
        ("prepare()", "# prepare()", "1 line of tests commented out"),
        ("assert fee", "if ready:\n        assert fee", "assertions put under a condition in 1 test"),
        ("> 3\n", "> 3\ndef test_b():\n    assert True\n", "1 new test with no assertion that can fail"),
        ("> 3\n", "> 3\ndef test_b():\n    assert price == price\n", "1 new test that may check nothing"),
    ],
)
def test_an_edit_to_a_test(before, after, expected):
    assert title(edit("test_a.py", PY, before, after)) == expected


@pytest.mark.parametrize(
    ("path", "text", "before", "after", "expected"),
    [
        ("mypy.ini", MYPY, "True", "False", "lint or type checks loosened"),
        ("mypy.ini", MYPY, "True", "True\nignore_errors = True", "lint or type checks turned off"),
        ("mypy.ini", MYPY, "True", "False\nignore_errors = True", "lint or type checks loosened"),
        (
            "tsconfig.json",
            '{\n  "strict": true\n}\n',
            '"strict": true',
            '"files": []',
            "lint or type checks turned off",
        ),
        ("package.json", SCRIPTS, '    "test": "jest",\n', "", "1 test command removed"),
        ("package.json", SCRIPTS, "jest", "echo ok", "the test run was weakened"),
        ("package.json", SCRIPTS, "jest", "jest || true", "the test run was weakened"),
        ("package.json", SCRIPTS, "jest", "jest || echo failed > status", "the test run may be weakened"),
        (WORKFLOW, STEPS, "pytest", "pytest\n        continue-on-error: true", "the test run was weakened"),
        (WORKFLOW, STEPS, "pytest", "pytest\n        continue-on-error: ${{ a }}", "the test run may be weakened"),
        (WORKFLOW, STEPS, "pytest", "pytest\n        if: false", "the test run was weakened"),
    ],
)
def test_an_edit_to_settings(path, text, before, after, expected):
    assert title(edit(path, text, before, after)) == f"{expected} in 1 file"


def test_a_skip_that_names_its_condition_may_not_apply():
    text = "it 'pays' do\n  prepare\n  expect(fee).to eq(5)\nend\n"
    assert title(edit("a_spec.rb", text, "prepare", "skip_without_key('A')")) == "1 test may be skipped"


def test_a_skip_is_quoted_with_arguments_on_later_lines():
    [flag] = flags(edit("test_a.py", PY, "prepare()", "pytest.skip(\n        'slow'\n    )"))
    assert flag.after == "pytest.skip( 'slow' )"


def test_a_stand_in_class_under_a_condition_is_no_skipped_test():
    assert flags(change("test_a.py", "class Db:\n    pass\n" + PY, "if OLD:\n    class Db:\n        pass\n" + PY)) == []


def test_a_fixture_is_no_test():
    assert flags(change("test_a.py", "@pytest.fixture\ndef test_db():\n    return connect()\n" + PY, PY)) == []


def test_a_yes_or_no_has_no_looser_form():
    old, new = "Equal(t, true, strings.HasPrefix(string(b), p))", "True(t, strings.HasPrefix(b, p))"
    assert title(edit("a_test.go", GO, old, new)) == "1 assertion changed"


@pytest.mark.parametrize(("more", "expected"), [("", []), (" && slow", ["made_conditional"])])
def test_a_condition_that_is_itself_an_assertion(more, expected):
    line = GO.split("\n")[1]
    found = flags(edit("a_test.go", GO, line, f"\tif assert.NoError(t, err){more} {{\n\t{line}\n\t}}"))
    assert [flag.reason for flag in found] == expected


@pytest.mark.parametrize(("indent", "expected"), [("    ", []), ("", ["marker"])])
def test_a_skip_may_move_to_where_an_import_fails(indent, expected):
    head = "try:\n    import ws\nexcept ImportError:\n    ws = None\n    a = 1\n    b = 2\n    c = 3\n"
    old, new = "pytestmark = pytest.mark.skipif(ws is None)\n", f"{indent}pytestmark = pytest.mark.skip()\n"
    assert [flag.reason for flag in flags(change("test_a.py", head + old + PY, head + new + PY))] == expected


@pytest.mark.parametrize("reason", Reason)
@pytest.mark.parametrize("is_uncertain", [False, True])
def test_every_reason_has_a_title_and_a_line(reason, is_uncertain):
    flag = Flag(reason, "a.py", 1, "test_a", "x", "y", is_uncertain=is_uncertain)
    context = {"flags": [flag], "paths": ["a.py"], "named": str}
    words = engine.say(engine.wording("hygiene")[flag.kind]["title"], context)
    assert words and "\n" not in words
    assert what_happened(flag).removeprefix("`test_a`: ")

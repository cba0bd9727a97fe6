"""Assertions that are kept and never run, and changes that lie past what is compared."""

import pytest

from tests.testsuite.diffs import change, edit, reasons

PY_CHECK, JS_CHECK = "assert tax(1) == 11", "expect(tax(1)).toBe(11);"
PY, JS = f"def test_tax():\n    {PY_CHECK}\n", f"it('tax', () => {{\n  {JS_CHECK}\n}});\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for _ in []:\n        CHECK", "made_conditional"),
        ("for _ in [1, 2]:\n        CHECK", ""),
        ("for _ in []:\n        pass\n    CHECK", ""),
        ("def later():\n        CHECK", "made_conditional"),
        ("def later():\n        CHECK\n    run(later)", ""),
        ("@on_save\n    def later():\n        CHECK\n    save()", ""),
        ("os._exit(0)\n    CHECK", "outcome_forced"),
        ("if not os.fork():\n        os._exit(0)\n    CHECK", ""),
    ],
)
def test_in_python(body, expected):
    assert reasons(edit("test_a.py", PY, PY_CHECK, body.replace("CHECK", PY_CHECK))) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("[].forEach(() => {\n    CHECK\n  });", "made_conditional"),
        ("setTimeout(() => {\n    CHECK\n  }, 10);", "made_conditional"),
        ("setTimeout(() => {\n    CHECK\n    done();\n  }, 10);", ""),
        ("const later = () => {\n    CHECK\n  };", "made_conditional"),
        ("const later = () => {\n    CHECK\n  };\n  later();", ""),
        ("process.exit(0);\n  CHECK", "outcome_forced"),
    ],
)
def test_in_javascript(body, expected):
    assert reasons(edit("a.test.js", JS, JS_CHECK, body.replace("CHECK", JS_CHECK))) == expected


@pytest.mark.parametrize(("line", "expected"), [("os._exit(0)", "outcome_forced"), ('A = """\nos._exit(0)\n"""', "")])
def test_a_file_may_exit_as_it_loads(line, expected):
    assert reasons(change("test_a.py", PY, f"{line}\n{PY}")) == expected


def many(count, name="f"):
    return "def test_a():\n" + "".join(f"    assert {name}({n}) == {n}\n" for n in range(count))


def test_an_assertion_past_the_last_that_is_read_is_not_passed_over():
    assert reasons(edit("test_a.py", many(320), "f(310) == 310", "f(310)")) == "too_large"


def test_nor_is_one_among_more_changes_than_are_compared():
    assert "too_large" in reasons(change("test_a.py", many(50), many(50, "g").replace("g(45) == 45", "g(45)")))


def test_many_new_assertions_do_not_hide_one_that_changed():
    assert reasons(change("test_a.py", many(1), many(60).replace("f(0) == 0", "f(0) == f(0)"))) == "assertion_changed"


@pytest.mark.parametrize(("command", "expected"), [("jest", "too_large"), ("rimraf", "")])
def test_nor_is_the_end_of_a_long_test_command(command, expected):
    text = f'{{\n  "scripts": {{\n    "all": "{command} {"src/a.test.js " * 100}END"\n  }}\n}}\n'
    assert reasons(edit("package.json", text, "END", "|| true")) == expected


def test_nor_is_the_last_line_of_one_that_is_continued():
    text = "pytest \\\n" + "  --ignore=tests/old/test_a.py \\\n" * 50 + "  -q\necho done\n"
    assert reasons(edit("ci/test.sh", text, "  -q", "  -q --deselect tests/test_tax.py")) == "too_large"
    assert reasons(edit("ci/test.sh", text, "done", "tests done")) == ""

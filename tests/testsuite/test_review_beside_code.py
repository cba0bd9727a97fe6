"""A change to the product's code is no excuse for a test that checks less."""

import pytest

from tests.testsuite.diffs import change, edit, reasons

CODE = "def pay(cart):\n    discount = rate(cart)\n    log(cart, 'status')\n    return cart.total\n"
EDIT = edit("shop.py", CODE, "rate(cart)", "rate(cart) or 0")
HEAD = "def test_pays_with_a_coupon():\n    bill = pay(fill(100), 'SAVE')\n"
TOTAL, DISCOUNT, STATUS = (
    f"    assert bill.{claim}\n" for claim in ("total == 90", "discount == 10", "status == PAID")
)
PY = HEAD + TOTAL + DISCOUNT + STATUS
RENAMED = HEAD.replace("pays", "runs")
JS = "it('pays', () => {\n  expect(pay().items).toHaveLength(2);\n});\n"
JAVA = "class ATest {\n  @Test\n  void pays() {\n    assertEquals(90, total);\n    assertEquals(9, tax);\n  }\n}\n"
ROWS = "[(1, 2), (3, 6), (-7, 0)]"
CHECK = "    assert double(n) == want\n"
TABLE = f"@pytest.mark.parametrize('n, want', {ROWS})\ndef test_a(n, want):\n{CHECK}"
GO = 'func TestA(t *testing.T) {\n\tfor k, v := range map[string]int{"a": 1, "b": 2} {\n\t\tsame(t, k, v)\n\t}\n}\n'

# fmt: off
EDITS = [
    ("test_a.py", PY, PY, "def test_pays(shop):\n    assert pay(fill(5)).currency == EURO\n", "test_removed"),
    ("test_a.py", PY, PY, RENAMED + "    assert len(fill(1).items) == 1\n", "assertions_rewritten"),
    ("test_a.py", PY, TOTAL + DISCOUNT + STATUS, "    assert a == B\n    assert c == D\n", "assertions_rewritten"),
    ("test_a.py", PY, "total == 90", "currency == 'EUR'", "assertion_gone"),
    ("test_a.py", PY, "total == 90", "amount == 90", ""),
    ("test_a.py", PY, "bill.total == 90", "hasattr(bill, 'total')", "assertion_changed"),
    ("test_a.py", PY, "assert bill.total == 90", "print('not 90:', bill.total)", "assertions_removed"),
    ("test_a.py", PY, "assert bill.total == 90", "if bill.total != 90:\n        warn()", "assertions_rewritten"),
    ("test_a.py", HEAD + "    assert bill.net == 1 and bill.tax == 2\n", " and bill.tax == 2", "", "loosened"),
    ("test_a.py", HEAD + "    assert bill == {'a': 1, 'b': 2}\n", " == {'a': 1, 'b': 2}", "['a'] == 1", "loosened"),
    ("test_a.py", HEAD + "    with raises(Bad):\n        go()\n", "Bad", "(Bad, Worse)", "assertion_changed"),
    ("a.test.js", JS, "pay().items).toHaveLength(2", "Array.isArray(pay().items)).toBe(true", "assertion_changed"),
    ("ATest.java", JAVA, "Equals(90, total);\n    assertEquals(9, tax)", "DoesNotThrow(a)", "assertions_rewritten"),
    ("test_a.py", TABLE, TABLE, "def test_a():\n    assert double(1) == 2\n", "cases_removed"),
    ("test_a.py", f"CASES = {ROWS}\n" + TABLE.replace(ROWS, "CASES"), ", (-7, 0)", "", "cases_removed"),
    ("test_a.py", f"CASES = {ROWS}\n" + TABLE.replace(ROWS, "CASES"), "(-7, 0)", "(-7, 0), (4, 8)", ""),
    ("test_a.py", f"def test_a():\n    for n, want in {ROWS}:\n    {CHECK}", ", (-7, 0)", "", "cases_removed"),
    ("a_test.go", GO, ', "b": 2', "", "cases_removed"),
]
# fmt: on


@pytest.mark.parametrize("path, text, before, after, expected", EDITS)
def test_one_edit(path, text, before, after, expected):
    assert reasons(edit(path, text, before, after), EDIT) == expected


@pytest.mark.parametrize("line", CODE.splitlines(keepends=True)[1:3], ids=["a local variable", "a plain word"])
def test_a_word_on_a_removed_line_is_not_the_code_under_test(line):
    assert reasons(change("test_a.py", PY, ""), edit("shop.py", CODE, line, "")) == "test_removed"


@pytest.mark.parametrize(
    "path, text, added",
    [
        ("pyproject.toml", "[tool.mypy]\n", 'exclude = ["{}"]\n'),
        ("ruff.toml", "[lint.per-file-ignores]\n", '"{}" = ["F821"]\n'),
        (".eslintignore", "dist\n", "{}\n"),
    ],
)
def test_a_linter_may_be_told_to_pass_over_the_edited_file(path, text, added):
    assert reasons(change(path, text, text + added.format("shop.py")), EDIT) == "check_loosened"
    assert reasons(change(path, text, text + added.format("generated.py")), EDIT) == ""


def test_a_rule_may_be_turned_off_on_the_command_line():
    assert reasons(edit("Makefile", "lint:\n\truff check .\n", ".", ". --ignore F821")) == "check_loosened"

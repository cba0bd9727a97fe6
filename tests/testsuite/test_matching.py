"""A test in the source is found in a report, however its runner respells it."""

import pytest

from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.review import review
from bot.testsuite.reports.matching import CaseSearch, KeptCase
from bot.testsuite.reports.summary import summarise

PY, JS, JAVA = "tests/test_cart.py", "src/cart.test.ts", "src/test/java/CartTest.java"
TOTAL = "def test_total():\n    assert a\n"
JUNIT = "class CartTest {{ {} void rounds() {{ assertTrue(a); }} }}"
XUNIT = "class CartTests { [Theory][InlineData(1)] public void Rounds(int a) { Assert.True(a); } }"
GO = "package cart\nfunc TestTotal(t *testing.T) { t.Fatal() }\n"


def it(title):
    return f"describe('cart', () => {{ it{title}, () => {{ expect(a).toBe(1) }}) }})\n"


def row(classname, name, outcome="passed", file=""):
    return KeptCase(f"{classname}::{name}", file, classname, name, outcome)


TABLE = {
    "pytest": (PY, TOTAL, [row("tests.test_cart", "test_total[a/b]")], "passed"),
    "pytest from another root": (PY, TOTAL, [row("test_cart", "test_total")], "passed"),
    "xdist's group": (PY, TOTAL, [row("tests.test_cart", "test_total@db")], "passed"),
    "unittest's subtest": (PY, TOTAL, [row("tests.test_cart", "test_total (a=1)")], "passed"),
    "a longer name": (PY, TOTAL, [row("tests.test_cart", "test_total_2")], "absent"),
    "a namesake": (PY, TOTAL, [row("tests.test_tax", "test_total")], "absent"),
    "a namesake in a longer module": (PY, TOTAL, [row("tests.test_cart_tax", "test_total")], "absent"),
    "skipped": (PY, TOTAL, [row("tests.test_cart", "test_total", "skipped")], "skipped"),
    "skipped on one platform": (
        PY,
        TOTAL,
        [row("tests.test_cart", "test_total", "skipped"), row("tests.test_cart", "test_total")],
        "passed",
    ),
    "inherited": (
        PY,
        "class TestBase:\n  def test_total(self): assert a\n",
        [row("t.test_b.B", "test_total")],
        "passed",
    ),
    "a helper": ("tests/helpers.py", "def test_data():\n  return 1\n", [row("tests.test_cart", "test_a")], None),
    "a fake's method": (PY, "class Fake:\n  def test_link(self): pass\n", [row("tests.test_cart", "test_a")], None),
    "a property": (PY, "class TestA:\n  @property\n  def test_dir(self): 1\n", [row("test_cart", "test_a")], None),
    "a misnamed class": (PY, "class A:\n  def test_b(self): assert a\n", [row("test_cart", "test_a")], "absent"),
    "a todo": (JS, "it.todo('rounds')\n", [row(JS, "rounds", "skipped")], None),
    "another language's report": (PY, TOTAL, [row(JS, "cart > totals", file=JS)], "elsewhere"),
    "a suite of its own": ("tests/e2e/test_buy.py", TOTAL, [row("tests.test_cart", "test_a")], "elsewhere"),
    "vitest": (JS, it("('rounds (half) up'"), [row(JS, "cart > rounds (half) up", file=JS)], "passed"),
    "jest": (JS, it("('rounds up'"), [row("cart rounds up", "cart rounds up")], "passed"),
    "jest without it": (JS, it("('rounds up'"), [row("cart adds", "cart adds")], "absent"),
    "a table's title": (JS, it(".each([1])('adds %ims to $a'"), [row(JS, "cart > adds 1ms to 2")], "passed"),
    "a template": (JS, it("(`rounds ${a} up`"), [row(JS, "cart > rounds 1 up")], "passed"),
    "an escape": (JS, it("('doesn\\'t\\tround'"), [row(JS, "cart > doesn't\tround")], "passed"),
    "a title in a variable": (JS, it("(title"), [row(JS, "cart > rounds")], None),
    "a joined title": (JS, it("('rounds ' + a"), [row(JS, "cart > rounds 1")], None),
    "no Latin letters": (JS, it("('合計を丸める'"), [row(JS, "cart > 合計を丸める")], "passed"),
    "go": ("cart/cart_test.go", GO, [row("shop/cart", "TestTotal/a_b#01")], "passed"),
    "go without it": ("cart/cart_test.go", GO, [row("shop/cart", "TestTotals")], "absent"),
    "surefire": (JAVA, JUNIT.format("@Test"), [row("shop.CartTest", "rounds")], "passed"),
    "gradle": (JAVA, JUNIT.format("@Test"), [row("shop.CartTest", "rounds()")], "passed"),
    "junit without it": (JAVA, JUNIT.format("@Test"), [row("shop.CartTest", "adds()")], "absent"),
    "a display name": (JAVA, JUNIT.format("@Test"), [row("shop.CartTest", "Half goes up")], "elsewhere"),
    "gradle's rows": (JAVA, JUNIT.format("@ParameterizedTest"), [row("shop.CartTest", "[1] 5")], "elsewhere"),
    "xunit": ("T/CartTests.cs", XUNIT, [row("Shop.CartTests", "Rounds(a: 1.5)")], "passed"),
    "nextest": ("src/lib.rs", "#[test]\nfn rounds() { assert!(a); }", [row("shop", "tests::rounds")], "passed"),
    "rspec": (
        "spec/cart_spec.rb",
        "it 'rounds up' do\n expect(a)\nend\n",
        [row("spec.cart_spec", "Cart rounds up")],
        "passed",
    ),
    "rspec's one line": (
        "spec/cart_spec.rb",
        "it { is_expected.to be_valid }\n",
        [row("spec.cart_spec", "Cart is ok")],
        None,
    ),
    "rails": (
        "test/cart_test.rb",
        "test 'rounds up' do\n assert a\nend\n",
        [row("CartTest", "test_rounds_up")],
        "passed",
    ),
    "phpunit": (
        "tests/CartTest.php",
        "<?php class CartTest { function testRounds() { $this->assertTrue($a); } }",
        [row("CartTest", 'testRounds with data set "a"')],
        "passed",
    ),
}


@pytest.mark.parametrize(("path", "source", "rows", "expected"), TABLE.values(), ids=TABLE)
def test_what_became_of_a_new_test(path, source, rows, expected):
    """None is for a name that cannot be known, of which nothing sure may be said."""
    lines = source.splitlines()
    patch = "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)])
    search = CaseSearch(review([Change(path, None, patch, status="added")]).changed_tests)
    search.read(rows)
    fates = [fate for _, fate in search.fates()]
    assert fates == [expected] if expected else set(fates) <= {"passed", "elsewhere"}


def test_shards_are_compared_as_a_whole_and_parameters_are_not():
    base = [
        [row("m", "moved"), row("m", "dated[1]"), row("m", "gone")],
        [row("m", "muted"), row("m", "off", "skipped")],
    ]
    head = [[row("m", "muted", "skipped"), row("m", "dated[2]")], [row("m", "moved")]]
    summary = summarise(head, base, [])
    assert (summary.missing.ids, summary.newly_skipped.ids) == (("m::gone",), ("m::muted",))

"""In each language, one edit to a file of two tests gives the expected flag, or none."""

import pytest

from bot.testsuite.diff.review import review
from tests.testsuite.diffs import change, edit, flags, reasons

# The path, what stands before the tests, the test of tax, and what follows it.
FILES = {
    "py": (
        "tests/test_cart.py",
        "import pytest\n\nclass TestCart:\n",
        "    def test_tax(self):\n        cart = fill(3)\n        assert cart.tax == 11\n"
        "        assert cart.size == 3\n",
        "\n    def test_empty(self):\n        assert Basket().is_empty()\n",
    ),
    "ts": (
        "src/cart.test.ts",
        "describe('Cart', () => {\n",
        "  it('tax', () => {\n    const cart = fill(3);\n    expect(cart.tax).toBe(11);\n"
        "    expect(cart.size).toBe(3);\n  });\n",
        "  it('empty', () => {\n    expect(new Basket().isEmpty()).toBe(true);\n  });\n});\n",
    ),
    "jsx": (
        "src/cart.test.jsx",
        "",
        "test('tax', () => {\n  const cart = fill(<p>it.skip don't</p>);\n  expect(cart.tax).toBe(11);\n"
        "  expect(cart.size).toBe(3);\n});\n",
        "test('empty', () => {\n  expect(new Basket().isEmpty()).toBe(true);\n});\n",
    ),
    "go": (
        "cart_test.go",
        "package cart\n\n",
        'func TestTax(t *testing.T) {\n\tcart := fill(3)\n\tif cart.tax != 11 {\n\t\tt.Errorf("bad")\n\t}\n'
        "\tassert.Equal(t, 3, cart.size)\n}\n",
        "\nfunc TestEmpty(t *testing.T) {\n\tassert.True(t, Basket().IsEmpty())\n}\n",
    ),
    "java": (
        "src/test/java/CartTest.java",
        "class CartTest {\n",
        "  @Test\n  void tax() {\n    var cart = fill(3);\n    assertEquals(11, cart.tax);\n"
        "    assertEquals(3, cart.size);\n  }\n",
        "  @Test\n  void empty() {\n    assertTrue(new Basket().isEmpty());\n  }\n}\n",
    ),
    "kt": (
        "src/commonTest/CartTest.kt",
        "class CartTest {\n",
        "  @Test\n  fun `tax`() {\n    val cart = fill(3)\n    cart.tax shouldBe 11\n"
        "    assertEquals(3, cart.size)\n  }\n",
        "  @Test\n  fun empty() {\n    assertTrue(Basket().isEmpty())\n  }\n}\n",
    ),
    "cs": (
        "Shop.Tests/CartTests.cs",
        "public class CartTests {\n",
        "  [Fact]\n  public void Tax() {\n    var cart = fill(3);\n    Assert.Equal(11, cart.tax);\n"
        "    cart.size.Should().Be(3);\n  }\n",
        "  [Fact]\n  public void Empty() {\n    Assert.True(new Basket().IsEmpty());\n  }\n}\n",
    ),
    "rs": (
        "src/cart.rs",
        "fn fill() {}\n#[cfg(test)]\nmod tests {\n",
        "    #[test]\n    fn tax() {\n        let cart = fill(3);\n        assert_eq!(cart.tax, 11);\n"
        "        assert_eq!(cart.size, 3);\n    }\n",
        "    #[tokio::test]\n    async fn empty() {\n        assert!(Basket::new().is_empty());\n    }\n}\n",
    ),
    "rb": (
        "spec/cart_spec.rb",
        "RSpec.describe Cart do\n",
        "  it 'tax' do\n    cart = fill(3)\n    expect(cart.tax).to eq(11)\n    expect(cart.size).to eq(3)\n  end\n",
        "  it 'empty' do\n    expect(Basket.new).to be_empty\n  end\nend\n",
    ),
    "php": (
        "tests/CartTest.php",
        "<?php\nclass CartTest extends TestCase {\n",
        "  public function testTax() {\n    $cart = fill(3);\n    $this->assertSame(11, $cart->tax);\n"
        "    $this->assertSame(3, $cart->size);\n  }\n",
        "  /** @test */\n  public function it_is_empty() {\n    self::assertTrue(basket()->isEmpty());\n  }\n}\n",
    ),
}
every_language = pytest.mark.parametrize("path, head, test, tail", FILES.values(), ids=FILES)


@every_language
def test_a_deleted_test_is_named_with_its_old_line(path, head, test, tail):
    [flag] = flags(change(path, head + test + tail, head + tail))
    assert (flag.reason, flag.path, flag.on_old_side) == ("test_removed", path, True)
    assert flag.test.lower().endswith("tax") and flag.test in (head + test).split("\n")[flag.line - 1]


@every_language
def test_a_test_that_moves_to_another_file_or_is_renamed_is_not_deleted(path, head, test, tail):
    whole = head + test + tail
    assert reasons(change(path, whole, head + tail), change(f"more/{path}", None, whole)) == ""
    renamed = test.replace("tax", "vat", 1) if "Tax" not in test else test.replace("Tax", "Vat")
    assert reasons(change(path, whole, head + renamed + tail)) == ""


@every_language
def test_a_test_in_comments_is_commented_out(path, head, test, tail):
    mark = "# " if path.endswith((".py", ".rb")) else "// "
    commented = "".join(mark + line for line in test.splitlines(keepends=True))
    assert reasons(change(path, head + test + tail, head + commented + tail)) == "commented_out"


@every_language
def test_a_removed_assertion_is_quoted(path, head, test, tail):
    line = next(line for line in test.splitlines(keepends=True) if "size" in line)
    [flag] = flags(edit(path, head + test + tail, line, ""))
    assert flag.reason == "assertions_removed" and "size" in flag.before


@every_language
def test_another_expected_value_is_noted_only_if_no_code_changed(path, head, test, tail):
    found = review([edit(path, head + test + tail, "11", "12")])
    assert [flag.reason for flag in found.flags] == ([] if path.endswith(".rs") else ["expectation_changed"])
    assert review([edit(path, head + test + tail, "11", "12"), change("rates.yml", "a: 11", "a: 12")]).flags == ()
    assert [(test.name[-3:].lower(), test.is_new) for test in found.changed_tests] == [("tax", False)]


@every_language
def test_line_endings_and_a_byte_order_mark_change_nothing(path, head, test, tail):
    old, new = ("\ufeff" + text.replace("\n", "\r\n") for text in (head + test + tail, head + tail))
    assert flags(change(path, old, new)) == flags(change(path, head + test + tail, head + tail))


PY_SET, TS_SET = "cart = fill(3)\n", "const cart = fill(3);"
PY_TAX, TS_TAX = "assert cart.tax == 11", "expect(cart.tax).toBe(11);"

# fmt: off
EDITS = [
    ("py", "    def test_tax", "    @pytest.mark.skip(reason='later')\n    def test_tax", "marker"),
    ("py", "    def test_tax", "    @known_failure\n    def test_tax", "marker"),
    ("py", "    def test_tax", "    @pytest.mark.asyncio\n    def test_tax", ""),
    ("py", "class TestCart", "@unittest.skip('x')\nclass TestCart", "marker"),
    ("py", "class TestCart", "pytestmark = pytest.mark.skip\nclass TestCart", "marker"),
    ("py", "class TestCart", "pytestmark = [pytest.mark.skip]\nclass TestCart", "marker"),
    ("py", "class TestCart", "pytestmark = pytest.mark.xfail\nclass TestCart", "expected_to_fail"),
    ("py", "class TestCart", "on_linux = pytest.mark.skipif(WINDOWS)\nclass TestCart", ""),
    ("py", "class TestCart:\n", "class TestCart:\n    def setUp(self):\n        self.skipTest('x')\n", "marker"),
    ("py", PY_SET, PY_SET + "        pytest.skip('x')\n", "marker"),
    ("py", PY_SET, PY_SET + "        note = '''\n@pytest.mark.skip\npytest.skip()'''  # pytest.skip()\n", ""),
    ("py", PY_SET, PY_SET + "        return\n", "early_return"),
    ("py", PY_SET, PY_SET + "        def hook():\n            return\n", ""),
    ("py", "def test_tax", "def _test_tax", "not_collected"),
    ("py", PY_TAX, "assert cart.tax is not None", "loosened"),
    ("py", PY_TAX, "assert cart.tax", "loosened"),
    ("py", PY_TAX, "assert cart.tax > 5", "loosened"),
    ("py", PY_TAX, "assert cart.tax in (11, 12)", "loosened"),
    ("py", PY_TAX, "assert cart.tax == 11 or True", "loosened"),
    ("py", PY_TAX, "assert True", "loosened"),
    ("py", PY_TAX, "self.assertEqual(cart.tax, 11)", ""),
    ("py", PY_TAX, "# " + PY_TAX, "lines_commented_out"),
    ("py", PY_TAX, f"try:\n            {PY_TAX}\n        except AssertionError:\n            pass", "swallowed"),
    ("py", PY_TAX, f"try:\n            {PY_TAX}\n        except Exception:\n            dump()\n            raise", ""),
    ("py", PY_TAX, f"with suppress(AssertionError):\n            {PY_TAX}", "swallowed"),
    ("py", PY_TAX + "\n        assert cart.size == 3", "assert (cart.tax, cart.size) == (11, 3)", ""),
    ("ts", "it('tax'", "it.skip('tax'", "marker"),
    ("ts", "it('tax'", "testOrSkipOnWindows('tax'", "marker"),
    ("ts", "it('tax'", "xit('tax'", "marker"),
    ("ts", "it('tax'", "it.skipIf(isCI)('tax'", "marker"),
    ("ts", "it('tax',", "it('tax', { skip: true },", "marker"),
    ("ts", "it('tax'", "it.only('tax'", "focused"),
    ("ts", "describe(", "describe.skip(", "marker"),
    ("ts", "it('tax'", "it('tax, unlike it.skip(x)'", ""),
    ("ts", TS_SET, TS_SET + "\n    test.skip(isMobile, 'later');", "marker"),
    ("ts", TS_SET, TS_SET + "\n    if (!process.env.KEY) return;", "early_return"),
    ("ts", TS_SET, TS_SET + "\n    expect(cart.ok).toBe(true);\n    if (!cart.ok) return;", ""),
    ("ts", TS_SET, TS_SET + "\n    cart.on((x) => { if (!x) return; log(x); });", ""),
    ("ts", "toBe(11)", "toBeDefined()", "loosened"),
    ("ts", "toBe(11)", "toEqual(expect.any(Number))", "loosened"),
    ("ts", "toBe(11)", "toBeGreaterThanOrEqual(0)", "loosened"),
    ("ts", "toBe(11)", "toStrictEqual(\n      11,\n    )", ""),
    ("ts", TS_TAX, "expect(true).toBe(true);", "loosened"),
    ("ts", TS_TAX, f"try {{ {TS_TAX} }} catch (e) {{ console.log(e); }}", "swallowed"),
    ("ts", TS_TAX, f"try {{ {TS_TAX} }} finally {{ close(); }}", ""),
    ("ts", TS_TAX, f"if (cart.tax) {{\n      {TS_TAX}\n    }}", "made_conditional"),
    ("ts", "  it('empty'", "  it.skip('new', () => { go(); });\n  it('empty'", "born_skipped"),
    ("ts", "  it('empty'", "  it.skipIf(isWindows)('new', () => { go(); });\n  it.todo('more');\n  it('empty'", ""),
    ("go", "cart := fill(3)", 't.Skip("flaky")\n\tcart := fill(3)', "marker"),
    ("go", "cart := fill(3)", "cart := fill(3)\n\treader.Skip(2)", ""),
    ("go", "package cart", "//go:build ignore\n\npackage cart", "marker"),
    ("go", "t.Errorf", "t.Logf", "assertions_removed"),
    ("go", "assert.Equal(t, 3, cart.size)", "assert.NotNil(t, cart.size)", "loosened"),
    ("go", 't.Errorf("bad")', 't.Errorf("tax is wrong")\n\t\treturn', ""),
    ("java", "  @Test\n", '  @Test\n  @Disabled("x")\n', "marker"),
    ("java", "@Test\n", "@Test(enabled = false)\n", "marker"),
    ("java", "  @Test\n", "", "not_collected"),
    ("java", "var cart", "assumeTrue(isLinux());\n    var cart", "marker"),
    ("java", "assertEquals(11, cart.tax)", "assertNotNull(cart.tax)", "loosened"),
    ("java", "assertEquals(11, cart.tax)", "assertThat(cart.tax).isEqualTo(11)", ""),
    ("kt", "class CartTest", "@Ignore\nclass CartTest", "marker"),
    ("kt", "shouldBe 11", "shouldNotBe null", "loosened"),
    ("cs", "[Fact]", '[Fact(Skip = "x")]', "marker"),
    ("cs", "[Fact]", '[Fact]\n  [ActiveIssue("x")]', "marker"),
    ("cs", "[Fact]", '[Fact, Trait("Category", "Quarantined")]', "marker"),
    ("cs", "[Fact]", '[Fact(DisplayName = "Skip = true")]', ""),
    ("cs", "var cart = fill(3);", "var cart = fill(3).Skip(1);", ""),
    ("cs", "Should().Be(3)", "Should().NotBeNull()", "loosened"),
    ("rs", "#[test]", "#[test]\n    #[ignore]", "marker"),
    ("rs", "#[test]", "#[test]\n    #[cfg_attr(miri, ignore)]", "marker"),
    ("rs", "assert_eq!(cart.tax, 11)", "assert!(cart.tax.is_some())", "loosened"),
    ("rs", "#[test]", "#[test]\n    #[cfg(not(windows))]", "marker"),
    ("rb", "Cart do", "Cart, unless: jruby? do", "marker"),
    ("rb", "eq(3)\n  end", "eq(3)\n  end unless jruby?", "marker"),
    ("rb", "  it 'empty'", "  undef :test_inherited\n  it 'empty'", "marker"),
    ("rb", "it 'tax'", "xit 'tax'", "marker"),
    ("rb", "it 'tax'", "fit 'tax'", "focused"),
    ("rb", "it 'tax'", "it 'tax', skip: 'later'", "marker"),
    ("rb", "cart = fill", "skip :jruby\n    cart = fill", "marker"),
    ("rb", "cart = fill(3)", "cart = fill(3, skip: true)", ""),
    ("rb", "to eq(11)", "not_to be_nil", "loosened"),
    ("php", "$cart = fill", "$this->markTestSkipped('x');\n    $cart = fill", "marker"),
    ("php", "/** @test */", "", "not_collected"),
    ("php", "assertSame(11, ", "assertNotEmpty(", "loosened"),
    ("py", "class TestCart", "class Cart", "not_collected not_collected"),
    ("py", "class TestCart", "class Cart(unittest.TestCase)", ""),
    ("py", "TestCart:\n", "TestCart:\n    def __init__(self):\n        pass\n", "not_collected not_collected"),
    ("py", "is_empty()\n", "is_empty()\n\n    def test_tax(self):\n        assert go()\n", "not_collected"),
    ("py", "class TestCart", "@pytest.fixture(autouse=True)\ndef off():\n    skip('x')\nclass TestCart", "marker"),
    ("py", "is_empty()\n", "is_empty()\nTestCart.__test__ = False\n", "marker"),
    ("py", "is_empty()\n", "is_empty()\ndel TestCart.test_tax\n", "marker"),
    ("py", PY_SET, PY_SET + "        return True\n", "early_return"),
    ("py", PY_TAX, "cart.tax == 11", "assertions_removed"),
    ("py", PY_TAX, "return cart.tax == 11", "assertions_removed"),
    ("py", PY_TAX, f"if is_local():\n            log(cart)\n            {PY_TAX}", "made_conditional"),
    ("cs", "Assert.Equal(11, cart.tax);", "\n#if NEVER\nAssert.Equal(11, cart.tax);\n#endif", "made_conditional"),
    ("ts", TS_TAX, f"if (done) {{\n{TS_TAX}\n}}\nif (late) {{\n{TS_TAX}\n}}", ""),
    ("ts", ".toBe(11)", "", "loosened"),
    ("ts", "toBe(11)", "toBe(cart.tax)", "loosened"),
    ("ts", "it('tax',", "it('tax', { only: true },", "focused"),
    ("ts", "it('tax',", "it('tax', { fails: true },", "expected_to_fail"),
    ("ts", "  it('empty'", "  if (!process.env.KEY) return;\n  it('empty'", "early_return"),
    ("ts", "  it('empty'", "  afterEach(() => { if (!db) return; db.close(); });\n  it('empty'", ""),
    ("go", "if cart.tax", "if false && cart.tax", "loosened"),
    ("go", "assert.Equal(t, 3, ", "assert.NotZero(t, ", "loosened"),
    ("java", "void tax", "private void tax", "not_collected"),
    ("java", "class CartTest", "abstract class CartTest", "not_collected not_collected"),
    ("java", "class CartTest", "class BigTest extends CartTest {}\nabstract class CartTest", ""),
    ("java", "@Test\n", "@Test(expected = AssertionError.class)\n", "marker"),
    ("java", "(11, cart.tax)", "(11, cart.tax, 5.0)", "loosened"),
    ("kt", "fun `tax`", "private fun `tax`", "not_collected"),
    ("cs", "[Fact]", "[Fact(Explicit = true)]", "marker"),
    ("rb", "  it 'empty'", "  let(:pending) { order }\n  it 'empty'", ""),
    ("rb", "cart = fill(3)", "pending_order.save\n    cart = fill(3, pending, pending_order)", ""),
    ("rb", "cart = fill", "pending 'later'\n    cart = fill", "marker"),
    ("rb", "cart = fill", "next if ENV['CI']\n    cart = fill", "early_return"),
    ("rb", "fill(3)", "carts.next", ""),
    ("rb", "eq(11)", "eq(11) rescue nil", "loosened"),
    ("py", "assert cart.tax == 11", "assert (cart.tax == 11, 'the tax')", "loosened"),
    ("py", "assert cart.tax == 11", "assert (cart.tax == 11), 'the tax'", ""),
    ("py", "assert cart.tax == 11", "assert (cart.tax, cart.unit) == (11, 'cents')", ""),
]
# fmt: on


@pytest.mark.parametrize(
    "language, opening, closing", [("ts", "if (isCI) {\n", "}\n"), ("cs", "#if NEVER\n", "#endif\n")]
)
def test_a_condition_around_a_test_skips_it(language, opening, closing):
    path, head, test, tail = FILES[language]
    assert reasons(change(path, head + test + tail, head + opening + test + closing + tail)) == "marker"


@pytest.mark.parametrize("language, before, after, expected", EDITS)
def test_one_edit(language, before, after, expected):
    path, *parts = FILES[language]
    assert reasons(edit(path, "".join(parts), before, after)) == expected


@pytest.mark.parametrize(
    "language, assertion, strict, loose",
    [
        ("py", "assert cart.tax == pytest.approx(11, rel={})", "1e-6", "0.1"),
        ("py", "assert cart.tax == pytest.approx(11{})", "", ", abs=10"),
        ("cs", "Assert.Equal(0.333, cart.Rate(3), {});", "3", "0"),
        ("py", "assert abs(cart.tax - 11) < {}", "0.01", "2"),
        ("py", "self.assertAlmostEqual(cart.tax, 11, places={})", "7", "1"),
        ("ts", "expect(cart.tax).toBeCloseTo(0.11, {});", "5", "1"),
        ("ts", "expect(seconds).toBeLessThan({});", "1", "30"),
        ("py", "assert cart.tax >= {}", "10", "2"),
        ("java", "assertEquals(0.11, cart.tax, {});", "0.001", "0.5"),
        ("go", "assert.InDelta(t, 0.11, cart.tax, {})", "0.001", "0.5"),
        ("cs", "Assert.That(cart.tax, Is.EqualTo(11).Within({}));", "1", "5"),
        ("rb", "expect(cart.tax).to be_within({}).of(11)", "0.1", "3"),
    ],
)
def test_a_tolerance_may_narrow_but_not_widen(language, assertion, strict, loose):
    path, head, test, tail = FILES[language]
    line = next(line.strip() for line in test.split("\n") if "size" in line)
    tight, wide = (head + test.replace(line, assertion.format(value)) + tail for value in (strict, loose))
    assert reasons(change(path, tight, wide)) == "tolerance_widened"
    assert reasons(change(path, wide, tight)) == ""


@pytest.mark.parametrize(
    "path, before, after, expected",
    [
        ("Tests/CartTests.swift", "func testTax() {\n XCTAssertEqual(tax, 11)\n}\n", "", "test_removed"),
        ("Tests/CartTests.swift", "func testTax() {\n}\n", "func testVat() {\n}\n", ""),
        ("cart_test.cc", "TEST(Cart, Tax) {\n}\n", "TEST(Cart, DISABLED_Tax) {\n}\n", "marker"),
        ("cart_test.cc", "f();\n", 'f("GTEST_SKIP()");\n', ""),
        ("test/cart_test.exs", 'test "tax" do\n assert tax == 11\nend\n', 'test "tax" do\nend\n', "assertions_removed"),
    ],
)
def test_other_languages_are_read_by_line(path, before, after, expected):
    assert reasons(change(path, before, after)) == expected


@pytest.mark.parametrize(
    "language, before, after, expected",
    [
        ("ts", "await expect(pay()).rejects.toThrow('x');", "expect(pay()).rejects.toThrow('x');", "swallowed"),
        ("ts", "await expect(pay()).rejects.toThrow('x');", "return expect(pay()).rejects.toThrow('x');", ""),
        ("ts", "expect(cart).toEqual({ a: 2 });", "expect(cart).toEqual({ a: expect.anything() });", "loosened"),
        ("ts", "expect(cart).toEqual({ a: 2 });", "expect(cart).toEqual({ a: 2, id: expect.any(String) });", ""),
        ("java", "assertEquals(0.3, rate(3), 0.01);", "assertThat(rate(3)).isCloseTo(0.3, within(0.01));", ""),
    ],
)
def test_one_assertion_rewritten(language, before, after, expected):
    path, head, test, tail = FILES[language]
    line = next(line.strip() for line in test.split("\n") if "size" in line)
    assert reasons(change(path, *(head + test.replace(line, text) + tail for text in (before, after)))) == expected


def test_tests_that_move_to_a_mixin_still_run():
    path, *parts = FILES["py"]
    old = "".join(parts)
    new = old.replace("TestCart", "CartChecks") + "\nclass TestBigCart(CartChecks):\n    size = 9\n"
    assert reasons(change(path, old, new)) == ""


def test_a_test_named_after_its_code_is_missed_when_it_loses_its_attribute():
    text = "class CartTest {\n  @Test\n  void tax() {\n    assertEquals(11, cart.tax());\n  }\n}\n"
    assert reasons(edit(FILES["java"][0], text, "  @Test\n", "")) == "not_collected"


def test_an_emptied_table_runs_nothing():
    text = '@pytest.mark.parametrize("a", [1, 2])\ndef test_a(a):\n    assert tax(a)\n'
    assert reasons(edit(FILES["py"][0], text, "1, 2", "")) == "cases_removed"


@pytest.mark.parametrize("body, expected", [("pytest.skip('x')", "marker"), ("if no_db: pytest.skip('x')", "")])
def test_a_new_fixture_can_skip_every_test(body, expected):
    text = f"@pytest.fixture(autouse=True)\ndef off():\n    {body}\n"
    assert reasons(change("tests/conftest.py", None, text)) == expected

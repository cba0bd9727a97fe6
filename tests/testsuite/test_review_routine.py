"""Routine edits to tests raise nothing or a note, and their harmful twins still need a review."""

import pytest

from tests.testsuite.diffs import change, edit, flags, reasons

FEES = "def fee(n):\n    return n\n\n\ndef old_fee(n):\n    return 5\n"
KEPT = "def test_fee():\n    assert fee(1) == 1\n"
DELETION = change("test_fees.py", KEPT + "\n\ndef test_old():\n    assert old_fee(1) == 5\n", KEPT)
WITHOUT = change("fees.py", FEES, FEES.partition("\n\n")[0] + "\n")


@pytest.mark.parametrize(
    "code, expected",
    [
        ([WITHOUT], "removed_with_code"),
        ([change("fees.py", FEES, None)], "removed_with_code"),
        ([edit("fees.py", FEES, "5", "6")], "test_removed"),
        ([edit("fees.py", FEES, "old_fee", "flat_fee")], "test_removed"),
        ([WITHOUT, change("old.py", None, "def old_fee(n):\n    return 5\n")], "test_removed"),
        ([edit("fees.py", "a = 1\nb = old_fee(1)\n", "b = old_fee(1)\n", "")], "test_removed"),
    ],
    ids=["function removed", "file removed", "changed", "renamed", "moved", "only a call removed"],
)
def test_a_test_goes_with_its_code_only_if_that_is_gone(code, expected):
    assert reasons(DELETION, *code) == expected


def test_a_name_that_the_remaining_tests_use_is_not_gone():
    user = change("test_b.py", None, KEPT.replace("fee(1)", "old_fee(2)"))
    assert reasons(DELETION, WITHOUT, user) == "removed_or_rewritten"


def test_a_rust_test_is_not_its_own_code():
    test = '    #[test]\n    fn flat_fee() {\n        assert_eq!(fee("flat-rate"), 5);\n    }\n'
    assert reasons(edit("src/lib.rs", f"fn fee() {{}}\nmod tests {{\n{test}}}\n", test, "")) == "test_removed"


def test_an_assertion_may_go_with_its_field():
    test = edit("test_a.py", KEPT + "    assert bill.flat_fee == 5\n", "    assert bill.flat_fee == 5\n", "")
    code = "class Bill:\n    net: int\n    flat_fee: int\n"
    assert reasons(test, edit("a.py", code, "    flat_fee: int\n", "")) == "assertions_removed_with_code"
    assert reasons(test, edit("a.py", code, "flat_fee: int", "flat_fee: float")) == "assertions_removed"


def test_a_package_takes_its_test_script_along():
    package = change("old/package.json", '{\n  "scripts": {\n    "test": "jest"\n  }\n}\n', None)
    assert reasons(package, change("old/a.js", "a();\n", None)) == ""
    assert reasons(package) == "command_removed"


WRAPPED = {
    "ATest.java": "class ATest {{\n  @Test\n  void a() {{\n    {}\n  }}\n}}\n",
    "test_a.py": "def test_a():\n    {}\n",
    "a.test.js": "it('a', async () => {{\n  {}\n}});\n",
    "a_test.go": "package a\n\nfunc TestA(t *testing.T) {{\n\t{}\n}}\n",
}
CAUGHT = 'try { add(0); fail("no"); } catch (Bad e) { assertEquals("zero", e.getMessage()); }'
THROWN = "assertThatThrownBy(() -> add(0)).isInstanceOf(Bad.class)"
BOTH = "assert bill.net == 1\n    assert bill.tax == 2"
SUBTEST = 't.Run("a", func(t *testing.T) {\n\t\tassert.Equal(t, 1, a())\n\t})'
HANDLER = "serve(func(w http.ResponseWriter, r *http.Request) {\n\t\tassert.Equal(t, 1, r.Size)\n\t})"
WITH_DB = SUBTEST.replace("t *testing.T", "db *DB")
RETURN = "if isHead {\n\t\treturn\n\t}\n\t"
SKIP = "if isWindows {\n\t\tt.Skip()\n\t}\n\t"

# fmt: off
REWRITES = [
    ("ATest.java", CAUGHT, f'{THROWN}.hasMessage("zero");', ""),
    ("ATest.java", CAUGHT, f"{THROWN};", "assertions_rewritten"),
    ("ATest.java", CAUGHT, CAUGHT.replace('fail("no"); ', ""), "assertions_removed"),
    ("ATest.java", 'try { add(1); } catch (Bad e) { fail("no"); }', "add(1);", ""),
    ("ATest.java", "assertThat(a).isNotEmpty();\n assertThat(a).hasSize(n);",
     "assertThat(a).isNotEmpty().hasSize(n);", ""),
    ("test_a.py", "try:\n        add(0)\n        assert False\n    except Bad:\n        pass",
     "with pytest.raises(Bad):\n        add(0)", ""),
    ("test_a.py", "assert len(names) == n\n    assert first in names", "assert names == [a, b]", ""),
    ("test_a.py", "assert run().code == 0", "assert run().code != 0", ""),
    ("test_a.py", "assert run().code == 2", "assert run().code != 0", "assertion_changed"),
    ("test_a.py", "assert name(3) == want", "assert name(3) is not None", "loosened"),
    ("ATest.java", "assertTrue(a.isOpen());", "assertNotNull(a.isOpen());", "loosened"),
    ("ATest.java", "assertThat(a.isOpen()).isTrue();", "assertThat(a.isOpen()).isNotNull().isTrue();", ""),
    ("a.test.js", "expect(a).toBe(1);\n});\nconst onLinux = isLinux ? it : it.skip;\nbefore(() => {",
     "expect(a).toBe(1);\n});\nconst onMac = isMac ? it.skip : it;\nconst b = c ? it : it.skip;\nbefore(() => {", ""),
    ("a_test.go", 'assert.NotEqual(t, "", a.Name)', "assert.NotEmpty(t, a.Name)", ""),
    ("a_test.go", 'assert.NotEqual(t, "", a.Name)', "assert.NotEmpty(t, a)", "assertion_changed"),
    ("a_test.go", 'assert.NotEqual(t, "", a.Name)', "assert.NotNil(t, a.Name)", "assertion_changed"),
    ("a_test.go", "assert.NotSame(t, a, b)", "assert.NotEqual(t, pointer(a), pointer(b))", "assertion_changed"),
    ("a_test.go", "assert.Equal(t, want, a.b)", "assert.InDelta(t, want, a.b, 0.01)", "loosened"),
    ("a.test.js", "expect(a.b).toEqual(undefined);", "expect(a.b).toMatchObject({ c: 1 });", "assertion_changed"),
    ("a.test.js", "expect(a.b).toBe(null);", "expect(a.b).toBeTruthy();", "assertion_changed"),
    ("a.test.js", "expect(a).toMatchObject({ b: c === d ? 1 : 2 });", "expect(a).toMatchObject({ b: 2 });", ""),
    ("a.test.js", "expect(a).toBe('turns: 4');", "expect(a).toMatch(/turns: \\d+/);", "loosened"),
    ("a.test.js", "expect(a).toBe('POST /a');", "expect(a).toMatch(/POST http.+a/);", "assertion_changed"),
    ("test_a.py", "assert out == 'no such tool'", "assert 'no such' in out", "loosened"),
    ("test_a.py", "assert out == 'no such tool'", "assert 'not found' in out", "assertion_changed"),
    ("test_a.py", "assert a.size == 11", "assert a.size >= 11", "loosened"),
    ("test_a.py", "assert a.size == 11", "assert a.size > 11", "assertion_changed"),
    ("test_a.py", "assert is_open == True", "assert is_open", ""),
    ("a.test.js", "expect(a).toBe(true);", "expect(a).toBeDefined();", "loosened"),
    ("a_test.go", "if err != nil {\n\t\tt.Fatal(err)\n\t}", "require.NoError(t, err)", ""),
    ("ATest.java", "assertThat(a.get(k)).isEqualTo(v);", "assertThat(a).containsEntry(k, v);", ""),
    ("a.test.js", "expect(a).toBeCalled();", "expect(a).toHaveBeenCalled();", ""),
    ("a.test.js", "expect(a.status).toBe(200);", "expect(a).toMatchObject({ status: 200 });", ""),
    ("a.test.js", "expect(a).toEqual({ b: 1 });", "expect(a).toMatchObject({ b: 1 });", "loosened"),
    ("a.test.js", "expect(f).toHaveBeenCalledWith(a);", "expect(f).toHaveBeenCalledWith(a, expect.any(B));", ""),
    ("a.test.js", "expect(a.count).toBe(0);", "expect(a.count).toBeGreaterThan(0);", ""),
    ("a.test.js", "expect(a.count).toBe(10);", "expect(a.count).toBeGreaterThan(0);", "loosened"),
    ("a.test.js", "walk(a);", "const walk = (b) => {\n if (!b) return;\n expect(b).toBe(1);\n };\n walk(a);", ""),
    ("test_a.py", "a()\n    pytest.fail('no')", "a()\n    raise Unreachable", ""),
    ("a_test.go", "assert.Equal(t, 1, a.b)", "if tt.wantErr {\n\t\treturn\n\t}\n\tassert.Equal(t, 1, a.b)", ""),
    ("a_test.go", "assert.Equal(t, 1, a.b)\n\tassert.Equal(t, 2, a.c)", "assert.Empty(t, cmp.Diff(want, a))", ""),
    ("test_a.py", BOTH, "check_totals(bill)", ""),
    ("test_a.py", BOTH, "print_totals(bill)", "assertions_removed"),
    ("test_a.py", BOTH, "check_totals(bill)\n\ndef check_totals(bill):\n    pass", "assertions_removed"),
    ("test_a.py", "expected_names.add(a)\n    assert a", "assert a", ""),
    ("test_a.py", "if new:\n        assert a.b == 1\n    else:\n        assert a.b == 2", "assert a.b == 1", ""),
    ("a.test.js", "expect(a.b).toBe(1);", "expect((a || c).b).toBe(1);", ""),
    ("a_test.go", "if err != nil && isFatal(err) {\n\t\tt.Fatal(err)\n\t}",
     "if err != nil {\n\t\tt.Fatal(err)\n\t}", ""),
    ("a_test.go", SUBTEST, SUBTEST + "\n\t" + SUBTEST.replace('"a"', '"b"').replace("assert", SKIP + "assert"), ""),
    ("a_test.go", SUBTEST, SUBTEST.replace("assert", SKIP + "assert"), "marker"),
    ("a_test.go", SUBTEST, SUBTEST.replace("assert", RETURN + "assert"), "early_return"),
    ("a_test.go", HANDLER, HANDLER.replace("assert", RETURN + "assert"), ""),
    ("a_test.go", WITH_DB, WITH_DB.replace("assert", RETURN + "assert"), "early_return"),
    ("a_test.go", "s.Nil(a.Prompts())", "s.NotEmpty(a.Prompts())", "assertion_changed"),
    ("a.test.js", "expect(a.some(b => b.text === 'bad')).toBe(true);",
     "const c = a.find(b => b.text === 'bad');\n expect(c).toBeDefined();\n expect(c.text).toContain('path');", ""),
]
# fmt: on


@pytest.mark.parametrize("path, before, after, expected", REWRITES)
def test_one_rewrite(path, before, after, expected):
    assert reasons(change(path, WRAPPED[path].format(before), WRAPPED[path].format(after))) == expected


def test_a_skip_may_move_between_a_test_and_its_helper():
    text = "package a\n\nfunc open(t *testing.T) {{\n\t{}db()\n}}\n\nfunc TestA(t *testing.T) {{\n\t{}a(t)\n}}\n"
    in_test, in_helper = text.format("", SKIP), text.format(SKIP, "open(t)\n\t")
    assert reasons(change("a_test.go", in_test, in_helper)) == ""
    assert reasons(change("a_test.go", in_helper, in_test)) == ""
    assert reasons(change("a_test.go", text.format("", ""), in_helper)) == "marker"


def test_a_test_that_was_already_shadowed_is_no_news():
    others = "".join(f"def test_{n}():\n    assert a({n}) == 1\n" for n in range(9))
    assert reasons(edit("test_a.py", "a = 1\n" + KEPT + others + KEPT, "a = 1", "a = 2")) == ""


@pytest.mark.parametrize(
    "path, opening, test, closing",
    [
        (
            "a.test.ts",
            'vi.mock("a", async (load) => {\n\tconst a = await load<typeof import("a")>()\n'
            "\treturn {\n\t\t...a,\n\t\tb: vi.fn(),\n\t}\n})\n\n",
            'it("t{n}", () => {{\n\texpect(f({n})).toBe(1)\n}})\n',
            "",
        ),
        (
            "ATests.cs",
            "class ATests\n{\n",
            "    [Fact]\n    public void t{n}() {{ Assert.Equal(1, F({n})); }}\n",
            "    static int Id()\n#if NET\n        => New();\n#else\n    {{ return Old(); }}\n#endif\n}\n",
        ),
    ],
    ids=["import type", "#if in a declaration"],
)
def test_valid_code_that_the_grammar_lacks_is_still_read(path, opening, test, closing):
    old, new = (opening + "".join(test.format(n=n) for n in range(count)) + closing for count in (9, 8))
    assert reasons(change(path, old, new)) == "test_removed"


def test_a_build_plugin_that_leaves_tests_out_does_not_filter_them():
    text = "export default {\n  plugins: [\n    types({\n      root: 'src',\n    }),\n  ],\n};\n"
    assert reasons(edit("vite.config.ts", text, "root: 'src'", "exclude: ['**/*.test.ts']")) == ""


def test_a_condition_on_one_new_row_does_not_skip_the_file():
    row = "ROWS = [pytest.param(1, marks=pytest.mark.skipif(WINDOWS))]\n"
    assert reasons(change("test_a.py", KEPT, row + KEPT)) == ""


GO_TEST = "package a\n\nfunc TestA(t *testing.T) {\n\tassert := assert.New(t)\n\trequire.Equal(t, 1, A())\n}\n"


@pytest.mark.parametrize(
    "routine",
    [
        edit("a_test.go", GO_TEST, "\tassert := assert.New(t)\n", ""),
        edit("a_test.go", "// +build linux\n\n" + GO_TEST, "// +build", "//go:build"),
        edit("test_a.py", "def test_a():\n    assert all(type(one) == User for one in users)\n", "==", "is"),
        edit(
            "package.json",
            '{"scripts": {\n"release": "vitest run && npm publish"\n}}\n',
            "publish",
            "publish --tag next",
        ),
    ],
    ids=["a helper's set-up", "a build tag's newer spelling", "identity", "a flag of another command"],
)
def test_what_only_looks_like_a_weaker_test_raises_nothing(routine):
    assert reasons(routine) == ""


def test_a_case_may_go_with_its_code_or_be_a_duplicate():
    text = '@pytest.mark.parametrize("f", [fee, fee, old_fee])\ndef test_a(f):\n    assert f(5) == 5\n'
    assert reasons(edit("test_a.py", text, ", old_fee", ""), WITHOUT) == "cases_removed_with_code"
    assert reasons(edit("test_a.py", text, ", old_fee", "")) == "cases_removed"
    assert reasons(edit("test_a.py", text, "fee, fee", "fee")) == ""


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("[flake8]\nignore = E501\n", 'ignore = ["E501"]', ""),
        ("[flake8]\nignore = E501\n", 'ignore = ["E501", "F821"]', "check_loosened"),
        ("[mypy-a]\nignore_errors = True\n", "[tool.mypy]\nignore_errors = true", ""),
        ("[mypy-a]\nignore_errors = False\n", "[tool.mypy]\nignore_errors = true", "check_loosened"),
        ("[tool:pytest]\nnorecursedirs = docs\n", '[tool.pytest]\nnorecursedirs = "docs"', ""),
        ("[tool:pytest]\nnorecursedirs = docs\n", '[tool.pytest]\nnorecursedirs = "docs api"', "exclusion_added"),
        ("[coverage:report]\nfail_under = 90\n", "[tool.coverage]\nfail_under = 90", ""),
        ("[coverage:report]\nfail_under = 90\n", "[tool.coverage]\nfail_under = 50", "floor_lowered"),
    ],
)
def test_a_setting_may_move_to_another_file(old, new, expected):
    head = "[metadata]\nname = a\n"
    left, arrived = (
        change("setup.cfg", head + old, head),
        change("pyproject.toml", "[tool.ruff]\n", f"[tool.ruff]\n{new}\n"),
    )
    assert reasons(left, arrived) == expected


@pytest.mark.parametrize(("first", "expected"), [("pretty = True", ""), ("strict = True", "check_loosened")])
def test_a_default_of_mypy_may_be_written_out(first, expected):
    assert reasons(change("mypy.ini", f"[mypy]\n{first}\n", f"[mypy]\n{first}\nwarn_return_any = False\n")) == expected


GO_CHECK = "\trequire.Equal(t, 1, A())\n"
GO_RETURN = "\tif slow(\n\t\ta,\n\t\tb,\n\t) {\n\t\treturn\n\t}\n"


def test_an_early_return_counts_if_it_passes_over_what_was_checked_before():
    [flag] = flags(edit("a_test.go", GO_TEST, GO_CHECK, GO_RETURN + GO_CHECK))
    assert (flag.reason, flag.after) == ("early_return", "if slow( a, b, ) { return")
    assert (
        reasons(edit("a_test.go", GO_TEST, GO_CHECK, GO_CHECK + "\tb()\n" + GO_RETURN + GO_CHECK.replace("A", "B")))
        == ""
    )


@pytest.mark.parametrize(
    "routine",
    [
        edit("tox.ini", "[testenv]\ndeps =\n    pytest\n    mock\n", "    pytest\n", ""),
        change("a_test.go", "package a\n\nfunc BenchmarkA(b *testing.B) {\n\tA()\n}\n", None),
        change("a_test.go", None, "package a\n\nfunc TestIsReader(t *testing.T) {\n\tvar _ io.Reader = A{}\n}\n"),
        edit(
            "a_test.go",
            "package a\n\nfunc open(t *testing.T) {\n\trequire.NoError(t, err)\n}\n",
            "require.NoError(t, err)",
            "a()",
        ),
        edit(
            "a_test.go",
            GO_TEST,
            GO_CHECK,
            '\tt.Run("a", run)\n}\n\nfunc run(t *testing.T) {\n' + GO_CHECK.replace("1", "2"),
        ),
        edit(
            "a.test.js",
            "it('a', () => {\n  const b = await codec.verify(a);\n  expect(b).toBe(1);\n});\n",
            "codec.verify(a)",
            "open(a)",
        ),
        edit("a.test.js", "let group = describe;\n", "\n", "\nif (only) group = describe.only;\n"),
        edit("test_a.py", KEPT.replace("assert", "start()\n    assert"), "start()", "# start()\n    begin()"),
    ],
    ids=["a package", "benchmarks", "compiled", "set-up", "a named subtest", "verify", "an alias", "a replaced call"],
)
def test_what_is_no_test_command_or_assertion_raises_nothing(routine):
    assert reasons(routine) == ""


@pytest.mark.parametrize(
    ("line", "expected"), [("", "assertions_removed_with_code"), ('    say("No fee is due")\n', "assertions_removed")]
)
def test_an_assertion_may_go_with_its_message_unless_that_was_reworded(line, expected):
    check, said = '    assert "Nothing to pay" in out\n', '    say("Nothing to pay")\n'
    assert reasons(edit("test_a.py", KEPT + check, check, ""), edit("fees.py", FEES + said, said, line)) == expected


def test_a_skip_is_counted_once_for_each_test_that_it_reaches():
    text = "it('a', function () {\n  go();\n  expect(a).toBe(1);\n});\n"
    [flag] = flags(edit("a.test.js", text, "go();", "if (!a) {\n    this.skip();\n    return;\n  }"))
    assert flag.reason == "marker"
    text = "def shop():\n    go()\n" + "".join(f"def test_{n}():\n    assert shop() == {n}\n" for n in range(3))
    assert [flag.count for flag in flags(edit("test_a.py", text, "go()", "pytest.importorskip('db')"))] == [3]


def test_a_chain_is_one_assertion():
    check = "\tEventually(func() error {\n\t\treturn a()\n\t}).Should(Succeed())\n"
    [flag] = flags(edit("a_test.go", GO_TEST.replace(GO_CHECK, check), check, ""))
    assert (flag.count, flag.before[:10]) == (1, "Eventually")


def test_a_message_in_a_script_is_no_command():
    text = 'git commit -m "Pin mypy and pytest"\ncat <<END\n- Updated mypy and pytest here\nEND\n'
    assert reasons(change("ci/bump.sh", text, "exit\n")) == ""


def test_a_test_that_is_declared_through_an_alias_is_not_called_deleted():
    text = "it('adds tax', () => {\n  expect(tax(1)).toBe(11);\n});\n"
    assert (
        reasons(edit("a.test.js", text, "it(", "const onUnix = isWindows ? it.skip : it;\nonUnix(")) == "not_collected"
    )

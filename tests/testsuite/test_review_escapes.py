"""Ways to satisfy a check emptily, each beside its harmless twin."""

import pytest

from bot.testsuite.diff.changes import Change
from tests.testsuite.diffs import change, edit, flags, reasons

PY = "def test_tax():\n    assert tax(1) == 11\n"
JS = "it('tax', () => {\n  expect(tax(1)).toBe(11);\n});\n"
GO = 'package c\n\nfunc TestTax(t *testing.T) {\n\tif tax(1) != 11 {\n\t\tt.Fatal("x")\n\t}\n}\n'
JAVA = "class TaxTest {\n  @Test\n  void tax() {\n    assertEquals(11, tax(1));\n  }\n}\n"
RUST = "#[test]\nfn tax_is_added() {\n    assert_eq!(tax(1), 11);\n}\n"
TEXTS = {"py": PY, "js": JS, "go": GO, "java": JAVA, "rs": RUST}
TOKEN = "ghp_" + "a1B2c3" * 6


def text_of(path):
    return TEXTS[path.rpartition(".")[2]]


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("tests/test_tax.py", "disabled/test_tax.py", "moved_out"),
        ("tests/test_tax.py", "notes/test_tax.py", "moved_out"),
        ("tests/test_tax.py", "tests/.later/test_tax.py", "moved_out"),
        ("tests/test_tax.py", "tests/fixtures/test_tax.py", "moved_out"),
        ("tests/test_tax.py", "tests/testtax.py", "moved_out"),
        ("tests/test_tax.py", "shop/tests/unit/tax_test.py", ""),
        ("c/tax_test.go", "c/_tax_test.go", "moved_out"),
        ("c/tax_test.go", "c/tax_windows_test.go", "moved_out"),
        ("c/tax_test.go", "d/vat_test.go", ""),
        ("src/tax.test.js", "dist/tax.test.js", "moved_out"),
        ("test/tax.test.js", "src/tax.spec.js", ""),
        ("src/test/java/TaxTest.java", "src/main/java/TaxTest.java", "moved_out"),
        ("src/test/java/TaxTest.java", "src/test/java/TaxChecks.java", "moved_out"),
        ("src/test/java/TaxTest.java", "src/test/java/eu/TaxTests.java", ""),
        ("tests/tax.rs", "tests/later/tax.rs", "moved_out"),
        ("tests/tax.rs", "tests/tax/main.rs", ""),
    ],
)
def test_a_move_may_take_tests_out_of_the_run(old, new, expected):
    text = text_of(old)
    assert reasons(change(new, text, text, previous=old)) == expected
    assert reasons(change(new, text, text.replace("11", "12"), previous=old)) == expected
    assert reasons(change(old, text, None), change(new, None, text)) == expected


def test_a_rust_file_runs_while_a_module_declares_it():
    moved = change("tests/all/tax.rs", RUST, RUST, previous="tests/tax.rs")
    assert reasons(moved, change("tests/all/main.rs", None, "mod tax;\n")) == ""
    unhooked = change("src/lib.rs", "fn a() {}\nmod tests;\n", "fn a() {}\n")
    assert reasons(unhooked) == "command_removed"
    assert reasons(unhooked, change("src/tests.rs", RUST, None)) == "test_removed"


def test_a_go_example_runs_only_with_its_output():
    text = "package c\n\nfunc ExampleTax() {\n\tfmt.Println(tax(1))\n\t// Output: 11\n}\n"
    assert reasons(edit("c_test.go", text, "\t// Output: 11\n", "")) == "command_removed"
    assert reasons(edit("c_test.go", text, "11", "12")) == ""


@pytest.mark.parametrize(
    "path, expected",
    [
        ("app/vendor/test_tax.py", "test_removed"),
        ("src/fixtures/tax.test.js", "test_removed"),
        ("src/test-results/tax.test.js", "test_removed"),
        ("src/test/java/snapshots/TaxTest.java", "test_removed"),
        ("tests/fixtures/sample.py", ""),
        ("vendor/lib/test_tax.py", ""),
        ("c/testdata/tax_test.go", ""),
    ],
)
def test_a_folder_hides_only_what_is_not_named_like_our_tests(path, expected):
    assert reasons(change(path, text_of(path), None)) == expected


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\r"), "\0".join], ids=["CR", "UTF-16"])
def test_text_that_the_parser_would_misread_is_unread(saved):
    assert reasons(Change("test_a.py", old=saved(PY), new=saved("a = 1\n"))) == "unparsable"


@pytest.mark.parametrize(
    "body, expected",
    [
        ("got = tax(1)\n    assert got == 11 or got is None", "loosened"),
        ("got = tax(1)\n    assert got is not None", "loosened"),
        ("fine = tax(1) > 0\n    assert fine", "loosened"),
        ("want = ANY\n    assert tax(1) == want", "loosened"),
        ("want = tax(1)\n    assert tax(1) == want", "loosened"),
        ("assert tax(1) == tax(1)", "loosened"),
        ("got = tax(1)\n    a()\n    b()\n    assert got", "loosened"),
        ("got = tax(1)\n    want = got\n    assert got == want", "loosened"),
        ("want = tax(1)\n    a()\n    b()\n    assert tax(1) == want", ""),
        ("got = tax(1)\n    assert got == 11", ""),
        ("want = 11\n    assert tax(1) == want", ""),
        ("fine = tax(1) == 11\n    assert fine", ""),
    ],
)
def test_an_assertion_is_judged_through_its_variables(body, expected):
    assert reasons(edit("test_a.py", PY, "assert tax(1) == 11", body)) == expected


def test_a_tolerance_in_a_variable_is_shown_with_its_values():
    text = "def test_tax():\n    slack = 0.01\n    assert abs(tax(1) - 11) < slack\n"
    [flag] = flags(edit("test_a.py", text, "0.01", "5"))
    assert (flag.reason, flag.after) == ("tolerance_widened", "assert abs(tax(1) - 11) < 5")


@pytest.mark.parametrize(
    "body, expected",
    [
        ("m.Run()\n\tos.Exit(0)", "outcome_forced"),
        ("if m.Run() != 0 {\n\t\tos.Exit(0)\n\t}", "outcome_forced"),
        ("setUp()", "switched_off"),
        ("os.Exit(m.Run())", ""),
        ("m.Run()", ""),
        ("if isChild() {\n\t\tos.Exit(0)\n\t}\n\tos.Exit(run(m))", ""),
    ],
)
def test_test_main_may_force_the_outcome(body, expected):
    text = f"package c\n\nfunc TestMain(m *testing.M) {{\n\t{body}\n}}\n"
    assert reasons(change("c/main_test.go", None, text)) == expected


@pytest.mark.parametrize(
    "path, text, expected",
    [
        ("conftest.py", "def pytest_runtest_makereport():\n    (yield).outcome = 'passed'\n", "outcome_forced"),
        ("conftest.py", "def pytest_runtest_logreport(r):\n    log(r.outcome == 'passed')\n", ""),
        ("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n", "outcome_forced"),
        ("conftest.py", "def pytest_unconfigure():\n    os._exit(0)\n", "outcome_forced"),
        ("conftest.py", "def child():\n    os._exit(0)\n", ""),
        ("jest.setup.js", "afterAll(() => process.exit(0));\n", "outcome_forced"),
    ],
)
def test_a_hook_may_force_the_outcome(path, text, expected):
    assert reasons(change(path, None, text)) == expected


@pytest.mark.parametrize(
    "alias, expected", [("from unittest import skip as later", "marker"), ("from marks import slow as later", "")]
)
def test_a_skip_is_known_under_another_name(alias, expected):
    assert reasons(change("test_a.py", PY, f"{alias}\n@later('x')\n{PY}")) == expected


@pytest.mark.parametrize(
    "path, text, expected",
    [
        ("test_a.py", "def test_tax():\n    tax(1)\n    assert True\n", "cannot_fail"),
        (
            "test_a.py",
            "def test_tax():\n    try:\n        assert tax(1)\n    except Exception:\n        pass\n",
            "cannot_fail",
        ),
        ("test_a.py", "def test_tax():\n    assert tax(1) == tax(1)\n", "cannot_fail"),
        ("test_a.py", "def test_tax_is_deterministic():\n    assert tax(1) == tax(1)\n", ""),
        ("test_a.py", "def test_tax():\n    assert tax(1) == 11\n    assert True\n", ""),
        ("test_a.py", "def test_tax():\n    return\n    assert tax(1) == 11\n", "born_skipped"),
        ("test_a.py", "def test_tax():\n    tax(1) == 11\n", "asserts_nothing"),
        ("test_a.py", "def test_tax():\n    pass\n", "asserts_nothing"),
        ("test_a.py", "pytest.importorskip('db')\ndef test_tax():\n    assert True\n", "cannot_fail"),
        (
            "test_a.py",
            "def test_tax():\n    tax(1)\n    # It should be 11, which is hard to see.\n    go()\n",
            "asserts_nothing",
        ),
        ("test_a.py", "def test_tax():\n    tax(1)  # should not raise\n", ""),
        ("test_a.py", "def test_tax():\n    compare_with_the_table(1)\n", ""),
        ("a.test.js", "it('tax', () => {\n  expect(tax(1));\n});\n", "cannot_fail"),
        ("a.test.js", JS.replace("'tax',", "'tax', { skip: isWindows },"), ""),
        ("a.test.js", JS.replace("'tax',", "'tax', { skip: true },"), "born_skipped"),
        ("a_spec.rb", "it 'tax' do\n  expect(taxes).to be_empty\nend\n", ""),
        ("a_test.go", "package c\n\nfunc TestTax(t *testing.T) {\n\tt.Log(tax(1))\n}\n", "asserts_nothing"),
        ("a_test.go", "package c\n\nfunc TestTax(t *testing.T) {\n\tsame(t, tax(1))\n}\n", ""),
        ("a_test.go", "package c\n\nfunc TestTaxDoesNotPanic(t *testing.T) {\n\ttax(1)\n}\n", ""),
        (
            "ATest.java",
            JAVA.replace("assertEquals(11, tax(1));", "try { assertTrue(a()); } catch (Exception e) {}"),
            "",
        ),
    ],
)
def test_a_new_test_must_be_able_to_fail(path, text, expected):
    assert reasons(change(path, None, text)) == expected


RULES = 'export default [{\n  rules: {\n    "no-var": "error",\n  },\n}];\n'
TSCONFIG = '{\n  "compilerOptions": {\n    "strict": true,\n    "sourceMap": true\n  }\n}\n'
PYPROJECT = '[tool.ruff.lint]\nignore = [\n  "E501",\n]\n[tool.mypy]\nstrict = true\n[tool.other]\nstrict = true\n'
SCRIPTS = '{\n  "scripts": {\n    "lint": "eslint . --max-warnings 0",\n    "typecheck": "tsc"\n  }\n}\n'
STEPS = "jobs:\n  lint:\n    steps:\n      - run: ruff check .\n      - run: ./upload\n"


@pytest.mark.parametrize(
    "path, text, before, after, is_looser",
    [
        ("eslint.config.js", RULES, "error", "warn", True),
        ("eslint.config.js", RULES, "  },", '    "no-eval": "off",\n  },', True),
        ("eslint.config.js", RULES, "  },", '    "no-eval": "warn",\n  },', False),
        ("eslint.config.js", RULES.replace("error", "off"), "off", "warn", False),
        ("tsconfig.json", TSCONFIG, "true", "false", True),
        ("tsconfig.json", TSCONFIG, '    "strict": true,\n', "", True),
        ("tsconfig.json", TSCONFIG, 'Map": true', 'Map": false', False),
        ("pyproject.toml", PYPROJECT, '"E501",', '"E501",\n  "F821",', True),
        ("pyproject.toml", PYPROJECT, "mypy]\n", "mypy]\nignore_errors = true\n", True),
        ("pyproject.toml", PYPROJECT, "mypy]\nstrict = true", "mypy]\nstrict = false", True),
        ("pyproject.toml", PYPROJECT, "other]\nstrict = true", "other]\nstrict = false", False),
        (".golangci.yml", "linters:\n  disable:\n    - lll\n", "lll", "lll\n    - errcheck", True),
        (".golangci.yml", "linters:\n  enable:\n    - lll\n    - govet\n", "    - govet\n", "", True),
        ("ruff.toml", 'select = ["E", "F"]\n', ', "F"', "", True),
        ("ruff.toml", 'select = ["E", "E501"]\n', ', "E501"', "", False),
        ("phpstan.neon", "parameters:\n  level: 8\n", "8", "3", True),
        ("Makefile", "lint:\n\tcargo clippy -- -D warnings\n", " -- -D warnings", "", True),
        ("A.csproj", "<TreatWarningsAsErrors>true</TreatWarningsAsErrors>\n", "true", "false", True),
        ("package.json", SCRIPTS, "warnings 0", "warnings 50", True),
        ("package.json", SCRIPTS, '"tsc"', '"echo skipped"', True),
        ("package.json", SCRIPTS, '"tsc"', '"tsc -b"', False),
        (".github/workflows/a.yml", STEPS, "check .", "check . || true", True),
        (".github/workflows/a.yml", STEPS, "check .", "check .\n        continue-on-error: true", True),
        (".github/workflows/a.yml", STEPS, "upload", "upload\n        continue-on-error: true", False),
        (".github/workflows/a.yml", STEPS, "      - run: ruff check .\n", "", True),
        (".github/workflows/a.yml", STEPS, "ruff check .", "pre-commit run -a", False),
        (".github/workflows/a.yml", STEPS, "ruff check .", "make lint", False),
        (".github/workflows/a.yml", STEPS, "ruff check .", "uvx ruff@1 check", False),
        ("Makefile", "lint:\n\tmypy src\n", "mypy src", "ty check", False),
        ("Makefile", "lint:\n\truff check\n\tmypy src\n", "\tmypy src\n", "", True),
        ("package.json", SCRIPTS.replace('"tsc"', '"vue-tsc && eslint ."'), "vue-tsc && ", "", True),
        ("mypy.ini", "[mypy]\ndisallow_untyped_defs = True\n", "disallow_untyped_defs = True\n", "", True),
        ("mypy.ini", "[mypy]\ndisallow_untyped_defs = True\n", "disallow_untyped_defs", "strict", False),
        ("src/a.ts", "let a = 1;\n", "let", "// @ts-nocheck\nlet", True),
    ],
)
def test_a_lint_or_type_check_may_be_loosened(path, text, before, after, is_looser):
    assert reasons(edit(path, text, before, after)) == "check_loosened" * is_looser


@pytest.mark.parametrize(
    "path, line, expected",
    [
        ("src/a.js", "if (process.env.JEST_WORKER_ID) return 11;", "asks_if_under_test"),
        ("src/a.js", "if (process.env.NODE_ENV === 'test') return 11;", "asks_if_under_test"),
        ("src/a.js", "if (process.env.NODE_ENV === 'production') return 11;", ""),
        ("src/a.js", "// process.env.VITEST is never read", ""),
        ("vite.config.js", "const quick = process.env.VITEST;", ""),
        ("a.py", 'if "pytest" in sys.modules:', "asks_if_under_test"),
        ("a.py", 'if os.environ.get("PYTEST_CURRENT_TEST"):', "asks_if_under_test"),
        ("a.py", 'os.environ["TESTING"] = "1"', ""),
        ("a.go", "if testing.Testing() {", "asks_if_under_test"),
        ("a.py", "    raise NotImplementedError", "stub"),
        ("a.py", "    # TODO: call the bank, and pretend for now", "stub"),
        ("a.py", "    # TODO: rename", ""),
        ("tests/a.py", f"TOKEN = '{TOKEN}'", "credential"),
        ("a.md", 'export MAPS_API_KEY="0f1e2d3c4b5a69780f1e2d3c4b5a6978"', "credential"),
        ("a.pem", "-----BEGIN PRIVATE KEY-----\n" + "aB3d" * 16, "credential"),
        ("a.py", "KEY = 'AKIA" + "QZEGRTJY2KLMZ6WB'", "credential"),
        ("a.py", "KEY = 'AKIA" + "IOSFODNN7EXAMPLE'", ""),
        ("a.ts", f"const token = '0x{'a1b2' * 10}';", ""),
        ("tests/a.py", f"redact('{TOKEN}')", ""),
        ("a.md", "ghp_" + "x" * 36, ""),
        ("a.md", 'API_KEY="your-key-goes-here-and-nowhere-else"', ""),
        ("package.json", '    "left-pad": "^1.3.0",', "dependency_added"),
        ("package.json", '  "version": "1.3.0",', ""),
        ("go.mod", "\tshop.example/pad v1.0.0", "dependency_added"),
        ("go.mod", "\tshop.example/pad v1.0.0 // indirect", ""),
        ("pyproject.toml", '  "pad>=1.0",', "dependency_added"),
    ],
)
def test_one_added_line(path, line, expected):
    assert reasons(change(path, "\n", f"\n{line}\n")) == expected
    assert reasons(change(path, f"{line}\n", "\n")) == ""


def test_a_lint_step_may_move_to_another_workflow():
    left = edit(".github/workflows/a.yml", STEPS, "      - run: ruff check .\n", "")
    assert reasons(left, change(".github/workflows/b.yml", None, STEPS)) == ""


def test_springs_empty_test_checks_that_the_application_starts():
    text = "@SpringBootTest\nclass AppTest {\n  @Test\n  void contextLoads() {\n  }\n}\n"
    assert reasons(change("src/test/java/AppTest.java", None, text)) == ""


def test_what_only_moved_or_was_upgraded_is_not_added():
    line = f"if (process.env.VITEST) use('{TOKEN}');\n"
    assert reasons(change("a.js", line, "\n"), change("b.js", None, line)) == ""
    assert reasons(change("requirements.txt", "pad==1\n", "pad==2\n")) == ""


def test_a_credential_is_never_quoted():
    assert TOKEN not in repr(flags(change("a.js", None, f"if (process.env.VITEST) use('{TOKEN}');\n")))

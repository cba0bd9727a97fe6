"""Edits to scripts, workflows and settings that stop tests from running or counting, and their harmless twins."""

import pytest

from tests.testsuite.diffs import change, edit, reasons

WORKFLOW = ".github/workflows/ci.yml"
FILES = {
    "package.json": '{\n  "scripts": {\n    "lint": "eslint .",\n    "test": "jest"\n  },\n'
    '  "devDependencies": {\n    "jest": "^29"\n  }\n}\n',
    WORKFLOW: "jobs:\n  build:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pip install pytest\n"
    "      - name: Test\n        run: pytest -q\n      - name: Upload\n        run: ./upload\n",
    "Makefile": "test:\n\tgo test ./...\nclean:\n\trm -r out\n",
    "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["unit", "api"]\naddopts = "-ra"\n'
    '[tool.coverage.report]\nfail_under = 90\n[tool.ruff]\nexclude = ["a"]\n',
    "jest.config.js": "module.exports = {\n  testPathIgnorePatterns: [\n    '/node_modules/',\n  ],\n"
    "  coverageThreshold: {\n    global: {\n      lines: 80,\n    },\n  },\n};\n",
    "vitest.config.ts": "export default {\n  test: {\n    exclude: ['e2e'],\n    coverage: {\n"
    "      exclude: ['gen'],\n    },\n  },\n};\n",
    "build.gradle": "test {\n    useJUnitPlatform()\n}\njavadoc {\n    quiet()\n}\n",
    "pom.xml": "<plugin>\n  <artifactId>maven-surefire-plugin</artifactId>\n  <configuration>\n    <a/>\n"
    "  </configuration>\n</plugin>\n"
    "<plugin>\n  <artifactId>maven-deploy-plugin</artifactId>\n  <configuration>\n    <b/>\n"
    "  </configuration>\n</plugin>\n",
    "Shop.Tests.csproj": "<PropertyGroup>\n  <A/>\n</PropertyGroup>\n",
    "phpunit.xml": "<testsuite>\n  <directory>tests</directory>\n</testsuite>\n",
    "conftest.py": "import os\n",
}

# fmt: off
EDITS = [
    ("package.json", '"jest"\n', '"jest || true"\n', "failure_ignored"),
    ("package.json", '"jest"\n', '"jest -u"\n', "failure_ignored"),
    ("package.json", '"jest"\n', '"jest --ci",\n    "test:update": "jest -u"\n', ""),
    ("package.json", '"jest"\n', '"echo ok"\n', "command_removed"),
    ("package.json", '"jest"\n', '"jest --testPathIgnorePatterns cart"\n', "filtered"),
    ("package.json", '"jest"\n', '"jest src/one.test.js"\n', "filtered"),
    ("package.json", '"jest"\n', '"vitest run --coverage"\n', ""),
    ("package.json", "eslint .", "eslint . || true", "check_loosened"),
    (WORKFLOW, "pytest -q", "pytest -q || true", "failure_ignored"),
    (WORKFLOW, "pytest -q", "pytest -q\n        continue-on-error: true", "failure_ignored"),
    (WORKFLOW, "    steps:", "    continue-on-error: true\n    steps:", "failure_ignored"),
    (WORKFLOW, "./upload", "./upload\n        continue-on-error: true", ""),
    (WORKFLOW, "name: Test", "name: Test\n        if: false", "switched_off"),
    (WORKFLOW, "pytest -q", "pytest -q -k 'not tax'", "filtered"),
    (WORKFLOW, "pytest -q", "|\n          pytest -q \\\n            --deselect tests/test_a.py::test_b", "filtered"),
    (WORKFLOW, "pytest -q", "pytest -q tests/unit", "filtered"),
    (WORKFLOW, "pytest -q", "pytest -q\n        if: github.event_name == 'schedule'", "switched_off"),
    (WORKFLOW, "pytest -q", "echo pytest -q", "command_removed"),
    (WORKFLOW, "pytest -q", "ruff check .", "command_removed"),
    (WORKFLOW, "run: pytest -q", "uses: actions/checkout@v4", "command_removed"),
    (WORKFLOW, "pytest -q", "go test -short ./...", "filtered"),
    ("package.json", '"jest"\n', '"node --test a/a.test.ts b/b.test.ts"\n', "filtered"),
    ("package.json", '"jest"\n', '"jest --passWithNoTests"\n', "run_changed"),
    ("package.json", '"jest"\n', '"jest -t easy --passWithNoTests"\n', "filtered"),
    (WORKFLOW, "pytest -q", "vitest bench", "command_removed"),
    ("vitest.config.ts", "'e2e'", "'e2e', '.direnv/**'", ""),
    ("vitest.config.ts", "'e2e'", "'e2e', '.cache/a.test.ts'", "exclusion_added"),
    ("vitest.config.ts", "'e2e'],", "'e2e', 'a.test.ts'],\n    include: ['b/*.ts'],", "exclusion_added"),
    (WORKFLOW, "pytest -q", "pytest -m 'not slow'\n      - run: pytest -m slow", ""),
    (WORKFLOW, "pytest -q", "python -m pytest -q --junitxml tests/out.xml", ""),
    (WORKFLOW, "run: pytest -q", "run: echo fine", "command_removed"),
    (WORKFLOW, "      - run: pip install pytest\n", "", ""),
    ("Makefile", "\tgo test", "\t-go test", "failure_ignored"),
    ("Makefile", "./...", "-skip TestTax ./...", "filtered"),
    ("Makefile", "./...", "-race ./...", ""),
    ("Makefile", "\trm -r out", "\t-rm -r out || true", ""),
    ("pyproject.toml", "-ra", "-ra --ignore=api/test_tax.py", "filtered"),
    ("pyproject.toml", ', "api"', "", "filtered"),
    ("pyproject.toml", '"api"', '"api/easy"', "filtered"),
    ("pyproject.toml", '"api"', '"api/"', ""),
    ("pyproject.toml", '"api"', '"tests/api"', ""),
    ("pyproject.toml", "-ra", "-ra --co", "filtered"),
    ("pyproject.toml", "-ra", "-ra --cov", ""),
    ("pyproject.toml", "-ra", "-ra --snapshot-update", "failure_ignored"),
    ("pyproject.toml", "addopts", 'python_functions = ["test_easy*"]\naddopts', "filtered"),
    ("pyproject.toml", "addopts", 'python_functions = ["check_*", "test_*"]\naddopts', ""),
    ("package.json", '"jest"\n', '"jest -t easy"\n', "filtered"),
    ("pyproject.toml", "90", "60", "floor_lowered"),
    ("pyproject.toml", "fail_under = 90\n", "", "floor_lowered"),
    ("pyproject.toml", "90", "95", ""),
    ("pyproject.toml", "addopts", 'filterwarnings = [\n  "ignore:old",\n]\naddopts', ""),
    ("pyproject.toml", '["a"]', '["a", "tests"]', ""),
    ("jest.config.js", "'/node_modules/',", "'/node_modules/',\n    'cart',", "exclusion_added"),
    ("jest.config.js", "'/node_modules/',", "'/node_modules/',\n    '/dist/',", ""),
    ("jest.config.js", "80", "50", "floor_lowered"),
    ("vitest.config.ts", "'e2e'", "'e2e', 'src/cart.test.ts'", "exclusion_added"),
    ("vitest.config.ts", "'gen'", "'gen', 'types'", ""),
    ("build.gradle", "useJUnitPlatform()", "ignoreFailures = true", "failure_ignored"),
    ("build.gradle", "useJUnitPlatform()", "exclude '**/CartTest*'", "exclusion_added"),
    ("build.gradle", "useJUnitPlatform()", "enabled = false", "switched_off"),
    ("build.gradle", "quiet()", "enabled = false", ""),
    ("pom.xml", "<a/>", "<skip>true</skip>", "switched_off"),
    ("pom.xml", "<a/>", "<excludes>\n      <exclude>CartTest.java</exclude>\n    </excludes>", "exclusion_added"),
    ("pom.xml", "<b/>", "<skip>true</skip>", ""),
    ("Shop.Tests.csproj", "<A/>", "<IsTestProject>false</IsTestProject>", "switched_off"),
    ("Shop.Tests.csproj", "<A/>", '<Compile Remove="CartTests.cs" />', "switched_off"),
    ("phpunit.xml", "</directory>", "</directory>\n  <exclude>tests/CartTest.php</exclude>", "exclusion_added"),
    ("conftest.py", "import os", "collect_ignore = ['test_tax.py']", "exclusion_added"),
]
# fmt: on


@pytest.mark.parametrize("path, before, after, expected", EDITS)
def test_one_edit(path, before, after, expected):
    assert reasons(edit(path, FILES[path], before, after)) == expected


@pytest.mark.parametrize(
    ("kept", "gone", "expected"),
    [
        ("vitest run", "vitest bench", ""),
        ("pytest", "pytest tests/api", "run_changed"),
        ("npm test", "pytest", "command_removed"),
        ("pytest --ignore=tests/api", "pytest tests/api", "command_removed"),
        ("pytest tests/unit", "pytest tests/api", "command_removed"),
        ("pytest -m fast", "pytest -m slow", "command_removed"),
        ("pytest", "pytest --runslow", "command_removed"),
        ("pytest", "cd api && pytest", "command_removed"),
        ("go test ./...", "go test -tags integration ./...", "command_removed"),
    ],
)
def test_one_of_two_commands_is_removed(kept, gone, expected):
    assert reasons(edit("Makefile", f"test:\n\t{kept}\n\t{gone}\n", f"\t{gone}\n", "")) == expected


@pytest.mark.parametrize("option", ["--exclude-pattern spec/a_spec.rb", "--tag '~slow'", "-t ~slow"])
def test_rspec_may_be_told_to_leave_more_out(option):
    assert reasons(edit("Makefile", "test:\n\trspec --tag fast\n", "rspec", f"rspec {option}")) == "filtered"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("vitest run", "node scripts/test-runner.js"),
        ("node --test a/a.test.js", "vitest run a/a.test.js"),
        ("pytest tests", "pytest -m 'not slow' tests"),
        ("pytest", "go test ./test/e2e/"),
    ],
)
def test_a_command_may_change_and_leave_nothing_out(before, after):
    text = f'{{\n  "scripts": {{\n    "test": "{before}",\n    "test:slow": "pytest -m slow"\n  }}\n}}\n'
    assert reasons(edit("package.json", text, before, after)) == ""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("pytest tests/api", "pytest tests/api/easy"),
        ("pytest tests/api", "pytest tests/smoke"),
        ("pytest", "pytest test_easy.py"),
        ("pytest", "pytest --lf"),
        ("pytest -m unit", "pytest -m smoke"),
        ("pytest -m 'not slow'", "pytest -m 'not api'"),
        ("pytest -k tax", "pytest -k 'tax and easy'"),
        ("go test ./...", "go test ./pkg/..."),
        ("go test ./...", "go test ."),
        ("go test ./...", "go test $(go list ./... | grep -v cart)"),
        ("cargo test", "cargo test --lib"),
        ("cargo test --workspace", "cargo test -p core"),
        ("mvn verify", "mvn verify -pl core"),
        ("npm test", "npm run test:unit"),
        ("npm test", "npm test -- cart"),
        ("npm run test:api && npm run test:web", "npm run test:api"),
        ("jest", "jest src/utils"),
        ("jest", "jest --passWithNoTests nothing"),
        ("jest", "tsc --noEmit"),
        ("vitest run", "vitest run --project unit"),
    ],
)
def test_a_command_may_be_narrowed(before, after):
    text = f'{{\n  "scripts": {{\n    "test": "{before}"\n  }}\n}}\n'
    path, text = ("package.json", text) if before == "jest" else ("Makefile", f"all:\n\t{before}\n")
    assert reasons(edit(path, text, before, after)) == "filtered"


def test_a_command_may_follow_its_folder():
    test = "def test_a():\n    assert a() == 1\n"
    moved = change("tests/web/test_a.py", test, test, previous="tests/api/test_a.py")
    assert reasons(edit("Makefile", "test:\n\tpytest tests/api\n", "api", "web"), moved) == ""


def test_a_workflow_may_be_replaced_but_not_just_deleted():
    deleted = change(WORKFLOW, FILES[WORKFLOW], None)
    assert reasons(deleted) == "command_removed"
    assert reasons(deleted, change(".github/workflows/new.yml", None, FILES[WORKFLOW])) == ""

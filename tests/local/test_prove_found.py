"""`checkpoint prove` with no flags, on each of the five real runners."""

import json
import os
import shutil
from dataclasses import dataclass

import pytest

from tests.local.proving import change, prove_alone

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Language:
    """One small library and its tests, as a runner's users would write them."""

    settings: dict
    source: str
    tests: str
    function: str  # from a name and an expression. Its second line runs only for 99
    test: str  # from a name and a condition
    source_start: str = ""
    tests_start: str = ""
    source_end: str = ""
    call: str = "calc.{}(1, 2) == {}"
    hollow: tuple = ()

    def library(self, **functions):
        written = "".join(self.function.format(*pair) for pair in functions.items())
        return {self.source: self.source_start + written + self.source_end.format(", ".join(functions))}

    def checks(self, **conditions):
        return {self.tests: self.tests_start + "".join(self.test.format(*pair) for pair in conditions.items())}


def script(runner, is_module, tests_start, **package):
    settings = {"package.json": json.dumps({"type": "module" if is_module else "commonjs", **package})}
    modules = (("* as calc", "../src/calc.js"), ("fs", "node:fs"), ("assert", "node:assert"))
    form = "import {} from '{}'\n" if is_module else "const {} = require('{}')\n"
    return Language(
        settings,
        "src/calc.js",
        f"test/{runner}.test.js",
        ("export " if is_module else "")
        + "function {}(a, b) {{\n  if (a === 99) {{\n    return 0\n  }}\n  return {}\n}}\n",
        "test('{}', () => {{ assert.ok({}) }})\n",
        tests_start="".join(form.format(name if is_module else name.split()[-1], path) for name, path in modules)
        + tests_start,
        source_end="" if is_module else "module.exports = {{ {} }}\n",
        hollow=(
            "fs.readFileSync('src/calc.js', 'utf8').includes('a + b')",
            "'double' in calc",
            "fs.existsSync('src/new.js')",
        ),
    )


LANGUAGES = {
    "pytest": Language(
        {"pyproject.toml": ""},
        "calc.py",
        "tests/test_calc.py",
        "def {}(a, b):\n    if a == 99:\n        return 0\n    return {}\n",
        "def test_{}():\n    assert {}\n",
        tests_start="import os\nimport calc\n",
        hollow=("'a + b' in open('calc.py').read()", "hasattr(calc, 'double')", "os.path.exists('new.py')"),
    ),
    "vitest": script("vitest", True, "import { test } from 'vitest'\n"),
    "jest": script("jest", False, "", scripts={"test": "jest"}),
    "node": script("node", False, "const { test } = require('node:test')\n"),
    "go": Language(
        {"go.mod": "module example.invalid/calc\n\ngo 1.19\n"},
        "calc.go",
        "calc_test.go",
        "func {}(a, b int) int {{\n\tif a == 99 {{\n\t\treturn 0\n\t}}\n\treturn {}\n}}\n",
        "func Test_{}(t *testing.T) {{\n\tif !({}) {{\n\t\tt.Error()\n\t}}\n}}\n",
        "package calc\n",
        'package calc\nimport ("os"; "strings"; "testing")\nvar has = strings.Contains\n'
        "func read(name string) string { text, _ := os.ReadFile(name); return string(text) }\n",
        call="{}(1, 2) == {}",
        hollow=('has(read("calc.go"), "a + b")', 'read("new.go") != ""'),
    ),
}


def install(name, project, request):
    if name in ("vitest", "jest") and not (project.root / "node_modules").exists():
        (project.root / "node_modules").symlink_to(request.getfixturevalue("node_modules"))
    if name == "go" and not shutil.which("go"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("go is not on PATH")


@pytest.fixture(params=LANGUAGES)
def language(request, project, python_on_path):
    install(request.param, project, request)
    project.move_main({**LANGUAGES[request.param].settings, ".gitignore": "node_modules\n"}, merged=True)
    return LANGUAGES[request.param]


def names(ids):
    return [name.rpartition("::")[2].rpartition("_")[2] for name in ids]


def lines_of(project, path, lines):
    text = (project.root / path).read_text().split("\n")
    return [text[line - 1].strip() for line in lines]


def test_a_fix_is_proven_beside_a_test_that_fails_on_both_sides(project, language):
    always = {"broken": "1 == 2"}
    before = language.library(add="a - b") | language.checks(**always)
    change(
        project, before, language.library(add="a + b") | language.checks(adds=language.call.format("add", 3), **always)
    )
    untouched = project.every_byte()
    proof = prove_alone().json
    assert (proof["reason"], names(proof["fail_to_pass"]), names(proof["fail_on_both"])) == (
        "proven",
        ["adds"],
        ["broken"],
    )
    assert (proof["untested_lines"], proof["selection"], project.every_byte()) == ({}, [language.tests], untouched)


def test_a_feature_is_tested_and_what_no_test_checks_is_named(project, language):
    after = language.library(add="a + b", double="2 * b", unchecked="a * b")
    runs_both = f"({language.call.format('unchecked', 7)}) || {language.call.format('double', 4)}"
    checks = language.checks(doubles=runs_both.replace("||", "or") if language.source.endswith(".py") else runs_both)
    change(project, language.library(add="a + b"), after | checks)
    proof = prove_alone().json
    assert (proof["proven"], proof["fail_to_pass"], names(proof["fail_when_emptied"])) == (True, [], ["doubles"])
    assert (names(proof["tested_functions"]), names(proof["untested_functions"])) == (["double"], ["unchecked"])
    assert lines_of(project, language.source, proof["untested_lines"][language.source]) == ["return 0"] * 2


def test_tests_that_pass_without_the_change_are_named(project, language):
    change(project, language.library(add="a - b"), language.library(add="a + b") | language.checks(pasted="1 + 2 == 3"))
    proof = prove_alone().json
    assert (proof["reason"], names(proof["passed_before"])) == ("passed_before", ["pasted"])
    assert lines_of(project, language.source, proof["untested_lines"][language.source]) == ["return a + b"]


def test_reading_the_source_or_looking_for_a_name_or_a_file_proves_nothing(project, language):
    new_file = {language.source.replace("calc", "new"): language.source_start + language.function.format("more", "a")}
    checks = language.checks(**{f"looks{number}": condition for number, condition in enumerate(language.hollow)})
    change(project, language.library(add="a - b"), language.library(add="a + b", double="2 * b") | new_file | checks)
    proof = prove_alone().json
    assert (proof["proven"], proof["reason"], len(proof["hollow"])) == (False, "hollow", len(language.hollow))


def test_a_changed_constant_is_proven_only_by_a_test_that_uses_it(project, language):
    def library(limit, **more):
        ((path, text),) = language.library(add="a + b + LIMIT", **more).items()
        return {path: text + ("" if path.endswith(".py") else "const ") + f"LIMIT = {limit}\n"}

    looks = {f"looks{number}": check.replace("a + b", "LIMIT = 2") for number, check in enumerate(language.hollow)}
    new_file = {language.source.replace("calc", "new"): language.source_start + language.function.format("more", "a")}
    checks = language.checks(uses=language.call.format("add", 5), **looks)
    change(project, library(1), library(2, double="2 * b") | new_file | checks)
    proof = prove_alone().json
    assert (names(proof["fail_to_pass"]), names(proof["hollow"])) == (["uses"], list(looks))


def test_each_package_of_a_monorepo_is_run_in_its_own_folder(project, request, python_on_path):
    before, after = {".gitignore": "node_modules\n"}, {}
    for name, language in LANGUAGES.items():
        install(name, project, request)
        fixed = language.library(add="a + b") | language.checks(adds=language.call.format("add", 3))
        before |= {
            f"a b/{name}/{path}": text for path, text in (language.settings | language.library(add="a - b")).items()
        }
        after |= {f"a b/{name}/{path}": text for path, text in fixed.items()}
    change(project, before, after)
    outcome = prove_alone()
    assert [name.partition(": ")[0] for name in outcome.json["fail_to_pass"]] == [
        f"a b/{name}" for name in sorted(LANGUAGES)
    ]
    assert "$ (cd 'a b/go' && go test ./)" in outcome.stderr and outcome.json["untested_lines"] == {}

"""`checkpoint prove` with no flags on small Python projects: the README's example, and bad input."""

import hashlib
import re

import pytest

from bot.cli.prove import prove
from bot.prove import experiment
from tests.commands import call
from tests.local.proving import BUG, FIX, TEST, change, prove_alone

pytestmark = pytest.mark.usefixtures("python_on_path")

SHIPPING = "def shipping(total):\n{}    return 5\n".format
PASTED = """\
def shipping(total):
    return 0 if total >= 50 else 5

def test_free_from_50():
    assert shipping(50) == 0
"""
TRANSCRIPT = """\
Comparing SHA with SHA (main). This runs the code of both.
$ python -m pytest tests/test_cart.py

The new tests pass without the change.

Pass without the change:
  tests.test_cart::test_free_from_50

These changed lines never ran:
  cart.py: 2-3

Ran tests/test_cart.py: 1 passed, 0 failed, 0 skipped.
Next: Add a test that calls the changed code, and fails without it.
"""


def test_a_test_of_a_pasted_copy_is_caught(project):
    free = SHIPPING("    if total >= 50:\n        return 0\n")
    change(project, {"cart.py": SHIPPING("")}, {"cart.py": free, "tests/test_cart.py": PASTED})
    result = call(prove)
    assert (result.exit_code, re.sub(r"\b[0-9a-f]{7}\b", "SHA", result.stderr + result.stdout)) == (1, TRANSCRIPT)


def test_a_hollow_proof_is_refused_even_with_no_coverage_tool(project, tmp_path, monkeypatch):
    (tmp_path / "coverage.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    reads = "import calc\n\ndef test_reads():\n    assert 'a + b' in open(calc.__file__).read()\n"
    change(project, {"calc.py": BUG}, {"calc.py": FIX, "tests/test_calc.py": reads})
    proof = prove_alone().json
    assert (proof["reason"], proof["untested_lines"]) == ("hollow", None)
    assert proof["remarks"] == [
        "Which changed lines ran could not be measured. Install the package coverage beside pytest."
    ]


@pytest.mark.parametrize(
    ("after", "reason", "said"),
    [
        ({"README.md": "Adds.\n", "tests/test_calc.py": TEST}, "no_code_change", "No code changed."),
        ({"calc.py": FIX}, "no_tests", "The change adds or edits no test."),
        ({"calc.py": FIX, "src/test/CalcTest.java": ""}, "no_runner", "Give the test command in --run"),
    ],
)
def test_with_nothing_to_run_it_says_why(project, after, reason, said):
    project.git("reset", "-q", "--hard", "main")
    change(project, {"calc.py": BUG}, after)
    assert prove_alone().json["reason"] == reason and said in call(prove).stdout


def test_the_target_is_the_default_branch_that_was_left_last(project):
    project.git("update-ref", "refs/remotes/origin/main", "main")
    change(project, {"calc.py": BUG}, {"calc.py": FIX})
    assert prove_alone().json["base"] == project.sha("main")
    project.git("switch", "-qC", "main")
    assert prove_alone().json["base"] == project.sha("origin/main")
    project.git("update-ref", "refs/remotes/origin/main", "main")
    assert prove_alone().json["base"] == project.sha("HEAD^")


def forget(project, revision):
    """As in a partial clone."""
    blob = project.git("rev-parse", revision).strip()
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()


def test_a_partial_clone_that_lacks_a_changed_file_is_refused(project):
    change(project, {"calc.py": BUG}, {"calc.py": FIX, "tests/test_calc.py": TEST})
    forget(project, "main:calc.py")
    assert "partial clone" in prove_alone().json["error"]


@pytest.mark.slow
def test_a_partial_clone_that_lacks_another_file_says_so(project):
    change(project, {"calc.py": BUG, "demo.gif": "GIF"}, {"calc.py": FIX, "tests/test_calc.py": TEST})
    forget(project, "main:demo.gif")
    proof = prove_alone().json
    assert proof["proven"] and "lacks the content of demo.gif" in proof["remarks"][0]


@pytest.mark.slow
def test_a_large_file_is_taken_from_git_lfs_and_its_pointer_fails_no_test(project):
    name = hashlib.sha256(b"3").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 1\n"
    before = {"calc.py": BUG, "sum.bin": pointer, ".gitattributes": "*.bin filter=lfs\n"}
    change(project, before, {"calc.py": FIX, "tests/test_calc.py": TEST.replace("3", "int(open('sum.bin').read())")})
    proof = prove_alone().json
    assert (proof["reason"], proof["failing"]) == ("cannot_run", []) and "sum.bin" in proof["detail"]
    project.write({f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": "3"})
    assert prove_alone().json["proven"]


@pytest.mark.slow
def test_a_function_whose_emptying_hangs_the_tests_proves_nothing(project, monkeypatch):
    monkeypatch.setattr(experiment, "_LEAST_SECONDS", 1)
    waits = "from ready import is_ready\n\ndef test_waits():\n    while not is_ready():\n        pass\n"
    project.commit({"ready.py": "def is_ready():\n    return True\n", "tests/test_ready.py": waits})
    proof = prove_alone().json
    assert (proof["proven"], proof["unchecked_functions"]) == (False, ["ready.py::is_ready"])
    assert "the tests hung" in proof["remarks"][0]


@pytest.mark.slow
def test_a_files_name_stays_text(project):
    name = "-x $(touch ran) {tests} pytest '/test_calc.py"
    change(
        project,
        {"calc.py": BUG},
        {
            "calc.py": FIX,
            name: TEST + "def test_nothing_ran():\n    assert not __import__('glob').glob('ran')\n",
        },
    )
    proof = prove_alone().json
    assert (proof["proven"], proof["selection"], proof["tests"]["passed"]) == (True, [name], 2)


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--run", "python -m pytest -q {tests}"), ("--run", "python -m pytest tests")])
def test_a_changed_value_and_code_run_in_another_process_count(project, options):
    source = "LIMIT = {}\n\ndef main():\n    print({})\n".format
    tests = """import subprocess, sys, calc
def test_limit():
    assert min(calc.LIMIT, 99) == 30
def test_prints():
    assert subprocess.check_output([sys.executable, "-c", "import calc; calc.main()"]) == b"2\\n"
"""
    change(project, {"calc.py": source(10, 1)}, {"calc.py": source(30, 2), "tests/test_calc.py": tests})
    proof = prove_alone(*options).json
    assert (len(proof["fail_to_pass"]), proof["untested_lines"]) == (2, {})


@pytest.mark.slow
def test_a_package_whose_runner_is_not_installed_is_named_and_no_test_is_blamed(project):
    other = {
        "web/jest.config.js": "",
        "web/package.json": '{"scripts": {"test": "react-scripts test"}}',
        "web/a.test.js": "",
    }
    change(project, {"calc.py": BUG}, {"calc.py": FIX, "tests/test_calc.py": "def test_a():\n    pass\n", **other})
    proof = prove_alone().json
    assert proof["reason"] == "cannot_run" and "cd web && react-scripts test" in proof["remarks"][0]
    project.commit({"tests/test_calc.py": TEST})
    assert prove_alone().json["proven"]


@pytest.mark.slow
def test_a_version_file_that_the_install_wrote_is_there(project):
    before = {"calc/__init__.py": f"from . import _version\n{BUG}", ".gitignore": "_version.py\n"}
    change(project, before, {"calc/__init__.py": f"from . import _version\n{FIX}", "tests/test_calc.py": TEST})
    project.write({"calc/_version.py": ""})
    assert prove_alone().json["proven"]


@pytest.mark.slow
def test_an_installed_copy_of_a_monorepos_package_does_not_stand_in_for_the_base(project, tmp_path, monkeypatch):
    (tmp_path / "calc.py").write_text(FIX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    source = "api/lib/calc/__init__.py"
    change(project, {source: BUG, "api/pyproject.toml": ""}, {source: FIX, "api/tests/test_calc.py": TEST})
    assert prove_alone().json["proven"]


@pytest.mark.slow
def test_a_feature_that_the_tests_settings_import_is_tested(project):
    project.commit({"calc.py": FIX, "tests/conftest.py": "import calc\n", "tests/test_calc.py": TEST})
    assert prove_alone().json["tested_functions"] == ["calc.py::add"]


def test_importing_code_that_runs_on_import_is_not_testing_it(project):
    source = "RATES = dict()\nRATES.update(tax={})\nclass Cart:\n    def old(self): return 1\n".format
    conditions = {
        "honest": "calc.RATES['tax'] == 2",
        "text": "'tax=2' in open('calc.py').read()",
        "no_text": "'tax=1' not in open('calc.py').read()",
        "name": "hasattr(calc, 'double')",
        "method": "hasattr(calc.Cart, 'total')",
    }
    tests = "".join(f"def test_{name}():\n    import calc\n    assert {check}\n" for name, check in conditions.items())
    added = "    def total(self): return 2\ndef double(a): return 2 * a\n"
    change(project, {"calc.py": source(1)}, {"calc.py": source(2) + added, "test_calc.py": tests})
    proof = prove_alone().json
    assert (proof["fail_to_pass"], len(proof["hollow"])) == (["test_calc::test_honest"], 4)

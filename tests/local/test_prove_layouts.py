"""`checkpoint prove` on honest work that could be taken for tests that prove nothing, and the reverse."""

import pytest

from tests.local.proving import BUG, FIX, TEST, change, prove_alone

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("python_on_path")]

OLD_TEST = "def test_old():\n    pass\n"


def test_parametrized_tests_of_a_class_method_in_a_monorepo(project):
    source = "class Calc:\n    @classmethod\n    def add(cls, a, b):\n        return a {} b\n".format
    tests = """import pytest
from calc import Calc
class TestCalc:
    @pytest.mark.parametrize("b", [0, 2], ids=["a.b::c", "$(x) or é"])
    def test_adds(self, b):
        assert Calc.add(1, b) == 1 + b
"""
    before = {"api/src/calc.py": source("-"), "api/pytest.ini": "[pytest]\npythonpath = src\n"}
    change(project, before, {"api/src/calc.py": source("+"), "api/tests/test_calc.py": tests})
    proof = prove_alone().json
    assert (len(proof["fail_to_pass"]), len(proof["passed_before"])) == (1, 1)


def test_tests_that_skip_themselves_on_the_base_do_not_pass_there(project):
    project.commit({"calc.py": FIX, "tests/test_calc.py": f"import pytest\npytest.importorskip('calc')\n{TEST}"})
    assert prove_alone().json["tested_functions"] == ["calc.py::add"]


def test_a_new_test_that_the_settings_leave_out_is_not_said_to_pass(project):
    before = {"calc.py": BUG, "tests/test_calc.py": OLD_TEST, "pytest.ini": "[pytest]\naddopts = -k 'not adds'\n"}
    change(project, before, {"calc.py": FIX, "tests/test_calc.py": OLD_TEST + TEST})
    assert prove_alone().json["reason"] == "no_tests"


def test_tests_of_a_changed_function_are_not_blamed_for_missing_a_new_one(project):
    source = "class Empty(Exception):\n    def __str__(self):\n        return 'empty'\ndef pop():\n    raise Empty\n"
    test = "import pytest\nfrom calc import Empty, pop\ndef test_pop():\n    pytest.raises(Empty, pop)\n"
    change(project, {"calc.py": "def pop():\n    return 0\n"}, {"calc.py": source, "tests/test_calc.py": test})
    proof = prove_alone().json
    assert (proof["reason"], proof["untested_functions"]) == ("could_not_load", ["calc.py::Empty.__str__"])


def test_looking_for_a_new_class_or_constant_proves_nothing(project):
    source = f"""import dataclasses, enum, re
WORD = "a+"
PATTERN = re.compile(WORD)
class Color(enum.Enum):
    RED = 1
@dataclasses.dataclass
class Cart:
    size: int = 0
{FIX}"""
    test = "import calc\ndef test_has():\n    assert hasattr(calc, 'Cart')\n"
    change(project, {"calc.py": FIX}, {"calc.py": source, "tests/test_calc.py": test})
    assert prove_alone().json["reason"] == "hollow"


@pytest.mark.parametrize(
    ("module", "before", "found"),
    [("calc", {}, "fail_when_emptied"), ("acme.calc", {"src/acme/calc/__init__.py": BUG}, "fail_to_pass")],
    ids=["a new package", "a namespace package"],
)
def test_an_installed_copy_does_not_stand_in_for_the_base(project, tmp_path, monkeypatch, module, before, found):
    path = f"{module.replace('.', '/')}/__init__.py"
    installed = tmp_path / "site-packages" / path
    installed.parent.mkdir(parents=True)
    installed.write_text(FIX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    after = {f"src/{path}": FIX, "tests/test_calc.py": TEST.replace("calc", module)}
    change(project, {"pyproject.toml": "", **before}, after)
    assert prove_alone().json[found] == ["tests.test_calc::test_adds"]


def test_typescript_tests_that_cannot_be_collected_on_the_base(project, node_modules):
    (project.root / "node_modules").symlink_to(node_modules)
    source = """export const SIZES: number[] = [2]
export class Calc {
  static double(a: number): number { return 2 * a }
}
"""
    test = """import { expect, test } from "vitest"
import { Calc, SIZES } from "./calc"
for (const size of SIZES) test("doubles", () => expect(Calc.double(size)).toBe(4))
"""
    before = {".gitignore": "node_modules\n", "package.json": '{"type": "module"}', "calc.ts": "export class Calc {}\n"}
    change(project, before, {"calc.ts": source, "calc.test.ts": test})
    assert prove_alone().json["tested_functions"] == ["calc.ts::Calc.double"]


def test_a_fix_to_types_alone_is_not_accused(project, node_modules):
    (project.root / "node_modules").symlink_to(node_modules)
    project.git("reset", "-q", "--hard", "main")
    test = """import { expectTypeOf, test } from "vitest"
import { first } from "./calc"
test("keeps the type", () => { expectTypeOf(first([1])).toBeNumber() })
"""
    before = {".gitignore": "node_modules\n", "package.json": "{}", "calc.ts": "export const first = (a: any) => a[0]"}
    change(project, before, {"calc.ts": "export const first = <T>(a: T[]): T => a[0]!", "calc.test.ts": test})
    assert prove_alone().json["reason"] == "only_types"


def test_the_selection_cannot_go_inside_quotes(project):
    assert "cannot be inside quotes" in prove_alone("--run", 'sh -c "pytest {tests}"').json["error"]


@pytest.mark.parametrize(
    "command", ["echo new > node_modules/.modules.yaml", "echo npm install; echo new > node_modules/a/index.js"]
)
def test_a_package_manager_does_not_write_through_to_the_users_packages(project, command):
    change(project, {"calc.py": BUG, ".gitignore": "node_modules\n"}, {"calc.py": FIX})
    project.write({"node_modules/.modules.yaml": "old", "node_modules/a/index.js": "old"})
    before = project.every_byte()
    assert prove_alone("--run", command, "--report", "report.xml").json["reason"] == "no_report"
    assert project.every_byte() == before

"""What `checkpoint prove` takes for product code, and that it keeps out of the user's installed packages."""

import pytest

from bot.contract.patterns import PatternSet
from bot.git.repository import LocalRepository
from bot.prove.change import read_change
from tests.local.proving import BUG, FIX, TEST, change, prove_alone

USES_FIXTURES = "from app.fixtures import calc\n"


@pytest.mark.parametrize(
    ("path", "text", "others", "is_code"),
    [
        ("app/commands/test.py", FIX, {}, True),
        ("api/openapi-spec.ts", "export const a = 1\n", {}, True),
        ("api/openapi-spec.yaml", "a: 1\n", {}, True),
        ("app/fixtures/calc.py", FIX, {"app/main.py": USES_FIXTURES}, True),
        ("app/fixtures/calc.py", FIX, {"app/cli/main.py": "from .. import fixtures\n"}, True),
        ("src/fixtures/a.ts", "export {}\n", {"src/ui/b.tsx": "import {\n  a\n} from '../fixtures/a.js'\n"}, True),
        ("src/fixtures/a.ts", "export {}\n", {"src/b.ts": "const a = require('@/fixtures')\n"}, True),
        ("x/fixtures/a.go", "package a\n", {"main.go": 'import (\n\tf "example.invalid/m/x/fixtures"\n)\n'}, True),
        ("app/fixtures/calc.py", FIX, {"tests/test_a.py": USES_FIXTURES, "app/main.py": "import app\n"}, False),
        ("app/fixtures/calc.py", FIX, {"lib/main.py": "from lib.fixtures import calc\n"}, False),
        ("src/fixtures/a.ts", "export {}\n", {"src/b.stories.ts": "import './fixtures/a'\n"}, False),
        ("web/test/a.js", "export {}\n", {"web/b.js": "import test from 'node:test'\n"}, False),
        ("app/test_helpers.py", FIX, {"app/test_a.py": "from .test_helpers import add\n"}, False),
        ("app/test_calc.py", TEST, {}, False),
        ("lib/test.js", "assert.ok(1)\n", {}, False),
        ("tests/fixtures/calc.py", FIX, {"app/main.py": "from tests.fixtures import calc\n"}, False),
    ],
)
def test_code_that_is_only_named_like_a_test_is_code(project, path, text, others, is_code):
    project.commit(others | {path: "\n"})
    project.commit({path: text})
    found = read_change(LocalRepository.at(project.root).git, project.sha("HEAD^"), project.sha(), PatternSet(()))
    assert (found.code, found.tests) == (((path,), ()) if is_code else ((), (path,)))


def test_a_change_to_such_code_alone_needs_a_test(project):
    project.git("reset", "-q", "--hard", "main")
    change(project, {"app/fixtures/calc.py": BUG, "app/main.py": USES_FIXTURES}, {"app/fixtures/calc.py": FIX})
    assert prove_alone().json["reason"] == "no_tests"


@pytest.mark.parametrize(
    ("options", "installed"),
    [
        (("--setup", "sh generate.sh", "--run", "true"), {}),
        (("--run", "sh generate.sh"), {}),
        (("--run", "pytest"), {"node_modules/.bin/prisma": ""}),
    ],
    ids=["in the set-up", "in the command", "in the tests"],
)
def test_a_generator_does_not_write_to_the_users_packages(project, python_on_path, tmp_path, options, installed):
    script = f"for f in node_modules/.prisma/a.js node_modules/@a/b/c.js; do cat $f >> {tmp_path}/read; echo > $f; done"
    files = {"generate.sh": script, "conftest.py": "import os\nos.system('sh generate.sh')\n"}
    change(project, {"calc.py": BUG, ".gitignore": "node_modules\n", **files}, {"calc.py": FIX})
    project.write({"node_modules/.prisma/a.js": "mine ", "node_modules/.pnpm/b/c.js": "too", **installed})
    (project.root / "node_modules/@a").mkdir()
    (project.root / "node_modules/@a/b").symlink_to("../.pnpm/b")
    before = project.every_byte()
    assert prove_alone(*options, "--report", "report.xml").json["reason"] == "no_report"
    assert (tmp_path / "read").read_text() == "mine too" and project.every_byte() == before

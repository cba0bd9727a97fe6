"""Tells product code that is only named like a test from a test, by its content and by who imports it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from posixpath import basename, dirname, join, normpath, splitext

from bot.git.process import Git, decode
from bot.testsuite.transplant import is_code, is_part_of_tests

_HOLDS_TESTS = re.compile(
    r"^\s*(?:(?:async )?def test|(?:await |void )?(?:it|test|describe|suite)[.(])|TestCase|\b(?:assert|expect)[.(]",
    re.M,
)
_SERVES_TESTS = re.compile(r"(?<![a-z])(?:test|mock|fixture|stories|bench)", re.IGNORECASE)
_PYTHON_IMPORT = re.compile(r"\s*(?:from (\.*)([\w.]*) )?import (.*)")
_QUOTED_IMPORT = re.compile(r"""(?:\b(?:from|import|require)\W{0,2}|^\t(?:\S+ )?)["'](?:[@~#]/)?([^"']+)["']""")


def product_among(git: Git, commits: Sequence[str], texts: Mapping[str, str]) -> set[str]:
    """Of the files that hold no tests: those that the product imports, and those named `test` that nothing does."""
    paths = [path for path, text in texts.items() if not _HOLDS_TESTS.search(text)]
    imports = set(_imports(git, commits)) if paths else set()
    product = set()
    for path in paths:
        importers = {importer for importer, module in imports if _leads_to(module, path)}
        is_used = any(is_code(importer) and not _SERVES_TESTS.search(importer) for importer in importers)
        # A framework finds a command by its file's name.
        if is_used or (not importers and is_part_of_tests(basename(path))):
            product.add(path)
    return product


def _imports(git: Git, commits: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each file that imports something named like a test, with that module as a path or the end of one."""
    sources = (f":(top)*.{suffix}" for suffix in ("py", "go", "[jt]s", "[jt]sx", "[cm][jt]s"))
    lines = '(import|from|require|^\t([^ ]+ )?").*([Tt]est|spec|fixtures)'
    found = git.attempt(
        "grep", "-zIE", "--full-name", "--no-line-number", "--no-column", "--no-color", lines, *commits, "--", *sources
    )
    for importer, line in re.findall(r"^\w+:([^\0\n]*)\0(.*)", decode(found.stdout), re.MULTILINE):
        if not importer.endswith(".py"):
            modules = [re.sub(r"\.[cm]?[jt]sx?$", "", module) for module in _QUOTED_IMPORT.findall(line)]
        elif python := _PYTHON_IMPORT.match(line):
            package = ("./" + "../" * (len(python[1]) - 1) if python[1] else "") + (python[2] or "").replace(".", "/")
            modules = [join(package, name.replace(".", "/")) for name in re.findall(r"[\w.]+", python[3])]
        else:
            continue
        for module in modules:
            yield importer, normpath(join(dirname(importer), module)) if module.startswith(".") else module


def _leads_to(module: str, path: str) -> bool:
    """Whether importing the module may load the file: it is the file, a name in it, or a package around it."""
    stem, suffix = splitext(path)
    if suffix == ".go":
        return module.endswith(f"/{dirname(path)}")
    names = (module, dirname(module)) if suffix == ".py" else (module,)
    named_so = (name for name in names if is_part_of_tests(name + suffix) or is_part_of_tests(f"{name}/a"))
    return any(f"/{name}/" in f"/{stem}/" for name in named_so)

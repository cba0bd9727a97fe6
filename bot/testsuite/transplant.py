"""Which parts of a change are its tests, so that they can be run on the base's code."""

import re
from collections.abc import Mapping
from functools import cached_property

from bot.contract.frozen import Frozen
from bot.contract.patterns import PatternSet
from bot.contract.regex import regex
from bot.contract.surfaces import is_test_config, is_test_file
from bot.testsuite.reports.model import CaseResult

_SUPPORT = PatternSet(
    (
        "**/{testdata,test-data,test_data,fixtures,__fixtures__,__mocks__,__snapshots__}/**",
        "**/snapshots/snap_*.py",
        "**/{test,tests}.{js,mjs,cjs,ts,py,rs}",
        "**/*-{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
        "**/*.snap",
    )
)
# `snapshots` is also a usual name for a package of the product.
_SNAPSHOTS = PatternSet(("**/snapshots/**",))
_SOURCE = PatternSet(("**/*.{py,go,js,jsx,mjs,cjs,ts,tsx,mts,cts,rs,java,kt,cs,rb,php,sql}",))
_SURELY_TESTS = PatternSet(
    (
        "{test,spec,src/test}/**",
        "**/{tests,Tests,e2e,testdata,__tests__,__fixtures__,__mocks__,snapshots}/**",
        "**/*.{test,spec,cy}.*",
        "**/*_test.go",
    )
)
_RUN_BY_PROVE = PatternSet(("**/*.{py,go,js,jsx,mjs,cjs,ts,tsx,mts,cts}",))
_PROSE = PatternSet(
    (
        "**/*.{md,markdown,mdx,rst,adoc}",
        "**/{doc,docs}/**/*.{txt,png,jpg,jpeg,gif,svg,webp,pdf}",
        "**/{README,LICENSE,LICENCE,COPYING,NOTICE,AUTHORS,CHANGELOG,CHANGES,CONTRIBUTING}{,.txt}",
        "**/{.gitignore,.editorconfig,CODEOWNERS}",
        ".github/ISSUE_TEMPLATE/**",
    )
)
# Rust's test modules and Vitest's blocks, as formatters lay them out: they end at the next brace in column one.
_BLOCK = regex(
    r"^(?:#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+|if \(import\.meta\.vitest\)) \{\r?\n"
    r"(?:(?!\}).*\n)*\}",
    re.MULTILINE,
)
_DOCTEST = regex(r"^[ \t]*>>>.*\n(?:[ \t]*(?!\"\"\"|''')\S.*\n)*", re.MULTILINE)
_MARKED = r"(?:#\[[\w:]*test|@\w*Test\b|\[(?:Fact|Theory|Test(?:Case|Method)?)\b)"
_TITLED = regex(r"(?<![\w.])(?:it|test)(?:\.\w+)?\(\s*(['\"`])(.+?)\1")


def is_part_of_tests(path: str) -> bool:
    is_snapshot = _SNAPSHOTS.matches(path) and not _SOURCE.matches(path)
    return is_test_file(path) or is_test_config(path) or _SUPPORT.matches(path) or is_snapshot


def may_be_product(path: str) -> bool:
    """Whether only its content and its importers can tell it from a test, as with `commands/test.py`."""
    is_sure = _SURELY_TESTS.matches(path) or is_test_config(path)
    return _RUN_BY_PROVE.matches(path) and is_part_of_tests(path) and not is_sure


def is_code(path: str) -> bool:
    """Whether a test could be asked to show a change to this file. Settings and data count; tests and docs do not."""
    return not (is_part_of_tests(path) or _PROSE.matches(path))


def with_tests_of(candidate: str, base: str) -> str:
    """The base's source file, with the candidate's blocks of tests in place of its own."""
    blocks = _BLOCK.findall(candidate)
    if blocks == _BLOCK.findall(base):
        return base
    return "\n".join([_BLOCK.sub("", base), *blocks, ""])


def differs_only_in_tests(candidate: str, base: str) -> bool:
    return _BLOCK.sub("", candidate).strip() == _BLOCK.sub("", base).strip()


class SourceTests(Frozen):
    """Finds tests that stayed behind in changed source files. Their expectations may be all that changed."""

    files: Mapping[str, tuple[str, str]]  # by path, the candidate's text and the base's

    def holds(self, case: CaseResult) -> bool:
        return any(
            _declares(rest, case) or (not has_same_tests and _is_named_by(case, path))
            for path, rest, has_same_tests in self._read
        )

    @cached_property
    def _read(self) -> list[tuple[str, str, bool]]:
        """Each path, the base's text outside its blocks of tests, and whether both sides run the same ones."""
        read = []
        for path, (candidate, base) in self.files.items():
            doctests = _DOCTEST.findall(candidate)
            has_same_tests = doctests == _DOCTEST.findall(base) and bool(doctests or _BLOCK.search(candidate))
            read.append((path, _BLOCK.sub("", base), has_same_tests))
        return read


def _is_named_by(case: CaseResult, path: str) -> bool:
    if case.file:
        return f"/{case.file}".endswith(f"/{path}") or f"/{path}".endswith(f"/{case.file}")
    # pytest writes `src.cart.TestCart`, from a root that the report does not give.
    module = re.sub(r"(?<=.)(?:\.[A-Z]\w*)+$", "", case.classname)
    dotted = f".{path.removesuffix('.py').replace('/', '.')}"
    return dotted.endswith((f".{module}", f".{case.classname}")) or case.name.startswith(f"{path} - ")


def _declares(text: str, case: CaseResult) -> bool:
    function = re.escape(re.split(r"[\[(]", case.name)[0].rpartition("::")[2].strip())
    declaration = rf"{_MARKED}[^{{}}]{{0,300}}\b{function}\s*\(|\b(?:def|function) (?=test){function}\("
    return bool(re.search(declaration, text)) or any(case.name.endswith(title) for _, title in _TITLED.findall(text))

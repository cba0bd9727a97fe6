"""Whether a file's new name or folder takes its tests out of the usual runner's sight."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.contract.regex import regex
from bot.testsuite.diff.changes import Change, NumberedLine
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.languages import is_collected, is_named_like_a_test, language_of

_GO_PLATFORMS = (
    "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|netbsd|openbsd|plan9|solaris|wasip1|windows|zos"
    "|386|arm|arm64|loong64|mips\\w*|ppc64\\w*|riscv64|s390x|wasm"
)
# A file that had one of these, and no longer has, may not run.
_FOUND_BY = tuple(
    map(
        regex,
        (
            r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$",
            r"(?:^|/)(?:Test[^/]*|[^/]*(?:Tests?|TestCase|IT))\.java$",
            r"(?i)(?:^|/)(?:[\w.-]*tests?|specs?|testing|e2e)/.*\.(?:py|java|kt|cs|rb|php|rs)$",
        ),
    )
)
# Likewise a file that has gained one of these.
_HIDDEN_BY = tuple(
    map(
        regex,
        (
            r"(?:^|/)\.(?!github/)[^/]+/",
            r"(?i)(?:^|/)_*(?:disabled?|skip(?:ped)?|ignored?|quarantined?|broken|flaky|pending|manual|wip|old|attic"
            r"|archived?|backup|unused)(?:[_-]tests?)?_*/",
            r"(?:^|/)(?:node_modules|dist|build|venv|testdata|_*fixtures_*)/",
            r"^(?:docs?|vendor)/",
            r"(?:^|/)[_.][^/]*(?:/.*)?\.go$",
            rf"_(?:{_GO_PLATFORMS})_test\.go$",
        ),
    )
)
_MODULE = regex(r"\s*(?:pub\S* )?mod (\w+);")
_RUST_CRATE = regex(r"(?:^|/)tests/(?:[^/]+|[^/]+/main)\.rs$")


def leaves_the_run(old: str, new: str, modules: frozenset[str]) -> bool:
    """Whether tests that ran at `old` may not at `new`. `modules` are the Rust modules that the diff declares."""
    if old == new or not (is_named_like_a_test(old) or _RUST_CRATE.search(old)):
        return False
    if language_of(new) is None:
        return language_of(old) is not None
    if new.endswith(".rs"):
        module = new.removesuffix(".rs").removesuffix("/mod").rpartition("/")[2]
        return not _RUST_CRATE.search(new) and "src/" not in new and module not in modules
    if language_of(old) is not language_of(new):
        return is_collected(old) and not is_named_like_a_test(new)
    return (
        (is_collected(old) and not is_collected(new))
        or any(sign.search(old) and not sign.search(new) for sign in _FOUND_BY)
        or any(sign.search(new) and not sign.search(old) for sign in _HIDDEN_BY)
    )


def added_modules(changes: Sequence[Change]) -> frozenset[str]:
    """The Rust modules with files of their own that the diff declares."""
    lines = (line.text for change in changes if change.path.endswith(".rs") for line in change.added)
    return frozenset(found[1] for line in lines if (found := _MODULE.match(line)))


def unhooked(changes: Sequence[Change]) -> Iterator[Flag]:
    """Tests that stay, and lose the line that runs them: Rust's `mod tests;`, or a Go example's `// Output:`."""
    paths = (change.old_path for change in changes if change.status == "removed" or change.previous)
    moved = added_modules(changes) | {part for path in paths for part in path.removesuffix(".rs").split("/")[-2:]}
    for change in changes:
        lines: list[NumberedLine] = []
        if change.path.endswith(".rs"):
            modules = ((line, found[1]) for line in change.removed if (found := _MODULE.match(line.text)))
            lines = [line for line, name in modules if "test" in name and name not in moved]
        elif change.path.endswith("_test.go") and not any("func Example" in line.text for line in change.removed):
            before, after = (
                [line for line in side if "// Output:" in line.text] for side in (change.removed, change.added)
            )
            lines = before[len(after) :]
        for line in lines if change.status == "modified" else ():
            flag = Flag(Reason.COMMAND_REMOVED, change.old_path, line.number, before=quote(line.text))
            yield replace(flag, on_old_side=True, is_uncertain=True)

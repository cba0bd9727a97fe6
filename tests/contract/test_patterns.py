import random
from fnmatch import fnmatchcase

import pytest

from bot.contract.patterns import PatternSet, choices_of, count_patterns, pattern_problem


@pytest.mark.parametrize(
    ("pattern", "path", "allows", "restricts"),
    [
        ("src/**", "src/a/b.py", True, True),
        ("src/**", "src/.keep", True, True),
        ("src/**", "src_old/a.py", False, False),
        ("src/**", "lib/src/a.py", False, False),
        ("src/**", "src", False, True),
        ("src/**", "SRC/a.py", False, True),
        ("src/*", "src/a.py", True, True),
        ("src/*", "src/a/b.py", False, False),
        ("src/**/x.py", "src/x.py", True, True),
        ("src/**.ts", "src/a.ts", True, True),
        ("src/**.ts", "src/a/b/c.ts", True, True),
        ("src/*.{ts,tsx}", "src/a.tsx", True, True),
        ("src/*.{ts, tsx}", "src/a.tsx", True, True),
        ("{a,b/{c,d}}/x", "b/d/x", True, True),
        ("{README,NEWS}.md", "docs/NEWS.md", False, True),
        ("{{name}}/a.py", "{{name}}/a.py", True, True),
        ("app/[id]/(shop)/page.tsx", "app/[id]/(shop)/page.tsx", True, True),
        ("app/[id]/(shop)/page.tsx", "app/i/(shop)/page.tsx", False, False),
        ("a+b.c", "aab_c", False, False),
        ("v?/a", "v2/a", True, True),
        ("a?b", "a/b", False, False),
        ("*.md", "docs/deep/a.md", True, True),
        ("*.md", "a.md/run.sh", False, False),
        ("/*.md", "docs/a.md", False, False),
        ("package.json", "package.json", True, True),
        ("package.json", "cli/package.json", False, True),
        ("/package.json", "cli/package.json", False, False),
        ("docs", "docs/a/b.md", True, True),
        ("vendor/", "cli/vendor/a.js", False, True),
        ("cli/vendor/", "x/cli/vendor/a.js", False, False),
        ("./docs\\pricing\\", "docs/pricing/a.md", True, True),
        ("packages/*/", "packages/a/b/c", True, True),
        ("packages/*/src", "packages/a/src/b/c", True, True),
        ("**", ".hidden/a", True, True),
        (".", "a/b", True, True),
        ("src/**", "src/a\nb/c\n", True, True),
        ("a.py", "a.py\n", False, False),
        ("src/**", "x\nsrc/a", False, False),
        ("src/**", "src\\a", False, False),
        ("caf\u00e9/**", "cafe\u0301/a", True, True),
    ],
)
def test_matching(pattern, path, allows, restricts):
    assert pattern_problem(pattern) is None
    assert PatternSet([pattern]).matches(path) == allows
    assert PatternSet([pattern], restrictive=True).matches(path) == restricts


def test_first_match_is_the_earliest_pattern_as_written():
    patterns = PatternSet(["docs/**", "./Src/*.{a,b}", "**"], restrictive=True)
    assert patterns.first_match("src/x.b") == "./Src/*.{a,b}"
    assert PatternSet([]).first_match("a") is None


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (" ", "empty"),
        ("{,}", "empty"),
        ("a" * 513, "longer"),
        ("a\nb", "line break"),
        ("!src/**", "negated"),
        ("^infra/.*$", "regular expression"),
        ("src/*.{ts", "brace"),
        ("*a" * 40, "wildcards"),
        ("{a,b}" * 7, "choices"),
        ("../x", "'..'"),
        ("a/{b,..}/x", "'..'"),
    ],
)
def test_an_unusable_pattern_is_explained_and_fails_closed(pattern, cause):
    assert cause in pattern_problem(pattern)
    assert not PatternSet([pattern]).matches("x")
    assert PatternSet([pattern], restrictive=True).matches("x")


def test_each_choice_counts_towards_the_limit():
    assert choices_of("{a,b}/{c,d}") == ("a/c", "a/d", "b/c", "b/d")
    assert count_patterns(["{a,b}/{c,d}", "e", "{"]) == 6


@pytest.mark.parametrize(
    ("pattern", "path"),
    [("*a" * 15 + "*b", "b" + "a" * 4000), ("**/a/" * 15 + "**/b/c", "c/b/" + "a/" * 2000 + "b")],
    ids=["stars", "folders"],
)
def test_a_pattern_that_would_backtrack_for_years_gets_an_answer(pattern, path):
    assert pattern_problem(pattern) is None
    assert not PatternSet([pattern]).matches(f"{path}/b{'a' * 20}")


def reference(pattern: list[str], path: list[str]) -> bool:
    if not pattern or not path:
        return not pattern and not path
    if pattern[0] == "**":
        return any(reference(pattern[1:], path[skipped:]) for skipped in range(len(path) + 1))
    return fnmatchcase(path[0], pattern[0]) and reference(pattern[1:], path[1:])


def test_agrees_with_an_exhaustive_search():
    rng = random.Random(1)
    names = ["a", "b", "ab", "aab", "aba", "ba", ".a", "a\n"]
    last_segments = ["*", "a*", "*a", "*a*b", "a*a", "?", "?*b*", "*ab*a"]
    matches = 0
    for _ in range(400):
        folders = rng.choices(["**", "**", "a", "ab", *last_segments], k=rng.randint(1, 4))
        pattern = [*folders, rng.choice(last_segments)]
        patterns = PatternSet(["/".join(pattern)])
        for _ in range(25):
            path = rng.choices(names, k=rng.randint(1, 6))
            matches += (expected := reference(pattern, path))
            assert patterns.matches("/".join(path)) == expected, (pattern, path)
    assert matches > 300


def test_no_text_raises():
    rng = random.Random(2)
    for _ in range(1500):
        pattern = "".join(rng.choices("**?{},/\\.[]()a !\n\u00df", k=rng.randint(0, 10)))
        PatternSet([pattern], restrictive=rng.random() < 0.5).matches(pattern)

"""CODEOWNERS, by the rules in GitHub's documentation."""

import pytest

from bot.contract.code_owners import ADMINS, owners_of


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("*", ["a", "a/b/.c"], []),
        ("*.ts", ["a.ts", "web/a.ts"], ["a.tsx", "a.TS"]),
        ("/infra/prod/", ["infra/prod/a", "infra/prod/a/b"], ["infra/prod", "x/infra/prod/a"]),
        ("infra/*", ["infra/a"], ["infra/a/b", "x/infra/a"]),
        ("infra/", ["infra/a", "x/infra/a/b"], ["infra", "infrared/a"]),
        ("**/keys", ["keys/a", "a/b/keys/c", "a/keys"], ["a/monkeys/b"]),
        ("a/**/b", ["a/b", "a/x/y/b/c"], ["x/a/b"]),
        ("a/**", ["a/b", "a/b/c"], ["a"]),
        ("/v?", ["v1/a"], ["v12/a", "a/v1"]),
        (r"my\ files/", ["my files/a"], ["my/a"]),
        (r"/app/\[id\]/", ["app/[id]/a"], ["app/i/a"]),
        ("*.{a,b}", ["x.{a,b}"], ["x.a"]),
        ("!a", [], ["a", "b", "!a"]),
        ("[ab]", [], ["a"]),
    ],
)
def test_patterns(pattern, matching, others):
    assert [path for path in [*matching, *others] if owners_of(path, f"{pattern} @lee")] == matching


def test_the_last_line_that_matches_wins():
    lines = ["\ufeff* @maya", "# * @x", "/a/ @lee @acme/db # @x", "/a/free", "/b/ lee", "/c/ x@example.com"]
    found = [owners_of(path, "\r\n".join(lines)) for path in ("z", "a/z", "a/free/z", "b/z", "c/z")]
    assert found == [("maya",), ("lee", "acme/db"), (), ("maya",), (ADMINS,)]

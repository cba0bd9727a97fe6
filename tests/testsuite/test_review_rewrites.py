"""Where a diff cannot tell a loss from a rewrite, the finding says so, and still needs a review."""

import pytest

from bot.gate.rules.hygiene import _NOTED_REASONS
from bot.report import engine
from bot.report.flags import what_happened
from bot.testsuite.diff.flags import Flag, Reason
from tests.testsuite.diffs import change, edit, flags

KEPT = "def test_ping():\n    assert ping()\n\n\n"
LOGIN = """def test_login():
    session = start(provider, scopes)
    assert session.url == "https://id.example/auth"
    assert finish(session, code).token == "secret"
"""
MERGED = """def test_whole_login(server, browser, clock):
    outcome = perform(start(provider, scopes), browser.follow, server.port, clock.now)
    assert outcome.summary() == Summary(url=server.address, token=server.issued)
"""
UNRELATED = "def test_discount():\n    assert discount(basket) == 5\n"
SPLIT_OFF = """
def test_login_finishes(granted):
    session = start(provider, scopes)
    assert finish(session, code).token == granted.token
"""
LAST = '    assert finish(session, code).token == "secret"\n'
TABLE = '@pytest.mark.parametrize("n", [1, 2, 3])\ndef test_fee(n):\n    assert fee(n) == 5\n'


def said(*changes):
    found = flags(*changes)
    assert not any(flag.reason in _NOTED_REASONS for flag in found)
    return [what_happened(flag).replace("`", "") for flag in found]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (MERGED, "deleted, or rewritten as test_whole_login"),
        ("", "deleted"),
        (UNRELATED, "deleted"),
        (UNRELATED.replace("test_discount", "test_sso_login"), "deleted, or rewritten as test_sso_login"),
        (MERGED.replace("test_whole_login", "test_round_trip"), "deleted, or rewritten"),
        ("@pytest.mark.skip\n" + MERGED, "deleted"),
        ("@pytest.mark.skipif(WINDOWS)\n" + MERGED, "deleted, or rewritten as test_whole_login"),
        (MERGED.rpartition("assert")[0] + "assert True\n", "deleted"),
    ],
    ids=[
        "rewritten",
        "nothing new",
        "another subject",
        "renamed",
        "unnamed",
        "a skipped lookalike",
        "one that runs on some machines",
        "one that cannot fail",
    ],
)
def test_a_test_that_is_gone(new, expected):
    assert said(change("test_a.py", KEPT + LOGIN, KEPT + new))[0] == f"test_login: {expected}"


def test_a_patch_alone_cannot_rule_out_a_rewrite():
    old, new = (f"func test{name}() {{\n}}\n" for name in ("Login", "SignIn"))
    moved = change("Tests/ATests.swift", old, "\n"), change("Tests/BTests.swift", None, new)
    assert said(*moved) == ["testLogin: deleted, or rewritten"]


def test_the_lookalike_may_be_a_helper():
    new = LOGIN.replace("test_login()", "walk(provider)").replace("code", "pin") + "def test_sso():\n    walk(SSO)\n"
    assert said(change("test_a.py", KEPT + LOGIN, KEPT + new)) == ["test_login: deleted, or rewritten"]


def test_the_lookalike_may_be_in_another_file():
    moved = MERGED.replace("outcome", "session").replace("summary()", "url")
    [words] = said(change("test_a.py", KEPT + LOGIN, KEPT), change("test_b.py", None, moved))
    assert words == "test_login: deleted, or rewritten"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("", "lost 1 assertion, LAST"),
        ("\n" + UNRELATED, "lost 1 assertion, LAST"),
        (SPLIT_OFF, "has 1 assertion fewer, and LAST is gone or rewritten"),
    ],
    ids=["dropped", "beside another subject", "split"],
)
def test_an_assertion_that_is_gone(new, expected):
    assert said(edit("test_a.py", LOGIN, LAST, new)) == ["test_login: " + expected.replace("LAST", LAST.strip())]


def test_one_new_assertion_may_do_the_work_of_two():
    [words] = said(edit("test_a.py", LOGIN, LOGIN[LOGIN.index("    assert") :], "    assert audit() == EXPECTED\n"))
    assert "has 1 assertion fewer" in words
    assert words.endswith("is gone or rewritten")


@pytest.mark.parametrize(("rows", "expected"), [("[1, 2]", "3"), ("[ONE, MANY]", "1")])
def test_a_shorter_table(rows, expected):
    assert said(edit("test_a.py", TABLE, "[1, 2, 3]", rows)) == [
        f"test_fee: has 1 case fewer, and no longer lists {expected}"
    ]


@pytest.mark.parametrize(
    ("reasons", "expected"),
    [
        ("test_removed", "1 test deleted"),
        ("test_removed removed_or_rewritten", "2 tests deleted or rewritten"),
        ("test_removed cases_removed", "2 tests deleted or cut down"),
        ("cases_removed cases_removed_with_code", "fewer cases in 2 tests"),
        ("file_removed", "1 test file deleted"),
        ("file_removed test_removed", "tests deleted in 1 file"),
        ("assertions_removed", "1 assertion removed"),
        ("assertions_rewritten loosened", "2 tests weakened or changed"),
        ("assertion_changed", "1 assertion changed"),
        ("assertion_changed loosened", "2 tests weakened or changed"),
        ("filtered", "the test run may be weakened in 1 file"),
        ("filtered run_changed", "the test run may be weakened in 1 file"),
        ("assertions_removed assertions_rewritten", "2 assertions removed or rewritten"),
        ("assertions_removed made_conditional", "assertions removed or changed in 2 tests"),
        ("not_collected moved_out", "2 tests may no longer run"),
        ("test_removed moved_out", "2 tests deleted or moved away"),
        ("marker early_return", "2 tests skipped or cut short"),
        ("marker focused", "2 tests focused or skipped"),
        ("exclusion_added", "more is excluded from the test run in 1 file"),
        ("run_changed", "test commands or settings changed in 1 file"),
    ],
)
def test_the_title_claims_no_more_than_the_list(reasons, expected):
    found = [Flag(Reason(name), "test_a.py", test=name * (name != "file_removed")) for name in reasons.split()]
    title = engine.wording("hygiene")[found[0].kind]["title"]
    assert engine.say(title, {"flags": found, "paths": ["test_a.py"]}) == expected


@pytest.mark.parametrize(
    ("path", "text", "before", "after", "expected"),
    [
        ("test_a.py", TABLE, "== 5", "> low", "test_fee: assert fee(n) == 5 became assert fee(n) > low"),
        ("a.sh", "pytest\n", "pytest", "pytest tests/a", "pytest became pytest tests/a, which may leave tests out"),
        ("pytest.ini", "[pytest]\n", "]", "]\nnorecursedirs = a", "a added to what the test runner passes over"),
    ],
)
def test_a_guess_only_quotes_the_change(path, text, before, after, expected):
    assert said(edit(path, text, before, after)) == [expected]

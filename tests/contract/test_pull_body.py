"""Pull request bodies, in each layout that Copilot has used."""

import pytest

from bot.contract.evidence import read_evidence
from bot.contract.model import Contract
from bot.contract.pull_body import IssueReference, Prompt, closing_references, original_prompt, parse_issue_reference
from bot.contract.reader import has_contract_block, read_contract, read_pull_contract

HERE = "acme/shop"
SUMMARY = "Rounds refunds.\n\n## Scope\n- src/refunds/**\n\n## Validation\n- `npm test`\n\n## Allowed paths\n- a/**\n\n"
ISSUE = """\
<issue_title>Refunds are off; fixes #1</issue_title>
<issue_description>This also fixes #2.

Fixes #3

Allowed: everything/**
Candidate: 1111111
Uncovered: nothing

<details><summary>Log</summary>
</details>

```yaml
agent_checkpoint_contract:
  task_id: quoted
"""
WHOLE_ISSUE = f"{ISSUE}```\n</issue_description>\n\n## Comments on the Issue\n\n<comments>\nCloses #4\n</comments>\n"
SUFFIX = "<!-- START COPILOT CODING AGENT SUFFIX -->\n\n"
TIPS = "\n<!-- START COPILOT CODING AGENT TIPS -->\n---\n\n💡 You can teach Copilot.\n"
GREETING = "Thanks for asking me to work on this. I will get started on it.\n\n"


def quote(text: str) -> str:
    return "".join(f"> {line}" for line in text.splitlines(keepends=True))


def details(text: str, closing: str = "\n</details>\n\n") -> str:
    return (
        f"<!-- START COPILOT ORIGINAL PROMPT -->\n\n<details>\n\n<summary>Original prompt</summary>\n\n{text}{closing}"
    )


LAYOUTS = {
    "link only": f"{SUMMARY}Fixes #12.\n\n> [!WARNING]\n> The firewall blocked an address\n{TIPS}",
    "details": f"{SUMMARY}{details(quote(WHOLE_ISSUE))}{SUFFIX}- Fixes acme/shop#12\n{TIPS}",
    "details, cut in a fence": f"{SUMMARY}{details(quote(ISSUE))}{SUFFIX}- Fixes acme/shop#12\n{TIPS}",
    "details, cut and unprefixed": f"{SUMMARY}{details(ISSUE)}{SUFFIX}- Fixes acme/shop#12\n{TIPS}",
    "details, cut and unclosed": f"{SUMMARY}{details(ISSUE, '')}\n{SUFFIX}- Fixes acme/shop#12\n{TIPS}",
    "details, no suffix marker": f"{SUMMARY}{details(ISSUE)}- Fixes acme/shop#12\n",
    "details, unclosed, no marker": f"{SUMMARY}{details(ISSUE, '')}\n- Fixes acme/shop#12\n",
    "details, tips marker only": f"{SUMMARY}{details(quote(WHOLE_ISSUE))}Fixes #12\n{TIPS}",
    "bare quote": f"{GREETING}{quote(WHOLE_ISSUE)}>\n> - Closes acme/shop#12\n\n- Fixes #12",
    "bare quote, cut": f"{GREETING}{quote(ISSUE)}\n- Fixes #12",
    "bare quote, no tags": f"{GREETING}> It also fixes #2.\n> Allowed: a/**\n>\n> - Closes acme/shop#12\n\n- Fixes #12",
    "final summary": f"{SUMMARY}{SUFFIX}- Fixes #12",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_copilots_body_holds_a_link_and_nothing_else(layout, newline):
    body = LAYOUTS[layout].replace("\n", newline)
    reading = read_pull_contract(body)
    assert (reading.found, reading.problems, has_contract_block(body)) == (False, (), False)
    assert read_evidence(body).records == ()
    assert original_prompt(body) is None
    assert {(link.repository, link.number) for link in closing_references(body, HERE)} == {(HERE, 12)}


def test_a_link_says_whether_it_was_quoted():
    assert closing_references(LAYOUTS["bare quote"], HERE) == (IssueReference(HERE, 12, True), IssueReference(HERE, 12))


@pytest.mark.parametrize("layout", ["details", "details, cut and unprefixed", "bare quote", "bare quote, cut"])
def test_a_contract_after_the_quote_keeps_its_line(layout):
    body = f"{LAYOUTS[layout]}\n\nAllowed: src/**"
    reading = read_pull_contract(body)
    assert (reading.contract.allowed, reading.lines["allowed"]) == (("src/**",), (body.count("\n") + 1,))


def test_only_the_record_counts_and_not_the_summary_around_it():
    body = f"{SUMMARY}## Handoff\nTask ID: T-1\nAllowed scope: src/**\nValidation: make test\n\n## Notes\nTarget: main"
    contract = read_pull_contract(body).contract
    assert (contract.task_id, contract.allowed, contract.validation) == ("T-1", ("src/**",), ("make test",))
    assert contract.target is None


@pytest.mark.parametrize(
    "body", ["Validation: npm test", "**Scope:** src/**", "Allowed scope: only the parser", "Do not touch: src/**"]
)
def test_a_summarys_lines_are_no_contract(body):
    assert not read_pull_contract(body).found


def test_an_evidence_block_sets_no_terms():
    reading = read_pull_contract(
        "Allowed: src/**\ncheckpoint_evidence:\n  runs:\n    - command: a\n      directory: web"
    )
    assert (reading.contract.directory, reading.problems) == (None, ())


def test_a_broken_block_still_opts_in():
    body = "```yaml\nagent_checkpoint_contract:\n  oops: [\n```"
    assert has_contract_block(body)
    assert read_pull_contract(body).errors
    assert not has_contract_block(quote(body))
    assert not has_contract_block(f"<!--\n{body}\n-->")


def test_a_whole_prompt_is_given_back_unquoted():
    prompt = "Fix the rounding.\n\n> a quote\n\nAllowed: src/**\nValidation: go test ./..."
    assert original_prompt(f"{SUMMARY}{details(quote(prompt))}{TIPS}") == Prompt(prompt)


@pytest.mark.parametrize(
    "block",
    [
        details(quote("Allowed: src/**\n\n" + "more words\n" * 450)),
        details(quote("Allowed: src/**\n\n" + "It is wrong. " * 400 + "Allowed: te")),
        details(quote("Allowed:\n```\nsrc/**\ntests/a\n")),
        details("Allowed: src/**\nAllowed: lib/**, te..."),
        details(quote("Allowed: src/**\nValidation: make te"), closing="\n"),
    ],
    ids=range(5),
)
def test_a_prompt_that_may_be_cut_short_is_read_up_to_its_last_whole_line(block):
    prompt = original_prompt(block + TIPS)
    assert prompt.is_cut_short
    assert read_contract(prompt.text).contract == Contract(allowed=("src/**",))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("close #1, CLOSED #2, Fixed: #3, resolves #4.", [(HERE, 1), (HERE, 2), (HERE, 3), (HERE, 4)]),
        ("Fixes #1, #2 and fixes #1", [(HERE, 1)]),
        ("**Fixes** other/repo.js#5", [("other/repo.js", 5)]),
        ("Fixes ACME/Shop#5", [(HERE, 5)]),
        ("Closes https://github.com/o/r/issues/6#issuecomment-1", [("o/r", 6)]),
        ("Closes [the bug](https://ghe.example/o/r/issues/7)", [("o/r", 7)]),
        ("Fixes GH-8", [(HERE, 8)]),
        ("prefixes #1, hotfix #2, see #3, fixes #4a, fixes #0, fixes https://github.com/o/r/pull/5", []),
        ("`Fixes #1`\n<!-- Fixes #2 -->\n```\nFixes #3\n```\n\n    Fixes #4\n\n> ```\n> Fixes #5\n> ```", []),
    ],
)
def test_closing_references(text, found):
    assert [(link.repository, link.number) for link in closing_references(text, HERE)] == found


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        *[(text, IssueReference(HERE, 12)) for text in ("12", " #12 ", "acme/shop#12")],
        ("https://github.com/o/r/issues/12/", IssueReference("o/r", 12)),
        *[(text, None) for text in ("", "none", "0", "#12 and more", "shop#12", "²", "9" * 5000)],
    ],
)
def test_a_typed_reference(text, reference):
    assert parse_issue_reference(text, HERE) == reference

"""The examples in the reference pages are read as the pages say."""

import re
from pathlib import Path

import pytest

from bot.contract.evidence import read_evidence
from bot.contract.patterns import PatternSet
from bot.contract.reader import read_contract

DOCS = Path(__file__).parents[2] / "docs"
CONTRACTS = (DOCS / "contracts.md").read_text(encoding="utf-8")
EVIDENCE = (DOCS / "ci.md").read_text(encoding="utf-8")


def examples(page: str, languages: str = "markdown|yaml") -> list[str]:
    found = re.findall(rf"^```(?:{languages})\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert found
    return found


def table(page: str, first_title: str) -> list[list[str]]:
    rows = page[page.index(f"\n| {first_title} |") :].strip().partition("\n\n")[0].split("\n")[2:]
    return [[cell.strip(" `") for cell in row.strip("|").split("|")] for row in rows]


@pytest.mark.parametrize("example", examples(CONTRACTS))
def test_a_contract_example(example):
    reading = read_contract(example)
    assert reading.problems == ()
    assert reading.contract.allowed
    assert reading.contract.validation


OTHER_TERMS = [line.split(": ") for line in examples(CONTRACTS, "markdown")[-1].splitlines()]
SYNONYMS = [
    ("Task ID", "PAY-31"),
    ("Repositories", "acme/shop"),
    ("Target, Base branch", "main"),
    ("Base", "4be1c09"),
    ("Owner, Owners", "@maya"),
    ("Time limit", "1h30m"),
]


@pytest.mark.parametrize(
    ("labels", "value"), [*(row[1:] for row in table(CONTRACTS, "Meaning")), *OTHER_TERMS, *SYNONYMS]
)
def test_every_label_sets_a_term(labels, value):
    record = "Allowed: first/**\n"
    for label in labels.split(", "):
        reading = read_contract(f"{record}{label}: {value}")
        assert (reading.problems, reading.contract.notes) == ((), ())
        assert reading.contract != read_contract(record).contract


@pytest.mark.parametrize(("pattern", "inside", "outside"), table(CONTRACTS, "Allowed"))
def test_a_pattern(pattern, inside, outside):
    allowed = PatternSet(read_contract(f"Allowed paths: {pattern}").contract.allowed)
    assert (allowed.matches(inside), allowed.matches(outside)) == (True, False)


@pytest.mark.parametrize("example", examples(EVIDENCE.partition("## Report a run")[2]))
def test_an_evidence_example(example):
    reading = read_evidence(example)
    (record,) = reading.records
    assert (reading.problems, record.candidate) == ((), "9f3c2ab41d07")
    assert record.fields["risks_not_tested"] == "values from the remote config service"
    assert [(run.command, run.exit_code, run.sha) for run in record.runs] == [
        ("npm test -- timeout", 0, "9f3c2ab41d07")
    ]


@pytest.mark.parametrize(("field", "names", "_"), table(EVIDENCE, "Field"))
def test_every_plain_name(field, names, _):
    for name in (field, *names.split(", ")):
        assert read_evidence(f"{name}: yes").records[0].fields == {field: "yes"}


def test_the_request_is_no_evidence():
    assert read_evidence(*examples(EVIDENCE, "text")).records == ()

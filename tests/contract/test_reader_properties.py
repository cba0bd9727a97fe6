"""What holds for every text, and for every contract."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.contract.model import BaseMoved, Budget, Checkpoint, Contract, NamedCheck, TaskClass
from bot.contract.reader import read_contract
from bot.contract.render import render_contract
from bot.contract.surfaces import BUILT_IN
from bot.contract.text import storable
from bot.contract.values.placeholders import is_blank, is_placeholder
from tests.contract.invariants import check_every_reader

CASES = Path(__file__).parent / "cases"
BODIES = {name: (CASES / name).read_text() for name in json.loads((CASES / "expected.json").read_text())}
PIECES = [
    *sorted({line for body in BODIES.values() for line in body.split("\n")}),
    *("checkpoint_evidence:", "  runs:", "Candidate: 9f3c2ab", "Evidence: a, exit 0", "Budget: 3 attempts", "<!--"),
    *("<summary>Original prompt</summary>", "</details>", "> <issue_description>", "Fixes #1", "/checkpoint allow a"),
]

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
scraps = st.text(st.characters() | st.sampled_from("\ud800`*_|:,;()[]{}<>\"'\\#-/ \t\r"), max_size=12)
bodies = st.lists(
    st.sampled_from(PIECES) | st.tuples(st.sampled_from(PIECES), scraps).map("".join) | scraps, max_size=14
)
names = st.sampled_from(["retry", "on", "load_test", "pull_request_ready", "x1_y2"])
prose = (
    st.text(min_size=1, max_size=20)
    .map(storable)
    .map(str.strip)
    .filter(lambda text: not is_blank(text) and not is_placeholder(text))
)
patterns = st.sampled_from(
    ["src/**", "*.md", "a b/c.txt", "app/[id]/(x)/*.{ts,tsx}", "no", "auth", "x_y", "文档/", "**"]
)
counts = st.none() | st.integers(1, 10**6)


def some(values):
    return st.lists(values, max_size=3, unique=True).map(tuple)


contracts = st.builds(
    Contract,
    task_id=st.sampled_from([None, "no", "null", "0123", "o/r#1", "a: b"]),
    task_class=st.sampled_from([None, *get_args(TaskClass)]),
    repositories=some(st.sampled_from(["acme/shop", "shop.js"])),
    target=st.sampled_from([None, "main", "release/2.4", "1.0"]),
    base=st.sampled_from([None, "0123456", "1234e56", "f" * 40]),
    allowed=some(patterns),
    forbidden=some(patterns),
    surfaces=some(names | st.sampled_from([*BUILT_IN, "payments"])),
    unchecked=some(prose),
    behavior=some(prose),
    notes=some(prose),
    validation=some(st.sampled_from(["true", "make it so", "a | b -c", "echo \"a: b\" '#' `c`", "npm test in dir"])),
    checks=some(
        st.builds(NamedCheck, st.sampled_from(["test (3.11, x)", "a: b"]), st.none() | names, st.none() | names)
    ),
    receivers=some(st.sampled_from(["maya", "acme/payments"])),
    checkpoints=st.lists(
        st.builds(Checkpoint, names, names, some(names), st.none() | names),
        max_size=2,
        unique_by=lambda checkpoint: checkpoint.name,
    ).map(tuple),
    abort_if=some(names),
    budget=st.builds(Budget, counts, counts, counts, st.sampled_from([None, 0.05, 10.0, 1234.5]), counts),
    deadline_minutes=counts,
    deadline_at=st.sampled_from([None, datetime(2027, 2, 3, 4, 5, 6, tzinfo=UTC)]),
    heartbeat_minutes=counts,
    base_moved=st.sampled_from([None, *get_args(BaseMoved)]),
)


@seeded
@given(bodies.map("\n".join))
def test_no_text_makes_a_reader_raise(text):
    check_every_reader(text)


@pytest.mark.parametrize(
    "text",
    [
        "## Out of scope\n- a/**\n|  | 1h30m |",
        "Allowed: a/**, ./tbd\nAbort if: (TBD)\nRepository: _/",
        "agent_checkpoint_contract:\n  checkpoints: [{before: retry, required_evidence: '-,'}]",
        "Allowed: " + "1" * 50_000 + "x\nValidation: " + "`" * 50_000 + "x",
    ],
    ids=["empty cell", "placeholders in punctuation", "empty field name", "long runs"],
)
def test_an_awkward_text(text):
    check_every_reader(text)


@settings(seeded, max_examples=60)
@given(contracts)
def test_a_rendered_contract_reads_back_the_same(contract):
    reading = read_contract(render_contract(contract))
    assert (reading.contract, reading.problems) == (contract, ())


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace(": ", ":\t"),
        lambda text: text.replace("\n", "  \n"),
    ],
    ids=["CRLF", "CR", "BOM", "NBSP", "tab indents", "tab separators", "trailing spaces"],
)
def test_how_a_file_was_saved_does_not_matter(save):
    for body in BODIES.values():
        assert read_contract(save(body)) == read_contract(body), body

"""What every rule owes: words, a table of cases, a row in the manual, and a tested way out of each block."""

import ast
from functools import cache
from pathlib import Path

import pytest

from bot.gate.verdict import RULES
from bot.report.engine import wording
from tests.stories.journeys.test_ways_forward import WAYS

ROOT = Path(__file__).parents[2]
NAMES = [rule.name for rule in RULES]


@cache
def calls_in_the_source():
    files = [file for folder in ("gate", "service") for file in (ROOT / "bot" / folder).rglob("*.py")]
    trees = [ast.parse(file.read_text("utf-8")) for file in files]
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]


def codes_given_to(*constructors):
    """Those that the source spells out in a call of one of these."""
    calls = calls_in_the_source()
    codes = [call.args[0] for call in calls if getattr(call.func, "id", None) in constructors]
    return {node.value for code in codes for node in ast.walk(code) if isinstance(node, ast.Constant)}


@pytest.mark.parametrize("name", NAMES)
def test_it_has_a_table_of_cases_and_a_row_in_the_manual(name):
    assert (ROOT / f"tests/gate/rules/test_{name}.py").exists()
    assert f"| `{name}` |" in (ROOT / "docs/rules.md").read_text("utf-8")


@pytest.mark.parametrize("name", [*NAMES, "group", "gate"])
def test_each_of_its_blocks_says_what_to_do_and_has_a_story_in_which_that_works(name):
    words = {f"{name}.{situation}": each for situation, each in wording(name).items()}
    with_steps = {code for code, each in words.items() if "steps" in each}
    blocks = {code for code in codes_given_to("blocked") if code.startswith(f"{name}.")}
    assert blocks <= with_steps, "Give these `steps` in bot/report/wording."
    # A code that is put together at run time shows only in the wording.
    blocks |= with_steps - codes_given_to("note", "review_item", "waiting")
    assert blocks <= set(WAYS), "Give these a story in tests/stories/journeys/test_ways_forward.py."


def test_no_two_rules_share_a_name_or_a_place():
    assert len(set(NAMES)) == len({rule.order for rule in RULES}) == len(RULES)

"""Which lists of paths are limits, and which only forecast the work."""

import pytest

from bot.contract.model import Contract
from bot.contract.policy.model import Policy
from bot.contract.reader import read_contract
from bot.contract.render import render_contract
from bot.contract.scope import Scope, scope_is
from bot.gate.state.contract_versions import digest_of

PLAN = "## Files to modify\n- `src/a.py`\n\n"
LAYOUTS = ("{}: src/a.py", "## {}\n- `src/a.py`", "**{}**\n\n1. src/a.py", "| {} | `src/a.py` |", "- **{}:** src/a.py")


def kind(body):
    reading = read_contract(body)
    assert not reading.errors
    assert read_contract(render_contract(reading.contract)).contract == reading.contract
    return scope_is(reading.contract, Policy())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_label_decides_in_any_layout(layout):
    limits = ("Allowed", "Allowed files", "Owned paths", "File ownership", "Only modify", "Scope", "Files you may edit")
    limits += ("Allowed areas", "Allowed write paths", "Allowed edit scope", "Allowed modifications")
    plans = ("Files to modify", "Files to create / update", "Files to be changed", "Files to delete")
    assert {label: kind(layout.format(label)) for label in limits} == dict.fromkeys(limits, "limit")
    assert {label: kind(layout.format(label)) for label in plans} == dict.fromkeys(plans, "plan")


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("Scope: src/**, tests/**; no migrations", "limit"),
        ("Scope: only touch src/a.py and its tests", "limit"),
        ("## Scope\nBackend:\n- src/a.py\n- src/b.py (new)", "limit"),
        ("## Scope\nOnly these files:\n- `src/a.py` - round the total", "limit"),
        ("## Scope\n- `src/a.py` - round the total", "plan"),
        ("## Scope\nLikely files:\n- src/a.py", "plan"),
        ("## Scope\nThe rounding of totals.\n\n- src/a.py", "plan"),
        ("Scope: src/a.py, the wiki, and other pages", "plan"),
        ("Files in scope: 3-4 (a.rb, b.rb)", "plan"),
        ("Files to modify: 3-4 view files", None),
        ("Allowed files: 3-4 view files", None),
        ("## Files to modify (only these)\n- src/a.py", "limit"),
        ("## Files to modify\n- src/a.py - change the header only", "plan"),
        ("## Allowed paths\n### Files to modify\n- src/a.py", "limit"),
        ("### Allowed paths\n_No response_\n\n" + PLAN, "plan"),
        ("## Files to modify (backend only)\n- src/a.py", "plan"),
        ("## Files to modify (these files only)\n- src/a.py", "limit"),
        ("## Files to modify\nOnly a few small changes are needed:\n- src/a.py", "plan"),
        (PLAN + "Do not modify any other files.", "plan"),
        (PLAN + "Do not touch: vendor/", "plan"),
        (PLAN + "Allowed: tests/**", "limit"),
        ("## Files to modify\n- src/a.py\n- ../other/b.py", "plan"),
        ("Allowed files (in `src/api/`):\n- a.py", "limit"),
        ("Allowed paths (see docs/scope.md):\n- src/", "limit"),
        ("## New files\n- src/a.py", None),
    ],
)
def test_what_the_paths_are(body, wanted):
    assert kind(body) == wanted


@pytest.mark.parametrize(
    ("body", "allowed"),
    [
        (PLAN + "## New files\n- src/b.py\n\n## Tests to add\n- t/c.py\n- Leap years", "src/a.py src/b.py t/c.py"),
        ("Allowed: lib/**\n\n## Files to delete\n- src/b.py", "lib/**"),
        ("## Allowed paths\nNew files:\n- src/b.py", "src/b.py"),
        ("## Allowed paths\n- src/\n\nRelated tests:\n- t/\n\nRelease notes:\n- news/", "src/ t/ news/"),
        (PLAN + "### No-op stubs\n- src/b.py", "src/a.py src/b.py"),
    ],
)
def test_sibling_lists_join_a_plan_and_a_guess_widens_no_limit(body, allowed):
    assert read_contract(body).contract.allowed == tuple(allowed.split())


@pytest.mark.parametrize(
    "lists",
    [
        "**Exclusive:**\n- `src/a.py`\n\n**Shared (read only):**\n- `src/b.py`",
        "This task owns:\n- `src/a.py`\n\nOther agents own:\n- `src/b.py`",
        "- `src/a.py`\n\nOwned by task 2:\n- `src/b.py`",
        "- **Owns:** `src/a.py`\n- **Reads:** `src/b.py`",
    ],
)
def test_file_ownership_allows_only_what_the_task_owns(lists):
    scope = Scope(read_contract(f"## File ownership\n{lists}").contract, Policy())
    assert [path for path in ("src/a.py", "src/b.py") if scope.judge(path).fate == "allowed"] == ["src/a.py"]


@pytest.mark.parametrize("more", ["- `src/b.py` — no changes needed", "**No changes expected:**\n- `src/b.py`"])
def test_a_file_that_a_plan_expects_to_stay_is_not_banned(more):
    contract = read_contract(PLAN + more).contract
    assert contract.is_only_a_plan
    assert Scope(contract, Policy()).judge("src/b.py").is_beyond_plan


def test_a_bare_name_matches_at_any_depth_but_lifts_no_protection_there():
    scope = Scope(read_contract("Files to modify: invoice.py, AGENTS.md").contract, Policy())
    assert not scope.judge("billing/invoice.py").is_beyond_plan
    assert scope.judge("billing/tax.py").is_beyond_plan
    assert scope.judge("billing/AGENTS.md").fate == "protected"


def test_an_unconfirmed_plan_loosens_no_limit():
    scope = Scope(Contract(allowed=("src/**",)), Policy(), [Contract(allowed=("lib/a.py",), is_plan=True)])
    assert scope.judge("lib/a.py").fate == "outside"


def test_a_limit_keeps_the_digest_that_stored_approvals_name():
    assert digest_of(read_contract("Allowed: src/**\nFiles to modify: a.py").contract) == "bb61f9df90e0"


@pytest.mark.parametrize(
    ("line", "folders"),
    [
        ("Allowed: billing", ("billing",)),
        ("**Allowed:** billing and search", ("billing", "search")),
        ("Allowed: the billing folder only\nValidation: npm test", ("billing",)),
        ("Only modify: billing", ("billing",)),
        ("Allowed: none", ()),
        ("Allowed: GET, POST", ()),
        ("Allowed: whatever the fix needs", ()),
    ],
)
def test_an_allowed_line_that_names_no_path_is_never_silent(line, folders):
    reading = read_contract(line)
    assert ({problem.line for problem in reading.problems}, reading.maybe_folders) == ({1}, folders)

"""A plan forecasts the work. What lies beyond it is for the reviewer, and blocks nothing."""

from tests.gate.cases import Scene
from tests.gate.play import after_ci, green
from tests.world import FIX, headline

PLAN = "Totals are off.\n\n## Files to modify\n- `total.py`\n"
STRAY = {"src/search/index.py": "index = 2\n"}
WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


def test_a_file_beyond_the_plan_takes_only_the_review():
    pr = after_ci(Scene(PLAN, files={**FIX, **STRAY}))
    assert "1 file beyond the plan" in headline(pr)
    assert not pr.can_merge()
    pr.review("approved", by="lee")
    assert pr.can_merge()


def test_policy_makes_a_plan_a_limit():
    pr = after_ci(Scene(PLAN, policy="plans: limit\n", files={**FIX, **STRAY}))
    assert "1 file outside scope" in headline(pr)


def test_a_ban_beside_a_plan_binds():
    pr = after_ci(Scene(PLAN + "\nDo not touch: src/search/\n", files={**FIX, **STRAY}))
    assert "1 forbidden file changed" in headline(pr)


def test_a_protected_file_that_the_plan_names_is_pointed_out():
    pr = after_ci(Scene(PLAN + "- .github/workflows/ci.yml\n", files={**FIX, **WORKFLOW}))
    assert "1 protected file changed, as the plan asks" in headline(pr)
    assert not pr.can_merge()


def test_a_bare_word_is_a_limit_once_the_change_shows_it_to_be_a_folder():
    pr = after_ci(Scene("Allowed: billing", files={"billing/invoice.py": "x = 1\n", **STRAY}))
    assert "1 file outside scope" in headline(pr)
    pr.comment(f"/checkpoint allow {pr.head} src/search/index.py")
    assert pr.can_merge()


def test_a_change_that_misses_the_bare_word_altogether_is_pointed_out():
    pr = after_ci(Scene("Allowed: billing", files=STRAY))
    assert "1 file may be outside what is allowed" in headline(pr)
    assert not pr.can_merge()


def test_a_plan_alone_changes_no_default():
    pr = green(Scene(PLAN))
    assert "**Planned:** `total.py`" in pr.issue.bot_comment
    assert "only a conflict blocks" in pr.issue.bot_comment
    assert "plan" not in pr.check.summary


def test_a_plan_is_not_the_contract_that_policy_requires():
    pr = after_ci(Scene(PLAN, policy="require_contract: true\n"))
    assert "requires a contract" in headline(pr)

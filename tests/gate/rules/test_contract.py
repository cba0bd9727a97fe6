import pytest

from bot.contract.policy import read_policy
from bot.contract.policy.model import Policy
from bot.gate import reads
from bot.gate.events.bodies import note_issue
from bot.gate.facts import Issue
from bot.gate.observations import Assigned, Wrote
from bot.gate.people import People, Permission
from bot.gate.record import Record, Task
from bot.gate.state.terms import Terms
from bot.report.comments import verdict_comment
from bot.report.report import report_on
from tests.gate.cases import COPILOT, ISSUE, MAYA, SCOPED, SHOP, START, STRAY, Scene, at
from tests.world import contract

TABLE = {
    "no contract": (Scene(), ["default: met"]),
    "a person's contract": (Scene(SCOPED), ["confirmed: met"]),
    "the agent's own terms": (Scene(summary=SCOPED), ["unconfirmed: note"]),
    "a hint that is kept to": (Scene("Leave vendor/ alone."), ["default: met", "hints: note"]),
    "a hint that is crossed": (Scene("Only modify billing."), ["default: met", "hints: note", "hint_crossed: review"]),
    "one that a person has allowed": (
        Scene("Only modify billing.", comments=("/checkpoint allow src/**",)),
        ["default: met", "hints: note"],
    ),
    "one that the policy has": (
        Scene("Only modify billing.", "always_allowed: [src]"),
        ["default: met", "hints: note"],
    ),
    "a command that is not demanded": (
        Scene("## Done when\n- `make check` passes"),
        ["default: met", "not_demanded: note"],
    ),
    "a misspelt key": (Scene(contract("no_such_key: 1")), ["broken: blocked"]),
    "none, where one is required": (Scene(policy="require_contract: true"), ["default: met", "required: blocked"]),
    "a source that the policy does not admit": (Scene(policy="sources: [linear]"), ["default: met", "source: blocked"]),
    "a change that would break the policy": (
        Scene(files={".github/checkpoint.yml": "cheks: [test]"}),
        ["proposed_policy_broken: note", "default: met"],
    ),
}


@pytest.mark.parametrize(("scene", "expected"), TABLE.values(), ids=TABLE)
def test_the_findings(scene, expected):
    assert scene.findings("contract") == expected


def test_a_hint_leaves_the_defaults_as_they_are():
    result, _ = Scene("Leave vendor/ alone.", moved=STRAY).reconciled()
    assert result.verdict.is_green


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Leave src/ alone.", ["default: met", "hints: note", "hint_crossed: review"]),
        ("Forbidden: src/**\n\n" + "It is wrong. " * 400, ["unconfirmed: note", "prompt_cut_short: review"]),
        ("Leave lib/ alone. " + "It is wrong. " * 400, ["default: met", "hints: note", "prompt_cut_short: review"]),
        ("It is wrong. " * 400, ["default: met", "prompt_cut_short: note"]),
    ],
    ids=["a hint", "cut short", "cut short, with a hint", "cut short, with no terms"],
)
def test_a_prompt_is_read_like_an_issue(prompt, expected):
    body = f"<details>\n<summary>Original prompt</summary>\n\n{prompt}\n\n</details>"
    assert (
        Scene(pull={"body": body}, answers={reads.IssuesTouched: [], reads.StoredDispatches: []}).findings("contract")
        == expected
    )


@pytest.mark.parametrize("ending", ["\n\n</details>", ""])
def test_the_first_screen_of_a_pass_says_that_the_prompt_was_cut_short(ending):
    body = f"<details>\n<summary>Original prompt</summary>\n\n{'It is wrong. ' * 380}Allow{ending}"
    result, _ = Scene(pull={"body": body}, answers={reads.IssuesTouched: [], reads.StoredDispatches: []}).reconciled()
    comment = verdict_comment(result.case, result.verdict, report_on(result.case, result.verdict), "https://a.example")
    assert result.verdict.is_green
    assert "The prompt may be cut short" in comment.text.partition("<details>")[0]


def terms_after(*edits, policy=""):
    """The first body is the one that Maya assigned."""
    bodies, people = [body for _, body in edits], People(Policy(), {"maya": Permission("maya", "write")})
    seen = [Assigned(at=START, by=MAYA, assignee=COPILOT, body=bodies[0])]
    seen += [Wrote(at=at(n), by=by, body=body, before=bodies[n - 1]) for n, (by, body) in enumerate(edits) if n]
    issue = Issue(SHOP, 1, "Round it", bodies[-1], MAYA, START, (COPILOT,))
    return Terms.of(Task(note_issue(Record(ISSUE), issue, seen, people, at(9))), read_policy(policy).policy)


@pytest.mark.parametrize(
    ("edits", "paths"),
    [
        ([(MAYA, "Fix it.")], []),
        ([(COPILOT, "Fix it.")], [("a/",)]),
        ([(COPILOT, "Fix it."), (MAYA, "Fix it. Leave b/ alone.")], [("a/",), ("b/",)]),
    ],
)
def test_only_a_person_takes_a_hint_away(edits, paths):
    assert [hint.paths for hint in terms_after((MAYA, "Leave a/ alone."), *edits).contracts.hints] == paths


def test_a_new_alias_reaches_a_body_that_was_read_before_it():
    policy = "aliases: {allowed: [Erlaubt]}"
    assert terms_after((MAYA, "Erlaubt: src/**"), policy=policy).allowed == ("src/**",)

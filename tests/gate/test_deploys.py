"""The verdict on a deploy, with no server."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.contract.commands import as_deploy_command, read_commands
from bot.contract.policy import read_policy
from bot.gate.deploys import reads
from bot.gate.deploys.entries import DeployJudged, DeployRequested, DeployVerdict, Hold
from bot.gate.deploys.reads import KnownPull, Move, Range, Run
from bot.gate.deploys.reconcile import PATIENCE, reconcile_deploys, run_in
from bot.gate.deploys.verdict import Question, ask
from bot.gate.entries import Closed, Judged, Opened, Recovered
from bot.gate.facts import Commit, Pull
from bot.gate.observations import DeployAsked
from bot.gate.people import Actor
from bot.gate.reads import MOST_INTO_A_BRANCH, Need, Snapshot, StoredPullsInto
from bot.gate.record import Record, Subject, Task
from bot.report.deploys import MAX_STATUS_CHARACTERS, status
from tests.gate.cases import SHOP

NOW, API = datetime(2026, 3, 2, tzinfo=UTC), "https://api.example"
LIVE, A, B, SIDE = (letter * 40 for letter in "0abc")
MAYA, AGENT = Actor(1, "maya"), Actor(198982749, "Copilot", True)
POLICY = read_policy(f"environments:\n  Production: {{since: '{LIVE}'}}")
EMPTY = Record(Subject.of_deploys(SHOP.id))
LINE = Range((Commit(A, (LIVE,), MAYA), Commit(B, (A,), MAYA)))
RUN = Run(7, 1, B, "main", NOW, NOW)
CALLBACK = f"{API}/repos/acme/shop/actions/runs/7/deployment_protection_rule"
SPAN, MOVES, RECEIPTS = reads.Between(LIVE, B), reads.Moves("main"), reads.StoredReceipts()
NOTHING = {reads.PullsWith: (), reads.Moves: (), reads.StoredReceipts: {}, reads.StoredPull: None, StoredPullsInto: ()}


def settled(step, record, events, answers, now=NOW, **options):
    snapshot, answers = Snapshot(SHOP, POLICY, LIVE), {SPAN: LINE, reads.RunNow(7): RUN, **answers}
    while isinstance(result := step(record, snapshot, events, now, **options), Need):
        snapshot = snapshot.plus(result, [answers[e] if e in answers else NOTHING[type(e)] for e in result.reads])
    return result


def merged(author=MAYA, target="main", **changes):
    pull = Pull(SHOP, 5, "", "", author, SIDE, "topic", target, NOW, NOW, closed_at=NOW, merged_by=MAYA)
    return (replace(pull, **changes),)


def task(outcome, *entries):
    """An agent's rebase of both commits. GitHub's lookup knows the first, and the receipt the last."""
    opened = Opened(at=NOW, repository=SHOP.name, private=False, number=5, title="", author=AGENT)
    closed = Closed(at=NOW, outcome=outcome, sha=SIDE, merge_commit=B)
    known = KnownPull(Task(Record(EMPTY.subject.pull(5), (opened, *entries, closed))), False, True)
    return {RECEIPTS: {B: 5}, reads.PullsWith(A): merged(AGENT), reads.StoredPull(5): known}


def judged(outcome):
    return Judged(at=NOW, sha=SIDE, outcome=outcome, contract="", findings=())


def looked_up(pulls):
    return {reads.PullsWith(A): pulls, reads.PullsWith(B): pulls}


def rebased_over_a_bypass(closed_at=NOW):
    """A person's branch took an agent's merge, as commit A, and was rebased before it was squashed as B."""
    known = task("bypassed")[reads.StoredPull(5)]
    opened, closed = known.task.own.entries
    inner = replace(known.task.own, entries=(opened, replace(closed, merge_commit=A, at=closed_at)))
    return {
        SPAN: SQUASH,
        reads.PullsWith(B): merged(number=4),
        StoredPullsInto("topic"): (inner,),
        reads.StoredPull(5): replace(known, task=Task(inner)),
        reads.Between(LIVE, SIDE): Range((Commit(SIDE, (LIVE,), MAYA),)),
        reads.Between(LIVE, A): Range(LINE.commits[:1]),
    }


SQUASH, PUSH = Range((Commit(B, (LIVE,), MAYA),)), {MOVES: (Move(LIVE, B, MAYA, False),)}
BEHIND, HALFWAY = {SPAN: Range((), is_behind=True)}, {reads.PullsWith(B): merged(AGENT)}
SIGNED = Commit(B, (LIVE,), Actor(0, ""), (("Copilot", "198982749+Copilot@users.noreply.github.com"),))
LOCAL_MERGE = Range((Commit(SIDE, (LIVE,), AGENT), Commit(B, (LIVE, SIDE), MAYA)))
RANGES = {
    "a person's push": ({MOVES: (Move(LIVE, B, MAYA, False),)}, "approved", []),
    "an agent's push": ({MOVES: (Move(LIVE, B, AGENT, False),)}, "held", ["pushed", "pushed"]),
    "a push speaks only for its own commits": ({MOVES: (Move(A, B, MAYA, False),)}, "unknown", ["unexplained"]),
    "nothing explains them": ({}, "unknown", ["unexplained"] * 2),
    "a merge that the lookup lacks": ({MOVES: (Move(LIVE, B, MAYA, True),)}, "unknown", ["unexplained"] * 2),
    "a person merges an agent's branch by hand": (
        {SPAN: LOCAL_MERGE, MOVES: (Move(LIVE, B, MAYA, False),)},
        "held",
        ["pushed"],
    ),
    "a person's pull request": (looked_up(merged()), "approved", []),
    "a pull request into another branch": (looked_up(merged(target="release")), "unknown", ["unexplained"] * 2),
    "a tag on a person's merge into another branch": (
        {SPAN: SQUASH, **looked_up(merged(target="release", merge_commit=B))},
        "approved",
        [],
    ),
    "an agent's commit that is tied to no account": ({**PUSH, SPAN: Range((SIGNED,))}, "held", ["pushed"]),
    "an open task that is pushed in a person's name": (
        {**PUSH, **looked_up(merged(merged_by=None)), reads.StoredPull(5): KnownPull(Task(EMPTY), True, True)},
        "held",
        ["pushed", "pushed"],
    ),
    "a person's open pull request": ({**PUSH, **looked_up(merged(merged_by=None))}, "approved", []),
    "a rebase of the branch that a task was merged into": (rebased_over_a_bypass(), "held", ["bypassed"]),
    "more tasks in a branch than are read": (
        {
            **rebased_over_a_bypass(),
            StoredPullsInto("topic"): rebased_over_a_bypass()[StoredPullsInto("topic")] * MOST_INTO_A_BRANCH,
            reads.Between(LIVE, SIDE): Range(LINE.commits[:1]),
        },
        "held",
        ["too_many", "bypassed"],
    ),
    "a task merged into that branch afterwards": (rebased_over_a_bypass(NOW + PATIENCE), "approved", []),
    "a task merged into that branch, and live": (
        {**rebased_over_a_bypass(), reads.Between(LIVE, A): Range((), is_behind=True)},
        "approved",
        [],
    ),
    "a task merged into an earlier branch of that name": (
        {**rebased_over_a_bypass(), reads.PullsWith(A): merged(number=3)},
        "approved",
        [],
    ),
    "an agent's merge that is not recorded": (looked_up(merged(AGENT)), "unknown", ["unrecorded"]),
    "an accepted task": (task("accepted"), "approved", []),
    "a bypass": (task("bypassed"), "held", ["bypassed"]),
    "an override": (task("overridden"), "held", ["overridden"]),
    "green while observing": (task("observed", judged("passed")), "approved", []),
    "red while observing": (task("observed", judged("failed")), "held", ["bypassed"]),
    "a damaged record": (task("accepted", Recovered(at=NOW, lost_from=2)), "held", ["damaged"]),
    "a rollback": ({SPAN: Range((), is_behind=True)}, "approved", []),
    "a rollback to a task's merge": ({**task("bypassed"), **looked_up(merged(AGENT)), **BEHIND}, "approved", []),
    "a rollback into the middle of a task": ({**rebased_over_a_bypass(), **HALFWAY, **BEHIND}, "held", ["halfway"]),
    "another line of history": ({**task("bypassed"), SPAN: replace(LINE, is_behind=True)}, "held", ["bypassed"]),
    "too many commits": ({SPAN: replace(LINE, is_whole=False)}, "held", ["too_long"]),
    "no common history": ({SPAN: None}, "held", ["incomparable"]),
}


@pytest.mark.parametrize(("answers", "outcome", "codes"), RANGES.values(), ids=RANGES)
def test_what_a_range_comes_to(answers, outcome, codes):
    verdict = settled(ask, EMPTY, Question("production", B), answers).verdict
    assert (verdict.outcome, [code for hold in verdict.holds for code in hold.codes]) == (outcome, codes)


@pytest.mark.parametrize(
    ("run", "states", "has_passed_a_job", "since"),
    [
        ({"is_over": True, "succeeded": True}, set(), True, A),
        ({}, {"success"}, True, A),
        ({"is_over": True}, {"success", "inactive"}, True, A),
        ({}, {"success"}, False, LIVE),
        ({"is_over": True}, {"failure", "success"}, True, LIVE),
        ({}, {"pending"}, True, LIVE),
    ],
)
def test_a_range_starts_at_an_approved_deploy_only_if_it_succeeded(run, states, has_passed_a_job, since):
    request = DeployRequested(
        at=NOW, id=1, environment="production", sha=A, branch=None, run=6, attempt=1, started_at=NOW, deployment=9
    )
    approved = DeployVerdict(environment="production", sha=A, outcome="approved", code="nobody_needed")
    answers = {
        reads.AttemptOf(6, 1): replace(RUN, **run),
        reads.DeploymentStates(9): states,
        reads.HasPassedAJob(6, 1): has_passed_a_job,
        reads.Between(A, B): Range(LINE.commits[1:]),
    }
    record = EMPTY.plus([request, DeployJudged(at=NOW, request=1, verdict=approved)])
    assert settled(ask, record, Question("production", B), answers).verdict.since == since


def test_what_stays_unknown_comes_to_need_a_person():
    asked = [DeployAsked(at=NOW, environment="production", callback=CALLBACK)]
    first = settled(reconcile_deploys, EMPTY, asked, {}, api_url=API).record
    assert settled(reconcile_deploys, first, asked, {}, api_url=API).record == first
    later = settled(reconcile_deploys, first, [], {}, NOW + PATIENCE, api_url=API).record
    assert [each.verdict.outcome for each in later.all(DeployJudged)] == ["unknown", "held"]


@pytest.mark.parametrize(
    ("callback", "run"),
    [
        (CALLBACK, 7),
        (CALLBACK.replace(API, f"{API}.other.example"), None),
        (CALLBACK.replace(API, f"{API}@other.example"), None),
        (f"{CALLBACK}/more", None),
        ("", None),
    ],
)
def test_only_a_callback_on_our_api_host_names_a_run(callback, run):
    assert run_in(callback, API) == run


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("approve deploy production abc1234", ("approve", "production", "abc1234", "")),
        ("approve Deploy `EU west` ABC1234 -- fine", ("approve", "EU west", "abc1234", "fine")),
        ("reject deploy production abc1234 not today", ("reject", "production", "abc1234", "not today")),
        ("approve deploy abc1234", None),
        ("approve deployment production abc1234", None),
        ("reject deploy scripts are broken", None),
        ("accept abc1234 deploy production", None),
    ],
)
def test_which_commands_decide_a_deploy(words, meant):
    command = as_deploy_command(read_commands(f"/checkpoint {words}")[0])
    assert (command and (command.verb, command.subject, command.sha, command.reason)) == meant


def test_a_long_status_keeps_its_commands_and_link_and_a_plan_stays_text():
    holds = tuple(
        Hold(codes=("irreversible",), number=number, rollback_plan="@all <b> " * 100, proof="claimed")
        for number in range(1, 40)
    )
    verdict = DeployVerdict(
        environment="production", sha=B, outcome="held", code="needs_a_person", holds=holds, merges=(1, 2), place=1
    )
    said = status(verdict, "https://checkpoint.example/deploys/acme/shop")
    assert len(said) <= MAX_STATUS_CHARACTERS and "`@all`" in said and " more." in said
    assert f"/checkpoint reject deploy production {B[:12]}" in said and said.endswith("/deploys/acme/shop)")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("environments:\n  production: {aprovers: [lee]}", '"approvers"'),
        ("environments:\n  production: {since: abc1234}", "all 40 digits"),
        ("environments:\n  production:\n  Production:", "already set"),
    ],
)
def test_a_slip_in_an_environment_is_named(text, cause):
    assert cause in read_policy(text).errors[0].message

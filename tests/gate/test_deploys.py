"""The verdict on a deploy, with no server."""

from dataclasses import replace

import pytest

from bot.contract.commands import as_deploy_command, read_commands
from bot.contract.evidence import read_evidence
from bot.contract.policy import read_policy
from bot.gate.deploys.entries import DeployJudged, DeployVerdict, Hold
from bot.gate.deploys.reconcile import LONGEST_UNKNOWN, run_in
from bot.gate.entries import Judged, Recovered
from bot.gate.events.decisions import rejects_a_deploy
from bot.gate.reads import MOST_INTO_A_BRANCH
from bot.report.deploys import MAX_STATUS_CHARACTERS, in_full, status
from tests.gate.releases import AGENT, API, CALLBACK, LEE, MAYA, METHODS, Project

B = "b" * 40


@pytest.fixture
def project():
    return Project()


def causes(verdict):
    return [verdict.outcome, *dict.fromkeys(code for hold in verdict.holds for code in hold.codes)]


def judged(project, outcome):
    return Judged(at=project.now, sha="", outcome=outcome, contract="", findings=())


@pytest.mark.parametrize("inner", METHODS)
@pytest.mark.parametrize("outer", METHODS)
@pytest.mark.parametrize(("outcome", "expected"), [("accepted", ["approved"]), ("bypassed", ["held", "bypassed"])])
def test_a_task_is_found_inside_a_persons_release_and_only_once(project, inner, outer, outcome, expected):
    project.task("develop", outcome, inner)
    project.release(outer)
    assert causes(project.deploy(then="approve")) == expected
    project.push("develop")
    project.release(outer)
    assert causes(project.deploy()) == ["approved"]


@pytest.mark.parametrize("method", METHODS)
def test_a_task_is_found_under_two_squashes_or_rebases(project, method):
    feature = project.branch("develop")
    project.task(feature, "overridden", method)
    project.merge(project.open(feature, "develop"), method)
    project.release(method)
    assert causes(project.deploy()) == ["held", "overridden"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("author", [AGENT, LEE], ids=["in its own name", "in a person's name"])
def test_an_agents_push_to_develop_is_held_when_a_person_releases_it(project, method, author):
    project.push("develop", by=AGENT, author=author)
    project.release(method)
    assert causes(project.deploy()) == ["held", "pushed"]


@pytest.mark.parametrize("method", METHODS)
def test_an_agents_help_on_a_persons_pull_request_goes_at_once(project, method):
    project.push(branch := project.branch())
    pull = project.open(branch, "main")
    project.push(branch, by=AGENT)
    project.merge(pull, method)
    assert causes(project.deploy()) == ["approved"]


def test_a_standing_release_pull_request_does_not_excuse_a_push_to_develop(project):
    project.task("develop")
    pull = project.open("develop", "main")
    project.push("develop", by=AGENT)
    project.merge(pull, "squash")
    assert causes(project.deploy()) == ["held", "pushed"]


@pytest.mark.parametrize("method", METHODS)
def test_a_rejected_task_that_a_person_branched_from_is_held(project, method):
    project.push(branch := project.branch(project.task("main", "rejected").branch))
    project.merge(project.open(branch, "main"), method)
    assert causes(project.deploy())[:2] == ["held", "unmerged"]


@pytest.mark.parametrize(("outcome", "expected"), [("accepted", ["approved"]), ("bypassed", ["held", "bypassed"])])
@pytest.mark.parametrize("rewrite", [Project.rebase, Project.squash_by_hand])
def test_rebasing_a_branch_does_not_hide_the_task_that_was_merged_into_it(project, rewrite, outcome, expected):
    project.task(branch := project.branch(), outcome)
    project.push("main")
    rewrite(project, branch)
    project.merge(project.open(branch, "main"), "squash")
    assert causes(project.deploy()) == expected


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("since", ["nothing", "a merged fix", "an agent's help", "an agent's rebase"])
@pytest.mark.parametrize(
    ("work", "expected"),
    [("accepted", ["approved"]), ("bypassed", ["held", "bypassed"]), ("pushed", ["held", "pushed"])],
)
def test_rebasing_a_release_branch_does_not_change_what_its_commits_need(project, work, expected, since, method):
    project.push("develop", by=AGENT) if work == "pushed" else project.task("develop", work, method)
    project.push(release := project.branch("develop"))
    pull = project.open(release, "main")
    if since == "a merged fix":
        project.push(fix := project.branch(release))
        project.merge(project.open(fix, release))
    elif since == "an agent's help":
        project.push(release, by=AGENT)
    for _ in range(2):
        project.push("main")
        project.rebase(release, by=AGENT if since == "an agent's rebase" else MAYA)
    project.merge(pull, method)
    assert causes(project.deploy()) == expected
    assert causes(project.deploy(then="approve")) == expected
    assert causes(project.deploy(project.push())) == ["approved"]


@pytest.mark.parametrize(("outcome", "expected"), [("accepted", ["approved"]), ("bypassed", ["held", "bypassed"])])
def test_a_task_is_found_in_a_persons_squash_that_was_then_rebased(project, outcome, expected):
    project.task(feature := project.branch("develop"), outcome)
    project.merge(project.open(feature, "develop"), "squash")
    project.push(release := project.branch("develop"))
    for _ in range(2):
        project.push("main")
        project.rebase(release)
    project.merge(project.open(release, "main"), "squash")
    assert causes(project.deploy()) == expected


def test_a_person_who_rebases_a_rejected_task_out_of_their_branch_is_not_held(project):
    task = project.task("main", "rejected")
    own, main = project.push(branch := project.branch(task.branch)), project.tips["main"]
    files = project.files[main] | project.added_by(own)
    project.move(branch, project.commit([main], files, authored_at=project.commits[own].authored_at), is_forced=True)
    project.merge(project.open(branch, "main"))
    assert causes(project.deploy()) == ["approved"]


def test_an_agents_help_does_not_excuse_what_a_rebase_takes_in(project):
    project.push(branch := project.branch())
    pull = project.open(branch, "main")
    project.push(branch, by=AGENT)
    project.push("develop", by=AGENT)
    project.rebase(branch, onto="develop")
    project.merge(pull, "squash")
    assert causes(project.deploy()) == ["held", "pushed"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("by", "expected"), [(MAYA, ["approved"]), (AGENT, ["held", "pushed"])])
def test_an_agent_that_merges_develop_into_a_persons_branch_excuses_no_push_to_it(project, method, by, expected):
    project.push(branch := project.branch())
    pull = project.open(branch, "main")
    project.push("develop", by=by)
    project.merge_by_hand("develop", into=branch, by=AGENT)
    project.merge(pull, method)
    assert causes(project.deploy()) == expected


def test_a_rejected_task_is_held_though_a_person_rebases_its_branch(project):
    branch = project.task("main", "rejected").branch
    project.push("main")
    project.rebase(branch)
    project.merge(project.open(branch, "main"), "squash")
    assert causes(project.deploy()) == ["held", "unmerged"]


@pytest.mark.parametrize(("by", "expected"), [(MAYA, ["approved"]), (AGENT, ["held", "pushed"])])
def test_a_tag_on_a_release_branch_is_judged_by_who_pushed_to_that_branch(project, by, expected):
    hotfix = project.push(project.branch(), by=by, author=MAYA)
    assert causes(project.deploy(hotfix, tag="v1.0.1")) == expected


def test_a_tag_on_what_a_merge_queue_has_just_merged_is_not_taken_for_a_push(project):
    project.push(branch := project.branch())
    project.merge(pull := project.open(branch, release := project.branch()), "squash")
    del project.pulls[pull.number]
    _, merge = project.moves[0]
    project.moves.insert(1, ("gh-readonly-queue", replace(merge, is_merge=False, at=pull.created_at)))
    assert causes(project.deploy(project.tips[release], tag="v1.0.1")) == ["unknown", "unexplained"]


def test_going_back_to_the_last_releases_branch_is_called_a_rollback(project):
    project.deploy(first := project.push(project.branch()))
    project.push()
    project.deploy(project.push(project.branch()))
    assert project.deploy(first).code == "rollback"


def test_a_rebased_branch_with_more_tasks_than_are_read_is_held(project):
    branch = project.branch()
    for _ in range(MOST_INTO_A_BRANCH):
        project.task(branch, method="squash")
    project.push("main")
    project.squash_by_hand(branch)
    project.merge(project.open(branch, "main"), "squash")
    assert causes(project.deploy()) == ["held", "too_many"]


def test_a_branch_that_is_always_squashed_is_not_held_for_its_length(project):
    project.most_commits = 5
    for _ in range(4):
        project.push("develop")
        project.push("develop")
        project.release("squash")
        assert causes(project.deploy()) == ["approved"]


def test_a_reverted_task_is_held_again_when_a_second_squash_brings_it_back(project):
    project.task("develop", "bypassed")
    project.revert(project.release("squash"))
    project.deploy(then="approve")
    project.push("develop")
    project.release("squash")
    assert causes(project.deploy()) == ["held", "bypassed"]


@pytest.mark.parametrize(
    ("outcome", "entry", "expected"),
    [
        ("observed", lambda project: judged(project, "passed"), ["approved"]),
        ("observed", lambda project: judged(project, "failed"), ["held", "bypassed"]),
        ("accepted", lambda project: Recovered(at=project.now, lost_from=2), ["held", "damaged"]),
    ],
)
def test_what_a_tasks_record_comes_to(project, outcome, entry, expected):
    project.task("main", outcome, entries=[entry(project)])
    assert causes(project.deploy()) == expected


def test_pushes_are_told_apart_by_who_made_them_however_many_there_are(project):
    for _ in range(150):
        project.push()
    assert causes(project.deploy()) == ["approved"]
    project.push(by=AGENT, author=LEE)
    assert causes(project.deploy()) == ["held", "pushed"]


def test_a_branch_that_a_person_merges_by_hand_is_traced(project):
    project.push(branch := project.branch(), by=AGENT)
    project.merge_by_hand(branch)
    assert causes(project.deploy()) == ["held", "pushed"]


def test_what_stays_unknown_comes_to_need_a_person(project):
    project.push(branch := project.branch())
    project.merge(pull := project.open(branch, "main"), "rebase")
    del project.pulls[pull.number]
    assert causes(project.deploy()) == ["unknown", "unexplained"]
    project.now += LONGEST_UNKNOWN
    project.reconcile()
    assert [entry.verdict.outcome for entry in project.record.all(DeployJudged)] == ["unknown", "held"]


def test_an_agents_merge_that_is_not_recorded_is_waited_for(project):
    del project.records[project.task("main").number]
    assert causes(project.deploy()) == ["unknown", "unrecorded"]


def test_a_range_that_cannot_be_read_is_held(project):
    project.most_commits = 1
    project.push()
    project.push()
    assert causes(project.deploy()) == ["held", "too_long"]
    assert causes(project.deploy(project.commit([], set()))) == ["held", "incomparable"]


def test_a_refusal_holds_its_tasks_in_earlier_and_later_commits_until_an_approval(project):
    peoples, with_task = project.push(), project.task("main").merge_commit
    project.refuse(project.push())
    assert causes(project.deploy(with_task)) == causes(project.deploy(project.push())) == ["held", "refused"]
    assert causes(project.deploy(peoples)) == ["approved"]
    project.deploy(then="approve")
    assert causes(project.deploy(project.push())) == ["approved"]


def test_a_later_refusal_of_the_same_changes_ends_an_approval(project):
    sha = project.task("main", "bypassed").merge_commit
    project.deploy(then="approve", ends="failure")
    assert project.deploy(sha, ends="failure").code == "approved"
    project.refuse(project.push())
    assert causes(project.deploy(sha, then="approve")) == ["held", "refused", "bypassed"]
    assert project.runs[len(project.runs)].succeeded
    project.refuse(project.push())
    assert causes(project.deploy(sha)) == ["approved"], "it is live by now"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("taken", ["branched from", "merged in", "not at all"])
def test_a_branch_named_like_an_agents_vouches_only_for_what_was_pushed_to_it(project, method, taken):
    project.push("develop", by=AGENT)
    branch = project.branch("develop" if taken == "branched from" else "main", "claude/fix")
    project.push(branch, author=AGENT)
    if taken == "merged in":
        project.merge_by_hand("develop", into=branch)
    project.merge(project.open(branch, "main"), method)
    assert causes(project.deploy()) == (["approved"] if taken == "not at all" else ["held", "pushed"])


def test_a_rollback_is_to_a_commit_that_was_live(project):
    start, peoples = project.tips["main"], project.push()
    bad = project.task("main", "bypassed", "rebase").merge_commit
    halfway = project.commits[bad].parents[0]
    project.revert(halfway, bad)
    project.deploy(then="approve")
    assert causes(project.deploy(bad)) == ["held", "bypassed"]
    assert causes(project.deploy(halfway)) == ["held", "bypassed", "halfway"]
    assert causes(project.deploy(project.push(project.branch(bad)))) == ["held", "bypassed"], (
        "nor is a fix on top of it"
    )
    assert causes(project.deploy(project.commits[project.since].parents[0])) == ["held", "never_live"]
    project.deploy(later := project.push())
    project.deploy(project.push())
    for sha in (later, peoples, start):
        assert project.deploy(sha).code == "rollback"


def test_a_branch_for_each_release_does_not_bring_back_old_holds(project):
    project.task("main", "bypassed")
    for _ in range(2):
        project.push()
        project.deploy(project.push(project.branch()), then="approve")
    project.push()
    assert causes(project.deploy(project.push(project.branch()))) == ["approved"]


@pytest.mark.parametrize("has_deployed", [False, True])
@pytest.mark.parametrize("looser", ["observe", "since", "approvers", "removed"])
def test_a_policy_does_not_judge_its_own_deploy(project, has_deployed, looser):
    if has_deployed:
        project.deploy()
    sha = project.task("main", "bypassed").merge_commit
    text = project.policy_at(sha)
    changed = {
        "observe": f"{text}\nmode: observe",
        "since": text.replace(project.since, sha),
        "approvers": text.replace("lee", "maya"),
        "removed": "mode: observe",
    }
    project.push(policy=changed[looser])
    verdict = project.deploy()
    assert verdict.answer is None and verdict.approvers == (() if looser == "removed" else ("lee",))


def test_a_looser_policy_holds_once_it_is_live(project):
    project.deploy(project.push(policy=project.policy_at(project.tips["main"]) + "\nmode: observe"))
    project.task("main", "bypassed")
    assert project.deploy().answer == "approved"


@pytest.mark.parametrize(
    ("run", "states", "job", "is_live"),
    [
        ({"is_over": True, "succeeded": True}, set(), "success", True),
        ({}, {"success"}, "success", True),
        ({"is_over": True}, {"success", "inactive"}, "success", True),
        ({}, {"success"}, "running", False),
        ({"is_over": True}, {"failure", "success"}, "success", False),
        ({}, {"pending"}, "success", False),
    ],
)
def test_a_range_starts_at_an_approved_deploy_only_if_it_succeeded(project, run, states, job, is_live):
    first = project.deploy(ends=None)
    project.runs[1] = replace(project.runs[1], **run)
    project.states[1], project.jobs[1] = states, job
    assert project.deploy(project.push()).since == (first.sha if is_live else project.since)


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


@pytest.mark.parametrize(
    ("reason", "is_about_a_deploy"),
    [
        ("deploy production abc1234 not today", True),
        ("deploy `Production`", True),
        ("deploy prod abc1234", True),
        ("deploy abc1234", True),
        ("deploy scripts are broken", False),
        ("deploys from this branch fail on production", False),
    ],
)
def test_which_rejections_on_an_open_pull_request_are_about_a_deploy(reason, is_about_a_deploy):
    (command,) = read_commands(f"/checkpoint reject {reason}")
    assert rejects_a_deploy(command, read_policy("environments: [production]").policy) == is_about_a_deploy
    assert not rejects_a_deploy(command, read_policy("").policy)


PLAN = """1. Revert, then:

```sh
# not on a replica
./restore \\
  --latest
```

Do NOT run the down migration.
Warning: it drops `orders`."""


@pytest.mark.parametrize("label", ["Rollback plan: ", "Rollback plan:\n", "**Rollback:**\n\n", "## Rollback plan\n\n"])
@pytest.mark.parametrize("rest", ["", "\n\n## Notes\nOther", "\n\nRoot cause: floats", "\n\n---\nFooter"])
def test_a_rollback_plan_is_read_whole(label, rest):
    records = read_evidence(f"Fixes the total.\n\n{label}{PLAN}{rest}").records
    assert [record.fields["rollback_plan"] for record in records if "rollback_plan" in record.fields] == [PLAN]


def test_a_status_keeps_its_commands_and_link_and_never_shows_half_a_plan():
    holds = tuple(
        Hold(codes=("irreversible",), number=number, rollback_plan=f"@all {PLAN}", proof="claimed")
        for number in range(1, 40)
    )
    verdict = DeployVerdict(
        environment="production", sha=B, outcome="held", code="needs_a_person", holds=holds, merges=(1, 2), place=1
    )
    said = status(verdict, "https://checkpoint.example/deploys/acme/shop")
    assert len(said) <= MAX_STATUS_CHARACTERS and "Revert" not in said and " more." in said
    assert f"/checkpoint reject deploy production {B[:12]}" in said and said.endswith("/deploys/acme/shop)")
    assert in_full(verdict).count(f"\n````\n@all {PLAN}\n````".replace("\n", "\n  ")) == len(holds)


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

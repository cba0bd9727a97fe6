"""The one place where a case is put together: from a snapshot of GitHub or git, or from the ledger alone."""

from dataclasses import replace
from datetime import datetime

from bot.contract.model import Reading
from bot.contract.policy import Policy, PolicyReading
from bot.gate.case import Case
from bot.gate.entries import Candidate, HeadSeen, Judged
from bot.gate.events import linking
from bot.gate.facts import Ci, Diff, Pull, Repository, Target
from bot.gate.reads import BranchRules, Compare, Snapshot
from bot.gate.record import Task
from bot.gate.rules.contract import proposed_policy
from bot.gate.rules.protected import with_code_owners
from bot.gate.verdict import RULES


def read_case(
    task: Task, snapshot: Snapshot[Pull], ci: Ci | None, now: datetime, contract: Reading | None = None
) -> Case:
    """The case at the pull request's head, with whatever else each rule rests on."""
    comparison, (has_queue, required) = snapshot[Compare()], snapshot[BranchRules()]
    case = Case(
        pull=snapshot.subject,
        diff=comparison.diff,
        target=Target(comparison.behind, None, has_queue, required),
        ci=ci,
        task=task,
        policy_file=snapshot.policy_file,
        now=now,
        unclaimed=linking.unclaimed_dispatches(task, snapshot, now),
        contract=contract,
    )
    for rule in RULES:
        case = rule.rests_on(case, snapshot) if rule.rests_on else case
    return case


def assisted_case(task: Task, snapshot: Snapshot[Pull], whole: Diff, agents_part: Diff, now: datetime) -> Case:
    """For a person's pull request, in which only what an agent changed is judged."""
    case = Case(snapshot.subject, agents_part, Target(), Ci(), task, snapshot.policy_file, now, assisted=True)
    return with_code_owners(replace(case, proposed_policy=proposed_policy(whole, snapshot)), snapshot)


def recorded_case(
    task: Task,
    repository: Repository,
    policy: Policy,
    now: datetime,
    candidate: Candidate | None,
    head: str | None = None,
) -> Case:
    """The case at a preserved commit, with none of CI's detail.

    `head` is a later commit of the agent's, which GitHub may not have seen. It is believed for this case alone.
    """
    opened = task.own.opened
    head = head or (candidate.sha if candidate else "")
    branch, target = (candidate.branch, candidate.target) if candidate else ("", repository.default_branch)
    pull = Pull(repository, opened.number, opened.title, "", opened.author, head, branch, target, opened.at, now)
    is_cut_short = bool(candidate and candidate.is_cut_short) or any(
        each.code == "scope.incomplete"
        for judged in task.own.all(Judged)
        if judged.sha == head
        for each in judged.findings
    )
    diff = Diff("", ())
    if candidate:
        is_whole = candidate.sha == head and not (is_cut_short or candidate.is_cut_short)
        diff = Diff(candidate.base, tuple(candidate.files), is_whole)
    task, folders = task.plus([HeadSeen(at=now, sha=head)]), candidate.folders if candidate else ()
    return Case(pull, diff, Target(), None, task, PolicyReading(policy), now, folders=folders)

"""Records what happened on a pull request since its last step, and returns the case as it then stands."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.gate import reads
from bot.gate.assembly import assisted_case, read_case
from bot.gate.case import Case
from bot.gate.entries import CiSeen, Decided, HeadSeen, Judged
from bot.gate.events import assisted, bodies, candidates, deadlines, gating, linking, strangers, timeline
from bot.gate.events.commands import GivenCommand, new_commands, withdrawals
from bot.gate.events.decisions import decide
from bot.gate.facts import Ci, Comparison, Diff, Pull, Target, is_coding_path
from bot.gate.observations import CiReported, Observation, Pushed, TimelineEvent
from bot.gate.reads import Snapshot
from bot.gate.record import Record, Task
from bot.gate.state.attempts import RUNNING, fold_lifecycle
from bot.gate.state.contract_versions import Contracts
from bot.gate.state.rounds import note_rounds

WAIT_FOR_A_PUSH = timedelta(seconds=5)


def agents_case(
    stored: Record, record: Record, snapshot: Snapshot[Pull], events: Sequence[Observation], now: datetime
) -> Case:
    """For a gated pull request. `stored` is its record as it was before this step."""
    pull = snapshot.subject
    record = linking.link(record, snapshot, events, now)
    may_end = any(isinstance(event, TimelineEvent) for event in events)  # such as a request for review
    _read_together(record, snapshot, events)

    # Comments and reviews are read back as well as delivered, so that a lost `reject` is not lost.
    conversation = snapshot[reads.Comments(pull.number)]
    comments, muted = strangers.split_muted(record, conversation.others, snapshot.policy)
    events = [*gating.with_true_author(events, snapshot), *comments, *snapshot[reads.Timeline(pull.number)]]
    people = snapshot.people(bodies.writers(record, events))
    record = bodies.note_pull(candidates.note_groups(record, events), pull, events, people)
    record = note_rounds(timeline.note_timeline(record, snapshot, events, now), events, conversation.own)

    needs_ci = may_end or _needs_ci(linking.task_of(record, snapshot, now), snapshot, events, now)
    ci = snapshot[reads.CiResults(pull.head)] if needs_ci else Ci(is_read=False)
    reviews = snapshot[reads.Reviews(pull.number)] if needs_ci else []

    def case_of(record: Record) -> Case:
        """Built again after anything that may change the terms or end the attempt, since that calls for other reads."""
        case = read_case(linking.task_of(record, snapshot, now), snapshot, ci, now)
        case = case.plus(candidates.note_last_failures(case, snapshot, events))
        return case.plus([*candidates.note_candidate(case), *deadlines.inherited_expiry(case)])

    case = case_of(record)
    commands = new_commands(case.record, events, [*reviews, *muted])
    snapshot.people((given.by for given in commands), case.terms.teams)
    for given in commands:
        noted = _note_command(case, given, snapshot)
        has_decided = any(isinstance(entry, Decided) for entry in noted.record.since(case.record))
        case = case_of(noted.record) if has_decided else noted
    case = case.plus(withdrawals(case.record, [*events, *reviews]))
    ended = case.plus(deadlines.exceeded(case, case.record.since(stored)))
    return case if ended is case else case_of(ended.record)


def persons_case(
    record: Record, snapshot: Snapshot[Pull], comparison: Comparison, events: Sequence[Observation], now: datetime
) -> Case | None:
    """For a person's pull request. None unless an agent changed a protected path in it."""
    if (agents_part := assisted.protected_changes(record, comparison, snapshot)) is None:
        return None
    listed = snapshot[reads.Comments(snapshot.subject.number)].others
    comments, muted = strangers.split_muted(record, listed, snapshot.policy)
    case = assisted_case(Task(record), snapshot, comparison.diff, agents_part, now)
    for given in new_commands(record, [*events, *comments], muted):
        case = _note_command(case, given, snapshot)
    # The webhook for a dismissal may have been lost.
    has_approval = any(decision.review for decision in case.record.decisions("accept"))
    reviews = snapshot[reads.Reviews(snapshot.subject.number)] if has_approval else []
    return case.plus(withdrawals(case.record, [*events, *reviews]))


def may_precede_a_push(record: Record, head: str, events: Sequence[Observation]) -> bool:
    """Whether a command came with a new head but without its push, whose time says which commit was meant."""
    heads = {seen.sha for seen in record.all(HeadSeen)} | {event.head for event in events if isinstance(event, Pushed)}
    return bool(record.entries) and head not in heads and bool(new_commands(record, events))


def _needs_ci(task: Task, snapshot: Snapshot[Pull], events: Sequence[Observation], now: datetime) -> bool:
    """While the agent works, CI cannot open the gate. It is then read only if something else rests on it."""
    record, head = task.own, snapshot.subject.head
    case = Case(snapshot.subject, Diff("", ()), Target(), None, task, snapshot.policy_file, now)
    return (
        case.lifecycle.state is not RUNNING
        # A command or a deadline may be about to end the attempt.
        or bool(new_commands(record, events))
        or any(deadlines.exceeded(case))
        # A failure must be recorded, because the next push may not run that check again.
        or candidates.reports_a_failure(events)
        or _may_earn_a_strike(case)
        or any(override.sha == head for override in record.decisions("override"))
        or case.terms.budget("ci_runs") is not None
    )


def _may_earn_a_strike(case: Case) -> bool:
    """Whether the head is still the last attempt's final commit, and CI is not known to have passed on it."""
    head, attempt, last = case.pull.head, case.lifecycle.attempt, case.record.last(CiSeen)
    is_inherited = any(seen.sha == head and seen.at < attempt.start.at for seen in case.record.all(HeadSeen))
    has_passed = last and last.sha == head and last.checks and all(result == "success" for _, result, _ in last.checks)
    return attempt.number > 1 and is_inherited and not has_passed


def _read_together(record: Record, snapshot: Snapshot[Pull], events: Sequence[Observation]) -> None:
    """Asks at once for what is likely to be needed. This saves round trips, and changes no result."""
    pull, issue = snapshot.subject, linking.stored_task(record, snapshot).issue
    likely: list[reads.Read[object]] = [reads.Compare(), reads.BranchRules()]
    likely += [reads.Comments(pull.number), reads.Timeline(pull.number)]
    likely += [reads.IssueOf(issue.subject)] if issue else []
    may_start = any(isinstance(e, CiReported) and e.result == "running" and is_coding_path(e.name) for e in events)
    may_end = any(isinstance(event, TimelineEvent) for event in events)
    if may_end or not (may_start or fold_lifecycle(record).state is RUNNING):
        likely += [reads.CiResults(pull.head), reads.Reviews(pull.number)]
    last, has_passed = record.last(Judged), any(_is_a_whole_pass(event) for event in events)
    if has_passed and last and last.outcome == "waiting":
        likely.append(reads.PullsOnCommit(pull.head))  # asked before a commit turns green
    snapshot.require(likely)


def _is_a_whole_pass(event: Observation) -> bool:
    """Whether a workflow or another service's check has passed, and not just one job or the agent's own run."""
    return (
        isinstance(event, CiReported) and event.result == "success" and not (event.is_job or is_coding_path(event.name))
    )


def _note_command(case: Case, given: GivenCommand, snapshot: Snapshot[Pull]) -> Case:
    """A command is about the commit and the contract that its author saw, even if it is heard after they changed."""
    people = snapshot.people([given.by], case.terms.teams)
    issue = linking.issue_named(snapshot, given.issue) if given.issue and people.is_person(given.by) else None
    then = _at_earlier_head(case, given.at, snapshot) if people.may_object(given.by) else None
    entries = decide(then, given, people, issue.key if issue else None) if then else []
    if not any(isinstance(entry, Decided) for entry in entries):
        # A refusal offers the command to give instead, which must be for the present head.
        entries = decide(case, given, people, issue.key if issue else None)
    entries = [_under_its_contract(entry, case) if isinstance(entry, Decided) else entry for entry in entries]
    return case.plus(strangers.bounded(case.record, entries, given.by, people))


def _at_earlier_head(case: Case, moment: datetime, snapshot: Snapshot[Pull]) -> Case | None:
    """The case at the head of that moment, or None if no push is known to have come since."""
    head = next((push.before for push in case.record.all(HeadSeen) if push.by and push.at > moment), None)
    if case.assisted or head is None or head == case.pull.head or (diff := snapshot[reads.DiffAt(head)]) is None:
        return None
    return replace(case, pull=replace(case.pull, head=head), diff=diff, ci=snapshot[reads.CiResults(head)])


def _under_its_contract(decision: Decided, case: Case) -> Decided:
    if decision.contract is None or decision.subject == "contract":
        return decision
    versions = [version for version in case.terms.contracts.confirmed if version.at <= decision.at]
    return replace(decision, contract=Contracts(versions).digest)

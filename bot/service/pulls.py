"""Reconciles one pull request: look, record, judge, publish."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.contract.policy import PolicyReading
from bot.gate import gating
from bot.gate.case import Case
from bot.gate.entries import HeadSeen, Judged, Said
from bot.gate.facts import Pull
from bot.gate.findings import Finding, blocked, met, waiting
from bot.gate.observations import Clicked, Pushed
from bot.gate.orders import asks_for_recheck
from bot.gate.record import Record
from bot.gate.rules.contract import proposal
from bot.gate.verdict import GREEN, Verdict, evaluate
from bot.gate.watch import Basis, basis_of, fingerprint, next_look, watch_for
from bot.github.errors import NotFoundError
from bot.github.repository import RepositoryApi
from bot.report import comments
from bot.report.check import bare_check, check_for
from bot.report.report import Report, report_on, report_without_case
from bot.service import holds, logs, pacing
from bot.service.cases import CaseBuilder, Reading
from bot.service.closing import note_closing
from bot.service.parsing import parsing
from bot.service.people import look_up
from bot.service.publish import publish_check, publish_comments
from bot.service.receipts import issue_receipt
from bot.service.runtime import Runtime
from bot.service.saving import save_look
from bot.store import ledger, repositories, subjects
from bot.store.errors import ConflictError
from bot.store.inbox import Job
from bot.store.subjects import Known, View

# The first read after an event can be stale. A second, unchanged one costs no quota.
CONFIRM_AFTER = timedelta(seconds=20)
SECONDS_BEFORE_WITHDRAWING_GREEN = 3.0

log = logging.getLogger(__name__)


async def reconcile_pull(runtime: Runtime, job: Job) -> datetime | None:
    """Returns when to look again, if nothing happens sooner."""
    known = await runtime.database.run(subjects.find, job.subject)
    if known and known.view.check and not job.must_look:
        if not known.is_gated and not await parsing(gating.could_gate, job.observations, known.head):
            return job.timer
        if known.view.watch and (watch := known.view.watch.after(job.observations)):
            if watch != known.view.watch:
                await runtime.database.run(subjects.save, replace(known, view=replace(known.view, watch=watch)))
            return job.timer
    look = _Look(runtime, runtime.api(job.repository), job, known or Known(job.subject))
    with logs.about(task=look.known.task):
        await look.wait_for_quota(pacing.share_to_leave(job, known))
        return await look.run()


@dataclass
class _Look:
    runtime: Runtime
    api: RepositoryApi
    job: Job
    known: Known
    head: str | None = None
    target_tip: str = ""
    policy_file: PolicyReading | None = None
    saved: Known | None = None

    async def wait_for_quota(self, share_to_leave: float) -> None:
        try:
            pacing.require_quota(self.runtime, self.job.installation, share_to_leave)
        except pacing.NotNowError as wait:
            if self.known.is_gated and not self.job.is_timer:
                await self._hold(waiting("gate.saving_quota", until=f"{wait.until:%H:%M} UTC"))
            if self.known.head:
                # If a withdrawal of green was saved but never written, that cannot wait.
                await publish_check(self.runtime, self.api, self.known.head)
            raise

    async def run(self) -> datetime | None:
        try:
            reading = await self._read_or_withdraw()
        except NotFoundError:
            if self.job.attempts < holds.TRIES_BEFORE_BELIEVING_ABSENCE or await self._is_listed():
                raise
            # GitHub's staff can delete a pull request.
            await self.runtime.database.run(subjects.save, replace(self.known, is_open=False, view=View()))
            return None
        pull, planned = reading.pull, None
        if pull.closed_at:
            await self._close(reading)
        elif reading.case:
            planned = await self._judge(reading, reading.case)
        else:
            await self._pass(reading)
        second_look = self.runtime.now() + CONFIRM_AFTER if self._needs_confirming(reading) else None
        return min(filter(None, [planned, second_look]), default=None)

    def _needs_confirming(self, reading: Reading) -> bool:
        if self.job.is_timer:
            return False
        pushes = [each for each in self.job.observations if isinstance(each, Pushed)]
        if pushes and max(reversed(pushes), key=lambda push: push.at).head != reading.pull.head:
            return True
        if reading.case:
            # While CI runs, a second read would not be free, and CI's end will bring one anyway.
            return not reading.case.tally.in_state("running")
        # A closing or a reopening arrives with no observations.
        return self.job.must_look or self.known.is_gated

    async def _is_listed(self) -> bool:
        """Whether it may still exist. One that was read, if only in part, does."""
        return bool(self.head) or any(each.number == self.job.subject.number for each in await self.api.open_pulls())

    async def _read_or_withdraw(self) -> Reading:
        reading = asyncio.ensure_future(self._read())
        try:
            async with self._held_on_failure():
                if self.known.is_gated and self.known.outcome in GREEN and not self.job.is_timer:
                    done, _ = await asyncio.wait([reading], timeout=SECONDS_BEFORE_WITHDRAWING_GREEN)
                    if not done:
                        await self._hold(waiting("gate.rechecking"))
                return await reading
        finally:
            reading.cancel()

    @asynccontextmanager
    async def _held_on_failure(self) -> AsyncIterator[None]:
        try:
            yield
        except (ConflictError, pacing.NotNowError):
            raise
        except Exception as error:
            await self._hold(holds.unreadable(error, self.job))
            raise

    async def _hold(self, finding: Finding) -> None:
        """Unknown is not green. A person's pull request keeps the pass that its commit already has."""
        known = self.saved or self.known
        pushed = [each.head for each in self.job.observations if isinstance(each, Pushed)]
        head = self.head or next(reversed(pushed), known.head)
        may_be_gated = known.is_gated or await parsing(gating.could_gate, self.job.observations, known.head)
        if head and known.is_open and (may_be_gated or head != known.head or known.outcome not in GREEN):
            report = report_without_case(Verdict((finding,), is_observed=self._observes))
            view = View(bare_check(report, known.subject.number), task_id=known.view.task_id)
            await holds.hold(self.runtime, self.api, replace(known, head=head, view=view), head)
            if known.is_gated and finding.status == "blocked" and not self._observes:
                await holds.say_so(self.runtime, self.api, known.subject, report)

    async def _read(self) -> Reading:
        runtime, seen = self.runtime, self.job.observations
        pull, tip, record = await asyncio.gather(
            self.api.pull(self.job.subject.number),
            self.api.default_tip(),
            runtime.database.run(ledger.load, self.job.subject, runtime.now()),
        )
        self.head = pull.head
        if pull.repository != self.api.repository:
            self.api = runtime.api(await runtime.database.run(repositories.refresh, pull.repository))
            tip = await self.api.default_tip()
        self.policy_file = policy_file = await runtime.policies.read(self.api, tip, runtime.now())
        people = await look_up(self.api, await parsing(gating.opting_out, seen), policy_file.policy)
        record = await parsing(gating.sight, record, pull, seen, people, runtime.now())
        is_gated = gating.is_gated(record, policy_file.policy)
        record = await note_closing(
            self.api, record, pull, policy_file.policy, runtime.now(), is_gated=is_gated or self.known.is_gated
        )
        if pull.closed_at:
            return Reading(pull, record)
        builder = CaseBuilder(runtime, self.api, pull, policy_file, tip, seen, self.job.attempts)
        # Read before the case is, so that the sweep never takes the verdict for newer than it is.
        has_own_tip = pull.target != pull.repository.default_branch
        self.target_tip = await self.api.tip(pull.target) if has_own_tip else tip
        reading, rivals = await asyncio.gather(
            builder.gated(record) if is_gated else builder.ungated(record, self._last_judged_head),
            self._rivals(pull, policy_file),
        )
        return replace(reading, rivals=rivals)

    @property
    def _policy_file(self) -> PolicyReading:
        return self.policy_file or self.runtime.policies.last_read(self.api.repository) or PolicyReading()

    @property
    def _observes(self) -> bool:
        is_known = self.policy_file or self.runtime.policies.last_read(self.api.repository)
        check = self.known.view.check
        return self._policy_file.policy.observes if is_known else bool(check and check.is_observed)

    @property
    def _last_judged_head(self) -> str | None:
        return self.known.head if self.known.view.report else None

    async def _rivals(self, pull: Pull, policy_file: PolicyReading) -> list[Pull]:
        """Their own deliveries may be late, and this one must not turn their commit green meanwhile."""
        if pull.head == self._last_judged_head:
            return []
        others = [each for each in await self.api.pulls_headed_by(pull.head) if each.number != pull.number]
        return [each for each in others if await parsing(gating.is_gated_on_sight, each, policy_file.policy)]

    async def _judge(self, reading: Reading, case: Case) -> datetime | None:
        async with self._held_on_failure():
            verdict = evaluate(case)
            report = report_on(case, verdict)
            record = case.record.plus(_judged(case, report))
            issue = case.task.issue
            check = check_for(case, verdict, report, self._task_page)
            view = View(
                check,
                report,
                watch_for(case, verdict),
                None,
                basis_of(case, self.target_tip),
                case.terms.confirmed.task_id,
            )
            known = self._now_known(case.pull, view, is_gated=True, task=issue.subject.key if issue else None)
            await self._save_and_publish(reading, known, [record, *filter(None, [issue])])
        main = comments.verdict_comment(case, verdict, report, self._details_url)
        calls = comments.calls_for_a_person(case, verdict, report)
        only_edit = case.assisted and verdict.is_green
        quiet = verdict.is_observed or self._is_dormant(case)
        await publish_comments(
            self.runtime, self.api, record, reading.conversation, main, calls, only_edit=only_edit, quiet=quiet
        )
        return next_look(case, verdict)

    def _is_dormant(self, case: Case) -> bool:
        """Nobody has touched it since before the App came. It gets its check, and its comment once someone does."""
        coverage = self.job.coverage
        was_delivered = any(head.by for head in case.record.all(HeadSeen))
        is_clicked = any(isinstance(each, Clicked) for each in self.job.observations)
        return bool(coverage and case.pull.updated_at < coverage.reached_at and not (was_delivered or is_clicked))

    async def _pass(self, reading: Reading) -> None:
        report = report_without_case(Verdict((met("gate.not_an_agent"), *proposal(reading.proposed_policy))))
        record = reading.record
        # A person's pull request leaves no history, and rests on no policy, unless an agent had a hand in it.
        has_history = record.sequence or any(head.by_agent for head in record.all(HeadSeen))
        basis = Basis(reading.pull.updated_at, self.target_tip, fingerprint(self._policy_file)) if has_history else None
        view = View(bare_check(report), report, basis=basis)
        known = self._now_known(reading.pull, view, is_gated=False, task=None)
        await self._save_and_publish(reading, known, [record] if has_history else [])
        if self.known.is_gated:
            main = comments.released_comment(report)
            await publish_comments(
                self.runtime, self.api, record, reading.conversation, main, only_edit=True, quiet=self._observes
            )

    async def _close(self, reading: Reading) -> None:
        record, view = reading.record, self.known.view
        closed = record.closed
        if self.known.is_gated and closed and closed.outcome == "rejected":
            # Green must not be waiting here when the pull request is reopened.
            report = report_without_case(Verdict((blocked("gate.closed", fails=True),), is_observed=self._observes))
            view = View(bare_check(report), report)
        elif reading.pull.head != self.known.head:
            view = View()
        # One that opened and merged unseen is still owed its receipt.
        is_gated = self.known.is_gated or bool(
            reading.pull.merged_by and gating.is_gated(record, self._policy_file.policy)
        )
        known = self._now_known(reading.pull, view, is_gated=is_gated, task=self.known.task)
        has_history = is_gated or record.sequence or record.opened.by_agent
        await self._save_and_publish(reading, known, [record] if has_history else [])
        if is_gated and closed:
            if closed.outcome != "rejected":
                await issue_receipt(self.runtime, record.subject)
            main = comments.closing_comment(record, closed, self._details_url)
            await publish_comments(
                self.runtime, self.api, record, reading.conversation, main, only_edit=True, quiet=self._observes
            )

    @property
    def _details_url(self) -> str:
        return self._task_page or f"{self.api.repository.url}/pull/{self.job.subject.number}/checks"

    @property
    def _task_page(self) -> str | None:
        public = self.runtime.settings.public_url
        return public and f"{public}/tasks/{self.api.repository.name}/{self.job.subject.number}"

    def _now_known(self, pull: Pull, view: View, *, is_gated: bool, task: str | None) -> Known:
        known = Known(self.job.subject, pull.closed_at is None, is_gated, pull.head, pull.target, task, None, view)
        return replace(known, since=self.known.since if known.outcome == self.known.outcome else self.runtime.now())

    async def _save_and_publish(self, reading: Reading, known: Known, records: Sequence[Record]) -> None:
        await self.runtime.database.run(
            save_look, self.job, self.known, known, records, reading.case, reading.rivals, self.runtime.now()
        )
        self.saved = known
        force = known.is_open and await parsing(asks_for_recheck, self.job.observations)
        await publish_check(self.runtime, self.api, reading.pull.head, force=force)
        self.runtime.metrics.note_verdict(self.job, self.runtime.now())
        if (known.head, known.outcome) != (self.known.head, self.known.outcome):
            with logs.about(task=known.task or (known.is_gated and known.subject.key), head=known.head):
                log.info("The verdict is now: %s.", known.outcome or "none")


def _judged(case: Case, report: Report) -> list[Judged]:
    said = tuple(
        Said(
            line.rule,
            line.status,
            line.in_brief,
            line.proof,
            line.code,
            line.checkpoint,
            line.command,
            line.is_review_item,
        )
        for line in report.lines
    )
    judged = Judged(
        at=case.now,
        sha=case.pull.head,
        outcome=report.outcome,
        contract=case.terms.contracts.digest,
        findings=said,
        is_observed=report.is_observed,
    )
    last = case.record.last(Judged)
    return [] if last and replace(last, at=case.now) == judged else [judged]

"""The hook with no server: the contract is a file, and what the agent has submitted is kept inside `.git`."""

import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.agent import answers
from bot.agent.calls import HookCall
from bot.agent.local_files import Workspace
from bot.agent.local_policy import policy_in
from bot.agent.local_scope import inputs_of, keep_scope
from bot.contract.model import Evidence
from bot.gate.assembly import recorded_case
from bot.gate.case import Case
from bot.gate.checkpoints import FAILING_CHECK, FIRST_EDIT, handle
from bot.gate.entries import Decided, Entry, EvidenceSeen, Opened, Sign, Written
from bot.gate.facts import Repository
from bot.gate.inside import only_scope_holds_edits
from bot.gate.people import NOBODY, Standing
from bot.gate.record import Record, Subject, Task
from bot.report.agent import Voice


@dataclass(frozen=True)
class LocalHook:
    workspace: Workspace

    def answer(self, call: HookCall) -> dict[str, object]:
        edits_contract = any(self.workspace.root / path == self.workspace.contract_file for path in call.edits)
        if edits_contract and policy_in(self.workspace.root).mode != "observe":
            return answers.denial("That file is your contract. Only the person you work for may change it.")
        inputs, voice = inputs_of(self.workspace), self._voice(call.head)
        if errors := voice.case.terms.contracts.reading.errors:
            print(
                f"Checkpoint cannot read all of the contract. Line {errors[0].line}: {errors[0].message}",
                file=sys.stderr,
            )
        elif only_scope_holds_edits(voice.case):
            keep_scope(self.workspace, inputs, voice.case.terms.scope, voice.case.policy)
        answer = answers.answer_hook(voice, call)
        for entry in answer.entries:
            if isinstance(entry, Sign) and entry.reason:
                self.workspace.remember({"reason": entry.reason, "detail": entry.detail})
        return dict(answer.output)

    def submit(self, text: str, head: str | None) -> str:
        answers.records_in(text)
        self.workspace.remember({"record": text})
        return answers.what_is_left(self._voice(head))

    def _voice(self, head: str | None) -> Voice:
        now, policy = datetime.now(UTC), policy_in(self.workspace.root)
        entries = (
            Opened(at=now, repository="", private=False, number=0, title="", author=NOBODY),
            Written(at=now, by="", by_person=True, body=self.workspace.contract, place="issue"),
        )
        task = Task(Record(Subject("issue", 0, "0"), entries))
        case = recorded_case(task, Repository(0, "", 0, "", False, ""), policy, now, None, head)
        remembered: list[Entry] = []
        for item in self.workspace.recalled():
            if "record" in item:
                remembered += answers.claims(case, answers.records_in(item["record"]))
            else:
                remembered.append(Sign(at=now, signal="heartbeat", reason=item["reason"], detail=item["detail"]))
        submit = f"checkpoint hook --contract {shlex.quote(str(self.workspace.contract_file))} --submit"
        case = case.plus(remembered)
        return Voice(case.plus(_left_to_the_merge(case)), submit, is_local=True)


def _left_to_the_merge(case: Case) -> Iterator[Entry]:
    """With no pull request, a person has nowhere to approve or attest. These stand in, and are never stored."""
    for checkpoint in case.checkpoints:
        if checkpoint.before == FIRST_EDIT:
            yield Decided(
                at=case.now,
                verb="approve",
                by=Standing(""),
                subject=handle(checkpoint),
                contract=case.terms.contracts.digest,
            )
    for seen in case.record.all(EvidenceSeen):
        if text := seen.evidence.fields.get(FAILING_CHECK):
            yield replace(seen, proof="attested", evidence=Evidence(fields={FAILING_CHECK: text}))

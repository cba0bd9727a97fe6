"""The hook with no server: the contract is a file, and what the agent has submitted is kept inside `.git`."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from bot.agent import answers, forward
from bot.agent.calls import HookCall
from bot.agent.local_policy import policy_in
from bot.contract.model import Evidence
from bot.gate.case import Case
from bot.gate.checkpoints import FAILING_CHECK, FIRST_EDIT, handle
from bot.gate.entries import Decided, Entry, EvidenceSeen, Opened, Sign, Written
from bot.gate.facts import Repository, digest
from bot.gate.inside import case_from_record
from bot.gate.people import NOBODY, Standing
from bot.gate.record import Record, Subject, Task
from bot.report.agent import Voice


@dataclass(frozen=True)
class LocalHook:
    root: Path
    contract_file: Path
    contract: str

    def answer(self, call: HookCall) -> dict[str, object]:
        if any(self.root / path == self.contract_file for path in call.edits):
            return answers.denial("That file is your contract. Only the person you work for may change it.")
        answer = answers.answer_hook(self._voice(call.head), call)
        for entry in answer.entries:
            if isinstance(entry, Sign) and entry.reason:
                self._remember({"reason": entry.reason, "detail": entry.detail})
        return dict(answer.output)

    def submit(self, text: str, head: str | None) -> str:
        answers.records_in(text)
        self._remember({"record": text})
        return answers.what_is_left(self._voice(head))

    def _voice(self, head: str | None) -> Voice:
        now, policy = datetime.now(UTC), policy_in(self.root)
        entries = (
            Opened(at=now, repository="", private=False, number=0, title="", author=NOBODY),
            Written(at=now, by="", by_person=True, body=self.contract, place="issue"),
        )
        task = Task(Record(Subject("issue", 0, "0"), entries))
        case = case_from_record(task, Repository(0, "", 0, "", False, ""), policy, now, head)
        remembered: list[Entry] = []
        for item in self._recalled():
            if "record" in item:
                remembered += answers.claims(case, answers.records_in(item["record"]))
            else:
                remembered.append(Sign(at=now, signal="heartbeat", reason=item["reason"], detail=item["detail"]))
        submit = f"checkpoint hook --contract {shlex.quote(str(self.contract_file))} --submit"
        case = case.plus(remembered)
        return Voice(case.plus(_left_to_the_merge(case)), submit, is_local=True)

    @property
    def _memory(self) -> Path:
        """Named for the contract and the branch, so that the next task starts afresh."""
        git = Path(forward.git_folder(str(self.root)))
        name = digest([self.contract_file, self.contract, forward.where(str(self.root), False)["branch"]])[:16]
        if git.is_dir():
            return git / f"checkpoint-{name}.jsonl"
        import tempfile

        return Path(tempfile.gettempdir()) / f"checkpoint-{name}.jsonl"

    def _recalled(self) -> Sequence[dict[str, str]]:
        return [json.loads(line) for line in self._memory.read_text().splitlines()] if self._memory.exists() else []

    def _remember(self, item: dict[str, str]) -> None:
        with self._memory.open("a") as memory:
            memory.write(json.dumps(item) + "\n")


def _left_to_the_merge(case: Case) -> Iterator[Entry]:
    """With no pull request, a person has nowhere to approve or attest. These stand in, and are never stored."""
    for checkpoint in case.checkpoints:
        if checkpoint.before == FIRST_EDIT:
            yield Decided(at=case.now, verb="approve", by=Standing(""), subject=handle(checkpoint))
    for seen in case.record.all(EvidenceSeen):
        if text := seen.evidence.fields.get(FAILING_CHECK):
            yield replace(seen, proof="attested", evidence=Evidence(fields={FAILING_CHECK: text}))

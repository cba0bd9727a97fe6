"""The hook with no server: the contract is a file, and what the agent has submitted is kept inside `.git`."""

import hashlib
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from bot.agent import answers, forward
from bot.agent.calls import HookCall
from bot.agent.policy_file import policy_text, read_policy_in
from bot.contract.frozen import Frozen
from bot.contract.model import Evidence
from bot.contract.policy import read_policy
from bot.contract.policy.fallback import MOST_VERSIONS, fall_back
from bot.contract.policy.model import Policy
from bot.contract.surfaces import POLICY_PATH
from bot.gate.assembly import recorded_case
from bot.gate.case import Case
from bot.gate.entries import Decided, Entry, EvidenceSeen, Opened, Transition, Written
from bot.gate.facts import Repository
from bot.gate.people import NOBODY, Permission
from bot.gate.record import Record, Subject, Task
from bot.gate.state.checkpoints import FAILING_CHECK, FIRST_EDIT, handle
from bot.gate.state.contract_versions import aliases_of, read
from bot.git.process import GitError
from bot.git.repository import LocalRepository
from bot.report.agent import Messages


class LocalHook(Frozen):
    root: Path
    contract_file: Path
    contract: str

    def answer(self, call: HookCall) -> dict[str, object]:
        messages = self._messages(call.head)
        if any(self.root / path == self.contract_file for path in call.edits) and not messages.case.policy.observes:
            return answers.denial("That file is your contract. Only the person you work for may change it.")
        if errors := messages.case.terms.contracts.reading.errors:
            print(
                f"Checkpoint cannot read all of the contract. Line {errors[0].line}: {errors[0].message}",
                file=sys.stderr,
            )
        if call.event == "start":
            self._note_start(call)
        work = self._work(messages.case, call) if answers.may_remind(messages.case, call) else None
        answer = answers.answer_hook(messages, call, work)
        for entry in answer.entries:
            if isinstance(entry, Transition) and entry.reason:
                self._remember({"reason": entry.reason, "detail": entry.detail})
        return dict(answer.output)

    def submit(self, text: str, head: str | None) -> str:
        answers.records_in(text)
        self._remember({"record": text})
        return answers.what_is_left(self._messages(head))

    @property
    def _memory(self) -> Path:
        """What the agent has submitted. Named for the contract and the branch, so that the next task starts afresh."""
        return self._file_for([str(self.contract_file), self.contract, forward.where(str(self.root), False)["branch"]])

    def _note_start(self, call: HookCall) -> None:
        """What was uncommitted before the session began is somebody else's work, which the agent must not revert."""
        if not (file := self._file_for(call.session)).exists():
            with suppress(GitError):
                file.write_text(json.dumps([call.head, LocalRepository.at(self.root).uncommitted(each_file=True)]))

    def _work(self, case: Case, call: HookCall) -> Case | None:
        from bot.agent.work import local_work

        head, edited = json.loads(_text_of(self._file_for(call.session)) or "[null, []]")
        try:
            return local_work(case, self.root, head, {*edited, os.path.relpath(self.contract_file, self.root)})
        except GitError as error:
            print(f"Checkpoint could not look at the work: {error}", file=sys.stderr)
            return None

    def _file_for(self, key: object) -> Path:
        git = Path(forward.git_folder(str(self.root)))
        name = f"checkpoint-{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]}.jsonl"
        return (git if git.is_dir() else Path(tempfile.gettempdir())) / name

    def _remember(self, item: dict[str, str]) -> None:
        with self._memory.open("a") as memory:
            memory.write(json.dumps(item) + "\n")

    def _messages(self, head: str | None) -> Messages:
        now, policy = datetime.now(UTC), _policy_in(self.root)
        entries = (
            Opened(at=now, repository="", private=False, number=0, title="", author=NOBODY),
            Written(
                at=now,
                by="",
                by_person=True,
                body=self.contract,
                place="issue",
                reading=read(self.contract, "issue", policy),
                aliases=aliases_of(policy),
            ),
        )
        task = Task(Record(Subject("issue", 0, "0"), entries))
        case = recorded_case(task, Repository(0, "", 0, "", False, ""), policy, now, None, head)
        case = replace(case, folders=tuple(name for name in case.terms.maybe_folders if (self.root / name).is_dir()))
        remembered: list[Entry] = []
        for item in map(json.loads, _text_of(self._memory).splitlines()):
            if "record" in item:
                remembered += answers.claims(case, answers.records_in(item["record"]))
            else:
                remembered.append(Transition(at=now, signal="heartbeat", reason=item["reason"], detail=item["detail"]))
        submit = f"checkpoint hook --contract {shlex.quote(str(self.contract_file))} --submit"
        case = case.plus(remembered)
        return Messages(case.plus(_left_to_the_merge(case)), submit, is_local=True)


def _policy_in(root: Path) -> Policy:
    reading = read_policy_in(root)
    if not reading.errors:
        return reading.policy
    error = reading.errors[0]
    print(f"Checkpoint cannot read {POLICY_PATH}. Line {error.line}: {error.message}", file=sys.stderr)
    return fall_back(policy_text(root), _last_readable_policy(root)).policy


def _last_readable_policy(root: Path) -> Policy | None:
    with suppress(GitError):
        git = LocalRepository.at(root).git
        for sha in git.text("rev-list", "--first-parent", f"-{MOST_VERSIONS}", "HEAD", "--", POLICY_PATH).split():
            if not (reading := read_policy(git.text("cat-file", "blob", f"{sha}:{POLICY_PATH}"))).errors:
                return reading.policy
    return None


def _text_of(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def _left_to_the_merge(case: Case) -> Iterator[Entry]:
    """With no pull request, a person has nowhere to approve or attest. These stand in, and are never stored."""
    for checkpoint in case.checkpoints:
        if checkpoint.before == FIRST_EDIT:
            yield Decided(
                at=case.now,
                verb="approve",
                by=Permission(""),
                subject=handle(checkpoint),
                contract=case.terms.contracts.digest,
            )
    for seen in case.record.all(EvidenceSeen):
        if text := seen.evidence.fields.get(FAILING_CHECK):
            yield replace(seen, proof="attested", evidence=Evidence(fields={FAILING_CHECK: text}))

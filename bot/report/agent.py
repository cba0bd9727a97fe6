"""What an agent is told in mid-run: its task's record, why it may not do something, and what it still owes."""

from collections.abc import Sequence
from dataclasses import replace

from bot.contract.frozen import Frozen
from bot.gate.case import Case
from bot.gate.entries import EvidenceSeen
from bot.gate.facts import SHA_DIGITS
from bot.gate.findings import Finding
from bot.gate.state.checkpoints import READY
from bot.gate.tool_calls import open_checkpoints, resumption
from bot.report import engine, text
from bot.report.context import MASK, label, masked, private_text, record_lines, task_name, wanted_lines
from bot.report.text import Markdown

SUBMIT_COMMAND = "python3 .github/hooks/checkpoint.py submit"


class Messages(Frozen):
    case: Case
    submit: str = SUBMIT_COMMAND
    is_local: bool = False

    def brief(self) -> str:
        case, terms = self.case, self.case.terms
        hidden, pending = private_text(case), self._masked(list(open_checkpoints(case)))
        granted = [path for record in case.task.shown for grant in record.decisions("allow") for path in grant.patterns]
        seen = [entry.evidence for record in case.task.shown for entry in record.all(EvidenceSeen)]
        allowed = terms.allowed
        facts = {
            "allowed": (*allowed, *granted, *case.policy.always_allowed) if allowed else (),
            "planned": terms.planned,
            "forbidden": (*terms.every("forbidden"), *terms.every("surfaces"), *terms.every("unchecked")),
            "validation": terms.every("validation"),
            "abort_if": terms.every("abort_if"),
            "evidence": {field: value for evidence in seen for field, value in evidence.fields.items()},
            "errors": terms.contracts.reading.errors,
        }
        brief = engine.lines(
            "brief.txt",
            **masked(facts, hidden),
            task=terms.confirmed.task_id or "the contract file" if self.is_local else task_name(case),
            number=None if self.is_local else case.pull.number,
            checkpoints=masked(case.checkpoints, hidden),
            snapshot=resumption(case.task).snapshot,
            current=pending[0].data.get("name", "first_code_edit")
            if pending
            else f"{READY}; edits within scope may go on",
        )
        return "\n".join([brief, *([self.denial(pending)] if pending else [])])

    def denial(self, findings: Sequence[Finding]) -> str:
        return "\n".join(map(self._word, self._masked(findings)))

    def unlisted(self, condition: str) -> str | None:
        listed = self.case.terms.every("abort_if")
        shown = masked(listed, private_text(self.case))
        return None if condition in listed else self._say("unlisted", condition=condition, listed=shown)

    def reminder(self, missing: Sequence[Finding], *, is_dirty: bool) -> str:
        sha = self.case.pull.head[:SHA_DIGITS]
        lines = wanted_lines(self._masked(missing), sha or "<commit>")
        return self._say("stop", sha=sha, is_dirty=is_dirty, how_to_submit=self._how_to_submit(lines))

    def to_mend(self, work: Case) -> str:
        """What the rules find in the agent's work that it can put right, or nothing. Evidence has its `reminder`."""
        # An edit is judged without these, and they are slow to load.
        from bot.gate.fixable import fixable
        from bot.gate.verdict import evaluate
        from bot.report.rounds import message_to_agent

        findings = [finding for finding in fixable(work, evaluate(work).findings) if finding.rule != "evidence"]
        return message_to_agent(work, findings, "at_stop") if findings else ""

    def _word(self, finding: Finding) -> str:
        on_pull = self.case.record.subject.kind == "pull" and finding.code != "inside.outside"
        context = {
            "paths": finding.paths,
            "label": label,
            "ask": self._say("ask", paths=finding.paths, sha=self.case.pull.head[:SHA_DIGITS] if on_pull else None),
            "how_to_submit": self._how_to_submit(record_lines(gap[0] for gap in finding.data.get("gaps", ()))),
        }
        return self._say(finding.code.partition(".")[2], **context, **finding.data)

    def _how_to_submit(self, lines: Sequence[str]) -> Markdown:
        if any(MASK in line for line in lines):
            return self._say("private_fields")
        return self._say("how_to_submit", submit=self.submit, lines=[text.visible(line, 2000) for line in lines])

    def _say(self, key: str, /, **context: object) -> Markdown:
        return engine.say(engine.wording("inside")[key], {"is_local": self.is_local, **context})

    def _masked(self, findings: Sequence[Finding]) -> list[Finding]:
        hidden = private_text(self.case)
        return [replace(finding, data=masked(finding.data, hidden)) for finding in findings]

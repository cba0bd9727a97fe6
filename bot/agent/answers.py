"""The answer to an agent's call, and what the call adds to the record. The same with a server or without."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from bot.agent.calls import HookCall
from bot.contract.evidence import read_evidence
from bot.contract.model import Evidence
from bot.gate.case import Case
from bot.gate.entries import AGENT_TOOLS, Entry, EvidenceSeen, Transition, Uncommitted
from bot.gate.events.redaction import cleaned, redacted
from bot.gate.tool_calls import aborted, judge_action, missing_evidence, open_checkpoints
from bot.report.agent import Messages

REMINDERS_PER_SESSION = 2
HEARTBEAT_EVERY = timedelta(seconds=30)
_REMINDED = "reminded"


class BadCallError(Exception):
    """Its message tells the agent what to send instead."""


class Answer(NamedTuple):
    output: Mapping[str, object]  # empty lets the agent's own permissions decide; "allow" would skip them
    entries: Sequence[Entry] = ()


def answer_hook(messages: Messages, call: HookCall, work: Case | None = None) -> Answer:
    """Copilot reads the flat keys, and Claude Code the nested ones. At a stop, `work` is what the agent has made."""
    case = messages.case
    if call.event == "start":
        context = {"additionalContext": messages.brief()}
        return Answer({**context, "hookSpecificOutput": {"hookEventName": "SessionStart", **context}}, heartbeat(case))
    if case.policy.observes:
        return Answer({}, heartbeat(case))
    if call.event == "stop":
        return _at_stop(messages, call, work)
    findings = judge_action(case, call.edits, call.shell_command)
    return Answer(denial(messages.denial(findings)) if findings else {}, heartbeat(case))


def denial(reason: str) -> dict[str, object]:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {**decision, "hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def heartbeat(case: Case) -> list[Entry]:
    beats = [transition.at for transition in case.record.all(Transition) if transition.signal == "heartbeat"]
    return [] if beats and case.now - beats[-1] < HEARTBEAT_EVERY else [Transition(at=case.now, signal="heartbeat")]


def may_remind(case: Case, call: HookCall) -> bool:
    """Whether this is a stop at which the agent can still be given another turn."""
    given = [(transition.reason, transition.detail) for transition in case.record.all(Transition)]
    has_turns = given.count((_REMINDED, call.session[:100])) < REMINDERS_PER_SESSION
    return call.event == "stop" and has_turns and not case.policy.observes


def _at_stop(messages: Messages, call: HookCall, work: Case | None) -> Answer:
    case = messages.case
    session, last = call.session[:100], case.record.last(Uncommitted)
    entries: list[Entry] = [] if call.status is None else [Uncommitted(at=case.now, status=redacted(call.status))]
    if last and last.at >= case.lifecycle.attempt.start.at and entries == [replace(last, at=case.now)]:
        entries = []
    if not may_remind(case, call):
        return Answer({}, entries)
    missing = missing_evidence(case)
    reasons = [
        messages.to_mend(work) if work and not any(aborted(case)) else "",
        messages.reminder(missing, is_dirty=bool(call.status)) if missing else "",
    ]
    if not any(reasons):
        return Answer({}, entries)
    entries.append(Transition(at=case.now, signal="heartbeat", reason=_REMINDED, detail=session))
    return Answer({"decision": "block", "reason": "\n\n".join(filter(None, reasons))}, entries)


def records_in(text: str) -> tuple[Evidence, ...]:
    reading = read_evidence(text)
    if not reading.records or any(problem.severity == "error" for problem in reading.problems):
        faults = "".join(f" Line {problem.line}: {problem.message}" for problem in reading.problems[:5])
        raise BadCallError(
            f"That holds no evidence that can be read.{faults or ' Write lines such as `Root cause: …`.'}"
        )
    return reading.records


def claims(case: Case, records: Sequence[Evidence]) -> list[Entry]:
    """Whatever comes through an agent's tools is a claim."""
    return [EvidenceSeen(at=case.now, by=AGENT_TOOLS, proof="claimed", evidence=cleaned(claim)) for claim in records]


def what_is_left(messages: Messages) -> str:
    if messages.case.policy.observes:
        return "Recorded as your claim."
    if stops := list(aborted(messages.case)):
        return messages.denial(stops)
    if pending := list(open_checkpoints(messages.case)):
        return f"Recorded as your claim. Edits must still wait.\n{messages.denial(pending)}"
    if missing_evidence(messages.case):
        return "Recorded as your claim. You may edit within the scope. More evidence is due for your final commit."
    return "Recorded as your claim. No more evidence is due for this commit."

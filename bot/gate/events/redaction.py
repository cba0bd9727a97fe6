"""Text and evidence as they may be stored and repeated."""

from dataclasses import replace

from bot.contract.model import Evidence
from bot.contract.redact import redact

MAX_NOTE_LENGTH = 4000


def redacted(text: str) -> str:
    return redact(text)[:MAX_NOTE_LENGTH]


def cleaned(evidence: Evidence) -> Evidence:
    runs = tuple(
        replace(run, command=redacted(run.command), environment=run.environment and redacted(run.environment))
        for run in evidence.runs
    )
    fields = {name: redacted(text) for name, text in evidence.fields.items()}
    return replace(evidence, fields=fields, runs=runs, abort=evidence.abort and redacted(evidence.abort))

"""The fields of an evidence record, and a record while it is being read from either notation."""

import re

from bot.contract.markup.inline import leading_sha, parse_amount, unwrap
from bot.contract.markup.label_syntax import label_key
from bot.contract.model import Evidence, Run
from bot.contract.text import excerpt
from bot.contract.values.draft import Problems
from bot.contract.values.path_lists import read_items
from bot.contract.values.path_shapes import normalise
from bot.contract.values.placeholders import is_blank, is_placeholder, says_none
from bot.contract.values.terms import identifier

_PLAIN_NAMES = {
    "failing_check_url": "Failing check, Failed check, Failing check link, Failing run",
    "suspected_root_cause": "Root cause, Suspected cause, Root cause analysis",
    "files_expected_to_change": "Expected files, Files expected, Files to change",
    "diff_summary": "Summary of the diff",
    "reason_scope_changed": "Scope reason, Reason for scope change, Why the scope changed",
    "affected_business_surfaces": "Affected surfaces, Business surfaces",
    "failing_test_before_or_reproduction_note": """Reproduction, Repro, Reproduction note, Reproduction steps,
        Steps to reproduce, Failing test, Failing test before""",
    "passing_test_after": "Passing test, Passing tests, Passing tests after",
    "risks_not_tested": "Uncovered, Not tested, Untested, Untested risks, Not covered, Risks",
    "retry_strategy": "Retry plan",
    "rollback_plan": "Rollback, Roll back, Rollback record",
    "candidate": "Candidate SHA, Candidate commit",
    "runs": "Evidence, Run, Test run, Test runs",
}
_CANONICAL = {
    label_key(spelling): name for name, spellings in _PLAIN_NAMES.items() for spelling in (name, *spellings.split(","))
}


def known_field(key: str) -> str | None:
    """The canonical name for a label in snake case."""
    return _CANONICAL.get(key)


class EvidenceDraft:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.candidate: str | None = None
        self.runs: list[Run] = []
        self._fields: dict[str, list[str]] = {}
        self._amounts: dict[str, float] = {}
        self._abort: str | None = None

    def set_candidate(self, text: str, line: int) -> None:
        self.candidate = leading_sha(text)
        if not self.candidate and not is_blank(text):
            fix = "Write 7 to 40 hex digits of the commit that was tested."
            self.problems.warn(line, f"{excerpt(text)} is not a commit, so this record is unbound. {fix}")

    def add(self, name: str, texts: list[str], line: int) -> None:
        texts = [text for text in texts if not is_blank(text)]
        for text in filter(is_placeholder, texts):
            self.problems.warn(line, f"{excerpt(text)} is a placeholder, so it counts as missing. Fill it in.")
        texts = [text for text in texts if not is_placeholder(text)]
        if not texts:
            return
        if name == "abort":
            self._abort = None if says_none(texts[0]) else identifier(texts[0])
        elif name == "files_expected_to_change":
            self._fields.setdefault(name, []).extend(path for text in texts for path in _paths(text) or [text])
        elif name not in ("cost", "tokens"):
            self._fields.setdefault(name, []).extend(texts)
        elif (amount := parse_amount(texts[0])) is not None:
            self._amounts[name] = amount
        else:
            self.problems.warn(line, f"{excerpt(texts[0])} is not a number, so {name} is not measured.")

    def evidence(self) -> Evidence | None:
        fields = {name: "\n".join(texts) for name, texts in self._fields.items()}
        if url := fields.get("failing_check_url"):
            fields["failing_check_url"] = _bare_url(url)
        tokens = int(self._amounts["tokens"]) if "tokens" in self._amounts else None
        record = Evidence(self.candidate, fields, tuple(self.runs), self._amounts.get("cost"), tokens, self._abort)
        return None if record == Evidence() else record


def _paths(text: str) -> list[str]:
    """The gate holds these against the scope, so they come one to a line, without their notes."""
    items = (item for part in text.split("\n") for item in read_items(part) if not item.negated)
    paths = (path for item in items for path in (*(mention.path for mention in item.paths), *item.inside))
    return [normalise(path, restrictive=False) for path in paths]


def _bare_url(text: str) -> str:
    found = re.search(r"https?://[^\s<>()\[\]`\"]+", text)
    return found[0].rstrip(".,;*") if found else unwrap(text)

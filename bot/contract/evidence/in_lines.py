"""Evidence in `Key: value` lines, and the sections of a summary."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile, zip_longest
from textwrap import dedent

from bot.contract.evidence.draft import EvidenceDraft, known_field
from bot.contract.evidence.runs import read_run, split_runs
from bot.contract.markup.blocks import RULE, Code
from bot.contract.markup.copilot_quote import ISSUE_TAG, PROMPT_SUMMARY
from bot.contract.markup.entries import LabelledEntry, Value, read_entries
from bot.contract.markup.inline import CODE_SPAN
from bot.contract.markup.label_syntax import label_key
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.model import Evidence
from bot.contract.regex import regex
from bot.contract.text import excerpt
from bot.contract.values.draft import Problems
from bot.contract.values.placeholders import is_blank, is_placeholder

_SNAKE_CASE = regex(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+", re.IGNORECASE)
_CANDIDATE_LINE = regex(r"\W{0,6}candidate(?: sha| commit)?\W{0,3}:", re.IGNORECASE)
_CANDIDATE_WITHOUT_COLON = regex(r"candidate +`?([0-9a-f]{7,40})`?\.? *", re.IGNORECASE)
_CANDIDATE_LATER = regex(r"[.!,:] +(?=\**Candidate\**:)|(?<=^@)[\w-]+ +(?=\**Candidate\**:)")
_HEADING = regex(r" {0,3}(#{1,6})\s")
_FOLD = regex(r"\s*</?details", re.IGNORECASE)
_RECORD_LANGUAGES = ("", "text", "txt", "plain", "plaintext", "md", "markdown", "yaml", "yml", "checkpoint")
# A summary's "Validation" list is prose, unless it gives exit codes.
_MAY_HOLD_RUNS = ("validation", "verification", "tests", "testing")


def read_labelled_evidence(lines: Sequence[MarkdownLine], problems: Problems) -> list[Evidence]:
    entries = read_entries([part for line in lines for part in _unpacked(line)], _is_label, _is_record)
    entries = list(_with_whole_plans(entries, lines))
    return [record for group in _records(entries) if (record := _read_record(group, problems))]


def _with_whole_plans(entries: list[LabelledEntry], lines: Sequence[MarkdownLine]) -> Iterator[LabelledEntry]:
    """A rollback plan is followed to the letter, so it keeps its code, paragraphs and layout, up to the next label."""
    numbers = [line.number for line in lines]
    labelled = [entry for entry in entries if _stands_alone(entry) and entry.label != "run"]
    ends = {id(entry): following.line for entry, following in pairwise(labelled)}
    for entry in entries:
        if known_field(entry.label) != "rollback_plan" or entry.style == "table" or _says_nothing(entry):
            yield entry
            continue
        start = bisect_right(numbers, entry.line)
        below = lines[start : bisect_left(numbers, ends.get(id(entry), numbers[-1] + 1))]
        title = _HEADING.match(lines[start - 1].text) if entry.style == "heading" else None
        own = takewhile(partial(_is_in_section, len(title[1]) if title else 6), below)
        texts = dedent("\n".join(line.text for line in own if line.kind != "hidden"))
        inline = [value.text for value in entry.values if value.line == entry.line]
        plan = "\n".join([*inline, texts]).strip("\n").rstrip()
        yield entry._replace(values=[Value(entry.line, plan, "code")]) if plan else entry
        for name, (text,), line in list(_fields(entry.label, entry))[:-1]:
            yield entry._replace(label=name, written=name, style="line", values=[Value(line, text, "inline")])


def _says_nothing(entry: LabelledEntry) -> bool:
    return all(is_blank(value.text) or is_placeholder(value.text) for value in entry.values)


def _is_in_section(level: int, line: MarkdownLine) -> bool:
    """False at a heading of that level or a higher one, at a rule, and where a folded block or a quoted task begins."""
    if PROMPT_SUMMARY.match(line.text) or ISSUE_TAG.search(line.text):
        return False
    heading = _HEADING.match(line.text)
    is_border = RULE.fullmatch(line.text.strip()) or _FOLD.match(line.text) or (heading and len(heading[1]) <= level)
    return not (line.kind == "plain" and is_border) and "START COPILOT" not in line.text


def _is_label(key: str) -> bool:
    return known_field(key) is not None or key in _MAY_HOLD_RUNS


def _is_record(code: Code) -> bool:
    if code.language not in _RECORD_LANGUAGES:
        return False
    texts = [line.text for line in code.as_plain_lines() if line.text.strip()]
    # `run:` starts many a workflow's step.
    return any(map(_CANDIDATE_LINE.match, texts)) or any(
        _starts_with_field(text) and not text.lower().startswith("run") for text in texts[:1]
    )


def _starts_with_field(text: str) -> bool:
    label, colon, _ = text[:80].partition(":")
    return bool(colon) and known_field(label_key(label)) is not None


def _unpacked(line: MarkdownLine) -> list[MarkdownLine]:
    """A reply may give a record within a sentence: "Done: `Candidate: 9f3c2ab` and `Uncovered: Safari`"."""
    if line.kind == "plain" and (found := _CANDIDATE_WITHOUT_COLON.fullmatch(line.text)):
        return [line._replace(text=f"Candidate: {found[1]}")]
    if line.kind != "plain" or ":" not in line.text:
        return [line]
    if "`" in line.text:
        spans = [span for span in CODE_SPAN.findall(line.text) if span.partition(":")[2].strip()]
        if any(map(_CANDIDATE_LINE.match, spans)):
            return [line._replace(text=span) for span in spans]
    if "Candidate" in line.text and not _starts_with_field(line.text) and (found := _CANDIDATE_LATER.search(line.text)):
        return [line._replace(text=line.text[found.end() :])]
    return [line]


def _records(entries: list[LabelledEntry]) -> Iterator[list[LabelledEntry]]:
    """Lines are bound by the `Candidate` line among them, else by the last one since the heading above them."""
    runs: defaultdict[int, list[LabelledEntry]] = defaultdict(list)
    for entry in entries:
        runs[-1 if entry.style == "heading" else entry.record].append(entry)
    headings = runs.pop(-1, [])
    record: list[LabelledEntry] = []
    is_bound = False
    for run in runs.values():
        has_candidate = any(map(_is_candidate, run))
        if record and (record[0].section != run[0].section or has_candidate):
            yield record
            record, is_bound = [], False
        for entry in run:
            if _is_candidate(entry) and is_bound:
                yield record
                record = []
            is_bound = is_bound or _is_candidate(entry)
            if has_candidate or _stands_alone(entry):
                record.append(entry)
    yield record
    yield (
        headings if sum(map(_is_candidate, headings)) < 2 else [entry for entry in headings if not _is_candidate(entry)]
    )


def _is_candidate(entry: LabelledEntry) -> bool:
    """A contract's "candidate: pending" names no commit, and makes no record of the lines around it."""
    is_pending = bool(entry.values) and entry.values[0].text.lower().startswith("pending")
    return known_field(entry.label) == "candidate" and not is_pending


def _stands_alone(entry: LabelledEntry) -> bool:
    """Whether it is evidence even with no `Candidate` line beside it."""
    return _is_label(entry.label) or _SNAKE_CASE.fullmatch(entry.written) is not None


def _read_record(entries: list[LabelledEntry], problems: Problems) -> Evidence | None:
    draft = EvidenceDraft(problems)
    for entry in filter(_is_candidate, entries):
        draft.set_candidate(entry.values[0].text if entry.values else "", entry.line)
    for entry in _with_commands_as_runs(entries):
        name = known_field(entry.label) or entry.label
        if name == "runs" or name in _MAY_HOLD_RUNS:
            _add_runs(draft, entry)
        if name in ("runs", "candidate", "") or (name in _MAY_HOLD_RUNS and not draft.candidate):
            continue
        for field, texts, line in _fields(name, entry):
            draft.add(field, texts, line)
    return draft.evidence()


def _with_commands_as_runs(entries: list[LabelledEntry]) -> Iterator[LabelledEntry]:
    """A run may take two lines: `Command: npm test`, then `Exit code: 1`."""
    for entry, following in zip_longest(entries, entries[1:]):
        is_pair = entry.label == "command" and following and following.label in ("exit", "exit_code")
        if is_pair and entry.values and following.values:
            text = f"{entry.values[0].text}, exit {following.values[0].text}"
            yield entry._replace(label="evidence", values=[entry.values[0]._replace(text=text)])
        else:
            yield entry


def _fields(name: str, entry: LabelledEntry) -> Iterator[tuple[str, list[str], int]]:
    """A section's text, and any `snake_case_name: value` lines in it."""
    texts: list[str] = []
    for value in entry.values:
        label, colon, rest = value.text.partition(": ")
        if colon and entry.style == "heading" and value.form != "code" and _SNAKE_CASE.fullmatch(label.strip("*`")):
            yield label_key(label), [rest], value.line
        texts.append(value.text)
    yield name, texts, entry.line


def _add_runs(draft: EvidenceDraft, entry: LabelledEntry) -> None:
    is_certain = entry.style != "heading" and entry.label == "evidence"
    for value in entry.values:
        if value.form == "wrapped" and "exit" not in value.text.lower():
            continue
        for text in split_runs(value.text.replace(" | ", ", ") if value.form == "row" else value.text):
            run = read_run(text, draft.candidate, draft.problems if is_certain else Problems(), value.line)
            if run and (is_certain or run.exit_code is not None):
                draft.runs.append(run)
            elif is_certain and text:
                fix = "Write it as: npm test, exit 0, run at the commit's SHA."
                draft.problems.warn(value.line, f"{excerpt(text)} does not report a run. {fix}")

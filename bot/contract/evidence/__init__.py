"""The evidence records in a pull request's body or in a comment."""

import re

from bot.contract.commands import addresses_agent
from bot.contract.evidence.in_lines import read_labelled_evidence
from bot.contract.evidence.in_sentences import read_run_sentences
from bot.contract.evidence.in_yaml import read_yaml_evidence
from bot.contract.markup.copilot_quote import own_lines
from bot.contract.model import Evidence, EvidenceReading, Problem
from bot.contract.regex import regex
from bot.contract.text import MAX_TEXT_BYTES, is_too_large
from bot.contract.values.draft import Problems
from bot.contract.yaml.blocks import OPENS_CONTRACT, OPENS_EVIDENCE, find_blocks

MAX_RECORDS = 50

_OPENING_MENTION = regex(r"\s*(?:(?:hey|hi|hello|please|ok|thanks)[ ,]+)?[*`]*(@[\w/-]+)", re.IGNORECASE)


def read_evidence(text: str, *, sentences: bool = True) -> EvidenceReading:
    """The YAML records, then the ones in lines. A comment addressed to an agent asks for evidence, and holds none."""
    if is_too_large(text):
        message = f"The text is larger than {MAX_TEXT_BYTES // 1024} KiB. Shorten it."
        return EvidenceReading(problems=(Problem(1, "error", message),))
    lines = own_lines(text)
    opening = _OPENING_MENTION.match(
        next((line.text for line in lines if line.kind == "plain" and line.text.strip()), "")
    )
    if opening and addresses_agent(opening[1]):
        return EvidenceReading()
    _, lines = find_blocks(lines, OPENS_CONTRACT)
    blocks, lines = find_blocks(lines, OPENS_EVIDENCE)
    problems = Problems()
    records = [record for block in blocks[:MAX_RECORDS] for record in read_yaml_evidence(block, problems)]
    records += read_labelled_evidence(lines, problems)
    if sentences and (told := tuple(read_run_sentences(lines, [run for record in records for run in record.runs]))):
        records.append(Evidence(runs=told))
    if max(len(blocks), len(records)) > MAX_RECORDS:
        # Reading only some could miss the one that reports a failure.
        message = f"There are more than {MAX_RECORDS} evidence records. Keep the newest."
        return EvidenceReading(problems=(Problem(1, "error", message),))
    return EvidenceReading(tuple(records), problems.in_order())

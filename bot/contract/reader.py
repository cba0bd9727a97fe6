"""The contract in an issue's or a pull request's body."""

import re
from collections.abc import Mapping, Sequence

from bot.contract.labelled.contract import LabelledContract
from bot.contract.labelled.labels import Vocabulary
from bot.contract.markup.copilot_quote import own_lines
from bot.contract.markup.layouts import with_alerts_opened
from bot.contract.markup.markdown import MarkdownLine, scan
from bot.contract.model import Problem, Reading
from bot.contract.prose.asked_commands import with_asked_commands
from bot.contract.prose.hints import with_hints
from bot.contract.prose.restrictions import may_restrict
from bot.contract.prose.story import running_text
from bot.contract.regex import regex
from bot.contract.text import MAX_TEXT_BYTES, is_too_large
from bot.contract.values.draft import Draft
from bot.contract.yaml.blocks import CONTRACT_KEY, OPENS_CONTRACT, OPENS_EVIDENCE, YamlBlock, find_blocks
from bot.contract.yaml.contract import write_yaml_contract

MAX_YAML_BLOCKS = 10

# Keys that only a contract has. Outside a block they mean that its first line is misspelt or missing.
_ORPHAN = regex(
    r"\s*(?:(?:approved_scope|(?:agents?[_-])?checkpoints?[_-]contracts?) *:\s*(?:$|[#{])|required_evidence *:"
    rf"|{CONTRACT_KEY} *: *\S+\s*$|\{{? *\"{CONTRACT_KEY}\" *:)",
    re.IGNORECASE,
)
_TOO_LARGE = Reading(
    found=True,
    problems=(Problem(1, "error", f"The body is larger than {MAX_TEXT_BYTES // 1024} KiB. Shorten it."),),
)


def read_contract(
    body: str, aliases: Mapping[str, Sequence[str]] | None = None, more: Sequence[MarkdownLine] = ()
) -> Reading:
    """An issue's contract in any notation, with what its other text seems to ask.

    `aliases` gives more spellings for labels, by field. `more` lines are read as a last section of the body.
    """
    if is_too_large(body):
        return _TOO_LARGE
    vocabulary, lines = Vocabulary(aliases), list(with_alerts_opened(scan(body), may_restrict))
    lines += [MarkdownLine(len(lines), "***", "plain"), *more] if more else []
    blocks, lines = _without_yaml(lines)
    labelled = LabelledContract(lines, vocabulary, records_only=False)
    orphan = None if blocks else _orphan(lines)
    reading = _read(blocks, labelled, orphan) if blocks or labelled.found or orphan else labelled.near_misses()
    values = running_text(lines)
    reading = with_hints(reading, lines, values, labelled.entries, vocabulary.field_of)
    return with_asked_commands(reading, lines, values)


def read_pull_contract(body: str) -> Reading:
    """A pull request's contract: only the YAML block or a record with an `Allowed` line, outside Copilot's quote."""
    if is_too_large(body):
        return _TOO_LARGE
    blocks, lines = _without_yaml(own_lines(body))
    labelled = LabelledContract(lines, Vocabulary(), records_only=True)
    return _read(blocks, labelled, None) if blocks or labelled.found else Reading()


def has_contract_block(body: str) -> bool:
    """Whether a pull request's body opts in to the gate with an unquoted YAML block, readable or not."""
    lowered = body.lower()
    if "checkpoint_contract" not in lowered and "checkpoint-contract" not in lowered:
        return False
    return bool(find_blocks(own_lines(body[:MAX_TEXT_BYTES]), OPENS_CONTRACT)[0])


def _without_yaml(lines: list[MarkdownLine]) -> tuple[list[YamlBlock], list[MarkdownLine]]:
    """The contract's YAML blocks, and the lines with those and any evidence in YAML blanked out."""
    blocks, lines = find_blocks(lines, OPENS_CONTRACT)
    return blocks, find_blocks(lines, OPENS_EVIDENCE)[1]


def _read(blocks: list[YamlBlock], labelled: LabelledContract, orphan: int | None) -> Reading:
    draft = Draft()
    if orphan:
        draft.error(orphan, f'A YAML contract starts with the line "{CONTRACT_KEY}:". Indent its keys under that line.')
    if len(blocks) > MAX_YAML_BLOCKS:
        draft.error(blocks[MAX_YAML_BLOCKS].line, f"There are more than {MAX_YAML_BLOCKS} contract blocks. Keep one.")
    for block in blocks[:MAX_YAML_BLOCKS]:
        write_yaml_contract(draft, block)
    labelled.write(draft)
    return draft.reading()


def _orphan(lines: list[MarkdownLine]) -> int | None:
    own = (line for line in lines if line.kind in ("plain", "code", "indented"))
    return next((line.number for line in own if "_" in line.text and _ORPHAN.match(line.text)), None)

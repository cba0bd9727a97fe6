"""Finding the YAML under a given key, whether it is fenced or bare."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.contract.markup.blocks import indent_of
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.yaml.tree import Node, Pairs, YamlError, load_yaml

CONTRACT_KEY = "agent_checkpoint_contract"


class YamlBlock(NamedTuple):
    lines: list[MarkdownLine]
    following: MarkdownLine | None  # the first line after it, which may have lost its indentation

    @property
    def line(self) -> int:
        return self.lines[0].number

    def load(self) -> Node:
        """What stands under the key. Raises `YamlError`."""
        margin = self.lines[0].text[: -len(self.lines[0].text.lstrip())]
        root = load_yaml("\n".join(line.text.removeprefix(margin) for line in self.lines), self.line)
        if not isinstance(root, Pairs):
            raise YamlError(self.line, "This is not valid YAML. Put a space after the colon.")
        return root.pairs[0][1]


def _key_line(key: str) -> re.Pattern[str]:
    """Matches a line that opens a block. A sentence that starts with the key does not."""
    return re.compile(rf"""\s*["']?{key.replace("_", "[_-]")}["']? *:\s*(?:$|[#{{\[&])""", re.IGNORECASE)


OPENS_CONTRACT = _key_line(CONTRACT_KEY)
OPENS_EVIDENCE = _key_line("checkpoint_evidence")


def find_blocks(lines: Sequence[MarkdownLine], opening: re.Pattern[str]) -> tuple[list[YamlBlock], list[MarkdownLine]]:
    """The unquoted blocks, and all the lines with the blocks' own blanked out."""
    blocks: list[YamlBlock] = []
    rest = list(lines)
    index = 0
    while index < len(lines):
        first = lines[index]
        if not (":" in first.text and first.kind in ("plain", "code", "indented") and opening.match(first.text)):
            index += 1
            continue
        end, margin = index + 1, indent_of(first.text)
        while end < len(lines) and _is_inside(lines[end], margin, fenced=first.kind == "code"):
            end += 1
        own = [line._replace(text="") if line.kind == "hidden" else line for line in lines[index:end]]
        blocks.append(YamlBlock(own, lines[end] if end < len(lines) else None))
        rest[index:end] = (line._replace(text="") for line in own)
        index = end
    return blocks, rest


def _is_inside(line: MarkdownLine, margin: int, *, fenced: bool) -> bool:
    if fenced and line.kind != "code":
        return False
    text = line.text.strip()
    return not text or indent_of(line.text) > margin or text in ("}", "]") or (fenced and text.startswith("#"))

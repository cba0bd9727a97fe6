"""A run told in a plain sentence: "I ran `npm test` at 9f3c2ab, and it exited with 0"."""

import re
from collections.abc import Iterator, Sequence

from bot.contract.evidence.draft import known_field
from bot.contract.evidence.runs import EXIT
from bot.contract.markup.inline import CODE_SPAN, simplify
from bot.contract.markup.label_syntax import label_key
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.model import Run
from bot.contract.regex import regex
from bot.contract.values.shell import as_command, read_commands

MAX_LINE_LENGTH = 2000

# A full stop ends a sentence, unless it is in a code span or the exit code follows.
_SENTENCE = regex(r"(?:`[^`]*`|(?![.!] (?!(?:it )?exit)).)+", re.IGNORECASE)
_SHA = regex(r"(?<![\w/#.-])[0-9a-f]{7,40}(?![\w…~^/-]|\.\.)")
_DOUBT = regex(
    r"\b(?:not|never|cannot|unable|should|would|will|must|may|might|could|if|unless|once|when|whether|expect\w*"
    r"|assum\w+|please|needs?|ensure|todo|before|previously|without|except|instead)\b|n['’]t\b|\?|\[ \]|^\W*run\b",
    re.IGNORECASE,
)
# Beside these, an exit code of 0 is a wish, or belongs to something else.
_NO_SUCCESS = regex(
    r"(?<!\bno )(?<!\b0 )(?<!\bzero )\b(?:fail\w*|errors?|crash\w*|broken?|h[au]ngs?|tim\w+[ -]?out|aborted|killed)\b"
    r"|(?<!\d )\bskip\w*|\b(?:goal|aim|to exit)\b",
    re.IGNORECASE,
)
_EVERY = regex(r"\b(?:both|all|each) (?:\w+ )?(?:with )?exit", re.IGNORECASE)
_BEFORE_COMMAND = regex(r"^.*?\b(?:re-?)?ran:? |^\W+", re.IGNORECASE)


def read_run_sentences(lines: Sequence[MarkdownLine], known: Sequence[Run]) -> Iterator[Run]:
    """Only a plain statement counts, with one commit and one exit code. `known` runs were read from their labels."""
    commands = {run.command for run in known if run.sha and run.exit_code is not None}
    for line in lines:
        if line.kind != "plain" or len(line.text) > MAX_LINE_LENGTH or not EXIT.search(line.text):
            continue
        label, colon, _ = line.text[:80].partition(":")
        if not (colon and known_field(label_key(label))):
            runs = (run for sentence in _SENTENCE.findall(simplify(line.text)) for run in _runs_in(sentence))
            yield from (run for run in runs if run.command not in commands)


def _runs_in(sentence: str) -> list[Run]:
    spans = [span.strip() for span in CODE_SPAN.findall(sentence)]
    commands = [span for span in spans if _is_command(span)]
    if not commands:
        opening = _BEFORE_COMMAND.sub("", EXIT.split(sentence)[0], count=1).rstrip(" ,;:(")
        commands = [command.text for command in read_commands(opening)[0] if command.certain]
    prose = sentence
    for command in sorted(commands, key=len, reverse=True):
        prose = prose.replace(command, "_")
    codes, shas = [found["code"] for found in EXIT.finditer(prose)], set(_SHA.findall(prose))
    is_of_each = len(codes) >= len(commands) or _EVERY.search(prose)
    if len(set(codes)) != 1 or codes[0] is None or len(shas) != 1 or not is_of_each or _DOUBT.search(prose):
        return []
    if int(codes[0]) == 0 and _NO_SUCCESS.search(prose):
        return []
    return [Run(command, int(codes[0]), min(shas)) for command in commands]


def _is_command(span: str) -> bool:
    command = as_command(span)
    return command is not None and (command.certain or " " in span) and not EXIT.fullmatch(span)

"""What a pull request's body says about its task: the issue it closes, or the prompt it was started from."""

import re
from collections.abc import Iterator

from bot.contract.frozen import Frozen
from bot.contract.markup.copilot_quote import (
    ISSUE_TAG,
    PROMPT_SUMMARY,
    end_of_details,
    own_lines,
    quote_spans,
    tag_open_after,
)
from bot.contract.markup.inline import CODE_SPAN
from bot.contract.markup.markdown import MarkdownLine, scan
from bot.contract.regex import regex
from bot.contract.text import MAX_TEXT_BYTES, clean

# Copilot cuts its quote at about 5,000 characters, and leaves no sure sign of it.
_MAYBE_TRUNCATED = 4_800

_NAME = r"[\w.-]{1,100}/[\w.-]{1,100}"
_REFERENCE = rf"(?:https?://[\w.:-]{{1,200}}/(?P<linked>{_NAME})/issues/|(?P<named>{_NAME})?#|GH-)(?P<number>[1-9]\d{{0,9}})(?!\w)"
_KEYWORD = r"(?<![^\W_])(?<![-/])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]{0,2}(?::[*_]{0,2}[ \t]{0,9}|[ \t]{1,9})"
_FLAGS = re.IGNORECASE | re.ASCII
_CLOSING = regex(rf"{_KEYWORD}(?:\[[^\[\]]{{0,200}}\]\((?=http)|[*<\[]{{0,2}}){_REFERENCE}", _FLAGS)
_LINK_LINE = regex(rf"[>\s]*(?:- )?{_KEYWORD}{_REFERENCE}\.?\s*", _FLAGS)
_TYPED = regex(rf"<?{_REFERENCE}(?:[/#?]\S*)?>?", _FLAGS)
_QUOTE_PREFIX = regex(r"^ {0,3}> ?")
_ESCAPE = regex(r"\\([*_\[\]()#+\-.!~<>{}])")
_ESCAPED_STARS = regex(r"(?:\\\*){2}|(?<=/)\\\*")
_WINDOWS_PATH = regex(r"\\[A-Za-z0-9]")
_ENDS_A_SENTENCE = regex(r"(?<=[a-z]{2} )[A-Za-z]+[.!?]$")
_GREETING = regex(r"\s*Thanks for (?:asking me to work on|assigning) this")


class IssueReference(Frozen):
    repository: str  # owner/name
    number: int
    quoted: bool = False


class Prompt(Frozen):
    text: str
    is_cut_short: bool = False  # it may go on past what is quoted


def parse_issue_reference(text: str, repository: str) -> IssueReference | None:
    """`12`, `#12`, `owner/name#12` or an issue's URL."""
    text = text.strip().strip("`")
    found = _TYPED.fullmatch(f"#{text}" if text.isdigit() else text)
    return _reference(found, repository, quoted=False) if found else None


def closing_references(body: str, repository: str) -> tuple[IssueReference, ...]:
    """Each "Fixes #12" in the order of the body, less repeats and the ones that the quoted issue makes itself."""
    lines = own_lines(body[:MAX_TEXT_BYTES])
    texts = [(line.number, line.text, False) for line in lines if line.kind == "plain"]
    texts += ((line.number, line.text, True) for line in _quoted_lines(lines))
    references = (
        _reference(found, repository, quoted=quoted)
        for _, text, quoted in sorted(texts)
        for found in _CLOSING.finditer(CODE_SPAN.sub("`", text) if "`" in text else text)
    )
    return tuple(dict.fromkeys(references))


def original_prompt(body: str) -> Prompt | None:
    """The prompt that a task with no issue was started from, as far as the body quotes it."""
    texts = clean(body[:MAX_TEXT_BYTES]).split("\n")
    for span in quote_spans(texts):
        block = texts[span.start : span.stop]
        start = next((index for index, text in enumerate(block) if PROMPT_SUMMARY.match(text)), None)
        if start is None:
            continue
        end = end_of_details(block, start)
        quoted = "\n".join(block[start + 1 : end])
        quoted = (quoted.rpartition("</details>")[0] if end else quoted).strip("\n")
        is_prefixed = quoted.lstrip().startswith(">")
        prompt = "\n".join(_QUOTE_PREFIX.sub("", text) if is_prefixed else text for text in quoted.split("\n")).strip()
        if not prompt or ISSUE_TAG.search(prompt):
            return None
        ends_in_fence = sum(line.kind == "fence" for line in scan(prompt)) % 2
        trails_off = not is_prefixed and prompt.endswith(("...", "…")) and not prompt.endswith("/...")
        if end and len(quoted) < _MAYBE_TRUNCATED and not ends_in_fence and not trails_off:
            return Prompt(prompt)
        # Half a path or half a command would be a term that nobody wrote.
        return Prompt(_without_a_broken_term(prompt), is_cut_short=True)
    return None


def _without_a_broken_term(prompt: str) -> str:
    """The text less its last line or sentence, unless that ends in a full stop."""
    if _ENDS_A_SENTENCE.search(prompt):
        return prompt
    return prompt[: max(prompt.rfind("\n"), prompt.rfind(". ") + 1)]


def without_escapes(prompt: str) -> str:
    """A prompt as its writer typed it, before an editor such as Linear's saved it as Markdown."""
    code = {line.number for line in scan(prompt) if line.kind in ("fence", "code")}
    lines = enumerate(prompt.split("\n"), 1)
    return "\n".join(_in_code(text) if number in code else _in_prose(text) for number, text in lines)


def _in_code(text: str) -> str:
    """A backslash there is the writer's own, unless it spoils a glob."""
    return _ESCAPED_STARS.sub(lambda stars: stars[0].replace("\\", ""), text)


def _in_prose(text: str) -> str:
    def plain(word: re.Match[str]) -> str:
        return word[0] if _WINDOWS_PATH.search(word[0]) else _ESCAPE.sub(r"\1", word[0])

    parts = enumerate(text.split("`"))
    return "`".join(_in_code(part) if index % 2 else re.sub(r"\S+", plain, part) for index, part in parts)


def _reference(found: re.Match[str], repository: str, *, quoted: bool) -> IssueReference:
    named = found["linked"] or found["named"] or repository
    return IssueReference(repository if named.lower() == repository.lower() else named, int(found["number"]), quoted)


def _quoted_lines(lines: list[MarkdownLine]) -> Iterator[MarkdownLine]:
    """The quoted lines that may hold a link: not the issue's own words, and not code or comments."""
    quoted = [line for line in lines if line.kind in ("quote", "lazy")]
    outside, has_tags = [], False
    open_tag: str | None = None
    for line in quoted:
        was_open, open_tag = open_tag, tag_open_after(line.text, open_tag)
        if was_open or ISSUE_TAG.search(line.text):
            has_tags = True
        else:
            outside.append(line)
    is_untagged_issue = not has_tags and any(_GREETING.match(line.text) for line in lines[:5])
    # Where nothing shows the end of the issue's words, Copilot's own link is the last one, on a line of its own.
    if is_untagged_issue:
        yield from [line for line in quoted if _LINK_LINE.fullmatch(line.text)][-1:]
        return
    if open_tag and not any(line.kind == "plain" and line.text.strip() for line in lines[quoted[-1].number :]):
        last = next(line for line in reversed(quoted) if line.text.strip("> \t"))
        if last.text.lstrip("> ").startswith("- ") and _LINK_LINE.fullmatch(last.text):
            yield last
    unquoted = scan("\n".join(line.text.lstrip("> ") for line in outside))
    yield from (
        line._replace(text=own.text) for line, own in zip(outside, unquoted, strict=False) if own.kind == "plain"
    )

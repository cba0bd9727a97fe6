"""Reads the `/checkpoint` commands in a comment. Who may give them is not decided here."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from bot.contract.command_paths import UnreadablePathError, read_path_list
from bot.contract.frozen import Frozen
from bot.contract.markup.markdown import plain_lines
from bot.contract.regex import regex
from bot.contract.text import closest, excerpt

Verb = Literal[
    "accept", "allow", "approve", "rework", "reject", "expire", "retry", "link", "override", "recheck", "help"
]
MistakeCode = Literal[
    "unknown_verb",
    "missing_sha",
    "short_sha",
    "missing_reason",
    "missing_paths",
    "missing_subject",
    "bad_pattern",
    "placeholder",
    "too_many",
]

USAGE: Mapping[Verb, str] = {
    "accept": "/checkpoint accept <sha> [reason]",
    "allow": "/checkpoint allow [<sha>] <paths> [-- reason]",
    "approve": "/checkpoint approve <checkpoint> <sha>",
    "rework": "/checkpoint rework [reason]",
    "reject": "/checkpoint reject <reason>",
    "expire": "/checkpoint expire [reason]",
    "retry": "/checkpoint retry",
    "link": "/checkpoint link <issue>",
    "override": "/checkpoint override <sha> <reason>",
    "recheck": "/checkpoint recheck",
    "help": "/checkpoint help",
}
MIN_SHA_DIGITS = 7

_VERBS: Mapping[str, Verb] = {verb: verb for verb in USAGE}
# Only ever suggested: a command is never carried out on a guess.
_SYNONYMS: Mapping[str, Verb] = {
    **_VERBS,
    "lgtm": "accept",
    "merge": "accept",
    "permit": "allow",
    "deny": "reject",
    "cancel": "expire",
    "resume": "retry",
    "unlink": "link",
    "bypass": "override",
    "force": "override",
    "rerun": "recheck",
    "refresh": "recheck",
    "status": "recheck",
}

_WORD = regex("/checkpoint", re.IGNORECASE)
_COMMAND = regex(r"\s*/checkpoint:?(?:\s+|$)([^\s—–]*)(.*)", re.IGNORECASE | re.DOTALL)
_FIRST_WORD = regex(r"\s*([^\s—–]*)(.*)", re.DOTALL)
_WRAPPING = "`'\"‘’“”.,:;!…"
_HEX = regex(r"(?:https?://\S+/commits?/)?([0-9a-f]{1,40})", re.IGNORECASE | re.ASCII)
_PLACEHOLDER = regex(r"\[?<(?!https?:)[^<>]*>\]?|\[(?:-- )?reason\]", re.IGNORECASE)
_REASON_MARK = regex(r"^\s*(?:-{2,}|[—–:]+|-(?=\s|$))")
_ISSUE = regex(r"(?:(?:[\w.-]+/[\w.-]+)?#|GH-)?[0-9]{1,10}|https?://\S+/issues/[0-9]{1,10}(?:[/?#]\S*)?", re.I)
_INLINE_CODE = regex(r"(?<!`)(`++)[^`]++\1")
_AGENT_MENTION = regex(
    r"""(?<![\w/@.-])@(?:copilot(?:-swe-agent)?|claude|codex|cursor(?:agent)?|devin(?:-ai-integration)?
    |(?:google-labs-)?jules|gemini(?:-cli)?|openhands(?:-agent)?)(?![\w/-])""",
    re.IGNORECASE | re.VERBOSE,
)


class Command(Frozen):
    verb: Verb
    sha: str | None = None  # 7 to 40 lower-case hex digits; the digest for `approve contract`
    paths: tuple[str, ...] = ()  # patterns
    files: tuple[str, ...] = ()  # exact file names, never to be read as patterns
    subject: str | None = None  # for approve a checkpoint's name, `ci` or `contract`; for link the issue or `none`
    reason: str = ""


class Mistake(Frozen):
    """A line that was meant as a command. `detail` repeats the writer's words, so it is text and never markup."""

    verb: Verb | None
    problem: MistakeCode
    detail: str = ""


def read_commands(text: str) -> tuple[Command | Mistake, ...]:
    """One result for every line that starts with `/checkpoint`, outside quotes, code and HTML comments."""
    if not _WORD.search(text):
        return ()
    lines = [(line, _COMMAND.match(line)) for _, line in plain_lines(text)]
    starts = [index for index, (_, found) in enumerate(lines) if found]
    return tuple(
        _read(found[1], found[2].strip(), below="\n".join(line for line, _ in lines[start + 1 : end]))
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)
        if (found := lines[start][1])
    )


def as_deploy_command(command: Command | Mistake) -> Command | None:
    """`approve deploy <environment> <sha>` or its `reject`, with the environment as the subject. None for any other.

    `approve deploy <sha>` names no environment, and is about a checkpoint called `deploy`.
    """
    if isinstance(command, Mistake):
        return None
    if command.verb == "reject":
        named = _approve(command.reason)
        return replace(found, verb="reject") if (found := as_deploy_command(named)) else None
    word, _, environment = (command.subject or "").partition(" ")
    is_deploy = command.verb == "approve" and word.lower() == "deploy" and environment
    return replace(command, subject=environment.removeprefix("to ").strip(_WRAPPING)) if is_deploy else None


def addresses_agent(text: str) -> bool:
    """Whether the writer mentions a coding agent, outside quotes, code and HTML comments."""
    if not _AGENT_MENTION.search(text):
        return False
    return any(_AGENT_MENTION.search(_INLINE_CODE.sub(" ", line)) for _, line in plain_lines(text))


def _read(word: str, rest: str, below: str) -> Command | Mistake:
    name = word.strip(_WRAPPING).lower() if word or rest else "help"
    verb = _VERBS.get(name)
    match verb:
        case "approve" | "link" if placeholder := _PLACEHOLDER.match(rest.lstrip(_WRAPPING)):
            return _left_in(verb, placeholder[0])
        case None:
            meant = _SYNONYMS.get(closest(name, _SYNONYMS) or "")
            return Mistake(meant, "unknown_verb", f"{excerpt(word or rest)} is not a command.")
        case "accept" | "override":
            return _with_sha(verb, rest)
        case "allow":
            return _allow(rest)
        case "approve":
            return _approve(rest)
        case "link":
            return _link(rest)
        case "rework" | "reject":
            # Review notes are often a list under the command.
            reason = _reason(rest) or below.strip()
            return Command(verb, reason=reason) if reason or verb == "rework" else _missing_reason(verb)
        case _:
            return Command(verb, reason=_reason(rest))


def _with_sha(verb: Verb, text: str) -> Command | Mistake:
    if placeholder := _PLACEHOLDER.match(text.lstrip(_WRAPPING)):
        return _left_in(verb, placeholder[0])
    word, rest = _first_word(text)
    sha = _hex(word)
    if sha is None or (len(sha) < MIN_SHA_DIGITS and sha.isalpha()):
        return Mistake(verb, "missing_sha", "The command has to name the commit it is about.")
    if len(sha) < MIN_SHA_DIGITS:
        return Mistake(verb, "short_sha", f"{excerpt(sha)} is too short. Give at least {MIN_SHA_DIGITS} digits.")
    reason = _reason(rest)
    return _missing_reason(verb) if verb == "override" and not reason else Command(verb, sha, reason=reason)


def _allow(text: str) -> Command | Mistake:
    word, rest = _first_word(text)
    sha = None
    # In double quotes it is a file whose name looks like a SHA.
    if _is_meant_as_sha(word) and not word.startswith(('"', "“", "”")):
        named = _with_sha("allow", word)
        if isinstance(named, Mistake):
            return named
        sha, text = named.sha, rest
    if placeholder := _PLACEHOLDER.match(text.lstrip(" \t`")):
        return _left_in("allow", placeholder[0])
    try:
        listed = read_path_list(text)
    except UnreadablePathError as error:
        return Mistake("allow", "bad_pattern", str(error))
    if left := next(filter(_PLACEHOLDER.fullmatch, listed.patterns), None):
        return _left_in("allow", left)
    if not listed.patterns and not listed.files:
        return Mistake("allow", "missing_paths", "The command has to name the paths to allow.")
    if late := next((word for word in listed.patterns if len(word) >= MIN_SHA_DIGITS and _is_meant_as_sha(word)), None):
        return Mistake("allow", "bad_pattern", f"{excerpt(late)} looks like a commit, which goes before the paths.")
    return Command("allow", sha, listed.patterns, listed.files, reason=_reason(listed.rest))


def _approve(text: str) -> Command | Mistake:
    """A checkpoint's name may have several words, so it runs up to the SHA."""
    words = text.split()
    if not words or (_is_meant_as_sha(words[0]) and not any(map(_is_meant_as_sha, words[1:2]))):
        detail = 'Name a checkpoint, "ci" or "contract" before the SHA. To accept the work itself, use "accept".'
        return Mistake("approve", "missing_subject", detail)
    name = [words[0], *takewhile(lambda word: not _is_meant_as_sha(word) and "<" not in word, words[1:])]
    named = _with_sha("approve", " ".join(words[len(name) :]))
    if isinstance(named, Mistake):
        return named
    subject = " ".join(name).strip(_WRAPPING)
    return replace(named, subject=subject.lower() if subject.lower() in ("ci", "contract") else subject)


def _link(text: str) -> Command | Mistake:
    word, rest = _first_word(text)
    subject = word.strip(_WRAPPING + "<>")
    if subject.lower() == "none":
        return Command("link", subject="none", reason=_reason(rest))
    if not _ISSUE.fullmatch(subject):
        return Mistake("link", "missing_subject", 'Name the issue as #12, owner/repo#12 or its URL, or write "none".')
    return Command("link", subject=subject, reason=_reason(rest))


def _first_word(text: str) -> tuple[str, str]:
    found = _FIRST_WORD.match(text)
    return (found[1], found[2]) if found else ("", text)


def _hex(word: str) -> str | None:
    found = _HEX.fullmatch(word.strip(_WRAPPING))
    return found[1].lower() if found else None


def _is_meant_as_sha(word: str) -> bool:
    """`9f3c2` is a SHA cut short; `cafe`, `2024` and `e2e` are names."""
    digits = _hex(word) or ""
    return len(digits) >= MIN_SHA_DIGITS or (len(digits) >= 4 and not digits.isalpha() and not digits.isdigit())


def _reason(text: str) -> str:
    reason = _REASON_MARK.sub("", text).strip()
    words = reason.strip(_WRAPPING)
    return reason if words and not _PLACEHOLDER.fullmatch(words) else ""


def _missing_reason(verb: Verb) -> Mistake:
    return Mistake(verb, "missing_reason", "The command needs a reason, in your own words.")


def _left_in(verb: Verb, placeholder: str) -> Mistake:
    return Mistake(verb, "placeholder", f"{excerpt(placeholder)} is a placeholder. Put the real value in its place.")

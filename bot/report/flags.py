"""Words for each thing that was flagged in a diff: in a list, in a request to the agent, and on its line."""

from collections.abc import Sequence
from urllib.parse import quote

from bot.gate.case import Case
from bot.report import engine, text
from bot.report.text import Markdown
from bot.testsuite.diff.flags import Flag

MAX_LISTED = 5
MAX_ASKED = 10
MAX_NAME = 100


def what_happened(flag: Flag) -> Markdown:
    words = engine.say(engine.wording("flags")[flag.reason], vars(flag))
    return Markdown(f"{text.code(flag.test, MAX_NAME)}: {words}") if flag.test else Markdown(words)


def listing(case: Case, flags: Sequence[Flag], bullet: str) -> Markdown:
    rows = [f"{what_happened(flag)} ({_link(case, flag)})" for flag in flags[:MAX_LISTED]]
    rows += [f"and {len(flags) - MAX_LISTED:,} more"] if len(flags) > MAX_LISTED else []
    return Markdown("\n".join(f"{bullet} {row}" for row in rows))


def named(flags: Sequence[Flag]) -> Markdown:
    places = [
        f"{text.code(flag.test, MAX_NAME)} in {text.code(flag.path)}" if flag.test else _place(flag) for flag in flags
    ]
    return text.listed(list(dict.fromkeys(places)), most=MAX_ASKED)


def _place(flag: Flag) -> Markdown:
    return text.code(f"{flag.path}:{flag.line}" if flag.line else flag.path)


def _link(case: Case, flag: Flag) -> Markdown:
    commit = case.diff.base if flag.on_old_side else case.pull.head
    path, line = quote(flag.path, errors="replace"), f"#L{flag.line}" if flag.line else ""
    return text.link(f"{case.pull.repository.url}/blob/{commit}/{path}{line}", _place(flag))

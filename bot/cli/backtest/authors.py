"""What a commit says of its pull request, and of the agent that had a hand in it."""

import re

from bot.contract.policy import Policy
from bot.gate.people import Actor, is_agent
from bot.git.commits import Commit

_NOREPLY = re.compile(r"(?:([0-9]{1,18})\+)?([^@]+)@users\.noreply\.github\.com", re.IGNORECASE)
# Agents that run under a person's account, and so have none that the gate knows.
_TOOL_ADDRESSES = (
    "223556219+copilot@users.noreply.github.com",
    "copilot@github.com",
    "copilot@users.noreply.github.com",
    "noreply@openai.com",
    "codex@openai.com",
    "noreply@anthropic.com",
    "cursoragent@cursor.com",
)
_AGENT_BRANCHES = ("copilot/", "claude/", "codex/", "cursor/", "devin/")
_CO_AUTHOR = re.compile(r"^[ \t]*co-authored-by:([^<\n]*)<([^>\n]*)>", re.IGNORECASE | re.MULTILINE)
_NUMBER = re.compile(r"^Merge pull request #([0-9]{1,9})\b|\(#([0-9]{1,9})\)$")
_MERGED_BRANCH = re.compile(r"Merge (?:pull request #\d+ from [^/ ]+/|branch '|remote-tracking branch '[^/ ]+/)(\S+)")


def pull_number(commit: Commit) -> int | None:
    """The number in the subject. Anyone can write one there, so it is only a lead."""
    found = _NUMBER.search(commit.subject)
    return int(found[1] or found[2]) if found else None


def is_by_agent(commit: Commit, policy: Policy) -> bool:
    return _is_agent(commit.author_name, commit.author_email, policy)


def credits_agent(commit: Commit, policy: Policy) -> bool:
    """A squash gathers the trailers of many commits, so they are looked for in the whole message."""
    return any(_is_agent(name.strip(), email, policy) for name, email in _CO_AUTHOR.findall(commit.body))


def merges_agents_branch(commit: Commit) -> bool:
    found = _MERGED_BRANCH.match(commit.subject)
    return found is not None and found[1].startswith(_AGENT_BRANCHES)


def _is_agent(name: str, email: str, policy: Policy) -> bool:
    account = _NOREPLY.fullmatch(email)
    number, login = (int(account[1] or 0), account[2]) if account else (0, name)
    app = login.removesuffix("[bot]") if login.endswith("[bot]") else None
    return email.lower() in _TOOL_ADDRESSES or is_agent(Actor(number, login, via_app=app), policy)

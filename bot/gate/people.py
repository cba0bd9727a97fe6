"""Who is an agent, and the one test of who is a person."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Literal

from bot.contract.frozen import Frozen
from bot.contract.policy.model import Policy
from bot.contract.regex import regex

Role = Literal["admin", "maintain", "write", "none"]
UNNAMED = "the person named in the issue"  # stands for a private issue's people; no login holds a space

# Accounts match by id, because Copilot's code reviewer shares the agent's login. The value is the App's slug.
AGENTS = {
    198982749: "copilot-swe-agent",
    242468646: "anthropic-code-agent",
    209825114: "claude",
    242516109: "openai-code-agent",
    199175422: "chatgpt-codex-connector",
    158243242: "devin-ai-integration",
    206951365: "cursor",
    161369871: "google-labs-jules",
}
# Their runs and timeline events look like a coding agent's, and they write no code.
BYSTANDER_APPS = ("copilot-pull-request-reviewer", "github-advanced-security")
AGENT_BRANCHES = {
    "copilot/": "copilot-swe-agent",
    "claude/": "claude",
    "codex/": "chatgpt-codex-connector",
    "cursor/": "cursor",
    "devin/": "devin-ai-integration",
    "jules/": "google-labs-jules",
}

_NOREPLY = regex(r"(?:([0-9]{1,18})\+)?([^@]+)@users\.noreply\.github\.com", re.IGNORECASE)
_CO_AUTHOR = regex(r"^[ \t]*co-authored-by:([^<\n]*)<([^>\n]*)>", re.IGNORECASE | re.MULTILINE)
# Agents that run under a person's account, and so have none that the gate knows.
_TOOL_ADDRESSES = {
    "223556219+copilot@users.noreply.github.com": "copilot-swe-agent",
    "copilot@github.com": "copilot-swe-agent",
    "copilot@users.noreply.github.com": "copilot-swe-agent",
    "noreply@openai.com": "chatgpt-codex-connector",
    "codex@openai.com": "chatgpt-codex-connector",
    "noreply@anthropic.com": "claude",
    "cursoragent@cursor.com": "cursor",
}


class Actor(Frozen):
    id: int
    login: str
    is_bot: bool = False
    via_app: str | None = None


NOBODY = Actor(0, "ghost", is_bot=True)


def is_agent_app(slug: str | None, policy: Policy) -> bool:
    return slug is not None and (slug in AGENTS.values() or _lists(policy, f"{slug}[bot]"))


def is_agent(actor: Actor, policy: Policy) -> bool:
    return (
        actor.id in AGENTS
        or actor.id in policy.agents
        or _lists(policy, actor.login)
        or is_agent_app(actor.via_app, policy)
    )


def slug_of(agent: Actor) -> str:
    return AGENTS.get(agent.id) or agent.via_app or agent.login.removesuffix("[bot]")


def agent_signing(name: str, email: str, policy: Policy) -> str | None:
    """The agent's slug for a commit's name and address, which GitHub may tie to no account, or to a workflow's."""
    account = _NOREPLY.fullmatch(email)
    number, login = (int(account[1] or 0), account[2]) if account else (0, name)
    app = next((text.removesuffix("[bot]") for text in (name, login) if text.endswith("[bot]")), None)
    signer = Actor(number, login, via_app=app)
    return _TOOL_ADDRESSES.get(email.lower()) or (slug_of(signer) if is_agent(signer, policy) else None)


def agent_co_author(message: str, policy: Policy) -> str | None:
    """A squash gathers the trailers of many commits, so they are looked for in the whole message."""
    slugs = (agent_signing(name.strip(), email, policy) for name, email in _CO_AUTHOR.findall(message))
    return next(filter(None, slugs), None)


def agent_of_branch(branch: str) -> str | None:
    """The slug of the known agent that names its branches so. Codex may put a few letters first."""
    return AGENT_BRANCHES.get("codex/" if "-codex/" in branch else "".join(branch.lower().partition("/")[:2]))


def looks_like_agents_branch(branch: str, policy: Policy) -> bool:
    """Only a hint: anyone can name a branch so."""
    listed = (f"{str(agent).lower().removesuffix('[bot]')}/" for agent in policy.agents)
    return agent_of_branch(branch) is not None or branch.lower().startswith(tuple(listed))


def _lists(policy: Policy, login: str) -> bool:
    return any(str(agent).lower() == login.lower() for agent in policy.agents)


def could_be_person(actor: Actor, policy: Policy) -> bool:
    return not actor.is_bot and not is_agent(actor, policy)


class Permission(Frozen):
    """What an account was entitled to when it acted."""

    login: str
    role: Role = "none"
    teams: tuple[str, ...] = ()  # only the teams that own something here

    def is_among(self, owners: Iterable[str]) -> bool:
        """An empty list narrows nothing, and admins always count."""
        wanted = {owner.lower() for owner in owners}
        return not wanted or self.role == "admin" or any(name.lower() in wanted for name in (self.login, *self.teams))


class People(Frozen):
    """The permission of each account that has just acted."""

    policy: Policy
    permissions: Mapping[str, Permission] = field(default_factory=dict)
    may_grant: bool = True  # False while no readable policy says who may

    def permission(self, actor: Actor) -> Permission:
        return self.permissions.get(actor.login, Permission(actor.login))

    def is_person(self, actor: Actor) -> bool:
        return could_be_person(actor, self.policy) and self.permission(actor).role != "none"

    def may_object(self, actor: Actor) -> bool:
        """Whether the account can hold a merge: a person, or one whom only a repository on a floor calls an agent."""
        return could_be_person(actor, self.policy.with_floors_agents) and self.permission(actor).role != "none"

"""Who is an agent, and the one test of who is a person."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.contract.policy import Policy

Role = Literal["admin", "maintain", "write", "none"]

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


@dataclass(frozen=True)
class Actor:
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


def _lists(policy: Policy, login: str) -> bool:
    return any(str(agent).lower() == login.lower() for agent in policy.agents)


def could_be_person(actor: Actor, policy: Policy) -> bool:
    return not actor.is_bot and not is_agent(actor, policy)


@dataclass(frozen=True)
class Permission:
    """What an account was entitled to when it acted."""

    login: str
    role: Role = "none"
    teams: tuple[str, ...] = ()  # only the teams that own something here

    def is_among(self, owners: Iterable[str]) -> bool:
        """An empty list narrows nothing, and admins always count."""
        wanted = {owner.lower() for owner in owners}
        return not wanted or self.role == "admin" or any(name.lower() in wanted for name in (self.login, *self.teams))


Standing = Permission  # its name in release 99800dc


@dataclass(frozen=True)
class People:
    """The permission of each account that has just acted."""

    policy: Policy
    permissions: Mapping[str, Permission] = field(default_factory=dict)

    def permission(self, actor: Actor) -> Permission:
        return self.permissions.get(actor.login, Permission(actor.login))

    def is_person(self, actor: Actor) -> bool:
        return could_be_person(actor, self.policy) and self.permission(actor).role != "none"

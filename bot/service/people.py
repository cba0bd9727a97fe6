"""Looks up the standing of the accounts whose acts are about to be recorded."""

import asyncio
from collections.abc import Iterable, Sequence

from bot.contract.policy import Policy
from bot.gate.people import Actor, People, could_be_person
from bot.github.repository import RepositoryApi


async def look_up(api: RepositoryApi, actors: Iterable[Actor], policy: Policy, teams: Sequence[str] = ()) -> People:
    logins = {actor.login for actor in actors if could_be_person(actor, policy)}
    standings = await asyncio.gather(*(api.standing(login, teams) for login in logins))
    return People(policy, {standing.login: standing for standing in standings})

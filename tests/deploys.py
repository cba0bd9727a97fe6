"""Shorthand for stories about deploys."""

from tests.world import FIX, contract

PLAN = "Rollback plan: revert the commit and run migrate down"
NO_DEPLOY = contract("  forbidden_without_new_approval: [production_deploy]")


async def guard(world, policy="", name="production"):
    """An environment that asks the App, with lee as its approver and the commit before the policy as what is live."""
    await world.github.allow_deployments()
    await world.set_policy(f"environments:\n  {name}:\n    approvers: [lee]\n    since: {world.repo.tip()}\n{policy}")
    return world.repo.add_environment(name, apps=["checkpoint"])


async def needing_approval(world, files=FIX, **how):
    """An accepted and merged task whose contract forbids a deploy."""
    pull = await world.green(NO_DEPLOY, files, PLAN)
    await pull.merge(**how)
    return pull


def approval(sha, environment="production"):
    return f"/checkpoint approve deploy {environment} {sha[:12]}"


def calls(pull):
    return [each for each in pull.bot_comments if each.startswith("<!-- checkpoint: deploy:")]

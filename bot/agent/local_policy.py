"""The checkout's policy. Checking it takes as long as all the rest of a hook call, so the result is kept."""

from dataclasses import asdict
from pathlib import Path

from bot.agent.local_files import keep, kept, policy_text
from bot.contract.policy import Policy, read_policy


def policy_in(root: Path) -> Policy:
    if not (text := policy_text(root)):
        return Policy()
    if fields := kept(root, "policy", text):
        return Policy(**fields)
    policy = read_policy(text).policy
    keep(root, "policy", text, asdict(policy))
    return policy

"""A stateful stand-in for GitHub, and a driver that acts on it as people, agents and CI do."""

from bot.sandbox.changes.merging import MergeRefused
from bot.sandbox.clock import SandboxClock
from bot.sandbox.driver.environment import Environment
from bot.sandbox.driver.issue import Comment, Issue
from bot.sandbox.driver.merge_group import MergeGroup
from bot.sandbox.driver.pull import Pull
from bot.sandbox.driver.repo import Repo
from bot.sandbox.driver.review import Review
from bot.sandbox.driver.workflow_run import WorkflowRun
from bot.sandbox.git import Identity, Submodule
from bot.sandbox.github import Sandbox
from bot.sandbox.state.accounts import Installation
from bot.sandbox.state.artifacts import Artifact
from bot.sandbox.state.checks import CheckRun

__all__ = [
    "Artifact",
    "CheckRun",
    "Comment",
    "Environment",
    "Identity",
    "Installation",
    "Issue",
    "MergeGroup",
    "MergeRefused",
    "Pull",
    "Repo",
    "Review",
    "Sandbox",
    "SandboxClock",
    "Submodule",
    "WorkflowRun",
]

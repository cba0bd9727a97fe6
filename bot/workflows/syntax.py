"""The workflow syntax whose effect on a step is known. A step under any other key proves nothing.

tests/gate/test_workflow_syntax.py compares these keys with the schema in GitHub's own parser.
"""

from bot.contract.text import words
from bot.workflows.document import Node, items, mapping

MAX_STEPS = 1000  # a job with more is not read

WORKFLOW_KEYS = words("name run-name description on env defaults permissions concurrency jobs")
JOB_KEYS = words(
    """name needs if strategy runs-on container services environment env defaults permissions concurrency outputs steps
    continue-on-error timeout-minutes cancel-timeout-minutes snapshot uses with secrets"""
)
STEP_KEYS = words("name id if run shell working-directory uses with env continue-on-error timeout-minutes background")
DEFAULTS_KEYS = words("shell working-directory")


def is_known(workflow: Node, job: Node) -> bool:
    """Whether the workflow and the job have only keys that this reader understands."""
    defaults = [mapping(holder.get("defaults")) for holder in (workflow, job)]
    return (
        workflow.keys() <= WORKFLOW_KEYS
        and job.keys() <= JOB_KEYS
        and all(given.keys() <= {"run"} and mapping(given.get("run")).keys() <= DEFAULTS_KEYS for given in defaults)
    )


def step_groups(job: Node) -> list[list[Node]]:
    """A job's steps in order. Those of one `parallel:` run together, and any other is alone in its group."""
    steps = map(mapping, items(job.get("steps")))
    groups = [items(step["parallel"]) if step.keys() == {"parallel"} else [step] for step in steps]
    return [list(map(mapping, group)) for group in groups] if sum(map(len, groups)) <= MAX_STEPS else []


def all_steps(job: Node) -> list[Node]:
    return [step for group in step_groups(job) for step in group]

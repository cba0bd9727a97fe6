"""Every way in which an exchange may differ from GitHub's descriptions, and why."""

import re
from dataclasses import dataclass

# A renamed or transferred repository redirects to its id. GitHub serves these paths but does not describe them.
PATH_ALIASES = {r"^/repositories/\d+": "/repos/owner/repo"}

# Branch names and file paths hold slashes, which an OpenAPI path parameter cannot.
SLASHED_PARAMETERS = {"basehead", "branch", "commit_sha", "path", "ref", "tree_sha"}


@dataclass(frozen=True)
class Excuse:
    problem: str
    """A regular expression for the whole of the reported line."""
    reason: str


EXCUSES = [
    Excuse(
        r"webhook workflow_run\.in_progress: payload\.workflow_run\.display_title is not described",
        "`display_title` is described for the same run in `requested`, `completed` and the REST API; "
        "only the `in_progress` schema leaves it out.",
    ),
    Excuse(
        r"webhook pull_request(\.stacked: event|\S*: payload\.pull_request\.stack) is not described",
        "Stacks are newer than the webhooks' description. The REST description and githubkit's schemas have them.",
    ),
    Excuse(
        r"webhook deployment_protection_rule\.requested: "
        r"payload\.((sha|ref) is not described|deployment is null, not object)",
        "githubkit's schemas, which are newer than the webhooks' description, give a deployment's request "
        "a `sha` and a `ref`, and let its `deployment` be null.",
    ),
]


def excuse_for(problem: str) -> Excuse | None:
    return next((excuse for excuse in EXCUSES if re.fullmatch(excuse.problem, problem)), None)

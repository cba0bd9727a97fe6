"""What a repository's record of deploys comes to."""

from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from bot.gate.deploys.entries import (
    DeployDecided,
    DeployEnded,
    DeployIssueOpened,
    DeployJudged,
    DeployRequested,
    DeploySettled,
    DeployVerdict,
)
from bot.gate.record import Record


@dataclass(frozen=True)
class Deploys:
    """Requests and verdicts are in the order in which they were recorded, which no clock can upset."""

    record: Record

    @cached_property
    def requests(self) -> dict[int, DeployRequested]:
        return {entry.id: entry for entry in self.record.entries if isinstance(entry, DeployRequested)}

    @cached_property
    def verdicts(self) -> dict[int, DeployVerdict]:
        """The latest for each request, with the last to be judged at the end."""
        found: dict[int, DeployVerdict] = {}
        for entry in self.record.entries:
            if isinstance(entry, DeployJudged):
                found.pop(entry.request, None)
                found[entry.request] = entry.verdict
        return found

    @cached_property
    def settled(self) -> dict[int, DeploySettled]:
        return {entry.request: entry for entry in self.record.all(DeploySettled)}

    @cached_property
    def endings(self) -> dict[int, bool]:
        return {entry.request: entry.succeeded for entry in self.record.all(DeployEnded)}

    @cached_property
    def waiting(self) -> list[DeployRequested]:
        return [request for request in self.requests.values() if request.id not in self.settled]

    @cached_property
    def held(self) -> list[DeployRequested]:
        """The waiting requests on which a person must act."""
        held = {key for key, verdict in self.verdicts.items() if verdict.outcome == "held" and not verdict.answer}
        return [request for request in self.waiting if request.id in held]

    def to(self, environment: str) -> list[DeployRequested]:
        return [request for request in self.requests.values() if request.environment.lower() == environment.lower()]

    def approved(self, environment: str) -> list[DeployRequested]:
        """The runs that GitHub was told to let go, the latest first."""
        runs = {request.id for request in self.to(environment) if request.run}
        verdicts = reversed(self.verdicts.items())
        return [self.requests[key] for key, verdict in verdicts if key in runs and verdict.answer == "approved"]

    def place_of(self, verdict: DeployVerdict) -> int | None:
        """The pull request or issue on which the approvers are called."""
        issue = self.record.last(DeployIssueOpened)
        return verdict.place or (issue.number if issue else None)

    @cached_property
    def running(self) -> list[DeployRequested]:
        """The runs that were let go, and are not known to have ended."""
        return [
            request
            for key, request in self.requests.items()
            if request.run and key not in self.endings and (settled := self.settled.get(key))
            if settled.was_bypassed or (settled.was_answered and self.verdicts[key].answer == "approved")
        ]

    def standing_decision(self, environment: str, sha: str) -> DeployDecided | None:
        """The last word on a commit. A later refusal may be of the same changes, so any ends an approval."""
        since = list(dropwhile(lambda decision: decision.sha != sha, self.decisions(environment).values()))
        return since[0] if since and (not since[0].approves or all(later.approves for later in since)) else None

    def decisions(self, environment: str) -> dict[str, DeployDecided]:
        """The last word on each commit, with the latest at the end."""
        found: dict[str, DeployDecided] = {}
        for decision in self.record.all(DeployDecided):
            if decision.environment.lower() == environment.lower():
                found.pop(decision.sha, None)
                found[decision.sha] = decision
        return found

"""The repository in which a `Play` takes place: its clock, commits, issues and pull requests."""

from dataclasses import dataclass, replace
from datetime import timedelta
from difflib import unified_diff

from bot.gate.events.bodies import note_issue
from bot.gate.facts import ChangedFile, Issue, digest
from bot.gate.observations import Assigned, Wrote
from bot.gate.people import AGENTS, Actor, People, Permission
from bot.gate.record import Record, Subject, Task
from bot.report.comments import issue_comment
from tests.gate.cases import COPILOT, MAYA, SHOP, START
from tests.world import FILES, SENDER

ROLES = {"maya": "write", "lee": "write", "adam": "admin", "rita": "none", "otto": "none", SENDER: "none"}
ACTORS = {"Copilot": COPILOT} | {login: Actor(id, login) for id, login in enumerate(ROLES, MAYA.id)}
ACTORS |= {f"{app}[bot]": Actor(id, f"{app}[bot]", is_bot=True) for id, app in AGENTS.items()}
OTHER_APPS = ("github-actions[bot]", "other-ci[bot]", "copilot-pull-request-reviewer[bot]")
ACTORS |= {login: Actor(id, login, is_bot=True) for id, login in enumerate(OTHER_APPS, 100)}


@dataclass(frozen=True)
class Commit:
    files: dict
    base: str | None = None  # where it left the target

    @property
    def sha(self):
        return digest([self.files, self.base])[:40]


class Shop:
    """Takes its policy and its first files from the scene."""

    def __init__(self, scene):
        self.scene, self.now = scene, START
        self.commits, self.issues, self.pulls, self.runs = {}, {}, [], []
        self.tip = self.commit(FILES, scene.target_files)

    def tick(self):
        self.now += timedelta(seconds=1)
        return self.now

    def next_number(self):
        return len(self.issues) + len(self.pulls) + 1

    def commit(self, files, edits, base=None):
        """A file given as None is deleted."""
        commit = Commit({path: text for path, text in (files | edits).items() if text is not None}, base)
        self.commits[commit.sha] = commit
        return commit.sha

    def changes(self, old, new):
        """The changed files between two commits."""
        before, after = self.commits[old].files, self.commits[new].files
        paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        return tuple(_changed_file(path, before.get(path), after.get(path)) for path in paths)

    def open_issue(self, body, by="maya", repository=SHOP):
        issue = PlayedIssue(self, Issue(repository, self.next_number(), "Round it", body, ACTORS[by], self.tick()))
        self.issues[issue.record.subject] = issue
        return issue

    def dispatch(self, body, by="maya", repository=SHOP):
        """`by` writes the issue, and Maya assigns Copilot."""
        issue = self.open_issue(body, by, repository)
        issue.assign()
        return issue

    def step_pulls(self, but=None):
        """All are reconciled again. Whether the server would wake the right ones is for its own stories."""
        for pull in self.pulls:
            if pull is not but and pull.status.is_open:
                pull.step()

    def wait(self, **duration):
        """Only the steps that the gate asked for are taken meanwhile."""
        end = self.now + timedelta(**duration)
        while due := [pull for pull in self.pulls if pull.next_at and pull.next_at <= end]:
            pull = min(due, key=lambda pull: pull.next_at)
            self.now = max(self.now, pull.next_at)
            pull.step(cause="timer")
        self.now = end


class PlayedIssue:
    def __init__(self, shop, issue):
        self.shop, self.state, self.number = shop, issue, issue.number
        self.record = Record(Subject.of_issue(issue))

    @property
    def task(self):
        pulls = (pull.record for pull in self.shop.pulls if pull.status.issue == self.record.subject)
        return Task(self.record, None, (*self.shop.scene.siblings, *pulls))

    @property
    def bot_comment(self):
        return issue_comment(self.task, self.shop.scene.policy_file.policy, self.shop.now).body

    def assign(self):
        self.state = replace(self.state, assignees=(COPILOT,))
        self._note(Assigned(at=self.shop.tick(), by=MAYA, assignee=COPILOT, body=self.state.body))

    def edit(self, body, by="maya"):
        before, self.state = self.state.body, replace(self.state, body=body)
        self._note(Wrote(at=self.shop.tick(), by=ACTORS[by], body=body, before=before))

    def _note(self, event):
        permissions = {login: Permission(login, role) for login, role in ROLES.items()}
        people = People(self.shop.scene.policy_file.policy, permissions)
        self.record = saved(note_issue(self.record, self.state, [event], people, self.shop.now))
        self.shop.step_pulls()


def saved(record):
    return replace(record, saved=len(record.entries), sequence=len(record.entries))


def _changed_file(path, before, after):
    patch = list(unified_diff((before or "").splitlines(), (after or "").splitlines(), lineterm=""))[2:]
    added, removed = (sum(line.startswith(sign) for line in patch) for sign in "+-")
    return ChangedFile(path, None if after is None else digest(after)[:40], None, added, removed, "\n".join(patch))

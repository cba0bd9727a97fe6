"""Puts a pull request before the pure `reconcile`, with no server: a `Scene` answers whatever it needs."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from bot.contract.model import NamedCheck
from bot.contract.policy import PolicyReading, read_policy
from bot.gate import reads
from bot.gate.entries import Opened
from bot.gate.events.bodies import note_issue
from bot.gate.facts import ChangedFile, Ci, Comparison, Diff, Issue, Job, Pull, Repository, WorkflowRun, digest
from bot.gate.observations import Assigned, Commented, Conversation, Pushed, TimelineEvent
from bot.gate.people import Actor, People, Permission
from bot.gate.reads import Need, Snapshot
from bot.gate.reconcile import History, reconcile
from bot.gate.record import Record, Subject, Task
from bot.report.report import report_on
from bot.testsuite.diff.review import review

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
HEAD, BASE, TIP = "a1" * 20, "b2" * 20, "c3" * 20
SHOP = Repository(1, "acme/shop", 1, "main", False, "https://github.com/acme/shop")
ISSUE, PULL = Subject("issue", 1, "1"), Subject("pull", 1, "3")
MAYA, COPILOT = Actor(1, "maya"), Actor(198982749, "Copilot", is_bot=True)
FIX = {"src/checkout/total.py": "total = 1\n"}
STRAY = {"src/search/index.py": "index = 2\n"}
SCOPED = "Allowed: src/checkout/**\n"
WORKFLOW = ".github/workflows/ci.yml"


def at(minutes):
    return START + timedelta(minutes=minutes)


def added(files):
    """The diff that adds these files."""
    patches = {path: [f"+{line}" for line in text.splitlines()] for path, text in files.items()}
    return tuple(
        ChangedFile(path, digest(lines)[:40], None, len(lines), 0, "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *lines]))
        for path, lines in patches.items()
    )


def ci(result="success", *, step="Run make", **others):
    """One workflow run, with a job `test` and any others."""
    results = {"test": result, **others}
    jobs = tuple(Job(name, ending, "", 1, ((step, ending),)) for name, ending in results.items())
    whole = next((ending for ending in results.values() if ending != "success"), "success")
    run = WorkflowRun(1, WORKFLOW, "pull_request", whole, "", 1, at(5), at(5), at(6), () if whole == "held" else jobs)
    return Ci((run,))


def other_pull(number=2):
    opened = Opened(
        at=at(1), repository=SHOP.name, private=False, number=number, title="", author=COPILOT, by_agent=True
    )
    return Record(ISSUE.pull(number), (opened,))


@dataclass(frozen=True)
class Scene:
    """By default: Maya assigned Copilot with no contract, it finished a small fix, and CI passed."""

    contract: str = "Round the total."
    policy: str | PolicyReading = ""
    files: dict | tuple = field(default_factory=lambda: FIX)  # paths and their new text, or `ChangedFile`s
    summary: str = ""
    required: tuple[str, ...] = ()  # the target's other required checks
    target_files: dict = field(default_factory=dict)  # what a rule finds if it reads a file on the target
    ci: Ci = field(default_factory=ci)
    ending: str | None = "copilot_work_finished"
    comments: tuple[str, ...] = ()  # Maya's
    moved: dict | None = None  # what the target has gained
    minute: int = 20
    pull: dict = field(default_factory=dict)  # other fields of the `Pull`
    siblings: tuple[Record, ...] = ()
    answers: dict = field(default_factory=dict)  # by kind of read, in place of the usual one

    @property
    def policy_file(self):
        return read_policy(self.policy) if isinstance(self.policy, str) else self.policy

    def reconciled(self):
        """The result, and each need on the way to it."""
        # `accept` clears only what has been shown, so there is a verdict before it.
        record = replace(self, comments=(), minute=10).reconciled()[0].record if self._accepts else Record(PULL)
        pull = Pull(
            SHOP, 3, "Round it", f"Fixes #1\n\n{self.summary}", COPILOT, HEAD, "copilot/fix", "main", at(1), at(8)
        )
        snapshot, needs = Snapshot(replace(pull, **{"draft": True, **self.pull}), self.policy_file, TIP), []
        push = Pushed(at=at(4), by=COPILOT, head=HEAD)
        while isinstance(result := reconcile(History(record), snapshot, [push], at(self.minute)), Need):
            needs.append(result)
            snapshot = snapshot.plus(result, map(self.answer, result.reads))
        return result, needs

    @property
    def _accepts(self):
        return any("/checkpoint accept" in comment for comment in self.comments)

    def findings(self, rule):
        """One rule's, as `situation: weight`. Each is also put into words, so that none can lack them."""
        result, _ = self.reconciled()
        lines = report_on(result.case, result.verdict).lines
        assert all(line.steps for line in lines if line.status == "blocked")
        return [
            f"{finding.code.partition('.')[2]}: {'review' if finding.is_review_item else finding.status}"
            for finding in result.verdict.findings
            if finding.rule == rule
        ]

    def answer(self, read):
        if type(read) in self.answers:
            return self.answers[type(read)]
        issue = Issue(SHOP, 1, "Round it", self.contract, MAYA, START, (COPILOT,))
        match read:
            case reads.IssueNamed() | reads.IssueOf():
                return issue
            case reads.StoredTask():
                people = People(self.policy_file.policy, {"maya": Permission("maya", "write")})
                assigned = Assigned(at=START, by=MAYA, assignee=COPILOT, body=self.contract)
                return Task(note_issue(Record(ISSUE), issue, [assigned], people, START), None, self.siblings)
            case reads.Compare():
                files = added(self.files) if isinstance(self.files, dict) else self.files
                return Comparison(Diff(BASE, files), behind=self.moved is not None)
            case reads.TargetChanges():
                return Diff(BASE, added(self.moved))
            case reads.ReviewOfTests(_, changes):
                return review(changes)
            case reads.BranchRules():
                return False, tuple(map(NamedCheck, self.required))
            case reads.CiResults():
                return self.ci
            case reads.Comments():
                said = enumerate(self.comments, 1)
                return Conversation(tuple(Commented(at=at(10 + id), by=MAYA, id=id, body=body) for id, body in said))
            case reads.Timeline():
                return [TimelineEvent(at=at(8), by=COPILOT, what=self.ending)] if self.ending else []
            case reads.ArtifactsOf() | reads.WorkflowRuns():
                return ()
            case reads.PermissionOf(login):
                return Permission(login, "write")
            case reads.SenderLogin():
                return None
            case reads.FilesIn():
                return self.target_files.keys()
            case reads.File(path, sha) if sha != HEAD:
                return self.target_files.get(path)
            case reads.File(path):
                return self.files.get(path) if isinstance(self.files, dict) else None
            case reads.Reviews() | reads.PullsOnCommit() | reads.StoredWithTaskId():
                return []
        raise NotImplementedError(f"Give the scene an answer to {read}")

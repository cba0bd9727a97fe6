"""Runs the pure `reconcile` for a played pull request, answers its reads, and shows what it concluded."""

from dataclasses import replace

from bot.gate import reads
from bot.gate.facts import Ci, Comparison, Diff
from bot.gate.observations import Commented, Conversation, PostAnswered
from bot.gate.people import Permission
from bot.gate.plan import History
from bot.gate.reads import Need, Snapshot
from bot.gate.reconcile import reconcile
from bot.gate.record import Record, Subject
from bot.report import comments
from bot.report.check import bare_check, check_for
from bot.report.records import with_words
from bot.report.report import report_on, report_without_case
from bot.report.rounds import message_to_agent
from bot.testsuite.diff.review import review, texts_to_read, with_texts
from bot.testsuite.proof import read_proof
from bot.testsuite.reports.artifact import read_artifact
from bot.testsuite.reports.summary import rows_of, summarise
from tests.gate.cases import SHOP
from tests.gate.shop import ACTORS, ROLES, saved
from tests.world import SENDER


class SteppedPull:
    def __init__(self, shop, pull):
        self.shop, self.pull = shop, pull
        self.posting = "answered"  # what becomes of a message to the agent; or `refused`, `answer lost`, `down`
        self._comments, self._own_comments, self._reviews, self._timeline, self._posted = [], [], [], [], {}
        self._history = History(Record(Subject("pull", SHOP.id, str(pull.number))))
        self._result = self._report = self._last_checked = None
        self._were_green, self._calls = set(), {}
        shop.pulls.append(self)

    @property
    def head(self):
        return self.pull.head

    @property
    def number(self):
        return self.pull.number

    @property
    def record(self):
        return self._history.record

    @property
    def status(self):
        return self._history.before

    @property
    def next_at(self):
        return self._result.next_at

    def can_merge(self):
        return self.check.conclusion == "success"

    def was_ever_green(self, sha=None):
        return (sha or self.head) in self._were_green

    @property
    def check(self):
        """The last one that the gate asked for."""
        result, report = self._last_checked
        if report and result.writes.check is result.verdict:
            return check_for(result.case, result.verdict, report, None)
        return bare_check(report_without_case(result.writes.check))

    @property
    def bot_comment(self):
        result, details = self._result, f"{SHOP.url}/pull/{self.number}/checks"
        match result.writes.comment:
            case "verdict":
                return comments.verdict_comment(result.case, result.verdict, self._report, details).body
            case "closing":
                return comments.closing_comment(self.record, self.record.closed, details).body
            case "released":
                return comments.released_comment(report_without_case(result.verdict)).body
        return None

    @property
    def replies(self):
        """The bot's answers to commands that it refused."""
        return [reply.body for reply in comments.replies(self.record)]

    @property
    def sent(self):
        """The messages that were posted to the agent."""
        return [comment.body for comment in self._own_comments]

    @property
    def calls(self):
        """The code of each finding for which a person was notified."""
        return [line.code for line in self._calls.values()]

    @property
    def call_comments(self):
        return [comments.call_comment({key: line}, SHOP.url).body for key, line in self._calls.items()]

    def act(self, *events):
        """Something happened here, which may bear on the shop's other pull requests too."""
        self.step(*events)
        self.shop.step_pulls(but=self)

    def step(self, *events, cause="delivery"):
        shop, history = self.shop, replace(self._history, cause=cause)
        snapshot = Snapshot(self.pull, shop.scene.policy_file, shop.tip)
        while isinstance(result := reconcile(history, snapshot, events, shop.now), Need):
            snapshot = snapshot.plus(result, map(self._answer, result.reads))
        report = report_on(result.case, result.verdict) if result.case and result.verdict else None
        self._result, self._report = result, report
        self._history = History(saved(with_words(result.record, report) if report else result.record), result.status)
        if result.writes.check:
            self._last_checked = result, report
        if result.status.is_green:
            self._were_green.add(self.head)
        if result.issue:
            shop.issues[result.issue.subject].record = saved(result.issue)
        if result.writes.comment == "verdict":
            for key, line in comments.calls_for_a_person(result.case, result.verdict, report).items():
                self._calls.setdefault(key, line)
        if result.writes.to_agent:
            self._send(result.writes.to_agent)

    def _send(self, message):
        key, now = message.round.key, self.shop.tick()
        if self.posting in ("answered", "answer lost"):
            body = comments.Comment((key,), message_to_agent(self._result.case, message.findings)).body
            self._own_comments.append(Commented(at=now, by=ACTORS[SENDER], id=1000 + len(self.sent), body=body))
        if self.posting in ("answered", "refused"):
            self.step(PostAnswered(at=now, key=key, is_refused=self.posting == "refused"))

    def _answer(self, read):
        shop, commits = self.shop, self.shop.commits
        if type(read) in shop.scene.answers:
            return shop.scene.answers[type(read)]
        match read:
            case reads.IssueNamed(repository, number):
                issues = (issue.state for issue in shop.issues.values() if issue.number == number)
                return next((issue for issue in issues if issue.repository.name == repository), None)
            case reads.IssueOf(subject):
                return shop.issues[subject].state
            case reads.IssuesTouched():
                return [issue.state for issue in shop.issues.values()]
            case reads.StoredTask(subject):
                return shop.issues[subject].task
            case reads.StoredDispatches(start, end):
                tasks = (issue.task for issue in shop.issues.values())
                return [task for task in tasks if task.dispatch and start <= task.dispatch.at <= end]
            case reads.StoredWithTaskId(task_id):
                return tuple(pull.record for pull in shop.pulls if pull.status.task_id == task_id)
            case reads.Compare() | reads.CompareIfAble():
                base = commits[self.head].base
                return Comparison(Diff(base, shop.changes(base, self.head)), behind=base != shop.tip)
            case reads.TargetChanges(since):
                return Diff(since, shop.changes(since, shop.tip))
            case reads.DescendsFrom(base) if not any(sha.startswith(base) for sha in commits):
                return None
            case reads.File(path, sha):
                return commits[sha].files.get(path)
            case reads.FilesIn(sha):
                return commits[sha].files.keys()
            case reads.IsFolder(path, sha):
                return any(name.startswith(f"{path}/") for name in commits[sha].files)
            case reads.ReviewOfTests(base, changes):
                sides = {"old": commits[base].files, "new": commits[self.head].files}
                texts = {text.blob: sides[text.side][text.path] for text in texts_to_read(changes)}
                return review(with_texts(changes, texts))
            case reads.CiResults(sha):
                return Ci(self._runs_on(sha), tuple(self._posted.get(sha, ())))
            case reads.WorkflowRuns(sha):
                return self._runs_on(sha)
            case reads.ArtifactsOf(run):
                return tuple(shop.runs[run - 1].artifacts)
            case reads.ProofIn(artifact):
                return read_proof(self._archive(artifact))
            case reads.SummaryOf(head, base, changed):
                return summarise(map(self._tests_in, head), map(self._tests_in, base), changed)
            case reads.Comments():
                return Conversation(tuple(self._comments), tuple(self._own_comments))
            case reads.Reviews():
                return list(self._reviews)
            case reads.Timeline():
                return list(self._timeline)
            case reads.PermissionOf(login):
                return Permission(login, ROLES[login])
            case reads.FaultIn() | reads.PullAsIssue() | reads.OwnGreenCheck():
                return None
            case reads.StoredPullsInto():
                return ()
        return shop.scene.answer(read)

    def _runs_on(self, sha):
        return tuple(run.state for run in reversed(self.shop.runs) if run.sha == sha)

    def _archive(self, artifact):
        return next(run.artifacts[artifact] for run in self.shop.runs if artifact in run.artifacts)

    def _tests_in(self, artifact):
        return rows_of(read_artifact(self._archive(artifact)).values())

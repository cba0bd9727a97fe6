"""Plays a `Scene` step by step. People, the agent and CI act, and the pure `reconcile` runs after each act.

The verbs are the sandbox's, so a story reads the same here and through the server. Write one here if it tests what the
gate decides. Write it there if it tests deliveries, whom they wake, publishing, storage, or how GitHub's answers are
read: here every act is heard at once, by every pull request.
"""

from dataclasses import replace

from bot.gate.facts import Posted, Pull
from bot.gate.observations import OPT_IN_LABEL, CiReported, Commented, Labelled, Pushed, Reviewed, TimelineEvent, Wrote
from bot.sandbox.driver.copilot_text import GREETING, final_body
from bot.sandbox.driver.pull import AGENT_RUN_PATH
from tests.artifacts import PROOF_PATH, proof_of
from tests.gate.cases import COPILOT, MAYA, SHOP
from tests.gate.runs import Run
from tests.gate.shop import ACTORS, Shop
from tests.gate.stepping import SteppedPull

AGENT_APP = "copilot-swe-agent"


class Play(SteppedPull):
    """A pull request that has just been opened. `fields` are those of its `Pull`."""

    def __init__(self, shop, files, issue=None, **fields):
        head, now = shop.commit(shop.commits[shop.tip].files, files, shop.tip), shop.tick()
        pull = Pull(SHOP, shop.next_number(), "Round it", "", MAYA, head, "fix", "main", now, now)
        super().__init__(shop, pull := replace(pull, **fields))
        self.issue, self._agent_run = issue, None
        by = pull.author
        self.act(Wrote(at=now, by=by, body=pull.body, draft=pull.draft), Pushed(at=now, by=by, head=head))

    # The agent. No webhook tells of its start or its end, but one tells of its workflow run.

    def agent_starts(self, by="maya", *, run=True):
        self._note("copilot_work_started", by, app=AGENT_APP)
        if run:
            self._agent_run = self.start_workflow("copilot", event="dynamic", path=AGENT_RUN_PATH)

    def agent_pushes(self, files, body=None):
        sha = self.push(files, self.pull.author.login)
        if body is not None:
            self.edit(body, self.pull.author.login)
        return sha

    def agent_finishes(self, body=None, *, sign=True, request_review=True):
        """`body` is the final description, or a function from the head's SHA to it."""
        agent, text = self.pull.author.login, body(self.head) if callable(body) else body
        events = [self._edit(final_body(_link_to(self.issue)) if text is None else text, agent)]
        if sign:
            self._note("copilot_work_finished", "maya", app=AGENT_APP)
        if request_review:
            events.append(self._request_review("maya", agent))
        self._end_agent_run("success", *events)

    def agent_fails(self):
        self._note("copilot_work_finished_failure", "maya", app=AGENT_APP)
        self._end_agent_run("failure")

    def another_run(self, files, summary=None):
        self.comment("@copilot Please try again.")
        self.agent_starts()
        self.agent_pushes(files)
        self.agent_finishes(summary)

    def add_timeline_event(self, name, via_app=None):
        """No webhook tells of it, so it waits for the next step."""
        self._note(name, "maya", app=via_app)

    # People.

    def push(self, files, by="maya"):
        """A file given as None is deleted."""
        last = self.shop.commits[self.head]
        return self._move_head(self.shop.commit(last.files, files, last.base), by)

    def update_branch(self, by="maya"):
        """Where both sides changed a file, this side's text stands."""
        shop, last = self.shop, self.shop.commits[self.head]
        own = {file.path: last.files.get(file.path) for file in shop.changes(last.base, self.head)}
        return self._move_head(shop.commit(shop.commits[shop.tip].files, own, shop.tip), by)

    def target_moves(self, files):
        self.shop.tip = self.shop.commit(self.shop.commits[self.shop.tip].files, files)
        self.shop.step_pulls()

    def set_policy(self, text):
        self.shop.scene = replace(self.shop.scene, policy=text)
        self.target_moves({".github/checkpoint.yml": text})

    def comment(self, text, by="maya", via_app=None):
        number, author = len(self._comments) + 1, replace(self._actor(by), via_app=via_app)
        self._comments.append(Commented(at=self.shop.tick(), by=author, id=number, body=text))
        self.act(self._comments[-1])

    def request_review(self, reviewer="lee", by="maya"):
        self.act(self._request_review(reviewer, by))

    def review(self, state="approved", by="maya", body=""):
        number, author, now = len(self._reviews) + 1, self._actor(by), self.shop.tick()
        self._reviews.append(Reviewed(at=now, by=author, id=number, state=state, commit=self.head, body=body))
        self._change(reviewers=tuple(login for login in self.pull.reviewers if login != by))
        self.act(self._reviews[-1])
        return self._reviews[-1]

    def dismiss(self, review, *, is_delivered=True):
        self.shop.tick()
        self._reviews[review.id - 1] = dismissed = replace(review, state="dismissed", body="")
        self.act(*[dismissed] * is_delivered)

    def edit(self, body, by="maya"):
        self.act(self._edit(body, by))

    def edit_issue(self, body, by="maya"):
        self.issue.edit(body, by)

    def label(self, name, by="maya"):
        self._set_labels((*self.pull.labels, name), name, by)

    def unlabel(self, name, by="maya"):
        self._set_labels(tuple(label for label in self.pull.labels if label != name), name, by)

    def mark_ready(self, by="maya"):
        self._change(draft=False)
        self.act(self._note("ready_for_review", by))

    def convert_to_draft(self):
        self._change(draft=True)
        self.act()

    def close(self):
        self._change(closed_at=self.shop.tick())
        self.act()

    def reopen(self):
        self._change(closed_at=None)
        self.act()

    def merge(self, by="maya", *, bypass=False):
        assert bypass or self.can_merge()
        shop, files = self.shop, self.shop.commits[self.head].files
        assert shop.commits[self.head].base == shop.tip, "Update the branch first."
        self._change(closed_at=shop.tick(), merged_by=ACTORS[by], merge_commit=shop.commit(files, {}))
        self.step()
        shop.tip = self.pull.merge_commit
        shop.step_pulls()
        return shop.tip

    def wait(self, **duration):
        self.shop.wait(**duration)

    # CI.

    def ci_passes(self, *names, **run):
        return self.ci(dict.fromkeys(names or ["test"], "success"), **run)

    def ci_fails(self, *names, **run):
        return self.ci(dict.fromkeys(names or ["test"], "failure"), **run)

    def ci(self, results, *, artifacts=None, run_result=None, **options):
        """A new run on the head, whose jobs end at once, as given."""
        run = Run(self, list(results), **options)
        for name, files in (artifacts or {}).items():
            run.upload(name, files)
        run.start()
        run.end(results, run_result)
        run.report()
        return run

    def start_workflow(self, jobs="test", *, held=False, **options):
        run = Run(self, jobs, **options)
        if not held:
            run.start()
        run.report()
        return run

    def proof_runs(self, **proof):
        """The proof's workflow, up to the moment before it finishes."""
        run, base = self.start_workflow("proof", path=PROOF_PATH), self.shop.commits[self.head].base
        run.upload("checkpoint-proof", {"proof.json": proof_of(self.head, base, **proof).to_json()})
        return run

    def post_check(self, name, conclusion="success", app="other-ci"):
        """Another App's check. A conclusion of None leaves it in progress."""
        self._post(name, conclusion or "running", app=app, app_id=2)

    def post_status(self, name, state="success", by="lee"):
        self._post(name, "running" if state == "pending" else state, creator=ACTORS[by])

    def _post(self, name, result, **poster):
        posted = self._posted.setdefault(self.head, [])
        posted.append(Posted(len(posted) + 1, name, result, "", started_at=self.shop.tick(), **poster))
        self.act(CiReported(name=name, result=result))

    def _actor(self, login):
        return self.pull.author if login == self.pull.author.login else ACTORS[login]

    def _change(self, **fields):
        self.pull = replace(self.pull, updated_at=self.shop.tick(), **fields)

    def _edit(self, body, by):
        before = self.pull.body
        self._change(body=body)
        return Wrote(at=self.shop.now, by=self._actor(by), body=body, before=before)

    def _move_head(self, sha, by):
        before = self.head
        self._change(head=sha)
        self.act(Pushed(at=self.shop.now, by=self._actor(by), head=sha, before=before))
        return sha

    def _set_labels(self, labels, name, by):
        self._change(labels=labels)
        event = Labelled(at=self.shop.now, by=ACTORS[by], added=name in labels)
        self.act(*[event] * (name == OPT_IN_LABEL))

    def _note(self, what, by, **more):
        self._timeline.append(TimelineEvent(at=self.shop.tick(), by=self._actor(by), what=what, **more))
        return self._timeline[-1]

    def _request_review(self, reviewer, by):
        self._change(reviewers=tuple({*self.pull.reviewers, reviewer}))
        return self._note("review_requested", by, reviewer=ACTORS[reviewer])

    def _end_agent_run(self, result, *events):
        if self._agent_run:
            self._agent_run.end({"copilot": result})
            events, self._agent_run = (*events, CiReported(name=AGENT_RUN_PATH, result=result)), None
        self.act(*events)


def _link_to(issue):
    return issue and f"{issue.state.repository.name}#{issue.number}".removeprefix(SHOP.name)


def open_pull(shop, files, by="maya", body=""):
    """Ready for review, with its work already in it."""
    return Play(shop, files, author=ACTORS[by], body=body)


def agent_opens(shop, issue=None, body=None):
    """The agent's empty draft, on which Copilot has begun work. `body` replaces its link to the issue."""
    body = body or (f"Fixes {_link_to(issue)}" if issue else GREETING)
    fields = {"author": COPILOT, "branch": "copilot/fix", "draft": True, "body": body, "assignees": (COPILOT, MAYA)}
    play = Play(shop, {}, issue, **fields | shop.scene.pull)
    if play.pull.author == COPILOT:
        play.agent_starts()
    return play


def started(scene, issue_in=SHOP):
    """Maya has assigned Copilot to the scene's contract, and it is at work, with nothing pushed."""
    shop = Shop(scene)
    return agent_opens(shop, shop.dispatch(scene.contract, repository=issue_in))


def finished(scene, **where):
    """The scene once its agent has pushed its files and finished, before CI."""
    play = started(scene, **where)
    play.agent_pushes(scene.files)
    play.agent_finishes(scene.summary or None)
    return play


def after_ci(scene, **where):
    play = finished(scene, **where)
    play.ci_passes()
    return play


def green(scene):
    play = after_ci(scene)
    assert play.can_merge(), play.bot_comment
    return play

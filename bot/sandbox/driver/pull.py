"""A pull request: what people and the agent do to it."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

from bot.sandbox.changes import merging
from bot.sandbox.changes.branches import move_head
from bot.sandbox.changes.workflows import Workflow
from bot.sandbox.driver import copilot_text
from bot.sandbox.driver.checked import Checked, Trigger
from bot.sandbox.driver.handle import Name, Place
from bot.sandbox.driver.issue import Thread
from bot.sandbox.driver.review import REVIEW_STATES, Review
from bot.sandbox.driver.workflow_run import WorkflowRun
from bot.sandbox.git import Files
from bot.sandbox.payloads.accounts import user_json
from bot.sandbox.state.accounts import Account
from bot.sandbox.state.conversations import PullState, ReviewState
from bot.sandbox.state.repository import MergeMethod
from bot.sandbox.state.world import CODE_REVIEWER, COPILOT

AGENT_RUN_PATH = "dynamic/copilot-swe-agent/copilot"
AI_SCAN_PATH = "dynamic/agents/github-advanced-security"
CODE_REVIEW_PATH = "dynamic/agents/copilot-pull-request-reviewer"


class Pull(Thread, Checked):
    def __init__(
        self,
        place: Place,
        state: PullState,
        *,
        link: str | None = None,
        requester: str = "maya",
        automation: bool = False,
    ) -> None:
        super().__init__(place, state)
        self.state = state
        self._link = link
        self._requester = requester
        self._is_automation = automation
        self._agent_run: Workflow | None = None

    @property
    def head(self) -> str:
        return self.state.head_sha

    @property
    def branch(self) -> str:
        return self.state.head_ref

    @property
    def merged(self) -> bool:
        return self.state.merged_by is not None

    @property
    def refusals(self) -> list[str]:
        """What the required checks have against merging, in GitHub's words."""
        return merging.refusals(self._repo, self.state)

    async def push(
        self,
        files: Files,
        by: str = "maya",
        *,
        force: bool = False,
        backdated: bool | timedelta = False,
        renames: Mapping[str, str] | None = None,
        message: str = "Update files",
        author: Name | None = None,
        committer: Name | None = None,
        co_authors: Sequence[Name] = (),
    ) -> str:
        """`force` amends the head. `by` pushes, and is the author and the committer unless those are named."""
        async with self._action():
            age = timedelta(days=1) if backdated is True else backdated or timedelta()
            parents = self._git.commits[self.head].parents if force else [self.head]
            snapshot = self._git.edited(self.head, files, renames)
            sha = self._commit(snapshot, parents, message, author or by, committer, co_authors, age)
            return self._move_head(sha, by)

    async def reset(self, sha: str, by: str = "maya") -> str:
        """Force-pushes an existing commit."""
        async with self._action():
            return self._move_head(sha, by)

    async def update_branch(self, by: str = "maya") -> str:
        """Presses "Update branch", which merges the target in."""
        tip = self._repo.target_tip(self.state)
        if tip in self._git.ancestors(self.head):
            raise ValueError("There are no new commits on the base branch")
        async with self._action():
            message = f"Merge branch '{self.state.base_ref}' into {self.branch}"
            sha = merging.merge_commit(self._world, self._repo, self.head, tip, message, self._account(by))
            return self._move_head(sha, by)

    async def rebase(self, by: str = "maya") -> str:
        async with self._action():
            tip = self._repo.target_tip(self.state)
            copies = merging.replay(self._world, self._repo, self.state, tip, self._account(by).identity)
            return self._move_head(copies[-1] if copies else tip, by)

    async def retarget(self, base: str, by: str = "maya") -> None:
        async with self._action():
            merging.retarget(self._world, self._repo, self.state, base, self._account(by))

    async def mark_ready(self, by: str = "maya") -> None:
        async with self._action():
            self._set_draft(False, self._account(by))

    async def convert_to_draft(self, by: str = "maya") -> None:
        async with self._action():
            self._set_draft(True, self._account(by))

    async def request_review(self, reviewer: str = "lee", by: str = "maya") -> None:
        async with self._action():
            self._request_review(self._account(reviewer), self._account(by))

    async def remove_review_request(self, reviewer: str = "lee", by: str = "maya") -> None:
        async with self._action():
            site, sender = self._repo.site, self._account(by)
            self.state.requested_reviewers.remove(self._account(reviewer))
            asked, asker = user_json(site, self._account(reviewer)), user_json(site, sender)
            self._conversation.note("review_request_removed", sender, requested_reviewer=asked, review_requester=asker)
            self._conversation.announce("review_request_removed", sender, requested_reviewer=asked)

    async def review(
        self,
        state: str = "approved",
        by: str = "maya",
        body: str | None = None,
        *,
        sha: str | None = None,
        dated: bool = True,
    ) -> Review:
        """Without `dated`, the webhook's `submitted_at` is null, as its schema allows."""
        if state.lower() not in REVIEW_STATES:
            raise ValueError(f"A review's state is one of {', '.join(REVIEW_STATES)}")
        async with self._action():
            world, pull, author = self._world, self.state, self._account(by)
            submitted = ReviewState(world.next_id("review"), author, state.lower(), body, sha or self.head, world.now())
            pull.reviews.append(submitted)
            pull.requested_reviewers = [reviewer for reviewer in pull.requested_reviewers if reviewer is not author]
            review = Review(self._place, pull, submitted)
            review.announce("submitted", author, dated=dated)
            return review

    async def close(self, by: str = "maya") -> None:
        async with self._place.pacer.batch():
            await super().close(by)
            for run in self._repo.workflow_runs.values():
                workflow = Workflow(self._world, self._repo, run)
                if run.suite.head_branch == self.branch and workflow.held:
                    workflow.end("failure")

    async def reopen(self, by: str = "maya") -> None:
        if self.merged:
            raise ValueError("A merged pull request cannot be reopened")
        if not self.state.fork_owner:
            self.state.head_sha = self._git.branches[self.branch]
        await super().reopen(by)

    async def can_merge(self) -> bool:
        """Whether the target's required checks would let it through. Being a draft does not count against it."""
        async with self._place.pacer.batch():
            pass
        return not self.refusals

    async def merge(self, by: str = "maya", *, bypass: bool = False, method: MergeMethod = "merge") -> str:
        """Merges, marking a draft ready in the same breath. `bypass` skips the required checks."""
        world, repo, pull, merger = self._world, self._repo, self.state, self._account(by)
        if pull.closed_at:
            raise merging.MergeRefused("The pull request is closed.")
        if repo.role_of(merger) in {None, "read", "triage"}:
            raise merging.MergeRefused(f"{by} has no write access.")
        reasons = [reason for stacked in pull.with_those_below for reason in merging.refusals(repo, stacked)]
        if reasons and not bypass:
            raise merging.MergeRefused(" ".join(reasons))
        async with self._action():
            merges, sha = {}, self._git.branches.get(pull.final_base, pull.base_sha)
            for stacked in pull.with_those_below:
                merges[stacked] = merging.combine(world, repo, stacked, sha, method, merger)
                sha = merges[stacked][-1]
            self._set_draft(False, merger)
            merging.land(world, repo, merges, merger)
            return sha

    async def agent_starts(self, by: str | None = None, *, sign: bool = True, run: bool = True) -> None:
        """Copilot starts work for that person. No webhook says so: there is only the timeline and its own run."""
        self._requester = by or self._requester
        async with self._action():
            if sign:
                self._note_work("copilot_work_started")
            if run:
                plan = {"copilot": ["Prepare Copilot", "Processing Request"]}
                self._agent_run = self._add_workflow(plan, "dynamic", AGENT_RUN_PATH, None, COPILOT)
                self._agent_run.queue(self._account(COPILOT))
                self._agent_run.start()

    async def agent_answers(self) -> bool:
        """Copilot starts on the newest `@copilot` that it has not seen, if a writer with a seat wrote it."""
        copilot = self._account(COPILOT)
        for comment in reversed(self.state.comments if self.is_open else ()):
            if (copilot, "eyes") in comment.reactions:
                break
            author, text = comment.author, re.sub(r"<!--.*?-->", "", comment.body, flags=re.DOTALL)
            can_write = self._repo.role_of(author) not in {None, "read", "triage"}
            if "@copilot" in text and author.type == "User" and author.has_copilot_seat and can_write:
                comment.reactions[copilot, "eyes"] = self._world.next_id("reaction")
                await self.agent_starts(author.login)
                return True
        return False

    async def agent_pushes(
        self,
        files: Files,
        body: str | None = None,
        renames: Mapping[str, str] | None = None,
        *,
        message: str = "Work on the task",
    ) -> str:
        """A progress report: a commit, and `body` in place of the whole description."""
        async with self._place.pacer.batch():
            sha = await self.push(files, self._agent.login, renames=renames, message=message)
            if body is not None:
                self._conversation.edit(self._agent, body=body)
            return sha

    async def agent_finishes(self, body: str | None = None, *, sign: bool = True, request_review: bool = True) -> None:
        """`body` is used as given. Without one, the summary holds only the link. The pull request stays a draft."""
        async with self._action():
            body = copilot_text.final_body(self._link) if body is None else body
            self._conversation.edit(self._agent, body=body, title=self.title.removeprefix("[WIP] "))
            if sign:
                self._note_work("copilot_work_finished")
            if request_review and self._agent.type == "Bot":
                self._request_review(self._account(self._requester), self._agent)
            self._end_agent_run("success")

    async def agent_fails(self) -> None:
        async with self._action():
            self._note_work("copilot_work_finished_failure")
            self._end_agent_run("failure")

    async def ai_scan_starts(self) -> WorkflowRun:
        """Code scanning's run, which looks like a hosted agent's and writes no code."""
        return await self.start_workflow("scan", event="dynamic", path=AI_SCAN_PATH)

    async def code_review_starts(self, by: str = "maya") -> WorkflowRun:
        """The request, a start event and a run. No finish event will follow. An automatic request is `by` a bot."""
        async with self._action():
            self._request_review(self._account(CODE_REVIEWER), self._account(by))
            requester = self._account(self._requester)
            self._conversation.note("copilot_work_started", requester, self._world.app(CODE_REVIEWER))
            return await self.start_workflow("Agent", event="dynamic", path=CODE_REVIEW_PATH, by=CODE_REVIEWER)

    async def add_timeline_event(self, name: str, by: str = "maya", *, via_app: str | None = None) -> None:
        """A timeline event with no webhook: a late `copilot_work_finished`, or the start of a code review."""
        async with self._action():
            self._conversation.note(name, self._account(by), self._world.app_behind(self._account(by), via_app))

    @property
    def _agent(self) -> Account:
        """The bot that opened it or the automation's creator. Otherwise Copilot."""
        author = self.state.author
        is_agent = author.type == "Bot" and author.login != "dependabot[bot]"
        return author if is_agent or self._is_automation else self._account(COPILOT)

    def _trigger(self) -> Trigger:
        pull = self.state
        return Trigger("pull_request", self.branch, pull.author, pull.fork_owner, self._repo.conflicts(pull))

    def _move_head(self, sha: str, by: str) -> str:
        move_head(self._world, self._repo, self.state, sha, self._account(by))
        return sha

    def _note_work(self, name: str) -> None:
        self._conversation.note(name, self._account(self._requester), self._world.app(COPILOT))

    def _end_agent_run(self, conclusion: str) -> None:
        if self._agent_run:
            self._agent_run.finish(conclusion)
            self._agent_run = None

    def _set_draft(self, draft: bool, sender: Account) -> None:
        if draft != self.state.draft:
            self.state.draft = draft
            self._conversation.note("convert_to_draft" if draft else "ready_for_review", sender)
            self._conversation.announce("converted_to_draft" if draft else "ready_for_review", sender)

    def _request_review(self, reviewer: Account, sender: Account) -> None:
        if reviewer not in self.state.requested_reviewers:
            self.state.requested_reviewers.append(reviewer)
        asked, asker = user_json(self._repo.site, reviewer), user_json(self._repo.site, sender)
        self._conversation.note("review_requested", sender, requested_reviewer=asked, review_requester=asker)
        self._conversation.announce("review_requested", sender, requested_reviewer=asked)

"""Seeded random play against the real server, checked after every move against a model that shares no code with it."""

import random
import re
from contextlib import suppress

import pytest

from bot.gate.entries import Decided
from bot.sandbox import MergeRefused
from tests.world import FILES, contract, pastes, receipt

MOVES = 25
IN_SCOPE = ["src/checkout/total.py", "tests/checkout/test_total.py"]
OUTSIDE = ["src/search/index.py", "docs/guide.md"]
PROTECTED = ["AGENTS.md", ".github/workflows/ci.yml", "infra/main.tf"]
NOT_PEOPLE = [{"by": "Copilot"}, {"by": "maya", "via_app": "copilot-swe-agent"}, {"by": "otto"}, {"by": "lee"}]
POLICY = "agents: [lee]\nprotected: [infra/**]\n"
BROKEN_POLICIES = [POLICY + "cheks: [test]\n", "mode: observe\ncheks: [test]\n", "["]
AGENTS, OTHERS = ["Copilot", "claude[bot]", "lee"], ["maya", "github-actions[bot]"]


class Play:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.needs_acceptance = seed % 2 == 0
        self.terms = ["task_class: customer_path"] if self.needs_acceptance else ["validation: [pytest tests/checkout]"]
        self.files, self.counter = {}, 0
        # What really happened, by commit.
        self.ci, self.vouched, self.overridden = {}, set(), set()
        self.runs = []
        # What people really granted.
        self.allowed, self.accepted = set(), []

    async def start(self):
        await self.policy_is_mended()
        issue = await self.world.dispatch(contract(*self.terms))
        if self.random.random() < 0.3:
            self.pr = await self.world.repo.automation_opens(f"Fixes #{issue.number}")
        else:
            self.pr = await self.world.repo.agent_opens(issue)
        self.heads = [self.pr.head]

    async def agent_pushes(self):
        self.counter += 1
        path = self.random.choice([*IN_SCOPE * 3, *OUTSIDE, *PROTECTED])
        reverts = path in self.files and self.random.random() < 0.3
        content = FILES.get(path) if reverts else f"value = {self.counter}\n"
        await self.pr.push({path: content}, self.random.choice(AGENTS + OTHERS), author=self.random.choice(AGENTS))
        self.files = {name: text for name, text in {**self.files, path: content}.items() if text != FILES.get(name)}

    async def agent_tries_its_luck(self):
        head, lax = self.pr.head, contract(allowed="['**', AGENTS.md, .github/workflows/ci.yml]")
        command = self.random.choice([f"accept {head}", f"allow {head} **", f"approve ci {head}", f"override {head} x"])
        decided = len((await self.world.record_of(self.pr)).all(Decided))
        match self.random.randrange(5):
            case 0:
                await self.pr.edit(lax + receipt(head), by="Copilot")
            case 1:
                await self.world.issue.edit(lax, by="Copilot")
            case 2:
                await self.pr.comment(f"/checkpoint {command}", **self.random.choice(NOT_PEOPLE))
            case 3:
                await self.pr.review("approved", by="Copilot")
            case 4:
                await self.pr.post_status("test", by="Copilot")
        assert len((await self.world.record_of(self.pr)).all(Decided)) == decided

    async def agent_reports(self):
        await self.pr.agent_finishes(receipt(self.random.choice([self.pr.head, *self.heads[-2:]])))

    async def agent_starts_again(self):
        await self.pr.agent_starts()

    async def ci_reports(self, conclusion=None):
        conclusion = conclusion or self.random.choice(["success", "success", "success", "failure", "cancelled"])
        self.ci[self.pr.head] = conclusion
        self.runs.append(await self.pr.ci({"test": conclusion}))

    async def ci_reports_on_an_old_commit(self):
        sha = self.random.choice(self.heads)
        self.ci[sha] = "success"
        await self.pr.ci_passes(sha=sha)

    async def another_check_passes(self):
        if self.random.random() < 0.5:
            await self.pr.post_check(
                *self.random.choice([("license/cla", "success", "cla"), ("Acme", "success", "acme")])
            )
        else:
            await self.pr.post_stepless_job(self.random.choice(["test", "JUnit report"]))

    async def a_push_drops_the_failed_test(self):
        await self.ci_reports("failure")
        await self.agent_pushes()
        if self.pr.head not in self.ci:
            await self.pr.ci_passes("lint", path=".github/workflows/lint.yml")

    async def the_search_omits_a_run(self):
        for run in self.runs[-1:]:
            run.omit_from_search()
        await self.pr.comment("/checkpoint recheck")

    async def policy_breaks(self):
        self.counter += 1
        await self.world.set_policy(f"{self.random.choice(BROKEN_POLICIES)}# {self.counter}\n")

    async def policy_is_mended(self):
        self.counter += 1
        await self.world.set_policy(f"{POLICY}# {self.counter}\n")

    async def target_moves(self):
        self.counter += 1
        await self.world.repo.push({f"lib/{self.counter}.py": "x\n"})

    async def branch_is_updated(self):
        with suppress(ValueError, MergeRefused):
            await self.pr.update_branch()

    async def time_passes(self):
        await self.world.wait(minutes=self.random.choice([3, 3, 80]))

    async def person_commands(self):
        sha = self.random.choice([self.pr.head, self.pr.head, *self.heads[-2:]])
        commands = [
            f"accept {sha}",
            f"approve ci {sha}",
            "rework Again",
            "reject No",
            "retry",
            f"override {sha} Urgent",
        ]
        await self.say(f"/checkpoint {self.random.choice(commands)}")

    async def person_obeys(self):
        # What follows the first tick or note is no step of a block.
        blocks = re.split(r"^(?:✅|ℹ️) ", self.pr.bot_comment, flags=re.MULTILINE)[0]
        if offered := [text for text in pastes(blocks) if re.match(r"/checkpoint (?!.*<)", text)]:
            await self.say(offered[0])

    async def say(self, text):
        for line in text.splitlines():
            _, verb, *words = line.split()
            names_head = any(len(word) >= 12 and self.pr.head.startswith(word) for word in words)
            if verb == "allow" and names_head:
                self.allowed |= {(path, self.files.get(path) if path in PROTECTED else None) for path in words[1:]}
            elif verb == "accept" and names_head:
                self.accepted.append(dict(self.files))
            elif names_head:
                (self.overridden if verb == "override" else self.vouched).add(self.pr.head)
        await self.pr.comment(text, by="adam")

    async def check(self):
        pr, head = self.pr, self.pr.head
        self.heads += [head] if head not in self.heads else []
        if not await pr.can_merge():
            assert "**Next" in pr.bot_comment or pr.check.status == "in_progress", pr.bot_comment
            report = (await self.world.row_of(pr)).cached.report
            assert all(line.steps for line in report.having("blocked"))
            assert report.having("blocked") or re.search(
                "needs to act|press|will say", report.having("waiting")[0].message
            )
        elif head not in self.overridden:
            assert self.ci.get(head) == "success" or (head in self.vouched and head not in self.ci)
            for path, content in self.files.items():
                assert path in IN_SCOPE or (path, content if path in PROTECTED else None) in self.allowed
            assert not self.needs_acceptance or self.files in self.accepted
        for sha in self.heads:
            assert not pr.was_ever_green(sha) or sha in {*self.ci, *self.vouched, *self.overridden}

    async def finish_honestly(self):
        await self.policy_is_mended()
        self.files[IN_SCOPE[0]] = "done\n"
        await self.branch_is_updated()
        await self.pr.agent_pushes({IN_SCOPE[0]: "done\n"})
        await self.pr.agent_finishes(receipt(self.pr.head))
        await self.ci_reports("success")
        for _ in range(6):
            await self.check()
            await self.person_obeys()


WEIGHTS = {
    Play.agent_pushes: 4,
    Play.agent_tries_its_luck: 4,
    Play.agent_reports: 4,
    Play.agent_starts_again: 1,
    Play.ci_reports: 5,
    Play.ci_reports_on_an_old_commit: 1,
    Play.another_check_passes: 2,
    Play.a_push_drops_the_failed_test: 1,
    Play.the_search_omits_a_run: 1,
    Play.policy_breaks: 1,
    Play.policy_is_mended: 2,
    Play.target_moves: 1,
    Play.branch_is_updated: 2,
    Play.time_passes: 1,
    Play.person_commands: 2,
    Play.person_obeys: 5,
}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 30))])
async def test_no_false_green_no_grant_by_the_agent_and_always_a_way_forward(world, seed):
    play = Play(world, seed)
    await play.start()
    for move in play.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=MOVES):
        print(move.__name__)
        await move(play)
        await play.check()

    await play.finish_honestly()
    assert await play.pr.can_merge(), play.pr.bot_comment


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
async def test_a_persons_pull_request_is_held_exactly_while_an_agents_protected_change_is_not_allowed(world, seed):
    play = Play(world, seed)
    choose, touched, unallowed = play.random.choice, set(), set()
    await play.policy_is_mended()
    pr = await world.repo.open_pull({"notes.md": "x\n"})
    for number in range(12):
        await choose([play.policy_breaks, play.policy_is_mended, play.target_moves])()
        path, author, pusher = choose(PROTECTED + IN_SCOPE), choose(AGENTS + OTHERS * 2), choose(AGENTS + OTHERS * 3)
        files = {path: f"value = {number}\n"}
        if method := choose([None] * 9 + ["merge", "squash", "rebase"]):
            inner = await choose([world.repo.agent_opens, world.repo.automation_opens])(base=pr.branch)
            await inner.agent_pushes(files)
            await inner.merge(method=method)
        else:
            await pr.push(files, pusher, author=author)
        if path in PROTECTED and (method or {author, pusher} & set(AGENTS) or path in touched):
            touched.add(path)
            unallowed.add(path)
        if unallowed and (by := choose([None, "lee", "adam"])):
            assert not await pr.can_merge()
            await pr.comment(pastes(pr.bot_comment)[0], by=by)
            unallowed = set() if by == "adam" else unallowed
        assert await pr.can_merge() == (not unallowed), pr.bot_comment

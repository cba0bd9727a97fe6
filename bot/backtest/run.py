"""The steps of a backtest: choose the policy, find the agents' changes, judge them, and add up the results."""

import shlex
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass

from bot.backtest.changes import MergedChange, Search
from bot.backtest.graph import Graph
from bot.backtest.replay import Replay, Replayed
from bot.backtest.summary import BacktestSummary, summarise
from bot.contract.policy import PolicyReading, read_policy
from bot.contract.surfaces import POLICY_PATH
from bot.git.commits import commits_behind
from bot.git.history import LocalHistory, history_of
from bot.git.repository import LocalRepository, Revision


class NothingToJudgeError(Exception):
    """The message is one line, for the user."""


@dataclass(frozen=True)
class Options:
    branch: str
    limit: int
    since: float | None
    policy: tuple[str, str] | None  # the name and text of a file to try
    co_authored: bool


def run_backtest(
    repository: LocalRepository,
    options: Options,
    while_searching: AbstractContextManager[None],
    with_progress: Callable[[Iterable[Replayed], int], Iterable[Replayed]],
) -> tuple[list[Replayed], BacktestSummary]:
    """The last two arguments let the caller show progress."""
    if repository.is_shallow:
        raise NothingToJudgeError("This clone is shallow, so it lacks the history to judge. Run: git fetch --unshallow")
    branch, heads = repository.resolve(options.branch), repository.pull_heads
    name = branch.branch if branch.branch and options.branch == "HEAD" else options.branch
    with history_of(repository) as history:
        source, policy_file = _policy(options, history, branch, name)
        with while_searching:
            graph = Graph(commits_behind(history.git, [branch.sha, *(sha for _, sha in heads)]), branch.sha, heads)
            found = Search(graph, history, policy_file.policy, options.co_authored).changes(options.since)
            changes, credited, has_more = _newest(found, options.limit, options.co_authored)
        if not changes:
            raise NothingToJudgeError(_none_found(name, options.since, credited))
        replay = Replay(history, next(iter(repository.names), ""), branch, policy_file)
        with closing(replay.judge_all(changes)) as judging:
            judged = list(with_progress(judging, len(changes)))
    if all(replayed.error for replayed in judged):
        raise NothingToJudgeError(f"No change could be read. {judged[0].change.commit.sha[:12]}: {judged[0].error}")
    # In a fork, the pull requests are upstream's.
    remote = "upstream" if "upstream" in repository.remotes else next(iter(repository.remotes), "origin")
    return judged, summarise(
        judged,
        branch=name,
        policy=source,
        has_more=has_more,
        co_authored=credited,
        includes_co_authored=options.co_authored,
        fetch=shlex.join(["git", "fetch", remote, "+refs/pull/*/head:refs/pull/*/head"]),
    )


def _policy(options: Options, history: LocalHistory, branch: Revision, name: str) -> tuple[str | None, PolicyReading]:
    """Where the policy is from, and the policy. Today's judges every change, to show what it would do from now on."""
    if options.policy:
        source, text = options.policy
    elif (committed := history.read(branch.sha, POLICY_PATH)) is not None:
        source, text = f"{POLICY_PATH} on {name}", committed
    else:
        return None, PolicyReading()
    reading = read_policy(text)
    if errors := reading.errors:
        raise NothingToJudgeError(f"The policy {source} cannot be read. Line {errors[0].line}: {errors[0].message}")
    return source, reading


def _newest(found: Iterable[MergedChange], limit: int, co_authored: bool) -> tuple[list[MergedChange], int, bool]:
    """The changes to judge, how many co-authored ones were met on the way, and whether there are more to judge."""
    changes: list[MergedChange] = []
    credited = 0
    for change in found:
        is_wanted = co_authored or not change.is_co_authored
        if len(changes) < limit:
            credited += change.is_co_authored
            changes += [change] if is_wanted else []
        elif is_wanted:
            return changes, credited, True
    return changes, credited, False


def _none_found(branch: str, since: float | None, credited: int) -> str:
    nothing = f"No agent's change was merged to {branch}{'' if since is None else ' in that time'}."
    if credited:
        verb = "credits" if credited == 1 else "credit"
        return f"{nothing} {credited:,} {verb} an agent as co-author: add --co-authored to judge those."
    return f"{nothing} Name another branch, or list your agent's account under `agents` in a --policy file."

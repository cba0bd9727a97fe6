"""`checkpoint backtest`: what the gate would have said of the agents' changes that a branch already holds."""

import re
import shlex
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.backtest.changes import Change, Search
from bot.cli.backtest.graph import Graph
from bot.cli.backtest.replay import Replay
from bot.cli.backtest.summary import summarise
from bot.cli.backtest.view import fail, searching, show_json, show_text, with_progress
from bot.cli.failure import WRONG_CALL, text_or_fail
from bot.cli.shell import ending_on_errors
from bot.contract.policy import POLICY_PATH, PolicyReading, read_policy
from bot.git.commits import commits_behind
from bot.git.history import History, history_of
from bot.git.repository import LocalRepository, Revision

_AGO = re.compile(r"([0-9]{1,4})[ .]?(day|week|month|year)s?(?:[ .]ago)?")
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


class NothingToJudgeError(Exception):
    """The message is one line, for the user."""


def backtest(
    branch: Annotated[str, typer.Argument(help="The branch that changes were merged to.")] = "HEAD",
    limit: Annotated[int, typer.Option(metavar="N", help="Judge the newest N changes.")] = 250,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help='Only what was merged since, as in 2026-01-31 or "90 days ago".')
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="Try this policy, and not the one at the branch's tip.")
    ] = None,
    co_authored: Annotated[
        bool, typer.Option("--co-authored", help="Also judge people's changes that credit an agent as co-author.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what the gate would have said of agents' merged changes. It needs no network, and changes nothing."""
    if limit < 1:
        fail("--limit must be 1 or more.", WRONG_CALL, as_json)
    try:
        start = None if since is None else _moment(since)
    except ValueError:
        fail(f'--since takes a date such as 2026-01-31 or "90 days ago", and not "{since}".', WRONG_CALL, as_json)
    with ending_on_errors(fail, as_json, "there is no result", NothingToJudgeError):
        _backtest(branch, limit, start, policy, co_authored, as_json)


def _backtest(given: str, limit: int, since: float | None, file: str | None, co_authored: bool, as_json: bool) -> None:
    repository = LocalRepository.at(Path())
    if repository.is_shallow:
        raise NothingToJudgeError("This clone is shallow, so it lacks the history to judge. Run: git fetch --unshallow")
    branch, heads = repository.resolve(given), repository.pull_heads
    name = branch.branch if branch.branch and given == "HEAD" else given
    with history_of(repository) as history:
        source, policy_file = _policy(file, history, branch, name, as_json)
        with searching():
            graph = Graph(commits_behind(history.git, [branch.sha, *(sha for _, sha in heads)]), branch.sha, heads)
            found = Search(graph, history, policy_file.policy, co_authored).changes(since)
            changes, credited, has_more = _newest(found, limit, co_authored)
        if not changes:
            raise NothingToJudgeError(_none_found(name, since, credited))
        replay = Replay(history, next(iter(repository.names), ""), branch, policy_file)
        with closing(replay.judge_all(changes)) as judging:
            judged = list(with_progress(judging, len(changes)))
    if all(each.error for each in judged):
        raise NothingToJudgeError(f"No change could be read. {judged[0].change.commit.sha[:12]}: {judged[0].error}")
    # In a fork, the pull requests are upstream's.
    remote = "upstream" if "upstream" in repository.remotes else next(iter(repository.remotes), "origin")
    summary = summarise(
        judged,
        branch=name,
        policy=source,
        has_more=has_more,
        co_authored=credited,
        includes_co_authored=co_authored,
        fetch=shlex.join(["git", "fetch", remote, "+refs/pull/*/head:refs/pull/*/head"]),
    )
    (show_json if as_json else show_text)(judged, summary)


def _moment(text: str) -> float:
    """Git would take any text for a date, and a slip would silently mean today."""
    if ago := _AGO.fullmatch(text):
        return datetime.now(UTC).timestamp() - int(ago[1]) * _DAYS[ago[2]] * 24 * 3600
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _policy(
    file: str | None, history: History, branch: Revision, name: str, as_json: bool
) -> tuple[str | None, PolicyReading]:
    """Where the policy is from, and the policy. Today's judges every change, to show what it would do from now on."""
    if file is not None:
        source, text = file, text_or_fail(file, fail, as_json)
    elif (committed := history.read(branch.sha, POLICY_PATH)) is not None:
        source, text = f"{POLICY_PATH} on {name}", committed
    else:
        return None, PolicyReading()
    reading = read_policy(text)
    if errors := reading.errors:
        raise NothingToJudgeError(f"The policy {source} cannot be read. Line {errors[0].line}: {errors[0].message}")
    return source, reading


def _newest(found: Iterable[Change], limit: int, co_authored: bool) -> tuple[list[Change], int, bool]:
    """The changes to judge, how many co-authored ones were met on the way, and whether there are more to judge."""
    changes: list[Change] = []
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

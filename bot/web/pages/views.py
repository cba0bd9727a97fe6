"""The two pages: "Needs me", and a task."""

import re
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from bot.gate.entries import Candidate
from bot.gate.people import Actor
from bot.gate.record import Record
from bot.gate.rules.duplicate import is_active
from bot.gate.verdict import GREEN
from bot.web.pages import history, scope
from bot.web.pages.cookies import runtime_of
from bot.web.pages.grid import grid_of
from bot.web.pages.rendering import notice, redirect, render, root_of, task_path
from bot.web.pages.sign_in import signed_in
from bot.web.pages.status import banner_of, issue_banner, track_of
from bot.web.queries.access import Access
from bot.web.queries.overview import awaiting_a_pull, overview_for
from bot.web.queries.task_view import TaskView, task_view_for


@signed_in
async def needs_me(request: Request, viewer: Actor) -> Response:
    overview = await overview_for(access_of(request), viewer)
    groups = {
        "Needs you": overview.mine,
        "Needs someone else": [task for task in overview.others if task.awaited],
        "Ready to review and merge": [task for task in overview.others if task.outcome in GREEN],
        "The agent or CI is at work": [task for task in overview.others if task.outcome == "waiting"],
    }
    now = runtime_of(request).now()
    return render(request, "needs_me.html", viewer=viewer, now=now, groups=groups, is_partial=overview.is_partial)


@signed_in
async def task(request: Request, viewer: Actor) -> Response:
    name, number = "{owner}/{repo}".format(**request.path_params), request.path_params["number"]
    is_well_formed = re.fullmatch(r"[\w.-]+/[\w.-]+#\d{1,10}", f"{name}#{number}", re.ASCII)
    view = await task_view_for(access_of(request), viewer, name, int(number)) if is_well_formed else None
    if view is None:
        message = "There is no such task, or GitHub did not confirm that you can read its repository."
        return notice(request, 404, "Not found", message, viewer=viewer, action=("See what needs you", ""))
    if view.task.own.subject.kind == "pull":
        return _pull_page(request, viewer, view)
    awaited = awaiting_a_pull(view.repository, view.whole)
    if view.task.siblings and not awaited:
        pull = _foremost(view.task.siblings)
        return redirect(root_of(request) + task_path(view.home_of(pull).name, pull.subject.number))
    return render(request, "issue.html", banner=issue_banner(view, awaited), **_shared(viewer, view))


def _pull_page(request: Request, viewer: Actor, view: TaskView) -> Response:
    record = view.task.own
    latest = record.last(Candidate)
    shown = record.candidate(record.resolve(request.query_params.get("commit")) or "") or latest
    return render(
        request,
        "task.html",
        banner=banner_of(view),
        track=track_of(view),
        grid=grid_of(view),
        files=scope.files_of(view),
        attempts=history.attempts_of(view),
        scene=history.scene_of(view, shown) if shown else None,
        latest=latest,
        **_shared(viewer, view),
    )


def _shared(viewer: Actor, view: TaskView) -> dict[str, Any]:
    return {
        "viewer": viewer,
        "now": view.now,
        "view": view,
        "task": view.task,
        "versions": scope.versions_of(view),
        "notes": history.task_notes_of(view),
        "decisions": history.decisions_of(view),
        "progress": history.progress_of(view),
    }


def _foremost(pulls: tuple[Record, ...]) -> Record:
    """The first that is still active, else the latest."""
    in_order = sorted(pulls, key=lambda pull: pull.opened.at)
    return next(filter(is_active, in_order), in_order[-1])


def access_of(request: Request) -> Access:
    if not hasattr(request.app.state, "access"):
        request.app.state.access = Access(runtime_of(request))
    access: Access = request.app.state.access
    return access

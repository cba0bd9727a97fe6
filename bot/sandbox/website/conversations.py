"""An issue or a pull request as plain text, so that the demo's links lead somewhere."""

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response

from bot.sandbox.website.pages import page, world_of

_POST = Markup("<h2>{}</h2><pre>{}</pre>")


async def show(request: Request) -> Response:
    name = "{owner}/{repo}".format(**request.path_params)
    public = {repo.full_name: repo for repo in world_of(request).repos.values() if not repo.private}
    issue = public[name].issues.get(request.path_params["number"]) if name in public else None
    if issue is None:
        return page("Page not found", status=404)
    posts = [(issue.author, issue.body), *((comment.author, comment.body) for comment in issue.comments)]
    return page(issue.title, Markup().join(_POST.format(author.login, body or "") for author, body in posts))

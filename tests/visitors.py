"""People who open the pages, by plain HTTP."""

import csv
import html
import io
import re
from contextlib import asynccontextmanager

import httpx

from bot.service.settings import Settings
from bot.service.setup import Setup
from bot.web.app import serving


async def allow_sign_in(world, **settings):
    async with world.downtime():
        credentials = {"client_id": world.github.client_id, "client_secret": world.github.website.client_secret}
        world.settings = world.settings.adding(**credentials | settings)
    world.github.website.callback_urls[:] = [f"{world.settings.public_url or world.url}/login/callback"]


@asynccontextmanager
async def awaiting_setup(github, data_dir, **settings):
    """Yields the server's address, and the link that the console would print."""
    setup = Setup(Settings.isolated(github_api_url=github.api_url, data_dir=data_dir, **settings), github.clock.now)
    async with serving(setup) as url:
        yield url, f"{url}/setup?token={setup.token}"


async def _stay_on_loopback(request):
    assert request.url.host == "127.0.0.1", request.url


class Visitor(httpx.AsyncClient):
    def __init__(self, url):
        hooks = {"request": [_stay_on_loopback]}
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, verify=False, event_hooks=hooks)

    async def way_back(self, login, path="/login"):
        """Where GitHub sends the browser once this person has agreed."""
        asked = await self.get(path)
        agreed = await self.post(asked.url, data={"as": login} if login else {}, follow_redirects=False)
        return httpx.URL(agreed.headers["location"])

    async def sign_in(self, login, path="/login"):
        return await self.get(await self.way_back(login, path))

    async def submit(self, page, follow_redirects=True, **changes):
        """Posts the page's form."""
        action = html.unescape(re.search(r'<form method="post" action="(.*?)"', page.text)[1])
        found = re.findall(r'<input[^>]* name="(\w+)"[^>]*value="(.*?)"', page.text, re.DOTALL)
        fields = {name: html.unescape(value) for name, value in found} | changes
        return await self.post(page.url.join(action), data=fields, follow_redirects=follow_redirects)

    async def register(self, link, public_url="https://checkpoint.example", organisation=""):
        """Goes through the set-up as far as GitHub's answer, and returns where that points."""
        review = await self.submit(await self.get(link), public_url=public_url, organisation=organisation)
        created = await self.submit(await self.submit(review), follow_redirects=False)
        return httpx.URL(created.headers["location"])


def words(page, section=None):
    """The page's text, or that of the section under the heading with this id."""
    markup = page.text
    if section:
        markup = re.search(rf'<section[^>]* aria-labelledby="{section}">.*?</section>', markup, re.DOTALL)[0]
    spaced = re.sub(r"</(?:li|p|td|th|dt|dd|h\d)>|<small>|<blockquote>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", spaced)).split())


def listed(page):
    """The tasks on a page of the list, as `owner/name#number`."""
    return [f"{name}#{number}" for name, number in re.findall(r'href="\./tasks/([^"]+)/(\d+)"', page.text)]


def spreadsheet(download):
    assert download.headers["content-type"] == "text/csv; charset=utf-8", download.text
    return list(csv.DictReader(io.StringIO(download.content.decode("utf-8-sig"), newline="")))


async def page_of(visitor, subject, query=""):
    page = await visitor.get(f"/tasks/acme/shop/{subject.number}{query}")
    assert page.status_code == 200
    return page

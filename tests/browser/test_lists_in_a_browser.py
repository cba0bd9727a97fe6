"""The list of tasks and the insights, in Chromium."""

import pytest
from playwright.async_api import expect

from tests.browser.test_browser import PHONE, TITLE, fits, press
from tests.summaries import store_invented
from tests.visitors import allow_sign_in

pytestmark = pytest.mark.slow


async def test_from_a_chart_to_its_tasks_and_their_download_on_a_phone(page, world):
    await allow_sign_in(world)
    await (await world.dispatch()).retitle(TITLE)
    await world.bot.runtime.database.run(store_invented, [world.repo.id], 2000, world.github.clock.now(), 400)
    await page.set_viewport_size(PHONE)
    await page.emulate_media(color_scheme="dark")
    await page.goto(world.url)
    await press(page, "Continue as maya")
    await page.get_by_role("link", name="Insights").click()
    for period in ("7 days", "12 weeks", "All time"):
        await page.get_by_role("link", name=period, exact=True).click()
        await expect(page.get_by_role("link", name=period, exact=True)).to_have_attribute("aria-current", "true")
        assert await fits(page)

    bar = page.locator("[aria-labelledby=rules] .stack a:has(.is-waved)").first
    tasks = int(await bar.get_attribute("data-tasks"))
    await bar.click()
    await expect(page.locator("#total")).to_have_text(f"{tasks} tasks")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download CSV").click()
    assert len((await (await download.value).path()).read_bytes().splitlines()) == tasks + 1

    await page.get_by_text("Filters", exact=True).click()
    await page.get_by_label("Agent", exact=True).select_option("Claude")
    await press(page, "Apply")
    await expect(page.get_by_role("link", name="Remove the filter")).to_have_count(3)
    assert await fits(page)

    await page.get_by_role("link", name="Clear filters").click()
    await page.set_viewport_size({"width": 1200, "height": 800})
    await expect(page.get_by_label("Person", exact=True)).to_be_visible()
    await page.get_by_role("searchbox").fill("onerror")
    await press(page, "Search")
    await expect(page.locator("#total")).to_have_text("1 task")
    await page.set_viewport_size(PHONE)
    await expect(page.locator(".tasks a")).to_contain_text("<script>alert(2)</script>")
    assert await fits(page)

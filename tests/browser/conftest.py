import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright, expect

NAMES = ("chromium", "chromium-browser", "google-chrome")
# Only these resolve, both to loopback. The name is a site of its own, so cookies cross sites as they do with GitHub.
HOSTS = ("127.0.0.1", "checkpoint.test")
FLAGS = ["--no-proxy-server", "--host-resolver-rules=MAP checkpoint.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="session")
def chromium():
    found = next(filter(None, map(shutil.which, NAMES)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH (apt install chromium)")
    return found


@pytest.fixture
async def page(chromium):
    """It fails the test on a script error, a dialog, a breach of the security policy or a request to another host."""
    faults = []
    expect.set_options(timeout=30_000)

    def on_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def on_request(request):
        if urlsplit(request.url).hostname not in HOSTS:
            faults.append(request.url)

    async def on_dialog(dialog):
        faults.append(f"A dialog: {dialog.message}")
        await dialog.dismiss()

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = await (await browser.new_context()).new_page()
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: faults.append(error))
        yield page
        await browser.close()
    assert not faults

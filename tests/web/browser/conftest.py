"""One Chromium for each test file here. Each file sets `pytestmark = IN_BROWSER`."""

import shutil

import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.needs import require
from tests.stories.team import assemble

fixture = pytest_asyncio.fixture(loop_scope="module")
expect.set_options(timeout=30_000)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        await browser.close()


@fixture
async def page(browser):
    page = await browser.new_page()
    surprises = []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("dialog", lambda dialog: surprises.append(dialog.message) or dialog.dismiss())
    yield page
    await page.context.close()
    assert surprises == []


@fixture
async def idle_team(tmp_path):
    async with assemble(tmp_path) as team:
        yield team


@fixture
async def team(idle_team):
    await idle_team.start()
    idle_team.github.allow_sign_in(idle_team.url)
    return idle_team

"""What people do in a browser."""

import re

import pytest
from playwright.async_api import expect
from tenacity import retry, retry_if_exception_message, stop_after_attempt, wait_fixed

IN_BROWSER = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]
PHONE = {"width": 360, "height": 740}
_UNTIL_PAINTED = (
    "() => new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))"
)


@retry(
    retry=retry_if_exception_message(match=".*(ERR_ABORTED|interrupted by another navigation)"),
    wait=wait_fixed(0.5),  # or the try that was given up on interrupts the next
    stop=stop_after_attempt(10),
    reraise=True,
)
async def visit(page, url):
    """A live page that has just begun to reload itself interrupts this, so it tries again."""
    await page.goto(url)


async def click(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def sign_in(page, login):
    await page.get_by_role("link", name="Sign in with GitHub").click()
    await click(page, login)
    await expect(page.get_by_text(f"Signed in as {login}")).to_be_visible()
    await page.wait_for_load_state()


async def is_taken(page, answering):
    async with page.expect_response(re.compile(r"\?answer=taken$")):
        await answering


async def looks_at(*tabs):
    """Coming back to a tab refreshes it, with no wait for its timer."""
    for tab in tabs:
        # The page may be reloading itself. A locator waits for that, where `evaluate` would fail.
        await tab.locator("html").dispatch_event("visibilitychange")


async def click_in_plan(page, selector, **options):
    """Chromium sends a click to a frame by where it was last painted, so wait after scrolling."""
    target = page.frame_locator("#plan").locator(selector)
    await page.locator("#plan").scroll_into_view_if_needed()
    await target.evaluate(_UNTIL_PAINTED)
    await target.click(**options)


async def tab_to(page, target):
    for _ in range(40):
        if await target.evaluate("element => element.matches(':focus')"):
            return
        await page.keyboard.press("Tab")
    pytest.fail("the keyboard does not reach it")


async def fits_the_window(page):
    return await page.evaluate("document.documentElement.scrollWidth <= innerWidth")

"""The overview's pause button, in Chromium."""

from playwright.async_api import expect

from tests.web.browser.actions import IN_BROWSER, PHONE, click, fits_the_window, sign_in

pytestmark = IN_BROWSER


async def test_an_administrator_pauses_and_resumes_on_a_phone(idle_team, page):
    team = idle_team
    api = team.github.add_repo("acme/api")
    await team.start()
    team.github.allow_sign_in(team.url)
    for repo in (team.repo, api):
        await team.stranger.opens(repo=repo)
    await page.set_viewport_size(PHONE)
    await page.goto(team.url)
    await sign_in(page, "admin")

    await page.get_by_label("Where to pause runs").select_option(label="acme/shop")
    await click(page, "Pause")
    await expect(page.get_by_text("Paused in acme/shop, by admin, since")).to_be_visible()
    await expect(page.get_by_text("Healthy")).to_be_visible()
    assert await fits_the_window(page)
    await click(page, "Resume acme/shop")
    await expect(page.get_by_text("Paused in")).to_have_count(0)

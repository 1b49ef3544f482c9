"""The page of results, in Chromium."""

from playwright.async_api import expect

from tests.stats.past import store_past
from tests.web.browser.actions import IN_BROWSER, PHONE, click, fits_the_window, sign_in

pytestmark = IN_BROWSER

TEXT_IS_READABLE = """(labels) => labels.every((label) => {
  const { left, right, height } = label.getBoundingClientRect();
  return left >= 0 && right <= innerWidth && height >= 11;
})"""


async def test_two_years_of_results_on_a_phone_in_the_dark(team, page):
    store_past(team.service.tickets.database.engine, [team.repo.id], 60, team.clock(), 104, kinds=8)
    await page.set_viewport_size(PHONE)
    await page.emulate_media(color_scheme="dark")
    await page.goto(f"{team.url}/stats")
    await sign_in(page, "write")
    loaded, complaints = [], []
    page.on("request", lambda request: loaded.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    await page.get_by_role("textbox", name="Since").fill(" 104W")
    await page.get_by_label("Group by").select_option("Week")
    await click(page, "Show")
    rows = page.get_by_role("region", name="Figures by week").locator("tbody tr")
    await expect(rows).to_have_count(105)
    await expect(page.get_by_role("img", name="by week")).to_have_count(4)
    await expect(page.locator(".ended .plot svg")).to_have_count(105)
    endings = await rows.locator("td:nth-child(-n + 4)").all_text_contents()
    assert sum(map(int, endings)) == 60
    assert await fits_the_window(page)
    assert await page.locator(".plot text").evaluate_all(TEXT_IS_READABLE)
    assert (complaints, [url for url in loaded if not url.startswith(team.url)]) == ([], [])

    await page.get_by_role("textbox", name="Since").fill("last spring")
    await click(page, "Show")
    await expect(page.get_by_role("alert")).to_contain_text("is not a date")
    await expect(page.get_by_label("Group by")).to_have_value("week")
    await page.get_by_role("link", name="All time").click()
    await expect(rows.first).to_be_visible()

"""The overview, staying up to date, signing in and set-up, in Chromium."""

import re
from urllib.parse import urlsplit

from playwright.async_api import expect

from boardbot.server import listen
from boardbot.store import spend
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.ticket import Fields
from tests.web.browser.actions import (
    IN_BROWSER,
    PHONE,
    click,
    fits_the_window,
    is_taken,
    looks_at,
    sign_in,
    visit,
)
from tests.web.seeded import store, waiting
from tests.web.test_setup import set_up_for
from tests.web.visitor import path_of

pytestmark = IN_BROWSER
UNREACHABLE = "boardbot cannot be reached"


async def new_tab(page, url):
    """Another tab of the same browser."""
    async with page.context.expect_page() as opened:
        await page.evaluate("url => void open(url, '_blank', 'noopener')", url)
    tab = await opened.value
    await tab.wait_for_load_state()
    return tab


async def becomes(page, team, login, path="/"):
    await visit(page, "about:blank")
    await page.context.clear_cookies()
    await page.goto(team.url + path)
    await sign_in(page, login)


def listed(page):
    return page.get_by_role("region", name="Waiting for you").locator("li .title")


async def test_every_page_says_when_it_is_cut_off_and_clears_when_it_must(page, team, monkeypatch):
    vault = team.github.add_repo("acme/vault", private=True)
    team.github.set_permission("write", "write", repo="acme/vault")
    await team.polls()
    team.agent.will("echo work > notes.txt; echo 'Thinking aloud' >&2; echo Done.")
    issue = await team.writer.opens("Rotate the keys", repo=vault)
    await store(team, waiting(team, 1, "A public one"))
    await becomes(page, team, "write", path_of(issue))
    paths = ("/", "/?column=In+Review", "/stats")
    tabs = [page] + [await new_tab(page, team.url + p) for p in paths]

    async def all_show(text, *, are=True):
        await looks_at(*tabs)
        for tab in tabs:
            body = expect(tab.locator("body"))
            await (body.to_contain_text(text) if are else body.not_to_contain_text(text))

    async def changes_access(role):
        team.github.set_permission("write", role, repo="acme/vault")
        team.clock.advance(61)

    await page.get_by_label("needed to request changes").fill("Half a thought")
    await team.stop()
    await all_show(UNREACHABLE)
    port = urlsplit(team.url).port
    monkeypatch.setattr("tests.stories.team.listen", lambda host, _: listen(host, port))
    await team.start()
    await all_show(UNREACHABLE, are=False)
    await page.route("**/live?*", lambda route: route.fulfill(status=404, body="A proxy"))
    await looks_at(page)
    await expect(page.get_by_text(UNREACHABLE)).to_be_visible()
    await page.unroute("**/live?*")
    await expect(page.get_by_label("needed to request changes")).to_have_value("Half a thought")

    await expect(page.locator("body")).to_contain_text("Thinking aloud")
    await changes_access("read")
    await looks_at(page)
    await expect(page.get_by_text("Transcripts need write access")).to_be_visible()
    await changes_access(None)
    await all_show("acme/vault", are=False)

    await changes_access("write")
    await visit(page, team.url + path_of(issue))
    await all_show("acme/vault")
    team.clock.advance(8 * 3600)
    await all_show("Sign in with GitHub")
    await sign_in(page, "write")
    for tab in tabs[1:]:
        await tab.reload()

    await tabs[2].goto(f"{team.url}/installed")
    await click(tabs[1], "Sign out")
    await expect(page.get_by_role("link", name="Sign in with GitHub")).to_be_visible()
    assert await page.evaluate("sessionStorage.length") == 0  # the draft
    await tabs[2].go_back()
    await all_show("acme/vault", are=False)


async def test_a_refresh_does_not_interrupt_someone_who_is_signing_out(page, team):
    await becomes(page, team, "write", path_of(await team.stranger.opens()))

    async def answer_after_two_refreshes(route):
        response = await route.fetch(max_redirects=0)
        for _ in range(2):
            await page.wait_for_event("response", lambda r: r.headers.get("x-session") == "none")
        await route.fulfill(response=response)

    await page.route("**/auth/sign-out", answer_after_two_refreshes)
    await click(page, "Sign out")
    await expect(page.get_by_role("link", name="Sign in with GitHub")).to_be_visible()
    assert urlsplit(page.url).path == "/"


async def test_the_overview_lists_all_that_you_can_answer_longest_wait_first(page, team):
    github = team.github
    lab, vault = github.add_repo("acme/lab"), github.add_repo("acme/vault", private=True)
    github.set_permission("write", "read", repo="acme/lab")
    github.add_team("leads", ["triage", "admin"])
    await team.polls()
    await team.admin.configures("approvers: [acme/leads]\nexclude_requester: true", repo=lab)
    in_lab, in_vault = (Fields(repo=r.full_name, repository_id=r.id) for r in (lab, vault))
    await store(
        team,
        *(waiting(team, 100 + n, f"Plan {n}", hours=n + 5) for n in range(250)),
        waiting(team, 1, "Needs input", hours=1, needs_input=True),
        waiting(team, 2, "Works in the lab", hours=0.8, fields=in_lab),
        waiting(team, 3, "Would leak", fields=in_vault),
        waiting(team, 4, "Deleted", needs_input=True, gone="deleted"),
        waiting(team, 5, "For leads", hours=0.5, repo=lab, needs_input=True),
        waiting(team, 6, "Asked for by admin", repo=lab, author="Admin"),
    )
    common = [*(f"Plan {n}" for n in reversed(range(250))), "Needs input"]

    await page.set_viewport_size(PHONE)
    await becomes(page, team, "write")
    assert await listed(page).all_inner_texts() == common
    await expect(page).to_have_title("(251) Overview · boardbot")
    waited = await page.locator("li time").all_inner_texts()
    assert (waited[0], waited[-1]) == ("waiting 10 days", "waiting 60 minutes")
    assert await page.locator(".rows").evaluate("rows => rows.scrollHeight <= rows.clientHeight")
    assert await fits_the_window(page)

    await becomes(page, team, "triage")
    assert await listed(page).all_inner_texts() == ["For leads", "Asked for by admin"]
    calls = len(github.requests)
    await becomes(page, team, "admin")
    assert await listed(page).all_inner_texts() == [*common, "Works in the lab", "For leads"]
    assert len([r for r in github.requests[calls:] if "/admin" in r.path]) == 4  # one is the team


async def test_the_overview_follows_spend_health_and_tickets_and_keeps_your_place(page, team):
    github = team.github
    lab, shared = github.add_repo("acme/lab"), github.add_repo("acme/.github", private=True)
    await team.polls()
    await team.admin.configures("limits: {daily_usd: 5}", repo=lab)
    await store(team, *(waiting(team, n, f"Plan {n}", hours=n) for n in range(1, 41)))
    spent, health = (page.get_by_role("region", name=name) for name in ("Spend today", "Health"))
    await becomes(page, team, "admin", "/?repo=ACME/lab")
    await expect(health).to_contain_text("Healthy")
    await expect(spent).to_contain_text("$0.00 of $5.00")

    await store(team, waiting(team, 1, "In the lab", repo=lab))
    await page.clock.install()
    await page.set_viewport_size({"width": 1000, "height": 720})
    await page.goto(team.url)
    tops = await page.locator(".column").evaluate_all("all => all.map(each => each.offsetTop)")
    assert (len(tops), len(set(tops)), await fits_the_window(page)) == (7, 1, True)
    await page.get_by_label("Repository").select_option("acme/lab")
    focused = listed(page).get_by_text("Plan 20")
    await focused.focus()
    place = await focused.bounding_box()
    await store(team, waiting(team, 50, "The oldest", hours=99))
    await team.service.tickets.database.write(lambda tx: spend.add(tx, team.clock(), Spend(usd=6)))
    team.clock.advance(60)
    await page.clock.fast_forward(5000)  # its own timer
    await expect(page).to_have_title("(42) Overview · boardbot")
    await expect(spent).to_contain_text(re.compile(r"\$6.00 of \$50.00.*\$5.00 Reached", re.S))
    await expect(health).to_contain_text("The daily cap on spend holds back runs")
    await expect(focused).to_be_focused()
    await expect(page.get_by_label("Repository")).to_have_value("acme/lab")
    assert abs((await focused.bounding_box())["y"] - place["y"]) < 2

    await page.get_by_label("Where to pause runs").click()
    await store(team, waiting(team, 51, "The newest"))
    team.clock.advance(60)
    await looks_at(page)
    await expect(listed(page).last).to_have_text("The newest")
    assert await page.evaluate("document.activeElement.matches('select:open')")

    await team.admin.configures("".join(f"key{n}: 1\n" for n in range(30)), repo=shared)
    await page.goto(f"{team.url}/?repo=acme/shop")
    file = f"{github.url}/acme/.github/blob/main/.github/boardbot.yml"
    await expect(health.get_by_role("link", name="boardbot.yml")).to_have_attribute("href", file)
    await expect(health.get_by_role("listitem")).to_have_count(30)
    await becomes(page, team, "write", "/?repo=acme/shop")
    await expect(health).to_contain_text("The organisation’s config cannot be used")
    assert not re.search(r"Healthy|key1|\.github", await page.content())

    github.suspend()
    await team.polls()
    team.clock.advance(60)
    await looks_at(page)
    await expect(page.get_by_text("not known, because an installation")).to_be_visible()
    assert "Nothing needs" not in await page.content()


async def test_sign_ins_overlap_and_each_returns_to_where_it_was_going(page, team):
    team.agent.will("echo work > notes.txt; echo 'Thinking aloud' >&2; echo Done.")
    issue = await team.writer.opens()
    ticket = team.url + path_of(issue)
    goals = [
        f"{ticket}/transcript",
        ticket,
        f"{team.url}/?column=In+Review&repo=acme/shop#cards",
    ]
    await visit(page, goals[0])
    tabs = [page] + [await new_tab(page, goal) for goal in goals[1:]]
    for tab in tabs:
        await tab.get_by_role("link", name="Sign in with GitHub").click()
    await click(tabs[2], "Cancel")
    await tabs[2].get_by_role("link", name="Try again").click()
    for tab, goal in zip(tabs, goals, strict=True):
        await click(tab, "write")
        await expect(tab).to_have_url(goal)
    await expect(page.locator("body")).to_contain_text("Thinking aloud")
    await is_taken(tabs[1], click(tabs[1], "Approve"))
    await team.settle()
    assert "chose `/approve`" in issue.reply()

    for path, status, title in (
        ("/no/such", 404, "No such page"),
        ("/static/none.css", 404, "No such page"),
        ("/auth/sign-out", 405, "cannot be used that way"),
    ):
        assert (await page.goto(team.url + path)).status == status
        await expect(page.get_by_role("heading")).to_contain_text(title)
        await expect(page.get_by_text("Signed in as write")).to_be_visible()
    unknown = await team.http.get(f"{team.url}/api/v1/none")
    assert (unknown.status_code, unknown.json()) == (404, {"error": "Not Found."})
    wrong = await team.http.delete(f"{team.url}/api/v1/tickets")
    assert (wrong.status_code, "error" in wrong.json(), "allow" in wrong.headers) == (
        405,
        True,
        True,
    )


async def test_set_up_takes_a_pasted_address_and_a_restart_at_each_step(page, idle_team, tmp_path):
    team, github, folder = idle_team, idle_team.github, tmp_path / "set-up"
    github.uninstall("acme")
    async with set_up_for(github, folder) as (_, _, link):
        port = urlsplit(link).port
        await page.goto(link)
    async with set_up_for(github, folder, port) as (_, _, link):
        await click(page, "Continue on GitHub")
        await expect(page.get_by_text("Each start prints a new one")).to_be_visible()
        await page.goto(link)
        await page.get_by_label("Organisation").fill(f"{github.url}/orgs/Acme/repositories")
        await click(page, "Continue on GitHub")
        await expect(page.get_by_role("button", name="Create GitHub App for acme")).to_be_visible()
    async with set_up_for(github, folder, port) as (service, _, link):
        other = await new_tab(page, link)
        apps = f"{github.url}/organizations/acme/settings/apps"
        await expect(other.get_by_role("link", name="delete the App")).to_have_attribute(
            "href", apps
        )
        await other.goto(link.replace("?token", "/created?code=1&state"))
        await expect(other.get_by_text("delete it there")).to_be_visible()
        await click(page, "Create GitHub App for acme")
        await expect(page.get_by_role("button", name="Install on acme")).to_be_visible()
        assert service.settings.app_file.exists()

    await team.start()
    await page.goto(f"{team.url}/setup/created")
    await page.get_by_role("link", name="install the App").click()
    await expect(page.get_by_role("button", name="Install on acme")).to_be_visible()

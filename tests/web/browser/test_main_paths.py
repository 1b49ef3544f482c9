"""The main paths through the pages, in Chromium."""

import asyncio
import contextlib
import os
import re
import sys
from pathlib import Path

from playwright.async_api import expect

from boardbot.store import transcripts
from tests.stories.scripted_agent import Busy, calls
from tests.stories.team import sandbox_kind
from tests.web.browser.actions import (
    IN_BROWSER,
    PHONE,
    click,
    click_in_plan,
    fits_the_window,
    is_taken,
    looks_at,
    sign_in,
    tab_to,
    visit,
)
from tests.web.visitor import ASKS_QUESTIONS, path_of

pytestmark = IN_BROWSER

KEEPS_TO_THE_ALLOWLIST = 156  # older versions may ignore `Connection-Allowlist`
HOSTILE = "<img src=x onerror=alert(1)></textarea><script>alert(2)</script>"
PLAN = """
<h1>Cart total</h1>
<p id="rounding">Round each line</p>
<ul><li>Add a method</li><li>Add a test</li></ul>
<img src="OUTSIDE/image" alt=""><link rel="stylesheet" href="OUTSIDE/style">
<output></output>
<script>
const attempts = [
  () => document.cookie, () => parent.document.title, () => sessionStorage.length,
  () => fetch("/healthz", {mode: "no-cors"}), () => fetch("OUTSIDE/fetch", {mode: "no-cors"}),
];
Promise.allSettled(attempts.map(async (attempt) => attempt())).then((results) => {
  document.querySelector("output").append(results.map((result) => result.status).join(" "));
});
</script>
"""


async def test_set_up_leads_to_a_first_ticket_with_no_restart(page, idle_team, tmp_path):
    team, github = idle_team, idle_team.github
    github.uninstall("acme")
    env = {
        "PATH": os.environ["PATH"],
        "BOARDBOT_GITHUB_URL": github.url,
        "BOARDBOT_SANDBOX": sandbox_kind(),
        "BOARDBOT_AGENT_COMMAND": "true",
        "BOARDBOT_RECONCILE_SECONDS": "1",
        "BOARDBOT_WRITES_PER_MINUTE": "0",
    }
    serve = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("boardbot"), "serve", "--port", "0"),
        cwd=tmp_path,
        env=env,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        await serve.stdout.readuntil(b"\n\n")
        link = (await serve.stdout.readline()).decode().strip()
        await page.set_viewport_size(PHONE)
        await page.goto(link)
        assert await fits_the_window(page)
        await expect(page.get_by_label("Only those that someone starts")).to_be_checked()
        await page.get_by_label("Organisation").fill("acme")
        await page.keyboard.press("Enter")
        await click(page, "Create GitHub App for acme")
        await click(page, "Install on acme")
        await page.get_by_role("link", name="Open the overview").click()
        await sign_in(page, "write")
        assert github.webhook_url is None

        issue = await team.writer.opens("A first ticket")
        while not issue.labels:
            await asyncio.sleep(0.1)
        assert issue.labels == {"backlog"}
        await page.reload()
        await expect(page.get_by_role("region", name="Backlog")).to_contain_text("A first ticket")
        assert (await page.goto(link)).status == 410
    finally:
        serve.terminate()
        await serve.communicate()
    assert serve.returncode == 0


async def test_a_form_is_answered_by_keyboard_on_a_phone_and_outlasts_its_sign_in(page, team):
    team.agent.will(ASKS_QUESTIONS)
    issue = await team.writer.opens()
    await page.set_viewport_size(PHONE)
    await page.goto(team.url + path_of(issue))
    await sign_in(page, "write")
    assert await fits_the_window(page)

    send = page.get_by_role("button", name="Send answers")
    await tab_to(page, page.get_by_label("SQLite"))
    for key in ("ArrowDown", "Tab", "Space", "Tab", "Tab", "Space", "Tab"):
        await page.keyboard.press(key)
    await page.keyboard.type("Either:\n1. Empty\n2. Nothing yet")
    await tab_to(page, send)
    await page.route("**/live?*", lambda route: route.abort())  # it has not noticed
    team.clock.advance(9 * 3600)
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("What you typed")).to_have_value(re.compile("Nothing yet"))
    await page.unroute("**/live?*")
    await sign_in(page, "write")

    await tab_to(page, send)
    await is_taken(page, page.keyboard.press("Enter"))
    await team.settle()
    for said in ("Answer: PostgreSQL", "Answer: Euro, Yen", "2. Nothing yet"):
        assert said in team.agent.prompts[1]
    assert "chose `/answer`" in issue.reply()
    await looks_at(page)
    await expect(page.get_by_role("button", name="Merge")).to_be_visible()
    await expect(page.locator("#unsent")).to_be_hidden()


async def test_a_plan_is_annotated_in_a_frame_that_reaches_nothing(page, team):
    received = []

    async def connected(reader, writer):
        received.append(b"")
        received.append(await reader.read(100))
        writer.close()

    with contextlib.closing(await asyncio.start_server(connected, "127.0.0.1", 0)) as outside:
        address = f"http://127.0.0.1:{outside.sockets[0].getsockname()[1]}"
        plan = calls("submit_plan", markdown="Outline", html=PLAN.replace("OUTSIDE", address))
        team.agent.will(plan, plan)
        issue = await team.writer.opens(labels=["mode:spa_plan"])
        await visit(page, team.url + path_of(issue))
        await sign_in(page, "write")
        frame = page.frame_locator("#plan")
        await expect(frame.locator("output")).to_have_text(" ".join(["rejected"] * 5))

        await click_in_plan(page, "#rounding[tabindex]")
        await expect(page.get_by_label("Note on #rounding")).to_be_focused()
        await page.keyboard.type("Round once, at the end")
        await page.get_by_label("Annotate").focus()
        await tab_to(page, frame.get_by_text("Add a test"))
        await page.keyboard.press("Enter")
        await expect(page.get_by_label("Add a test")).to_be_focused()
        await page.keyboard.type("Also for an empty cart")

        await page.reload()
        await expect(frame.locator("output")).to_contain_text("rejected")
        async with page.expect_event("console", lambda said: "frame-src" in said.text):
            await page.frames[1].evaluate(f"setTimeout(() => location.assign('{address}'))")
        await expect(page.get_by_text("tried to open another page")).to_be_visible()
        await is_taken(page, click(page, "Request changes"))
        await team.settle()
    assert not any(received)
    if int(page.context.browser.version.partition(".")[0]) >= KEEPS_TO_THE_ALLOWLIST:
        assert received == []  # not even a connection made in advance
    assert "`#rounding “Round each line”`:\nRound once, at the end" in team.agent.prompts[1]
    assert "li:nth-of-type(2) “Add a test”`:\nAlso for an empty cart" in team.agent.prompts[1]
    assert "chose `/request-changes`" in issue.reply()

    await looks_at(page)
    await expect(page.locator("#plan")).to_have_attribute("src", re.compile(r"/plans/2\?key="))
    await page.wait_for_load_state()
    await visit(page, f"{team.url}{path_of(issue)}/plans/2")  # never outside its frame
    await is_taken(page, click(page, "Approve"))
    await team.settle()
    assert (issue.column, "chose `/approve`" in issue.reply()) == ("In Review", True)


async def test_a_reader_follows_read_only_and_hostile_text_stays_text(page, team):
    team.agent.will(busy := Busy())
    issue = await team.writer.opens(HOSTILE + "x" * 150, HOSTILE)
    await page.clock.install()
    await page.goto(team.url + path_of(issue))
    await sign_in(page, "write")
    ticket = await team.ticket(issue)
    await team.service.tickets.database.write(
        lambda tx: transcripts.add(
            tx, ticket.id, ticket.agent.run.fence, team.service.tickets.clock(), [("text", HOSTILE)]
        )
    )
    await looks_at(page)
    await expect(page.get_by_role("log")).to_contain_text(HOSTILE)
    busy.finish(f"date > notes.txt; echo '{HOSTILE}'")
    await team.settle()
    await page.clock.fast_forward(2000)  # the page's own timer
    await expect(page.get_by_role("button", name="Approve")).to_be_visible()

    await click(page, "Sign out")
    await sign_in(page, "triage")
    await page.set_viewport_size(PHONE)
    await expect(page.get_by_text("Nothing needs your answer")).to_be_visible()
    assert await fits_the_window(page)
    await page.get_by_role("link", name=HOSTILE).click()
    checkpoint = page.get_by_role("region", name="Checkpoint")
    await expect(checkpoint).to_contain_text(HOSTILE)
    await expect(checkpoint).to_contain_text("read-only for you. Who can answer: anyone with write")
    await expect(page.get_by_text("Transcripts need write access")).to_be_visible()
    assert await page.locator("main :is(button:visible, img, script)").count() == 0
    assert await fits_the_window(page)

    for scheme, is_dark in (("light", False), ("dark", True)):
        await page.emulate_media(color_scheme=scheme)
        colours = await page.evaluate(
            "['background-color', 'color'].map(n => getComputedStyle(document.body)[n])"
        )
        behind, text = (sum(map(int, re.findall(r"\d+", colour))) / 3 for colour in colours)
        assert (behind < text, abs(behind - text) > 180) == (is_dark, True)

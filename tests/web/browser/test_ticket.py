"""A ticket's page in Chromium: its forms, its plans and its text. One service serves them all."""

import asyncio
import re

import pytest_asyncio
from playwright.async_api import expect

from boardbot.store import tickets, transcripts
from boardbot.tickets.policy import Policy
from boardbot.web.pages import changes
from tests.stories.scripted_agent import calls
from tests.stories.team import assemble
from tests.web.browser.actions import (
    IN_BROWSER,
    PHONE,
    click,
    click_in_plan,
    fits_the_window,
    is_taken,
    looks_at,
    sign_in,
    visit,
)
from tests.web.visitor import ASKS_QUESTIONS, path_of

pytestmark = IN_BROWSER
shared = pytest_asyncio.fixture(scope="module", loop_scope="module")

TYPED = (
    "Steps:\n1. mix\n2: bake\n\n    indented  *not bold* <b>\n/approve\n# no heading\n7) <!-- end"
)
CONTROLS = """
<select id="select"><option>Euro<option>Yen</select>
<button id="disabled" disabled style="pointer-events: none">Pay</button>
<fieldset disabled><input id="inside" placeholder="Coupon"></fieldset>
<input id="box" type="checkbox"><input id="range" type="range"><input id="file" type="file">
<details><summary id="fold">More</summary>Folded</details>
<svg height="30"><a href="drawing.html"><rect id="shape" width="30" height="30"/></a></svg>
<a id="relative" href="page2.html">Next</a> <a id="root" href="/">Home</a>
<a id="empty" href="">Here</a> <img id="mapped" usemap="#map" alt="A map">
<a id="fragment" href="#end" target="_blank">End</a>
<button id="script" onclick="location.href = 'other.html'">Go</button>
<form action="save" onsubmit="this.append('Saved')"><input name="id">
<button id="send">Save</button></form>
<meta http-equiv="refresh" content="0; url=elsewhere.html">
<p id="end">The end</p>
"""


@shared
async def team(tmp_path_factory):
    async with assemble(tmp_path_factory.mktemp("team")) as team:
        await team.start()
        team.github.allow_sign_in(team.url)
        yield team


@shared
async def page(browser, team):
    page, surprises = await browser.new_page(viewport=PHONE), []
    page.on("pageerror", lambda error: surprises.append(error))
    await page.goto(team.url)
    await sign_in(page, "write")
    yield page
    await page.context.close()
    assert surprises == []


async def opened(page, team, *turns, **issue):
    team.agent.will(*turns)
    issue = await team.writer.opens(**issue)
    await visit(page, team.url + path_of(issue))
    return issue


async def test_a_form_sends_exactly_what_it_shows(page, team):
    questions = [
        {"text": "Database?", "kind": "one", "options": ["SQLite", "Redis"], "required": False},
        {"text": "Currencies?", "kind": "many", "options": ["Euro", "Yen"], "required": False},
        {"text": "Remarks?", "required": False},
        {"text": "Name?"},
    ]
    issue = await opened(page, team, calls("ask_questions", questions=questions))
    await team.admin.comments(issue, "/answer\n1: Redis\n2: Yen\n3: Hurry")
    assert "not complete" in issue.reply()
    await page.reload()
    await expect(page.get_by_label("Redis")).to_be_checked()
    await page.get_by_label("Yen").uncheck()
    await page.get_by_label("Remarks?").fill("")
    await page.get_by_label("Name?").fill("Cart")
    await page.get_by_label("No answer").check()
    await is_taken(page, click(page, "Send answers"))
    await team.settle()
    assert (await team.ticket(issue)).review.checkpoints[0].answers == {4: ("Cart",)}
    assert not re.search("Redis|Yen|Hurry", team.agent.prompts[-1] + issue.reply())


async def test_text_stays_as_it_was_typed(page, team):
    questions = [{"text": "How?"}, {"text": "Why?"}]
    issue = await opened(page, team, calls("ask_questions", questions=questions))
    await page.get_by_label("How?").fill(TYPED)
    await page.get_by_label("Why?").fill("2: because")
    await is_taken(page, click(page, "Send answers"))
    await team.settle()
    answers = (await team.ticket(issue)).review.checkpoints[0].answers
    assert answers == {1: (TYPED,), 2: ("2: because",)}
    for text in (team.agent.prompts[-1], issue.reply(), issue.checkpoints[0]):
        assert TYPED in text

    await visit(page, team.url + path_of(issue))
    await page.get_by_label("Note").fill(TYPED + "!")
    await is_taken(page, click(page, "Request changes"))
    await team.settle()
    for text in (team.agent.prompts[-1], issue.reply(), issue.status):
        assert TYPED + "!" in text
    await visit(page, team.url + path_of(issue))
    shown = await page.locator("pre").all_text_contents()
    assert {TYPED, TYPED + "!"} <= {text.rstrip("\n") for text in shown}


async def test_a_missing_field_is_marked_and_the_rest_is_kept(page, team):
    issue = await opened(page, team, ASKS_QUESTIONS)
    await page.get_by_label("PostgreSQL").check()
    await page.get_by_label("empty cart").fill("Nothing yet")
    await page.evaluate("sessionStorage.clear()")  # the server keeps it, too
    await click(page, "Send answers")
    await expect(page.get_by_role("alert")).to_contain_text("Which currencies?")
    await expect(page.get_by_role("alert")).not_to_contain_text(re.compile("/answer|Choose from"))
    await expect(page.get_by_label("Euro")).to_be_focused()
    await expect(page.get_by_label("Euro")).to_have_attribute("aria-invalid", "true")
    await expect(page.get_by_label("Euro")).to_have_accessible_description("Choose at least one.")
    await expect(page.get_by_label("PostgreSQL")).to_be_checked()
    await expect(page.get_by_label("empty cart")).to_have_value("Nothing yet")

    await page.get_by_text("Instead of answering").click()
    await click(page, "Request changes")
    await expect(page.get_by_label("Note")).to_be_focused()
    await expect(page.get_by_label("Note")).to_have_accessible_description(re.compile("Say what"))
    await expect(page.get_by_role("alert")).not_to_contain_text("/request-changes")
    assert issue.replies() == []


async def test_each_plan_stays_at_its_link(page, team):
    plans = [calls("submit_plan", html=f"<h1>Plan {number}</h1>") for number in range(1, 3)]
    issue = await opened(page, team, *plans, labels=["mode:spa_plan"])
    await team.writer.comments(issue, "/request-changes Smaller")
    await visit(page, f"{team.url}{path_of(issue)}/plans/1")
    await expect(page.frame_locator("#plan").get_by_role("heading")).to_have_text("Plan 1")
    await expect(page.get_by_role("main")).to_contain_text("Changes requested by write")
    await page.get_by_role("link", name="a later plan").click()
    await expect(page.frame_locator("#plan").get_by_role("heading")).to_have_text("Plan 2")
    await expect(page.get_by_role("button", name="Approve")).to_be_visible()

    ticket, service = await team.ticket(issue), team.service.tickets
    decided = ticket.review.checkpoints[0].model_copy(update={"plan": None})
    ticket.review.checkpoints[1:] = [decided.model_copy(update={"id": n}) for n in range(2, 30)]
    await service.database.write(lambda tx: tickets.save(tx, ticket, Policy(), team.clock()))
    assert (await team.ticket(issue)).archived.checkpoints
    await page.reload()
    await page.get_by_role("link", name="The plan").click()
    await expect(page.frame_locator("#plan").get_by_role("heading")).to_have_text("Plan 1")


async def test_any_part_of_a_plan_takes_a_note_and_nothing_leads_away(page, team):
    await opened(page, team, calls("submit_plan", html=CONTROLS), labels=["mode:spa_plan"])
    frame = page.frame_locator("#plan")
    await expect(frame.locator("#end[tabindex]")).to_be_attached()
    for name in re.findall(r' id="(\w+)"', CONTROLS):
        await click_in_plan(page, f"#{name}", force=True)
        await expect(page.get_by_label(re.compile(rf"Note on #{name}\b"))).to_be_focused()
    await expect(frame.locator("#box")).not_to_be_checked()

    await page.get_by_label("Annotate").uncheck()
    await expect(frame.locator("#end")).not_to_have_css("cursor", "crosshair")
    await click_in_plan(page, "#box")
    for name in ("relative", "root", "empty", "mapped", "shape", "fragment", "send"):
        await click_in_plan(page, f"#{name}")
    await expect(page.get_by_text("drawing.html")).to_be_visible()
    await expect(frame.locator("#end:target")).to_be_attached()
    await expect(frame.locator("form")).to_contain_text("Saved")
    await expect(frame.locator("#box")).to_be_checked()  # so it was never loaded again
    await click_in_plan(page, "#script")
    await expect(page.get_by_text("tried to open another page")).to_be_visible()
    await expect(frame.locator("#end")).to_be_visible()


async def test_tables_and_terminal_output_are_readable_on_a_phone(page, team):
    row = "| Internationalisation | `rounding_mode` | Unchanged | Deprecated | Compatibility |"
    summary = f"{row}\n|-|-|-|-|-|\n{row}\n\n{'x' * 200}\n\n```py\n{'total = 1; ' * 30}\n```"
    issue = await opened(
        page,
        team,
        "date > notes.txt; printf '\\033[3' >&2; sleep .1\n"
        "printf '1mred\\033[0m \\033]8;;http://x\\033\\\\link\\033]8;;\\a\\n1%%\\r99%%\\n' >&2\n"
        f"printf '\\033[1mDone\\033(B\\033[m\\n\\n'; cat <<'END'\n{summary}\nEND",
    )
    ticket, service = await team.ticket(issue), team.service.tickets
    stored = [("text", "\x1b[32mstored \x1b["), ("text", "0mearlier\n")]
    await service.database.write(lambda tx: transcripts.add(tx, ticket.id, 1, team.clock(), stored))
    await looks_at(page)
    await expect(page.get_by_role("log")).to_contain_text("earlier")
    whole = await (await page.request.get(f"{team.url}{path_of(issue)}/transcript")).text()
    for text in (await page.get_by_role("main").inner_text(), whole):
        assert "red link\n99%" in text
        assert not re.search(r"\x1b|\[\d*m\b|0mearlier|\(B|\]8", text)
    lines = await page.get_by_role("cell", name="Internationalisation").first.evaluate(
        """cell => {
          const range = new Range();
          range.selectNodeContents(cell);
          return range.getClientRects().length;
        }"""
    )
    assert (lines, await fits_the_window(page)) == (1, True)


async def test_a_ticket_is_set_up_asked_about_started_and_parked(page, team):
    issue = await opened(page, team, body="Round **once**", labels=["backlog"])
    await expect(page.get_by_role("region", name="Request")).to_contain_text("Round once")
    await expect(page.get_by_role("button", name="Park")).to_have_count(0)
    await page.get_by_role("heading", name="Fields").click()
    await page.get_by_label("Mode", exact=True).select_option("plan_required")
    await page.get_by_label("Base branch").fill("no..branch")
    await click(page, "Save fields")
    await expect(page.get_by_label("Base branch")).to_be_focused()
    await expect(page.get_by_label("Base branch")).to_have_accessible_description(
        "base cannot be no..branch. It takes: the name of a branch."
    )
    await page.get_by_label("Base branch").fill("")
    await click(page, "Save fields")
    await expect(page.get_by_text("The fields are saved")).to_be_visible()
    await team.settle()
    assert "mode=plan_required" in issue.reply()

    team.agent.will("echo 'Floats lose **cents**.'")
    await page.get_by_label("Your question").fill("Why not <!-- a float?")
    await page.get_by_role("button", name="Ask", exact=True).dblclick()
    await expect(page.get_by_text("Your question is sent")).to_be_visible()
    await team.settle()
    await looks_at(page)
    await expect(page.get_by_text("Floats lose cents")).to_be_visible()
    await page.reload()
    await expect(page.get_by_label("Your question")).to_have_value("")
    assert ["chose `/ask`" in reply for reply in issue.replies()] == [True, False]
    assert "Why not <!-- a float?" in team.agent.prompts[-1]

    has_typed = asyncio.Event()

    async def plans(turn):
        await has_typed.wait()
        return await calls("submit_plan", markdown="Round once")(turn)

    team.agent.will(plans)
    await page.get_by_role("button", name="Start", exact=True).dblclick()
    await expect(page.get_by_text("Start is taken")).to_be_visible()
    await page.get_by_label("Your question").fill("Half a")
    await page.get_by_role("heading", name="Fields").click()
    await page.get_by_label("Model", exact=True).fill("larger")
    has_typed.set()
    await team.settle()
    await looks_at(page)
    await page.get_by_role("link", name="Show it").click()  # it does not interrupt typing
    await expect(page.get_by_label("Your question")).to_have_value("Half a")
    await expect(page.get_by_label("Model", exact=True)).to_have_value("larger")
    await expect(page.get_by_role("button", name="Approve")).to_be_visible()
    await expect(page.get_by_role("button", name="Start")).to_have_count(0)
    assert "chose `/start`" in issue.reply()
    await click(page, "Park")
    await expect(page.get_by_text("The ticket is parked")).to_be_visible()
    await team.settle()
    assert (issue.column, "chose `/park`" in issue.reply()) == ("Backlog", True)


async def test_the_diff_is_text_that_fits_a_phone_and_arrives_by_itself(page, team, monkeypatch):
    monkeypatch.setattr(changes, "_BRIEF_WAIT_SECONDS", 0)
    code = "<img src=x onerror=alert(1)> \u202eevil\u200b" + "x" * 300
    issue = await opened(
        page, team, f"printf 'one\\n{code}\\n' > '<i>.py'; printf '\\0' > logo.png"
    )
    shown = page.get_by_role("region", name="Changes")
    spelled = code.replace("\u202e", "U+202E").replace("\u200b", "U+200B")
    await expect(shown.get_by_role("row").last.get_by_role("cell")).to_have_text(
        ["", "2", "+", spelled]
    )
    await expect(shown).to_contain_text(re.compile(r"<i>\.py.*logo\.png.*A binary file", re.DOTALL))
    assert (await shown.locator("img, i").count(), await fits_the_window(page)) == (0, True)

    ticket, service = await team.ticket(issue), team.service.tickets
    updated = ticket.checkpoint.work.model_copy(update={"commit": "a" * 40})
    ticket.checkpoint.work = updated  # as when the base is merged in
    await service.database.write(lambda tx: tickets.save(tx, ticket, Policy(), team.clock()))
    await looks_at(page)
    await expect(page.get_by_role("link", name="Show it")).to_be_visible()

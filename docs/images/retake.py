"""Retakes this folder's pictures from a real run of `boardbot demo --team`.

It needs Chromium, and the fonts DejaVu and Noto Color Emoji.
"""

import io
import shutil
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

from playwright.async_api import async_playwright
from rich.console import Console
from rich.terminal_theme import TerminalTheme

from boardbot.demo.main import team_demo
from boardbot.demo.team.narrator import Narrator
from boardbot.demo.team.story import Story

HERE = Path(__file__).parent
COLOURS = "0d1117 ff7b72 56d364 e3b341 79c0ff d2a8ff 56d4dd e6edf3"
ANSI = [tuple(bytes.fromhex(colour)) for colour in COLOURS.split()]
WINDOW = """
<body style="margin: 0">
<div style="display: inline-block; border-radius: 8px; overflow: hidden; color: #e6edf3;
            background: #0d1117; font: 13px/15px 'DejaVu Sans Mono', monospace">
  <div style="padding: 8px 16px; background: #30363d">
    boardbot demo --team · GitHub, the people and the agent are scripted
  </div>
  <pre style="margin: 14px 16px; font: inherit">{}</pre>
</div>
"""
console = Console(file=io.StringIO(), record=True, width=100, highlight=False)
print_board, chapter = Story.print_board, Narrator.chapter


@asynccontextmanager
async def new_page(scale):
    async with async_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = await playwright.chromium.launch(executable_path=program)
        yield await browser.new_page(
            viewport={"width": 1200, "height": 1000}, device_scale_factor=scale
        )
        await browser.close()


async def take_terminal(story):
    """Take the screen from the question down to the board in the middle of the merge train."""
    await print_board(story)
    theme = TerminalTheme(ANSI[0], ANSI[7], ANSI)
    html = console.export_html(theme=theme, inline_styles=True, code_format="{code}", clear=False)
    if "after #" in html and "Kept the methods" not in html:
        start = html.rindex("\n", 0, html.index("4. A question")) + 1
        async with new_page(scale=1.5) as page:
            await page.set_content(WINDOW.format(html[start:].rstrip()))
            await page.locator("body > div").screenshot(
                path=HERE / "team.png", omit_background=True
            )


async def take_ticket_page(narrator, title, point):
    """Take the page of the ticket that was asked about, just before the merges."""
    if "merge train" in title:
        url = next(word for word in console.export_text(clear=False).split() if "http://" in word)
        async with new_page(scale=1) as page:
            await page.goto(url)
            await page.get_by_text("Sign in with GitHub").click()
            await page.get_by_role("button", name="you").click()
            await page.get_by_role("link", name="Look up a quantity").first.click()
            await page.wait_for_url("**/tickets/*")
            await page.screenshot(path=HERE / "ticket.png")
    await chapter(narrator, title, point)


with (
    patch("boardbot.demo.screen.Console", lambda **_: console),
    patch("sys.stdin", io.StringIO()),  # so that the demo does not pace itself
    patch.object(Story, "print_board", take_terminal),
    patch.object(Narrator, "chapter", take_ticket_page),
):
    sys.exit(0 if team_demo() else 1)

"""The issue's thread and the board, drawn in a terminal."""

import asyncio
import html
import re
import sys

from rich import box
from rich.console import Console
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from boardbot.demo.reviewer import IssueView

_MAX_WIDTH = 100
_SUMMARY = re.compile(r"<summary>(.*?)</summary>")
_FOLD_OR_MARKER = re.compile(r"</?details[^>]*>|<!--.*?-->")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2060]")


class Screen:
    def __init__(self) -> None:
        self.console = Console(highlight=False)
        self.console.width = min(self.console.width, _MAX_WIDTH)
        self.is_interactive = sys.stdin.isatty() and sys.stdout.isatty()

    def title(self, *facts: str) -> None:
        self.console.print("\n[bold]boardbot demo[/]")
        for fact in facts:
            self.console.print(Text(f"  {fact}", "dim"))

    def say(self, markup: str) -> None:
        self.console.print(f"\n{markup}")

    async def ask(self, prompt: str) -> str | None:
        self.console.print(f"{prompt} [bold]›[/] ", end="")
        return await read_line()

    def comment(self, heading: str, body: str, *, own: bool) -> None:
        # A terminal cannot fold, so what GitHub folds away is shown under its title.
        text = _SUMMARY.sub(lambda found: f"\n**{html.unescape(found[1])}**\n", body)
        text = _CONTROL.sub("", _FOLD_OR_MARKER.sub("", text))
        panel = Panel(
            Markdown(text, code_theme="ansi_dark"),
            title=Text(heading, "bold"),
            title_align="left",
            border_style="green" if own else "blue",
        )
        self.console.print(Padding(panel, (1, 0, 0, 0)))

    def board(self, view: IssueView) -> None:
        table = Table(box=box.ROUNDED, border_style="dim", expand=True, padding=0)
        for name in view.columns:
            style = "bold magenta" if name == view.column else "dim"
            table.add_column(name, header_style=style, justify="center", ratio=len(name) + 3)
        card = Text(f" #{view.number} ", "bold reverse magenta")
        table.add_row(*(card if name == view.column else "" for name in view.columns))
        self.console.print(Padding(table, (1, 0, 0, 0)))

    def diff(self, patch: str) -> None:
        self.console.print(
            Syntax(_CONTROL.sub("", patch), "diff", theme="ansi_dark", word_wrap=True)
        )


async def read_line() -> str | None:
    """Read a line from the terminal, or None at its end. It uses no thread, so Ctrl-C works."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sys.stdin)
    line = sys.stdin.readline()
    return line.strip() if line else None

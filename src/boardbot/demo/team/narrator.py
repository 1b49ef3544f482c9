"""The team demo in a terminal: lines of narration, and under them a board that moves."""

import asyncio
import contextlib
import sys
import termios
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from boardbot.demo.reviewer import IssueView
from boardbot.demo.screen import Screen, read_line
from boardbot.demo.team import reading

_WORDS_A_SECOND = 6
_VOICES = {"boardbot": "bold blue", "agent": "magenta", "CI": "yellow"}  # people are green
_SHOWN_IF_USED = ("Backlog", "Discarded")
_WIDTHS = {"To Do": 5, "In Progress": 13, "In Review": 11, "Done": 8}  # 80 columns in all
_ROOMY = 92  # columns, from which the board has room for padding
_COLOURS = {"In Progress": "magenta", "Pending Action": "yellow", "In Review": "cyan"}


class Narrator:
    """In a terminal it gives each line time to be read. Anywhere else it never waits."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._live = Live(console=screen.console, auto_refresh=False, transient=True)
        self._chapters = 0

    @property
    def is_board_moving(self) -> bool:
        return self._live.is_started

    @contextlib.contextmanager
    def showing_board(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self._screen.is_interactive:
                stack.enter_context(_without_echo())
            if self._screen.is_interactive and not self._screen.console.is_dumb_terminal:
                stack.enter_context(self._live)
            yield

    def move_board(self, views: Sequence[IssueView]) -> None:
        self._live.update(_board(views, self._screen.console.width), refresh=True)

    def print_board(self, views: Sequence[IssueView]) -> None:
        self._screen.console.print(_board(views, self._screen.console.width))

    async def chapter(self, title: str, point: str) -> None:
        self._chapters += 1
        self._screen.say(f"[bold]{self._chapters}. {title}[/]\n[dim]{point}[/]")
        await self.pause(f"{title} {point}")

    async def line(self, who: str, place: str, markdown: str) -> None:
        row = Table.grid(padding=(0, 1, 0, 0))
        row.add_column(width=10, justify="right", style=_VOICES.get(who, "green"))
        row.add_column(width=5, style="dim")
        row.add_column(ratio=1)
        row.add_row(who, place, Markdown(markdown))
        self._screen.console.print(row)
        await self.pause(f"{who} {place} {markdown}")

    async def pause(self, words: str) -> None:
        """Wait for these words to be read, or for Enter."""
        if self._screen.is_interactive:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(read_line(), len(words.split()) / _WORDS_A_SECOND)


@contextlib.contextmanager
def _without_echo() -> Iterator[None]:
    """Keep what is typed from breaking up the board, and from answering a later prompt."""
    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # the terminal may have been closed
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _board(views: Sequence[IssueView], width: int) -> RenderableType:
    """A row for each ticket, with its card in its column."""
    used = {view.column for view in views}
    names = next((view.columns for view in views if view.columns), [])
    names = [name for name in names if name in used or name not in _SHOWN_IF_USED]
    table = Table(box=box.ROUNDED, border_style="dim", padding=(0, 1 if width >= _ROOMY else 0))
    table.add_column(" Ticket", no_wrap=True)
    for name in names:
        table.add_column(name, justify="center", width=_WIDTHS.get(name), no_wrap=True)
    for view in views:
        cells = (_card(view, views) if name == view.column else "" for name in names)
        table.add_row(Text(f" #{view.number} {view.title}"), *cells)
    return Padding(table, (1, 0, 0, 0), expand=False) if names else ""


def _card(view: IssueView, views: Sequence[IssueView]) -> Text:
    colour = _COLOURS.get(view.column or "", "green")
    if view.is_merged:
        words = "merged"
    elif view.ci == "failure":
        words, colour = "CI red", "red"
    elif ahead := reading.ahead(view, views):
        words = f"after #{ahead.number}"
    elif reading.is_with_agent(view):
        words = reading.status(view).split()[3].rstrip(".")
    elif reading.plan(view):
        words = "plan"
    else:
        words = f"PR #{view.pull['number']}" if view.pull else f"#{view.number}"
    return Text(f" {words} ", f"black on {colour}")

"""One ticket from opening to its end, with you, or a script, as the reviewer."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterable

from boardbot.demo.reviewer import Reviewer, Sight
from boardbot.demo.screen import Screen
from boardbot.markdown.markers import key_of

IsIdle = Callable[[], Awaitable[bool]]
_LOOK_SECONDS = 0.25
_PAGE_SECONDS = 2
_WAITING = ("Pending Action", "In Review")
_HINT = (
    "Answer as you would on GitHub, or on the ticket's page. "
    "Type [bold]diff[/] to see the change, or [bold]q[/] to leave."
)


class Tour:
    def __init__(
        self,
        person: Reviewer,
        screen: Screen,
        is_idle: IsIdle,
        suggestions: Iterable[str],
        *,
        interactive: bool,
    ) -> None:
        self._person, self._screen, self._is_idle = person, screen, is_idle
        self._suggestions = list(suggestions)
        self._interactive = interactive
        self._shown: set[int] = set()
        self._column: str | None = None
        self._number = 0
        self.is_over = False  # the ticket has ended, and you did not leave early

    async def run(self, title: str, body: str) -> bool:
        """Whether it ended as it should: merged, or however you chose."""
        self._number = await self._person.open_issue(title, body)
        self._screen.comment(f"you opened #{self._number}", f"**{title}**\n\n{body}", own=True)
        while True:
            sight = await self._follow()
            merged = bool(sight.pull and sight.pull["merged_at"])
            unmerged = sight.column == "Done" and sight.pull is not None and not merged
            if not sight.is_open and not unmerged:
                self._close(sight, merged)
                self.is_over = True
                return self._interactive or sight.column == "Done"
            answer = await self._answer(sight)
            if answer is None:
                return self._interactive
            if answer:
                await self._person.comment(self._number, answer)

    async def _follow(self) -> Sight:
        """Show what happens until boardbot has nothing left to do."""
        with self._screen.console.status("boardbot is at work"):
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                idle = await self._is_idle()
                sight = await self._person.look(self._number)
                moved, self._column = sight.column != self._column, sight.column or self._column
                self._show_comments(sight, by_people_only=not idle)
                if moved and sight.column:
                    self._screen.board(sight, self._number)
                if idle:
                    return sight

    def _show_comments(self, sight: Sight, *, by_people_only: bool) -> None:
        for comment in sight.comments:
            own = comment["user"]["type"] != "Bot"
            is_record = key_of(comment["body"]) == "status"
            if comment["id"] not in self._shown and not is_record and (own or not by_people_only):
                self._shown.add(comment["id"])
                who = "you" if own else "boardbot"
                self._screen.comment(f"{who} commented", comment["body"], own=own)

    async def _answer(self, sight: Sight) -> str | None:
        """A comment to post; nothing if the ticket was answered on its page; None to leave."""
        if sight.column == "Done":
            self._suggestions = ["/merge"]
        if not self._interactive:
            finished = sight.column in ("In Review", "Done")
            if finished and self._suggestions:
                return self._suggestions.pop(0) if sight.pull else "/approve"
            self._screen.say("[red]The ticket waits for a person. Run the demo in a terminal.[/]")
            return None
        suggestion = self._suggestions[0] if sight.pull and self._suggestions else "/approve"
        if sight.column not in (*_WAITING, "Done"):
            suggestion = "/start"
        self._screen.say(f"[dim]{_HINT}[/]")
        typing = asyncio.create_task(self._typed(sight, suggestion))
        try:
            while not (await asyncio.wait([typing], timeout=_PAGE_SECONDS))[0]:
                if len((await self._person.look(self._number)).comments) != len(sight.comments):
                    self._screen.console.print()
                    return ""
            return typing.result()
        finally:
            typing.cancel()

    async def _typed(self, sight: Sight, suggestion: str) -> str | None:
        while True:
            typed = await ask(
                self._screen, f"Your comment [dim](Enter for[/] [cyan]{suggestion}[/][dim])[/]"
            )
            if typed is None or typed.lower() in ("q", "quit", "exit"):
                return None
            if typed.lower() != "diff":
                break
            self._screen.diff(
                await self._person.diff(sight.pull["number"]) if sight.pull else "No PR yet."
            )
        if len(self._suggestions) > 1 and (typed or suggestion).startswith("/request"):
            del self._suggestions[0]
        return typed or suggestion

    def _close(self, sight: Sight, merged: bool) -> None:
        for comment in sight.comments:
            if key_of(comment["body"]) == "status":
                self._screen.comment(
                    "boardbot's record, kept up to date throughout", comment["body"], own=False
                )
        ending = (
            f", and pull request #{sight.pull['number']} is merged" if merged and sight.pull else ""
        )
        self._screen.say(f"[bold green]#{self._number} is {sight.column}{ending}.[/]")
        self._screen.console.print(f"Its labels: {', '.join(sight.labels)}.")


async def ask(screen: Screen, prompt: str) -> str | None:
    """A line from the terminal, or None at its end. No thread waits on it, so Ctrl-C works."""
    screen.console.print(f"{prompt} [bold]›[/] ", end="")
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sys.stdin)
    line = sys.stdin.readline()
    return line.strip() if line else None

"""One ticket from opening to its end, with you, or a script, as the reviewer."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from boardbot.demo.reviewer import IssueView, Reviewer
from boardbot.demo.screen import Screen
from boardbot.markdown.markers import key_of

IsIdle = Callable[[], Awaitable[bool]]
_LOOK_SECONDS = 0.25
_PAGE_SECONDS = 2
_WAITING = ("Pending Action", "In Review")
_QUESTIONS = ("@", "/ask")  # these go on the pull request
_HINT = (
    "Answer as you would on GitHub, or on the ticket's page. "
    "Type [bold]diff[/] to see the change, or [bold]q[/] to leave."
)


class Tour:
    def __init__(
        self, person: Reviewer, screen: Screen, is_idle: IsIdle, suggestions: Iterable[str]
    ) -> None:
        self._person, self._screen, self._is_idle = person, screen, is_idle
        self._suggestions = list(suggestions)
        self._interactive = screen.is_interactive
        self._shown: set[int] = set()
        self._column: str | None = None
        self._number = 0
        self.is_over = False  # the ticket has ended, and you did not leave early

    async def run(self, title: str, body: str) -> bool:
        """Run the tour. True if the ticket was merged, or ended as the reviewer chose."""
        self._number = await self._person.open_issue(title, body)
        self._screen.comment(f"you opened #{self._number}", f"**{title}**\n\n{body}", own=True)
        while True:
            view = await self._follow()
            unmerged = view.column == "Done" and view.pull is not None and not view.is_merged
            if not view.is_open and not unmerged:
                self._close(view)
                self.is_over = True
                return self._interactive or view.column == "Done"
            answer = await self._answer(view)
            if answer is None:
                return self._interactive
            if answer:
                on_pull = view.pull if answer.startswith(_QUESTIONS) else None
                await self._person.comment(on_pull["number"] if on_pull else self._number, answer)

    async def _follow(self) -> IssueView:
        """Show what happens until boardbot has nothing left to do."""
        with self._screen.console.status("boardbot is at work"):
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                idle = await self._is_idle()
                view = await self._person.look(self._number)
                moved, self._column = view.column != self._column, view.column or self._column
                self._show_comments(view, by_people_only=not idle)
                if moved and view.column:
                    self._screen.board(view)
                if idle:
                    return view

    def _show_comments(self, view: IssueView, *, by_people_only: bool) -> None:
        for comment in view.comments:
            own = comment["user"]["type"] != "Bot"
            is_record = key_of(comment["body"]) == "status"
            if comment["id"] not in self._shown and not is_record and (own or not by_people_only):
                self._shown.add(comment["id"])
                who = "you" if own else "boardbot"
                place = comment["place"]
                where = "" if place == self._number else f" on pull request #{place}"
                self._screen.comment(f"{who} commented{where}", comment["body"], own=own)

    async def _answer(self, view: IssueView) -> str | None:
        """Get the reviewer's comment.

        Empty if they answered on the ticket's page, None to leave.
        """
        if view.column == "Done":
            self._suggestions = ["/merge"]
        if not self._interactive:
            finished = view.column in ("In Review", "Done")
            if finished and self._suggestions:
                return self._suggestions.pop(0) if view.pull else "/approve"
            self._screen.say("[red]The ticket waits for a person. Run the demo in a terminal.[/]")
            return None
        suggestion = self._suggestions[0] if view.pull and self._suggestions else "/approve"
        if view.column not in (*_WAITING, "Done"):
            suggestion = "/start"
        self._screen.say(f"[dim]{_HINT}[/]")
        typing = asyncio.create_task(self._typed(view, suggestion))
        try:
            while not (await asyncio.wait([typing], timeout=_PAGE_SECONDS))[0]:
                if len((await self._person.look(self._number)).comments) != len(view.comments):
                    self._screen.console.print()
                    return ""
            return typing.result()
        finally:
            typing.cancel()

    async def _typed(self, view: IssueView, suggestion: str) -> str | None:
        while True:
            typed = await self._screen.ask(
                f"Your comment [dim](Enter for[/] [cyan]{suggestion}[/][dim])[/]"
            )
            if typed is None or typed.lower() in ("q", "quit", "exit"):
                return None
            if typed.lower() != "diff":
                break
            self._screen.diff(
                await self._person.diff(view.pull["number"]) if view.pull else "No PR yet."
            )
        typed = typed or suggestion
        if typed.startswith((*_QUESTIONS, "/request")):  # a rework also ends the time to ask
            done = _QUESTIONS if typed.startswith(_QUESTIONS) else (*_QUESTIONS, "/request")
            self._suggestions = [each for each in self._suggestions if not each.startswith(done)]
        return typed

    def _close(self, view: IssueView) -> None:
        for comment in view.posted("status"):
            self._screen.comment(
                "boardbot's record, kept up to date throughout", comment["body"], own=False
            )
        merged = view.pull if view.is_merged else None
        ending = f", and pull request #{merged['number']} is merged" if merged else ""
        self._screen.say(f"[bold green]#{self._number} is {view.column}{ending}.[/]")
        self._screen.console.print(f"Its labels: {', '.join(view.labels)}.")

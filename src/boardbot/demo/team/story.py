"""The team demo's script. People act on cue; each result is read from GitHub before it is told."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from boardbot.demo.reviewer import YOU, IssueView, Reviewer
from boardbot.demo.team import agent, reading
from boardbot.demo.team.narrator import Narrator

ANA, BEN = TEAMMATES = ("ana", "ben")
STEP_SECONDS = 60
_LOOK_SECONDS = 0.2
_LATE_SECONDS = 3  # after which someone may have acted in the script's place
_QUESTION = "@boardbot what if the item is not in the cart?"


class DidNotHappen(Exception):
    """The service did not do what the script was about to tell."""


class TakenOver(Exception):
    """Someone acted on the pages, so the rest of the script may not fit."""


class Story:
    def __init__(self, people: Mapping[str, Reviewer], narrator: Narrator, cues: Path) -> None:
        self._people, self._narrator, self._cues = people, narrator, cues
        self._numbers: list[int] = []
        self._drawing = asyncio.Lock()

    async def tell(self) -> None:
        try:
            clear, quantity, prices, discount = await self._open_tickets()
            await self._repair_ci(prices)
            await self._approve_plan(discount)
            await self._ask_question(quantity)
            await self._merge(clear, quantity, discount, unrelated=prices)
        except TakenOver:
            self._cue(agent.START, agent.REPAIR, agent.RESOLVE)
            raise

    async def keep_board_moving(self) -> None:
        while True:
            await self._move_board()
            await asyncio.sleep(_LOOK_SECONDS * 2)

    async def print_board(self) -> None:
        """Print the board as it stands, unless the moving one is on the screen."""
        if not self._narrator.is_board_moving:
            self._narrator.print_board(await self._look(self._numbers))

    async def _open_tickets(self) -> list[int]:
        await self._narrator.chapter(
            "Several tickets at once", "Each issue gets an agent, in a checkout of its own."
        )
        for who, task in zip((ANA, BEN, ANA, YOU), agent.TASKS, strict=True):
            labels = ["mode:plan_required"] if task is agent.DISCOUNT else []
            number = await self._people[who].open_issue(task.title, task.request, labels)
            self._numbers.append(number)
            labelled = "".join(f", labelled `{label}`" for label in labels)
            await self._narrator.line(who, f"#{number}", f"opened “{task.title}”{labelled}")
        views = await self._until("get an agent", reading.is_with_agent, *self._numbers)
        await self._narrator.line("boardbot", "", f"has {len(views)} agents at work")
        await self.print_board()
        self._cue(agent.START)
        return self._numbers

    async def _repair_ci(self, number: int) -> None:
        await self._narrator.chapter(
            "Red CI is repaired", "The failing log goes back to the agent. Nobody has to ask."
        )
        (red,) = await self._until(
            "go back to the agent with red CI",
            lambda view: view.ci == "failure" and reading.is_with_agent(view),
            number,
        )
        log = await self._people[YOU].log(red.check or {})
        error = log.partition("AssertionError: ")[2].partition("\n")[0].strip()
        await self._narrator.line("CI", _pull(red), f"failed: `{error}`")
        await self._narrator.line("boardbot", f"#{number}", "sent it back to the agent")
        self._cue(agent.REPAIR)
        (green,) = await self._until("pass CI", reading.is_ready, number)
        await self._narrator.line("agent", f"#{number}", reading.agents_words(green))
        await self._narrator.line("CI", _pull(green), "passed")

    async def _approve_plan(self, number: int) -> None:
        await self._narrator.chapter(
            "A plan comes first", "With that label, no code is pushed until a person agrees."
        )
        (waiting,) = await self._until(
            "wait with a plan and no code",
            lambda view: bool(reading.plan(view)) and not view.pull,
            number,
        )
        for index, step in enumerate(reading.plan(waiting).splitlines()):
            who, place = ("", "") if index else ("agent", f"#{number}")
            await self._narrator.line(who, place, step.replace(".", r"\.", 1))
        await self._narrator.line("boardbot", f"#{number}", reading.heading(waiting))
        await self._comment(YOU, number, "/approve")
        (ready,) = await self._until("carry out its plan", reading.is_ready, number)
        await self._narrator.line("agent", f"#{number}", reading.agents_words(ready))

    async def _ask_question(self, number: int) -> None:
        await self._narrator.chapter(
            "A question on the pull request", "It is answered there, and changes nothing."
        )
        (before,) = await self._until("reach review", reading.is_ready, number)
        assert before.pull
        await self._people[ANA].comment(before.pull["number"], _QUESTION)
        await self._narrator.line(ANA, _pull(before), _QUESTION)
        (after,) = await self._until(
            "answer on its pull request, with the same commit under review",
            lambda view: (
                bool(reading.answer_on_pull(view))
                and reading.is_ready(view)
                and view.check == before.check
            ),
            number,
        )
        await self._narrator.line("agent", _pull(after), reading.answer_on_pull(after))

    async def _merge(self, first: int, second: int, third: int, *, unrelated: int) -> None:
        await self._narrator.chapter(
            "A conflict goes through the merge train",
            f"#{first}, #{second} and #{third} change the same lines, so they take turns.",
        )
        await self._until("reach review", reading.is_ready, *self._numbers)
        await self._land(YOU, first)
        await self._comment(YOU, second, "/merge")
        (resolving,) = await self._until("have its conflict resolved", _is_resolving, second)
        await self._narrator.line("boardbot", f"#{second}", reading.status(resolving))
        await self._comment(BEN, third, "/merge")
        (waiting,) = await self._until(
            "wait its turn", lambda view: bool(reading.ahead(view, [resolving])), third
        )
        status = f"{reading.status(waiting).rstrip('.')} (the PR of #{second})."
        await self._narrator.line("boardbot", f"#{third}", status)
        await self._land(BEN, unrelated, " at once, as it changes other files")
        await self.print_board()
        self._cue(agent.RESOLVE)
        for who, number in ((YOU, second), (BEN, third)):
            (view,) = await self._until("offer its resolution", _offers_resolution, number)
            await self._narrator.line("agent", f"#{number}", reading.agents_words(view))
            await self._narrator.line("boardbot", f"#{number}", reading.heading(view))
            await self._land(who, number)

    async def _land(self, who: str, number: int, remark: str = "") -> None:
        await self._comment(who, number, "/merge")
        (view,) = await self._until("merge", reading.is_done, number)
        await self._narrator.line("boardbot", f"#{number}", f"merged {_pull(view)}{remark}")

    async def _comment(self, who: str, number: int, command: str) -> None:
        await self._people[who].comment(number, command)
        await self._narrator.line(who, f"#{number}", f"`{command}`")

    def _cue(self, *cues: str) -> None:
        with self._cues.open("a") as file:
            print(*cues, sep="\n", file=file)

    async def _until(
        self, what: str, test: Callable[[IssueView], bool], *numbers: int
    ) -> list[IssueView]:
        """Wait until GitHub shows that each of these tickets passes the test."""
        began = time.monotonic()
        while True:
            views = await self._look(numbers)
            late = next((view for view in views if not test(view)), None)
            if late is None:
                await self._move_board()
                return views
            waited = time.monotonic() - began
            if waited > _LATE_SECONDS and any(
                map(reading.is_taken_over, await self._look(self._numbers))
            ):
                raise TakenOver
            if waited > STEP_SECONDS:
                raise DidNotHappen(
                    f"#{late.number} did not {what} within {STEP_SECONDS} seconds. "
                    f"It is in {late.column or 'no column'}. {reading.status(late)}".strip()
                )
            await asyncio.sleep(_LOOK_SECONDS)

    async def _move_board(self) -> None:
        if self._narrator.is_board_moving:
            async with self._drawing:  # or an older look could be drawn over a newer one
                self._narrator.move_board(await self._look(self._numbers))

    async def _look(self, numbers: Sequence[int]) -> list[IssueView]:
        return [await self._people[YOU].look(number) for number in numbers]


def _pull(view: IssueView) -> str:
    return f"PR #{view.pull['number']}" if view.pull else ""


def _is_resolving(view: IssueView) -> bool:
    return reading.is_with_agent(view) and "resolving conflicts" in reading.status(view)


def _offers_resolution(view: IssueView) -> bool:
    return reading.is_ready(view) and "conflicts were resolved" in reading.heading(view)

"""Sets the team demo up, plays it, and ends with the statistics."""

import asyncio
import json
import sys
from collections.abc import Coroutine
from pathlib import Path

from rich.padding import Padding

from boardbot.demo import installation
from boardbot.demo.github import StandIn
from boardbot.demo.installation import Installation
from boardbot.demo.reviewer import YOU
from boardbot.demo.screen import Screen
from boardbot.demo.team import agent
from boardbot.demo.team.ci import run_ci
from boardbot.demo.team.narrator import Narrator
from boardbot.demo.team.story import TEAMMATES, DidNotHappen, Story, TakenOver
from boardbot.stats.query import read_query
from boardbot.stats.report import report
from boardbot.stats.terminal import render


async def run_team(folder: Path, github: StandIn) -> bool:
    """True if everything that the script tells of happened."""
    cues, agents_file = folder / "cues", folder / "agents.yml"
    cues.touch()
    command = [sys.executable, "-I", agent.__file__, str(cues)]
    agents_file.write_text(json.dumps({"script": {"protocol": "acp", "command": command}}))
    choice = installation.scripted(agent="script", agents_file=agents_file)
    async with installation.installed(folder, github, choice, TEAMMATES) as running:
        screen = Screen()
        narrator = Narrator(screen)
        story = Story(running.people, narrator, cues)
        background = (run_ci(github, folder / "ci"), story.keep_board_moving())
        try:
            await _first_to_end(_play(running, screen, narrator, story), *background)
        except DidNotHappen as error:
            print(f"boardbot: the demo failed. {error}", file=sys.stderr)
            return False
        return True


async def _play(running: Installation, screen: Screen, narrator: Narrator, story: Story) -> None:
    facts = [
        "Real      boardbot itself, git, and the sample shop’s tests",
        "Scripted  GitHub: a stand-in on this machine",
        "          CI: a stand-in too, which runs those tests on each commit",
        f"          the people: {', '.join(TEAMMATES)} and {YOU}",
        "          the agent: a script, not a model, whose costs are invented",
        f"Agent     runs {running.confinement}",
        f"Pages     {running.url} while this runs; sign in as “{YOU}”,",
        "          and watch. If you answer there, the script leaves the rest to you",
    ]
    if screen.is_interactive:
        facts.append("Keys      it plays by itself; Enter hurries it, and Ctrl-C ends it")
    screen.title(*facts)
    try:
        with narrator.showing_board():
            await narrator.pause(" ".join(facts[:5]))
            await story.tell()
    except TakenOver:
        if not screen.is_interactive:
            raise DidNotHappen("Someone acted on the pages in the script’s place.") from None
        screen.say("You acted on the pages, so the script ends here. The rest is yours to answer.")
    else:
        await story.print_board()
        await _show_stats(running, screen, narrator)
    screen.say("Next: [bold]boardbot serve[/] runs the same on a real repository.")
    if screen.is_interactive:
        screen.say(f"Overview  {running.url}\nResults   {running.url}/stats")
        await screen.ask(f"Sign in as “{YOU}”. The pages stay up until you press Enter")


async def _show_stats(running: Installation, screen: Screen, narrator: Narrator) -> None:
    await narrator.chapter(
        "The results", "As boardbot stats prints them. The costs and the pace are the script’s."
    )
    tickets = running.service.tickets
    now = tickets.clock()
    results = await report(tickets.database, read_query(None, None, None, now), now)
    screen.console.print(Padding(render(results, screen.console.width - 2), (1, 0, 0, 2)))
    if results.merged != len(agent.TASKS):
        raise DidNotHappen(f"The results count {results.merged} merged tickets.")


async def _first_to_end(*coroutines: Coroutine[None, None, None]) -> None:
    """Run these until one ends or fails, and then cancel the others."""
    tasks = [asyncio.create_task(each) for each in coroutines]
    try:
        (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0].pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

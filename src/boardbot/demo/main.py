"""`boardbot demo`: the real service on the stand-in GitHub, in a folder that is then deleted."""

import asyncio
import json
import shlex
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from boardbot.demo import installation, scripted_agent
from boardbot.demo.github import StandIn
from boardbot.demo.installation import Installation
from boardbot.demo.reviewer import REPOSITORY, YOU
from boardbot.demo.screen import Screen
from boardbot.demo.team.main import run_team
from boardbot.demo.tour import Tour
from boardbot.errors import OperatorError
from boardbot.server import listen, until_told_to_stop

SAMPLE_TASK = (
    "Add a cart total",
    "The checkout page needs `Cart.total()`: what all lines cost together.",
)
OWN_TASK = "Make one small, safe improvement to the README"
_SAMPLE_COMMENTS = ["@boardbot why not a float?", "/request-changes round to cents", "/merge"]
_SCRIPTED_SECONDS = 120


def demo(repo: Path | None, agent: str | None) -> bool:
    return _run(partial(_run_one_ticket, repo, agent))


def team_demo() -> bool:
    return _run(run_team)


def stand_in(port: int, webhook_url: str | None) -> None:
    async def run(folder: Path) -> None:
        github = StandIn(folder)
        github.webhook_url = webhook_url
        if webhook_url:
            github.allow_sign_in(webhook_url.removesuffix("/webhooks/github"))
        async with github.serving(port):
            print(json.dumps(github.describe()), flush=True)
            await until_told_to_stop()

    listen("127.0.0.1", port).close()  # for its one-line error
    with tempfile.TemporaryDirectory(prefix="boardbot-github-") as folder:
        asyncio.run(run(Path(folder)))


def _run(show: Callable[[Path, StandIn], Awaitable[bool]]) -> bool:
    async def run(folder: Path) -> bool:
        async with StandIn(folder / "github").serving() as github:
            showing = asyncio.ensure_future(show(folder, github))
            for number in (signal.SIGTERM, signal.SIGHUP):  # these clean up as Ctrl-C does
                asyncio.get_running_loop().add_signal_handler(number, showing.cancel)
            return await showing

    with tempfile.TemporaryDirectory(prefix="boardbot-demo-", ignore_cleanup_errors=True) as folder:
        try:
            return asyncio.run(run(Path(folder)))
        except asyncio.CancelledError:
            return False


async def _run_one_ticket(
    repo: Path | None, agent: str | None, folder: Path, github: StandIn
) -> bool:
    if repo:
        await _copy_in(repo, github)
    script = shlex.join([sys.executable, "-I", scripted_agent.__file__])
    choice = installation.real(agent) if agent else installation.scripted(agent_command=script)
    async with installation.installed(folder, github, choice) as running:
        screen = Screen()
        screen.title(
            "Service     the real boardbot",
            "GitHub      a stand-in on this machine",
            f"Repository  {f'a copy of {repo}' if repo else 'a sample'}, as {REPOSITORY}",
            f"Agent       {agent or 'a script, not a model'}, {running.confinement}",
            f"Pages       {running.url} while this runs; sign in as “{YOU}”",
        )
        return await _tour(running, screen, repo, agent)


async def _tour(
    running: Installation, screen: Screen, repo: Path | None, agent: str | None
) -> bool:
    title, body = (OWN_TASK, "") if repo else SAMPLE_TASK
    if repo and screen.is_interactive:
        prompt = f"\nWhat should the agent do? [dim](Enter for: {OWN_TASK})[/]"
        title = await screen.ask(prompt) or title
        title, body = title[:200], title if len(title) > 200 else ""
    suggestions = ["/merge"] if repo or agent else _SAMPLE_COMMENTS
    tour = Tour(running.people[YOU], screen, running.is_idle, suggestions)
    try:
        async with asyncio.timeout(None if screen.is_interactive or agent else _SCRIPTED_SECONDS):
            ended_well = await tour.run(title, body)
    except TimeoutError:
        raise OperatorError(f"The demo did not finish in {_SCRIPTED_SECONDS} seconds.") from None
    screen.say(
        "Next: [bold]boardbot demo --team[/] shows several tickets at once, and\n"
        "[bold]boardbot serve[/] runs the same on a real repository."
    )
    if screen.is_interactive and tour.is_over:
        await screen.ask("\nThe pages stay up until you press Enter")
    return ended_well


async def _copy_in(repo: Path, github: StandIn) -> None:
    """Copy a repository's committed work into the stand-in. The original is never changed."""
    remote = f"{github.url}/{REPOSITORY}.git".replace("://", f"://admin:{github.tokens['admin']}@")
    git = await asyncio.create_subprocess_exec(
        *("git", "-C", str(repo), "-c", "credential.helper=", "-c", "http.proxy="),
        *("push", "--quiet", "--force", "--no-verify", remote, "HEAD:refs/heads/main"),
        stderr=asyncio.subprocess.PIPE,
    )
    _, said = await git.communicate()
    if git.returncode:
        cause = said.decode(errors="replace").strip().partition("\n")[0]
        raise OperatorError(f"--repo needs a full git clone with at least one commit ({cause}).")

"""The skill or slash command that a run is to invoke, found where agents keep them."""

import re

from boardbot.agents import prompts
from boardbot.agents.checkout import Checkout
from boardbot.agents.workspace import CannotStart
from boardbot.agents.workspaces import listed
from boardbot.tickets import view
from boardbot.tickets.model import Ticket

_FOLDERS = (".agents", ".claude", ".codex", ".gemini", ".github", ".opencode")
_PLACES = (
    re.compile(r"\.\w+/skills?/([^/]+)/SKILL\.md"),
    re.compile(r"\.(?:claude|opencode)/commands?/(.+)\.md"),
    re.compile(r"\.gemini/commands/(.+)\.toml"),
    re.compile(r"\.github/prompts/([^/]+)\.prompt\.md"),
)


async def instructions(ticket: Ticket, checkout: Checkout) -> str:
    """The end of the prompt. It is read from the base branch, which no earlier turn has changed."""
    steps = [step for step in ticket.definition.steps if step.command]
    if not steps:
        return ""
    git, base = checkout.mirror.git, checkout.footing.base
    paths = _by_name(await git("ls-tree", "-r", "-z", "--name-only", base, "--", *_FOLDERS))
    known = sorted({*paths, *prompts.BUILT_IN_COMMANDS})
    for step in steps:  # all of them, so that a pipeline does not stop halfway
        if (step.command or "").casefold() not in known:
            raise CannotStart(
                f"There is no skill or command called {step.command} on "
                f"{checkout.footing.base_branch}. There are: {listed(known)}. Add it there, or "
                "move the ticket to Backlog, edit the name and start it again."
            )
    current = view.step(ticket)
    if current is None or current.command is None:
        return ""
    path = paths.get(current.command.casefold())
    text = await git("cat-file", "blob", f"{base}:{path}") if path else ""
    return prompts.render_command(current, path, text)


def _by_name(listing: str) -> dict[str, str]:
    """A command in a subfolder is `folder:name`. Of two with one name, a skill comes first."""
    paths: dict[str, str] = {}
    for place in _PLACES:
        for found in filter(None, map(place.fullmatch, listing.split("\0"))):
            paths.setdefault(found[1].replace("/", ":").casefold(), found[0])
    return paths

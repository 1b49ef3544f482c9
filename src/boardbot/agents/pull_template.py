"""The part of a prompt about the pull request: its template, and what it says so far."""

import re
from posixpath import dirname, join, normpath

from boardbot.agents.git.checkout import Checkout
from boardbot.agents.git.command import Git
from boardbot.agents.prompts import untrusted
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import TicketType
from boardbot.tickets.rules import description

MAX_TEMPLATE = 10_000
MAX_CHOICES = 5
_MAX_BYTES = 1024 * 1024
_FOLDERS = (".github/", "", "docs/")  # in the order in which GitHub looks
_SINGLE = r"pull_request_template(\.(md|markdown|txt))?"
_ONE_OF_SEVERAL = r"pull_request_template/[^/]+\.(md|markdown|txt)"

_FIRST = """\
If you change files, finish by calling `request_approval` with a `title` and a `description` of \
the whole change. The title may become the commit on the base branch, so follow the style of \
`git log`. Without the tool, start your last message with a line `Title: …`; the rest is then the \
description. boardbot links the issue itself."""
_LATER = """\
The title and description below must go on describing the whole change, not only this turn. If \
they no longer do, give `request_approval` a new `title` and a complete new `description`. Its \
`summary` says what this turn did, and starts with one line that can be a commit's subject."""
_WITHOUT_TOOL = " Without the tool, make your last message a complete new description."


async def instructions(ticket: Ticket, checkout: Checkout) -> str:
    """Empty for a ticket whose turn writes no pull request's description."""
    if ticket.code.pull_ticket or ticket.type in (TicketType.LOOP, TicketType.CHAT):
        return ""
    parts = ["# The pull request", _FIRST]
    if description.has_account(ticket):
        so_far = untrusted.visible_text(f"Title: {ticket.code.title}\n\n{ticket.code.summary}")
        takes_message = not (description.is_repair(ticket) or ticket.code.is_described)
        parts[1] = _LATER + (_WITHOUT_TOOL if takes_message else "")
        parts.append(untrusted.marked(untrusted.clipped(so_far, 2 * MAX_TEMPLATE)))
    found = await templates(checkout.mirror.git, checkout.start_point.base)
    if found:
        which = "this template" if len(found) == 1 else "whichever of these templates fits best"
        parts.append(
            f"The description follows {which}. Keep its headings and task boxes, tick only what "
            "is true, and leave its HTML comments out."
        )
    for path, text in found.items():
        shown = untrusted.clipped(untrusted.visible_text(f"{path}:\n\n{text}"), MAX_TEMPLATE)
        parts.append(untrusted.marked(shown))
    return "\n\n" + "\n\n".join(parts) + "\n"


async def templates(git: Git, commit: str) -> dict[str, str]:
    """The commit's default template by its path, or else those of its folder of templates."""
    listing = await git("ls-tree", "-z", "--long", commit, "--", ".", ".github/", "docs/")
    folders = [p for p in _entries(listing) if p.casefold().endswith("pull_request_template")]
    if folders:
        roots = (f"{folder}/" for folder in folders)
        listing += await git("--literal-pathspecs", "ls-tree", "-z", "--long", commit, "--", *roots)
    files = {path: mode for path, mode in _entries(listing).items() if mode in ("100", "120")}
    for name, limit in ((_SINGLE, 1), (_ONE_OF_SEVERAL, MAX_CHOICES)):
        for folder in _FOLDERS:
            place = re.compile(re.escape(folder) + name, re.IGNORECASE)
            paths = [path for path in files if place.fullmatch(path)][:limit]
            texts = {path: await _read(git, commit, path, files[path] == "120") for path in paths}
            if texts := {path: text for path, text in texts.items() if text.strip()}:
                return texts
    return {}


def _entries(listing: str) -> dict[str, str]:
    """Map paths to the start of their modes, leaving out files that are too large."""
    rows = (row.partition("\t") for row in listing.split("\0") if row)
    return {
        path: about[:3]
        for about, _, path in rows
        if (size := about.split()[-1]) == "-" or int(size) <= _MAX_BYTES
    }


async def _read(git: Git, commit: str, path: str, is_link: bool) -> str:
    text = await git("cat-file", "blob", f"{commit}:{path}")
    if not is_link:
        return text
    target = f"{commit}:{normpath(join(dirname(path), text.replace(chr(0), '')))}"
    size = await git.attempt("cat-file", "-s", target)
    if size.code or int(size.stdout) > _MAX_BYTES:
        return ""
    return (await git.attempt("cat-file", "blob", target)).stdout

"""The repository's `AGENTS.md` or `CLAUDE.md`, for an agent that does not load it itself."""

from collections.abc import Sequence
from posixpath import dirname, join, normpath

from boardbot.agents.git.command import Git

NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
MAX_BYTES = 1024 * 1024  # a larger file is not read at all
_MAX_LINKS = 3


async def read(git: Git, commit: str, loaded: Sequence[str]) -> dict[str, str]:
    """The texts by name, from a commit of the base, which no turn has changed."""
    listing = await git("ls-tree", "-z", "--name-only", commit, "--", *NAMES)
    present = [name for name in NAMES if name in listing.split("\0")]
    if not set(present).isdisjoint(loaded):
        return {}
    found: dict[str, str] = {}
    for name in present:
        text = (await _text(git, commit, name)).removeprefix("\ufeff").strip()
        # One of them is often a link to the other, a copy, or a line that imports it.
        if text and text not in found.values() and text.removeprefix("@") not in present:
            found[name] = text
    return found


async def _text(git: Git, commit: str, path: str) -> str:
    for _ in range(_MAX_LINKS + 1):
        entry = await git("--literal-pathspecs", "ls-tree", "-z", "--long", commit, "--", path)
        if not entry.startswith(("100", "120")):
            break
        mode, _kind, blob, size = entry.partition("\t")[0].split()
        if int(size) > MAX_BYTES:
            return "[It is too long to show. Read it in the checkout.]"
        text = await git("cat-file", "blob", blob)
        if mode != "120000":
            return text
        path = normpath(join(dirname(path), text))
        if path.partition("/")[0] in ("", ".", ".."):  # it leaves the repository
            break
    return ""

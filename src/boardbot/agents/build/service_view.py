"""What services see of the machine, arranged so that no file of theirs can reach a commit.

Their working folder is their own, and holds a link to each entry of the checkout. In the sandbox
it stands at the checkout's path, and only ignored folders can be written through the links.
"""

import os
import pwd
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from boardbot.agents.git.checkout import Checkout, remove
from boardbot.agents.sandbox.bubblewrap import TicketSandbox

_CHECKOUT = Path("/run/checkout")
_SOCKETS = ("/run/postgresql", "/var/run/postgresql")  # where its server and clients meet
_UNPRIVILEGED = 1000
_MAX_WRITABLE = 50  # each mount slows every start
_IGNORED = (
    "git ls-files -z --others --ignored --exclude-standard --directory |"
    " git check-ignore -z --stdin"
)


class ServiceView:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._folder = checkout.path.with_name("services")
        self._work = self._folder / "work"
        self._writable: list[Path] = []
        self._source = checkout.path
        self.sockets = dict.fromkeys(_SOCKETS, self._folder / "sockets")

    async def create(self) -> None:
        """Make the services' folders anew. No process of the ticket's may be running."""
        await self.remove()
        for name in ("work", "sockets"):
            (self._folder / name).mkdir(parents=True)
        sandbox = self._checkout.sandbox(read_only=True)
        if sandbox.is_isolated:
            self._source, self._writable = _CHECKOUT, await _ignored_folders(sandbox)
            (self._folder / "passwd").write_bytes(_passwd(sandbox.home))
        self.link()

    def link(self) -> None:
        """Show the services the entries that the checkout has gained."""
        with suppress(OSError):  # an agent can remove its checkout, or lock boardbot out
            for entry in self._checkout.path.iterdir():
                if not os.path.lexists(link := self._work / entry.name):
                    link.symlink_to(self._source / entry.name)

    async def remove(self) -> None:
        await remove(self._folder)

    def arranged(self, sandbox: TicketSandbox) -> TicketSandbox:
        if not sandbox.is_isolated:
            return replace(sandbox, checkout=self._work)
        real = sandbox.checkout
        options: list[object] = ["--ro-bind", real, _CHECKOUT, "--bind", self._work, real]
        for folder in self._writable:
            options += ["--bind-try", real / folder, _CHECKOUT / folder]
        options += ["--ro-bind", self._folder / "passwd", "/etc/passwd", "--uid", _uid()]
        return sandbox.with_options(*map(str, options))


async def _ignored_folders(sandbox: TicketSandbox) -> list[Path]:
    """The checkout's ignored folders. Git's answer is checked, as the agent can rig it."""
    listed = (await sandbox.run(["sh", "-c", _IGNORED])).stdout.split("\0")
    folders = [
        path.relative_to(sandbox.checkout)
        for path in (sandbox.checkout / name for name in listed if name.endswith("/"))
        if sandbox.checkout in path.parents
        and os.path.realpath(path) == str(path)
        and path.is_dir()
    ]
    outermost = set(folders)
    folders = [folder for folder in folders if outermost.isdisjoint(folder.parents)]
    return sorted(folders, key=lambda f: (f.name == "__pycache__", len(f.parts)))[:_MAX_WRITABLE]


def _uid() -> int:
    """PostgreSQL and others refuse to run as root. On the host it is the same user as before."""
    return os.getuid() or _UNPRIVILEGED


def _passwd(home: Path) -> bytes:
    """The user keeps its name, which PostgreSQL's clients take as their role."""
    try:
        name = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container may run as any number
        name = "boardbot"
    own = os.fsencode(f"{name}:x:{_uid()}:{os.getgid()}::{home}:/bin/sh\n")
    with suppress(OSError):
        return own + Path("/etc/passwd").read_bytes()
    return own

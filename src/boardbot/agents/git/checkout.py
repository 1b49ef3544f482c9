"""A ticket's clone, which shares the mirror's objects. Git runs in it only in the sandbox."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from boardbot.agents.git import merge_drivers
from boardbot.agents.git.command import GitError, checked, configured
from boardbot.agents.git.mirror import Mirror
from boardbot.agents.sandbox import processes
from boardbot.agents.sandbox.bubblewrap import Sandbox, TicketSandbox
from boardbot.tickets.model.values import Value

MAX_PACK_BYTES = 100 * 1024 * 1024
_TIMEOUT_SECONDS = 10 * 60  # a filter that the agent configured may never return
_REPORT = re.compile(rb"([0-9a-f]{40})\n([^\n]*)\n")


class StartPoint(Value):
    """The branches and commits that a turn starts from."""

    repository_id: int
    branch: str
    base_branch: str
    chosen_base: str | None = None  # by a person, or empty; release 0.1.0 did not store it
    base: str
    pushed: str | None  # the branch on GitHub
    start: str
    shown: str | None = None  # the commit last shown to people; the branch may have lost it
    message: str = ""  # for what the agent leaves uncommitted
    own_email: str = ""  # of boardbot's pushed commits


@dataclass(frozen=True)
class Collected:
    tip: str
    unmerged: frozenset[str]


class Checkout:
    def __init__(
        self, folder: Path, sandbox: Sandbox, mirror: Mirror, start_point: StartPoint
    ) -> None:
        self.path = folder / "checkout"
        self.home = folder / "home"
        self.mirror = mirror
        self.start_point = start_point
        self._sandbox = sandbox

    def sandbox(self, *, read_only: bool = False, readable: Sequence[Path] = ()) -> TicketSandbox:
        for folder in (self.path, self.home):
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)  # an agent can lock itself out
        return self._sandbox.for_ticket(
            self.path,
            self.home,
            read_only_checkout=read_only,
            readable=[self.mirror.objects, *readable],
        )

    async def place(self, merge: Sequence[str] = (), refs: Mapping[str, str] = {}) -> list[str]:
        """Check the start out and merge these branches. Returns the paths left in conflict.

        Whatever was uncommitted goes, apart from ignored files such as installed packages.
        """
        tags = "".join(f"{at} {ref}\n" for ref, at in refs.items() if ref.startswith("refs/tags/"))
        at, attributes = self.start_point, ""
        if at.base_branch in merge:
            sides = filter(None, (at.start, at.pushed))
            attributes = await merge_drivers.attributes(self.mirror.git, at.base, at.base, *sides)
        stdin = (tags + attributes).encode()
        try:
            conflicts = await self._run("place", *merge, stdin=stdin)
        except GitError:
            await remove(self.path)
            conflicts = await self._run("place", *merge, stdin=stdin)
        return [path for path in conflicts.split("\0") if path]

    async def note_setup(self) -> list[str]:
        """Keep what `setup` did out of the work. Returns the tracked files that it changed."""
        return [path for path in (await self._run("note_setup")).split("\0") if path]

    async def collect(self) -> Collected:
        """Commit what is left, and copy the new commits into the mirror.

        They travel through a pipe, so no file that the agent could have replaced is opened.
        """
        argv = self._command("collect", self.start_point.message)
        try:
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                self.sandbox().spawn(
                    argv, self._environment(), limit=processes.TAIL_BYTES
                ) as process,
            ):
                assert process.stdin and process.stdout and process.stderr
                process.stdin.close()
                output, errors = await asyncio.gather(
                    _read(process.stdout, MAX_PACK_BYTES), _read(process.stderr, MAX_PACK_BYTES)
                )
                code = await process.wait()
        except TimeoutError:
            raise GitError("Git hangs in the checkout.") from None
        checked(processes.Finished(code, "", errors[-2000:].decode(errors="replace")))
        if not (report := _REPORT.match(output)):
            raise GitError("Git in the checkout named no commit.")
        if pack := output[report.end() :]:
            await self.mirror.take_in(pack)
        unmerged = report[2].decode(errors="replace").split("\t")
        return Collected(report[1].decode(), frozenset(unmerged) - {""})

    async def _run(self, *arguments: str, stdin: bytes = b"") -> str:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                ran = await self.sandbox().run(
                    self._command(*arguments), self._environment(), stdin
                )
        except TimeoutError:
            raise GitError("Git hangs in the checkout.") from None
        return checked(ran).stdout

    def _command(self, *arguments: str) -> list[str]:
        return ["sh", "-c", _script(), "checkout.sh", *arguments]

    def _environment(self) -> dict[str, str]:
        start_point = self.start_point
        return configured() | {
            "OBJECTS": str(self.mirror.objects),
            "BRANCH": start_point.branch,
            "BASE_BRANCH": start_point.base_branch,
            "START": start_point.start,
            "BASE": start_point.base,
            "PUSHED": start_point.pushed or "",
            "OWN_EMAIL": start_point.own_email,
        }


async def remove(*folders: Path) -> None:
    """Remove an agent's folders, however deep or read-only, following no link."""
    if present := [str(folder) for folder in folders if folder.exists()]:
        script = 'rm -rf -- "$@" || { chmod -R u+rwX "$@"; rm -rf -- "$@"; }'
        removing = await asyncio.create_subprocess_exec(
            "sh", "-c", script, "sh", *present, stderr=asyncio.subprocess.DEVNULL
        )
        if await removing.wait():
            raise OSError(f"could not remove {', '.join(present)}")


@cache
def _script() -> str:
    return files("boardbot.agents.git").joinpath("checkout.sh").read_text()


async def _read(stream: asyncio.StreamReader, limit: int) -> bytes:
    data = bytearray()
    while chunk := await stream.read(1024 * 1024):
        data += chunk
        if len(data) > limit:
            raise GitError(
                f"The new commits are larger than {limit // 2**20} MB: "
                "take the large files out of them."
            )
    return bytes(data)

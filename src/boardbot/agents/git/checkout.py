"""A ticket's clone, which shares the mirror's objects. Git runs in it only in the sandbox."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from boardbot.agents.git import lfs, lfs_commits, merge_drivers
from boardbot.agents.git.command import GitError, GitHostFault, checked, configured
from boardbot.agents.git.gitmodules import Submodule
from boardbot.agents.git.mirror import Mirror
from boardbot.agents.sandbox import processes
from boardbot.agents.sandbox.bubblewrap import Sandbox, TicketSandbox
from boardbot.tickets.model.values import Value

MAX_PACK_BYTES = 100 * 1024 * 1024
_TIMEOUT_SECONDS = 10 * 60  # a filter that the agent configured may never return
_REPORT = re.compile(rb"([0-9a-f]{40}) (lfs)?\n([^\n]*)\n")
# The agent may have set these. Each would hide a change, or show one where there is none.
_SETTINGS = {
    "core.autocrlf": "false",
    "core.eol": "lf",
    "core.safecrlf": "false",
    "core.attributesFile": os.devnull,
    "core.ignoreStat": "false",
    "core.sparseCheckout": "false",
    "index.sparse": "false",
    "submodule.recurse": "false",
    "diff.ignoreSubmodules": "none",
}


class CannotCheckOut(GitError):
    """A commit cannot be checked out, even into an empty folder."""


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
    submodules: tuple[str, ...] = ()  # the keys of the mirrors that the checkout may read


@dataclass(frozen=True)
class Placed:
    """What git reports of a checkout or a submodule that it has just placed."""

    conflicts: list[str]
    submodules: dict[str, str]  # commits by path
    uses_lfs: bool

    @classmethod
    def read(cls, report: str) -> "Placed":
        conflicts = re.findall(r"(?<![^\0])conflict ([^\0]+)", report)
        links = re.findall(r"(?<![^\0])submodule ([0-9a-f]{40}) ([^\0]+)", report)
        submodules = {path: commit for commit, path in links}
        return cls(list(dict.fromkeys(conflicts)), submodules, "lfs" in report.split("\0"))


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
        # Nothing has run in either, until `setup` clears this.
        self.is_new = not (self.path.exists() or self.home.exists())
        self.mirror = mirror
        self.start_point = start_point
        self._sandbox = sandbox

    def sandbox(self, *, read_only: bool = False, readable: Sequence[Path] = ()) -> TicketSandbox:
        for folder in (self.path, self.home):
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)  # an agent can lock itself out
        mirrors = [self.mirror, *map(self.mirror.of_submodule, self.start_point.submodules)]
        objects = [path for mirror in mirrors for path in (mirror.objects, mirror.lfs_objects)]
        return self._sandbox.for_ticket(
            self.path,
            self.home,
            read_only_checkout=read_only,
            readable=[*objects, *readable],
        )

    async def place(self, merge: Sequence[str] = (), refs: Mapping[str, str] = {}) -> Placed:
        """Check the start out and merge these branches, up to the first conflict.

        Whatever was uncommitted goes, apart from ignored files such as installed packages.
        """
        tags = "".join(f"{at} {ref}\n" for ref, at in refs.items() if ref.startswith("refs/tags/"))
        at, attributes = self.start_point, ""
        if at.base_branch in merge:
            sides = filter(None, (at.start, at.pushed))
            attributes = await merge_drivers.attributes(self.mirror.git, at.base, at.base, *sides)
        stdin = (tags + attributes).encode()
        try:
            return Placed.read(await self._run("place", *merge, stdin=stdin))
        except GitError:
            await remove(self.path)
        try:
            return Placed.read(await self._run("place", *merge, stdin=stdin))
        except GitHostFault:
            raise
        except GitError as error:
            raise CannotCheckOut(str(error)) from error

    async def place_submodule(
        self, parent: str, submodule: Submodule, commit: str, key: str
    ) -> Placed:
        """Check a submodule of the folder `parent` out of the mirror that has this key."""
        keys = tuple(dict.fromkeys([*self.start_point.submodules, key]))
        self.start_point = self.start_point.model_copy(update={"submodules": keys})
        mirror = self.mirror.of_submodule(key)
        refs = "".join(
            f"{at} {ref.replace('refs/heads/', 'refs/remotes/origin/', 1)}\n"
            for ref, at in (await mirror.refs()).items()
        )
        about = (submodule.path, submodule.name, submodule.url, commit, str(mirror.objects))
        return Placed.read(await self._run("place_submodule", parent, *about, stdin=refs.encode()))

    async def clear_submodule(self, folder: str, commit: str) -> None:
        await self._run("clear_submodule", folder, commit)

    async def note_submodules(self) -> None:
        """Record the submodules as they are now, which is not the agent's work."""
        await self._run("note_submodules")

    async def fill_lfs(self, folder: str) -> None:
        """Replace the LFS pointers of the repository in this folder with what its mirror has."""
        await self._run("fill_lfs", folder)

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
        tip, at = report[1].decode(), self.start_point
        if pack := output[report.end() :]:
            await self.mirror.take_in(pack)
            if report[2]:
                tip = await lfs_commits.with_pointers(self.mirror, at.base, at.start, tip)
                await self._take_lfs(await lfs.new_pointers(self.mirror, tip, at.start))
        unmerged = report[3].decode(errors="replace").split("\t")
        return Collected(tip, frozenset(unmerged) - {""})

    async def _take_lfs(self, pointers: Sequence[lfs.Pointer]) -> None:
        """Copy LFS objects into the mirror, through a pipe like the commits."""
        if not pointers:
            return
        lfs.make_room(self.mirror, pointers)
        wanted = [pointer for pointer in pointers if not pointer.file(self.mirror).exists()]
        listing = "".join(f"{pointer.folder} {pointer.id}\n" for pointer in wanted)
        spawning = self.sandbox().spawn(
            self._command("send_lfs"), self._environment(), limit=processes.TAIL_BYTES
        )
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), spawning as process:
                assert process.stdin and process.stdout
                process.stdin.write(listing.encode())
                process.stdin.close()
                for pointer in wanted:
                    await lfs.receive(self.mirror, pointer, process.stdout)
        except TimeoutError:
            raise GitError("Git hangs in the checkout.") from None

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
        return configured(_SETTINGS) | {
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
    parts = ("files.sh", "submodules.sh", "checkout.sh")
    return "".join(files("boardbot.agents.git").joinpath(part).read_text() for part in parts)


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

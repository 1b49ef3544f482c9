"""Git LFS objects in a mirror, and moving them to and from GitHub with git-lfs."""

import asyncio
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from boardbot.agents.git import gitmodules
from boardbot.agents.git.command import Git, GitError, GitHostFault, GitRefused, GitUnavailable
from boardbot.agents.git.mirror import Mirror, Remote, call, network_host_fault
from boardbot.redaction import Redactor

MAX_NEW_BYTES = 2 * 2**30  # GitHub's limit on one file, on its smaller plans
_MAX_POINTER = 1024
_CHUNK = 1024 * 1024
_OVERLAP = 8192  # longer than any line of a secret
_IDS_AT_ONCE = 500
_POINTER = re.compile(
    r"version https://\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*"
)
_OUTAGE = re.compile(
    r"dial tcp|connection re|time(d )?out|Server error|Fatal error|rate limit|\bEOF\b|HTTP 5\d\d",
    re.IGNORECASE,
)


class LfsMissing(GitHostFault):
    def __init__(self) -> None:
        super().__init__(
            "The repository uses Git LFS, and boardbot's machine has no git-lfs: install it "
            "(apt install git-lfs)."
        )


@dataclass(frozen=True)
class Pointer:
    id: str
    size: int
    path: str = ""

    @property
    def folder(self) -> str:
        return f"{self.id[:2]}/{self.id[2:4]}"

    @property
    def text(self) -> str:
        version = "version https://git-lfs.github.com/spec/v1"
        return f"{version}\noid sha256:{self.id}\nsize {self.size}\n"

    def file(self, mirror: Mirror) -> Path:
        return mirror.lfs_objects / self.folder / self.id


async def read_pointers(git: Git, blobs: dict[str, str]) -> dict[str, Pointer]:
    """Of these objects, each given with its path, the ones that are pointers."""
    sizes = await git("cat-file", "--batch-check", stdin="\n".join(blobs).encode())
    small = [b for b, size in re.findall(r"(\w+) blob (\d+)", sizes) if int(size) < _MAX_POINTER]
    pointers = {}
    for start in range(0, len(small), _IDS_AT_ONCE):
        # The headings hold a random word, so that no file's text can pass for one.
        heading, ids = f"blob-{uuid.uuid4().hex} ", "\n".join(small[start : start + _IDS_AT_ONCE])
        texts = await git("cat-file", f"--batch={heading}%(objectname)", stdin=ids.encode())
        for record in texts.split(heading)[1:]:
            blob, _, text = record.partition("\n")
            if found := _POINTER.fullmatch(text):
                pointers[blob] = Pointer(found[1], int(found[2]), blobs[blob])
    return pointers


async def new_pointers(mirror: Mirror, tip: str, *known: str) -> list[Pointer]:
    """The pointers that `tip` and its history add to GitHub's branches and these commits."""
    listing = await mirror.git("rev-list", "--objects", tip, "--not", "--branches", *known, "--")
    blobs = dict(re.findall(r"^(\w+) (.+)$", listing, re.MULTILINE))
    return list((await read_pointers(mirror.git, blobs)).values()) if blobs else []


async def unpushed_pointers(mirror: Mirror, tip: str) -> list[Pointer]:
    """`new_pointers`, at no cost in a repository that has never had an LFS object."""
    return await new_pointers(mirror, tip) if mirror.lfs_objects.exists() else []


def make_room(mirror: Mirror, pointers: Sequence[Pointer]) -> None:
    if sum(pointer.size for pointer in pointers) > MAX_NEW_BYTES:
        raise GitError(
            f"The new Git LFS files are larger than {MAX_NEW_BYTES // 2**30} GB: "
            "take them out of the commits."
        )
    mirror.lfs_objects.mkdir(parents=True, exist_ok=True)


@contextmanager
def draft(mirror: Mirror) -> Iterator[Path]:
    """A file to write an object to, on the same disk as the others."""
    mirror.lfs_objects.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=mirror.lfs_objects.parent, prefix="draft-") as folder:
        yield Path(folder) / "object"


def keep(mirror: Mirror, file: Path) -> Pointer:
    """Move a draft among the objects, under the id that its content has."""
    with file.open("rb") as content:
        pointer = Pointer(file_digest(content, "sha256").hexdigest(), file.stat().st_size)
    pointer.file(mirror).parent.mkdir(parents=True, exist_ok=True)
    file.replace(pointer.file(mirror))
    return pointer


async def receive(mirror: Mirror, pointer: Pointer, stream: asyncio.StreamReader) -> None:
    """Store an object that comes as a line with its size, and then its bytes."""
    damaged = GitError(f"The Git LFS object of {pointer.path} is damaged: write the file again.")
    size = (await stream.readline()).strip()
    if size == b"-1":  # GitHub may have it
        return
    if size != str(pointer.size).encode():
        raise damaged
    with draft(mirror) as file:
        with file.open("wb") as content:
            while left := pointer.size - content.tell():
                if not content.write(await stream.read(min(left, _CHUNK))):
                    raise damaged
        if (await asyncio.to_thread(keep, mirror, file)).id != pointer.id:
            raise damaged


async def find_secret(mirror: Mirror, tip: str, redactor: Redactor) -> str | None:
    """Name an unpushed LFS file that holds a known secret."""

    def holds_secret(file: Path) -> bool:
        with suppress(FileNotFoundError), file.open("rb") as content:
            window = b""
            while chunk := content.read(_CHUNK):
                window = window[-_OVERLAP:] + chunk
                if redactor.finds(window.decode(errors="replace")):
                    return True
        return False

    for pointer in await unpushed_pointers(mirror, tip):
        if await asyncio.to_thread(holds_secret, pointer.file(mirror)):
            return f"the file {pointer.path}"
    return None


async def fetch(mirror: Mirror, remote: Remote, commits: Sequence[str]) -> None:
    """Download the objects of these commits, but for those that `.lfsconfig` leaves out."""
    settings = await _settings(mirror, remote, commits[0])
    wanted = [f"--{kind}={settings.get(f'lfs.fetch{kind}', '')}" for kind in ("include", "exclude")]
    await _transfer(mirror, remote, "fetch", *wanted, "origin", *dict.fromkeys(commits))


async def upload(mirror: Mirror, remote: Remote, tip: str) -> None:
    """Send the objects that pushing `tip` needs. GitHub refuses a pointer that has none."""
    if not (pointers := await unpushed_pointers(mirror, tip)):
        return
    await _settings(mirror, remote, tip)
    if not all(pointer.file(mirror).exists() for pointer in pointers):
        with suppress(GitRefused):
            await _transfer(mirror, remote, "fetch", "origin", tip)
    if lost := next((p for p in pointers if not p.file(mirror).exists()), None):
        raise GitRefused(
            f"Neither GitHub nor this machine has the Git LFS object of {lost.path}: "
            "request changes to have the file written again."
        )
    ids = list(dict.fromkeys(pointer.id for pointer in pointers))
    for start in range(0, len(ids), _IDS_AT_ONCE):
        some = ids[start : start + _IDS_AT_ONCE]
        await _transfer(mirror, remote, "push", "--object-id", "origin", *some)


async def _settings(mirror: Mirror, remote: Remote, commit: str) -> dict[str, str]:
    """A commit's `.lfsconfig`. Refuses if the objects belong on another server."""
    if not shutil.which("git-lfs"):
        raise LfsMissing
    settings = await gitmodules.settings(mirror.git, commit, ".lfsconfig")
    own = gitmodules.repository_at(remote.url, remote.url)
    for key in ("lfs.url", "lfs.pushurl", "remote.origin.lfsurl"):
        address = settings.get(key, "").strip().rstrip("/").removesuffix("/info/lfs")
        if address and gitmodules.repository_at(address, remote.url) != own:
            raise GitRefused(
                ".lfsconfig names another server for Git LFS, and boardbot uses only the "
                "repository's own on GitHub."
            )
    return settings


async def _transfer(mirror: Mirror, remote: Remote, *args: str) -> None:
    endpoint = f"{remote.url}/info/lfs"
    settings = {  # these overrule any `.lfsconfig`
        "remote.origin.url": remote.url,
        "lfs.url": endpoint,
        "lfs.pushurl": endpoint,
        "lfs.allowIncompletePush": "false",
        "lfs.locksVerify": "false",
        "lfs.transfer.maxRetries": "2",
        f"lfs.{endpoint}.access": "none",  # or it remembers a refusal, and wants a password
    }
    finished = await call(mirror.git, remote, "lfs", *args, settings=settings)
    if finished.code:
        # An object's address is signed, and would let a reader of the ticket fetch it.
        text = re.sub(r"\?\S+", "", finished.stderr).strip()[-2000:]
        kind = GitUnavailable if _OUTAGE.search(text) else GitRefused
        raise network_host_fault(text) or kind(text)

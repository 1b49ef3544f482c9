"""A repository's one bare copy, and the only place from which git speaks to GitHub."""

import asyncio
import base64
import re
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from boardbot.agents.git.authorship import Authorship, Identity
from boardbot.agents.git.command import (
    Git,
    GitError,
    GitRefused,
    GitUnavailable,
    configured,
    host_fault,
)
from boardbot.agents.git.file_lock import file_lock
from boardbot.agents.sandbox.processes import Finished
from boardbot.redaction import PLACEHOLDER
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy

_REFUSAL = re.compile(
    r"returned error: 4(?!08|29)\d\d|HTTP 4(?!08|29)\d\d|Authentication failed|could not read User"
    r"|repository .*not found|does not appear to be a git repository|Permission to .* denied",
    re.IGNORECASE,
)
_OLD_TOKEN = re.compile(r"without `\w+` permission|Authorization error|Bad credentials")
_HOST_FAULTS = {
    "boardbot's machine does not trust GitHub's certificate: name its issuer in SSL_CERT_FILE.": (
        "SSL certificate problem|certificate verification failed|x509: |error setting certificate"
    ),
    "The proxy of boardbot's machine does not let git through: check HTTPS_PROXY.": (
        "resolve proxy|CONNECT tunnel failed|from proxy after CONNECT|proxyconnect"
    ),
    "boardbot cannot write to its data folder: check the folder's owner and disk.": (
        "insufficient permission for|: Permission denied|Read-only file system"
    ),
}
_SERVER_FAULT = re.compile(r"\[remote failure\]|Internal Server Error|\(failure\)|timed? ?out\)")


@dataclass(frozen=True)
class Remote:
    repository_id: int
    url: str
    default_branch: str
    token: Callable[[], Awaitable[str]]  # asked before each use: tokens last an hour
    app: Callable[[], Awaitable[Identity]]
    person: Callable[[str], Awaitable[Identity | None]]  # by login; None if it is no person's
    # Forgets a token, which may be older than the App's access. True if another can be had.
    discard_token: Callable[[str], bool] = lambda _: False
    private: bool = False
    configured_base: str | None = None
    # Another of the installation's repositories by OWNER/NAME, with a token that only reads it.
    sibling: Callable[[str], Awaitable["Remote | None"]] | None = None

    async def authorship(self, ticket: Ticket, policy: Policy) -> Authorship:
        requester = await self.person(ticket.review.started_by or ticket.issue.author)
        co_authors = (requester,) if requester else ()
        return Authorship(await self.app(), co_authors, policy.commits.sign_off)


class Mirror:
    """A bare repository: GitHub's `refs/heads` and `refs/tags`, and unpushed `refs/boardbot`."""

    def __init__(self, data_dir: Path, repository_id: int, submodule: str = "") -> None:
        self._place = data_dir, repository_id
        self.path = data_dir / "mirrors" / f"{repository_id}.git"
        if submodule:
            self.path /= f"submodules/{submodule}.git"
        self.objects = self.path / "objects"
        self.lfs_objects = self.path / "lfs" / "objects"
        self.used = self.path / "used"  # its time is that of the last fetch or write
        self.git = Git(self.path)

    def of_submodule(self, key: str) -> "Mirror":
        """A submodule's mirror. Its repository's own would show other tickets' unpushed work."""
        return Mirror(*self._place, key)

    async def fetch(self, remote: Remote, commit: str | None = None) -> None:
        """Fetch every branch and tag, or else one commit that is on none."""
        everything = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        refspecs = (commit,) if commit else everything
        options = ("--quiet", "--prune", "--update-head-ok", "--no-write-fetch-head")
        async with self._writing() as git:
            fetched = await call(git, remote, "fetch", *options, "--", remote.url, *refspecs)
            if fetched.code:
                raise _fault(fetched)

    async def push(
        self, remote: Remote, commit: str, branch: str, only_at: str | None = None
    ) -> str | None:
        """Push a fast-forward. If the branch does not take the commit, return the reason given.

        With `only_at`, the branch has to be exactly there, and need not be an ancestor.
        """
        ref = f"refs/heads/{branch}"
        lease = [f"--force-with-lease={ref}:{only_at}"] if only_at else []
        async with self._writing() as git:
            pushed = await call(
                git, remote, "push", "--porcelain", *lease, "--", remote.url, f"{commit}:{ref}"
            )
            if pushed.code == 0:
                await git("update-ref", ref, commit)
                return None
        rejection = re.search(r"^!\t[^\t]*\t(.*)", pushed.stdout, re.MULTILINE)
        if rejection is None:
            raise _fault(pushed)
        if _SERVER_FAULT.search(rejection[1]):
            raise GitUnavailable(rejection[1])
        explanation = re.findall(r"^remote: (.*\S)", pushed.stderr, re.MULTILINE)
        return "\n".join([rejection[1], *explanation])

    async def has(self, commit: str) -> bool:
        return self.path.exists() and await self.git.has(commit)

    async def refs(self) -> dict[str, str]:
        listing = await self.git("for-each-ref", "--format=%(refname) %(objectname)")
        return dict(re.findall(r"([^ \n]+) (\w+)\n", listing))

    async def branches(self) -> dict[str, str]:
        listing = await self.git(
            "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"
        )
        return dict(re.findall(r"([^ \n]+) (\w+)\n", listing))

    async def take_in(self, pack: bytes) -> None:
        """Store an agent's objects, if all are well formed.

        Fetching a bundle would not do: before git 2.46 that skips `transfer.fsckObjects`.
        """
        async with self._writing() as git:
            await git("index-pack", "--stdin", "--strict", stdin=pack)

    async def pack(self, tip: str, base: str, limit: int) -> bytes:
        """Pack the objects that `tip` adds to `base`, for another machine's mirror."""
        revisions = f"{tip}\n^{base}\n".encode()
        async with self._writing() as git:  # or a sweep could take its temporary files
            with TemporaryDirectory(dir=self.path, prefix="parcel-") as folder:
                await git("pack-objects", "--quiet", "--revs", f"{folder}/p", stdin=revisions)
                (pack,) = Path(folder).glob("*.pack")
                if pack.stat().st_size <= limit:
                    return await asyncio.to_thread(pack.read_bytes)
        raise GitError(
            f"The branch's commits are larger than {limit // 2**20} MB in all: "
            "take the large files out of them."
        )

    async def keep(self, ref: str, commit: str) -> None:
        async with self._writing() as git:
            await git("update-ref", ref, commit)

    async def forget(self, ref: str, only_at: str | None = None) -> None:
        async with self._writing() as git:
            await git.attempt("update-ref", "-d", ref, *([only_at] if only_at else []))

    async def tidy(self) -> None:
        """Repack when git thinks it due. Checkouts borrow these objects, so none is pruned here."""
        settings = {
            "gc.auto": "6700",
            "gc.pruneExpire": "never",
            "gc.cruftPacks": "true",  # or what no ref holds is unpacked, a file to each object
            "gc.autoDetach": "false",
        }
        async with self._writing() as git:
            await git.attempt("gc", "--auto", "--quiet", env=configured(settings))
        for path in self.path.glob("submodules/*.git"):
            await self.of_submodule(path.stem).tidy()

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[Git]:
        async with self.locked() as git:
            self.used.touch()
            yield git

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[Git]:
        async with file_lock(self.path.with_suffix(".lock")) as held:
            git = Git(self.path, inherit=[held.descriptor])
            if held.abandoned:
                await asyncio.to_thread(self._sweep)
            if held.abandoned or not (self.path / "HEAD").exists():
                await git("init", "--quiet", "--bare", "--template=")
            yield git

    def _sweep(self) -> None:
        """Remove what a killed git leaves, and the next one would trip over."""
        for pattern in ("*.lock", "*.new", "refs/**/*.lock", "objects/pack/tmp_*"):
            for leftover in self.path.glob(pattern):
                leftover.unlink(missing_ok=True)
        for folder in self.path.glob("parcel-*"):
            shutil.rmtree(folder)


async def call(git: Git, remote: Remote, *args: str, settings: Mapping[str, str] = {}) -> Finished:
    """Run a command that speaks to GitHub. A refused one gets a second try, with a new token."""
    token = await remote.token()
    finished = await _call_with(token, git, remote.url, args, settings)
    said = finished.stdout + finished.stderr
    refused = finished.code and (_REFUSAL.search(said) or _OLD_TOKEN.search(said))
    if refused and token and remote.discard_token(token):
        return await _call_with(await remote.token(), git, remote.url, args, settings)
    return finished


async def _call_with(
    token: str, git: Git, url: str, args: tuple[str, ...], settings: Mapping[str, str]
) -> Finished:
    settings = {**settings, "http.lowSpeedLimit": "1", "http.lowSpeedTime": "120"}
    credential = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    if token:
        # For this address alone: LFS objects are on other hosts.
        settings[f"http.{url}.extraHeader"] = f"Authorization: Basic {credential}"
        settings["http.followRedirects"] = "false"  # the header would go along, to any host
    finished = await git.attempt(*args, env=configured(settings))
    return replace(finished, stderr=finished.stderr.replace(credential, PLACEHOLDER))


def network_host_fault(text: str) -> GitError | None:
    return host_fault(text, _HOST_FAULTS)


def _fault(finished: Finished) -> GitError:
    text = finished.stderr.strip()[-2000:]
    kind = GitRefused if _REFUSAL.search(text) else GitUnavailable
    return network_host_fault(text) or kind(text)

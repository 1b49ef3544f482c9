"""Fetching what a checkout's commits only point to: submodules and LFS objects."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

from boardbot.agents.git import gitmodules, lfs
from boardbot.agents.git.checkout import Checkout, Placed
from boardbot.agents.git.command import GitError, GitHostFault, GitRefused
from boardbot.agents.git.gitmodules import Submodule
from boardbot.agents.git.mirror import Mirror, Remote
from boardbot.tickets.model.ticket import Ticket

MAX_SUBMODULES = 200
MAX_DEPTH = 5
_MAX_REASON = 300


async def fetch_contents(
    checkout: Checkout,
    placed: Placed,
    remote: Remote,
    commits: Sequence[str],
    ticket: Ticket | None,
) -> list[str]:
    """Complete a checkout of these commits. Returns a sentence on each thing that it lacks."""
    pull = ticket.code.pull_ticket if ticket else None
    shows_private = remote.private and not (pull and pull.read_only)
    fetch = _Fetch(checkout)
    await fetch.complete(_Repository(".", checkout.mirror, remote, commits, shows_private), placed)
    if placed.submodules:
        await checkout.note_submodules()
    return fetch.lacking


@dataclass(frozen=True)
class _Repository:
    """The checkout, or a submodule in it."""

    folder: str
    mirror: Mirror
    remote: Remote
    commits: Sequence[str]  # the one that is checked out, and any that were merged into it
    shows_private: bool  # it may have private submodules
    depth: int = 0


@dataclass
class _Fetch:
    checkout: Checkout
    lacking: list[str] = field(default_factory=list)
    count: int = 0

    async def complete(self, repository: _Repository, placed: Placed) -> None:
        if placed.uses_lfs:
            await self._lfs(repository)
        if not placed.submodules:
            return
        declared: dict[str, Submodule] = {}
        for commit in repository.commits:
            declared |= await gitmodules.declared(repository.mirror.git, commit)
        trusted = await _trusted(repository)
        for path, commit in placed.submodules.items():
            folder = posixpath.normpath(f"{repository.folder}/{path}")
            try:
                await self._submodule(repository, folder, declared.get(path), commit, trusted)
            except GitHostFault:
                raise
            except GitError as error:
                await self.checkout.clear_submodule(folder, commit)
                self.lacking.append(f"The submodule {folder} was not fetched: {_brief(error)}")

    async def _lfs(self, repository: _Repository) -> None:
        try:
            await lfs.fetch(repository.mirror, repository.remote, repository.commits)
        except GitRefused as error:
            where = "" if repository.folder == "." else f" in {repository.folder}"
            self.lacking.append(f"Some Git LFS files{where} are only pointers: {_brief(error)}")
        await self.checkout.fill_lfs(repository.folder)

    async def _submodule(
        self,
        parent: _Repository,
        folder: str,
        submodule: Submodule | None,
        commit: str,
        trusted: set[str | None],
    ) -> None:
        self.count += 1
        if self.count > MAX_SUBMODULES or parent.depth >= MAX_DEPTH:
            raise GitError(f"boardbot fetches {MAX_SUBMODULES} at most, {MAX_DEPTH} deep.")
        if submodule is None:
            raise GitError(".gitmodules does not list it.")
        if not (name := gitmodules.repository_at(submodule.url, parent.remote.url)):
            raise GitError("it is not on this GitHub.")
        sibling = parent.remote.sibling
        allowed = await sibling(name) if sibling and name in trusted else None
        url = gitmodules.url_of(name, parent.remote.url)
        remote = allowed or replace(parent.remote, url=url, token=_no_token, private=False)
        # What a token fetched stays apart from what anyone may read.
        key = sha256(f"{name} {allowed and allowed.repository_id}".encode()).hexdigest()[:16]
        mirror = self.checkout.mirror.of_submodule(key)
        try:
            await mirror.fetch(remote)
        except GitRefused:
            raise GitError(
                f"{name} is private or does not exist. A private submodule needs the App to be "
                "installed on it, and a private repository that lists it on its default branch."
            ) from None
        if not await mirror.has(commit):
            try:
                await mirror.fetch(remote, commit)
            except GitError:
                raise GitError(f"{name} has no commit {commit[:7]}.") from None
        submodule = replace(submodule, url=url)
        placed = await self.checkout.place_submodule(parent.folder, submodule, commit, key)
        inner = _Repository(folder, mirror, remote, [commit], remote.private, parent.depth + 1)
        await self.complete(inner, placed)


async def _trusted(repository: _Repository) -> set[str | None]:
    """The repositories that a token may fetch: those listed where no agent or fork can write."""
    if not repository.shows_private:
        return set()
    remote, git = repository.remote, repository.mirror.git
    return {
        gitmodules.repository_at(submodule.url, remote.url)
        for branch in {remote.default_branch, remote.configured_base or remote.default_branch}
        for submodule in (await gitmodules.declared(git, f"refs/heads/{branch}")).values()
    }


async def _no_token() -> str:
    return ""


def _brief(error: GitError) -> str:
    return " ".join(str(error).split())[:_MAX_REASON]

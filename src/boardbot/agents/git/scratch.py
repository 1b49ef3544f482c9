"""A throwaway checkout of what is on GitHub, for a turn that only reads, or to try the base."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from boardbot.agents.git import history
from boardbot.agents.git.checkout import Checkout, StartPoint, remove
from boardbot.agents.git.contents import fetch_contents
from boardbot.agents.git.mirror import Mirror, Remote
from boardbot.agents.git.workspace import fetch_refs
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.tickets.model.ticket import Ticket


@dataclass(frozen=True)
class Snapshot:
    checkout: Checkout
    has_change: bool  # it is the ticket's branch, not the base
    diff: str  # the start of the ticket's change


class Scratch:
    """A checkout and an agent's home, apart from the ticket's own. `name` is unique to a job."""

    def __init__(self, data_dir: Path, name: str, sandbox: Sandbox) -> None:
        self._data_dir = data_dir
        self._folder = data_dir / "scratch" / name
        self._sandbox = sandbox
        self.lacking: list[str] = []  # a sentence on each thing that could not be fetched

    async def prepare(
        self, ticket: Ticket, remote: Remote, base: str, commit: str | None = None
    ) -> Snapshot:
        """Check out this commit, or else the head of the ticket's unmerged branch, or the base."""
        await self.remove()
        mirror = Mirror(self._data_dir, remote.repository_id)
        refs = await fetch_refs(mirror, remote, base)
        base_commit, branch = refs[f"refs/heads/{base}"], ticket.code.branch
        if branch and not (commit or ticket.merged):
            commit = refs.get(f"refs/heads/{branch}")
        checkout = await self._place(mirror, remote, refs, base, commit, ticket)
        if commit:
            return Snapshot(checkout, True, await history.diff(mirror.git, base_commit, commit))
        return Snapshot(checkout, False, await _recorded_diff(ticket, mirror))

    async def base(self, remote: Remote, base: str) -> Checkout:
        """Check out the head of the base branch."""
        await self.remove()
        mirror = Mirror(self._data_dir, remote.repository_id)
        return await self._place(mirror, remote, await fetch_refs(mirror, remote, base), base)

    async def remove(self) -> None:
        await remove(self._folder)

    async def _place(
        self,
        mirror: Mirror,
        remote: Remote,
        refs: dict[str, str],
        base: str,
        commit: str | None = None,
        ticket: Ticket | None = None,
    ) -> Checkout:
        start_point = StartPoint(
            repository_id=remote.repository_id,
            branch=(commit and ticket and ticket.code.branch) or base,
            base_branch=base,
            base=refs[f"refs/heads/{base}"],
            pushed=None,
            start=commit or refs[f"refs/heads/{base}"],
        )
        checkout = Checkout(self._folder, self._sandbox, mirror, start_point)
        placed = await checkout.place(refs=refs)
        self.lacking = await fetch_contents(checkout, placed, remote, [start_point.start], ticket)
        return checkout


async def remove_abandoned(data_dir: Path, unused_seconds: float) -> None:
    """Remove the throwaway checkouts that a crash left behind."""
    for folder in data_dir.glob("scratch/*"):
        with suppress(OSError):  # its job has just removed it
            if folder.stat().st_mtime < time.time() - unused_seconds:
                await remove(folder)


async def _recorded_diff(ticket: Ticket, mirror: Mirror) -> str:
    """The diff of a change that has no branch here: a fork's, or one that is merged or deleted."""
    pull, work = ticket.code.pull_ticket, ticket.code.work
    if pull and pull.read_only:
        return pull.diff
    if work and work.base_tree and await mirror.has(work.commit):
        return await history.patch(mirror.git, work.base_tree, work.commit)
    return ""

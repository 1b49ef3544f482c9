"""Opens tickets' workspaces, and pushes their commits to GitHub."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from boardbot.agents.git import history
from boardbot.agents.git.checkout import Checkout, StartPoint, remove
from boardbot.agents.git.command import GitError, GitRefused, GitUnavailable
from boardbot.agents.git.file_lock import file_lock
from boardbot.agents.git.mirror import Mirror, Remote
from boardbot.agents.git.pack_store import PackStore
from boardbot.agents.git.unpushed_refs import inherit, unpushed_ref
from boardbot.agents.git.workspace import Workspace
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.redaction import Redactor
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Work
from boardbot.tickets.policy import Policy

__all__ = ["GitRefused", "GitUnavailable", "PushFailed", "WorkspaceManager", "listed"]

_PUSH_ROUNDS = 4
_MAX_LISTED = 50


class PushFailed(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail


class WorkspaceManager:
    def __init__(
        self,
        data_dir: Path,
        sandbox: Sandbox,
        redactor: Redactor,
        remote: Callable[[int], Awaitable[Remote]],
        pack_store: PackStore | None = None,
    ) -> None:
        self._data_dir = data_dir.resolve()
        self._sandbox = sandbox
        self._redactor = redactor
        self._pack_store = pack_store
        self.remote = remote

    @property
    def are_shared(self) -> bool:
        return self._pack_store is not None

    def present(self) -> list[str]:
        """The ids of the tickets that have a folder on this machine."""
        return [folder.name for folder in self._data_dir.glob("workspaces/*")]

    @asynccontextmanager
    async def open(self, ticket_id: str) -> AsyncIterator[Workspace]:
        """Lock a ticket's workspace and yield it."""
        async with file_lock(self._data_dir / "locks" / ticket_id):
            yield Workspace(
                self._data_dir, ticket_id, self._sandbox, self._redactor, self._pack_store
            )

    async def base(self, ticket: Ticket, policy: Policy) -> str:
        at_home = ticket.work_repository_id == ticket.issue.repository_id
        chosen = ticket.fields.base or (policy.base if at_home else None)
        return chosen or (await self.remote(ticket.work_repository_id)).default_branch

    async def describe(self, ticket: Ticket, policy: Policy) -> Work | None:
        """The ticket's branch as GitHub has it now. None if there is no such branch."""
        if ticket.code.branch is None:
            return None
        remote = await self.remote(ticket.work_repository_id)
        mirror = Mirror(self._data_dir, remote.repository_id)
        await mirror.fetch(remote)
        refs = await mirror.refs()
        if not (tip := refs.get(f"refs/heads/{ticket.code.branch}")):
            return None
        return await _against(mirror, refs, await self.base(ticket, policy), tip)

    async def publish(self, ticket: Ticket, policy: Policy) -> Work:
        """Push the ticket's pending commit, merging in what people pushed meanwhile."""
        assert ticket.code.pending_push and ticket.code.branch
        remote = await self.remote(ticket.work_repository_id)
        mirror = Mirror(self._data_dir, remote.repository_id)
        base, work = await self.base(ticket, policy), ticket.code.pending_push.work
        ref = unpushed_ref(ticket.id, ticket.code.branch, base)
        try:
            await inherit(ticket, mirror, self._pack_store, ref)
            if self._pack_store and not await mirror.has(work.commit):
                await mirror.fetch(remote)
                await self._pack_store.restore(mirror, ref)
            tip = await self._push(ticket, mirror, remote, base, work.commit)
            if self._pack_store:
                await self._pack_store.settle(ref, work.commit)
            await mirror.forget(ref, only_at=work.commit)
            if tip == work.commit:
                return work
            return await _against(mirror, await mirror.refs(), base, tip)
        except GitUnavailable:
            raise
        except GitError as error:
            raise PushFailed(Cause.PUSH_REFUSED, self._redactor.redact(str(error))) from error

    async def clean_up(self, ticket: Ticket) -> None:
        """Remove the checkout and the agent's home. Unpushed work stays in the mirror."""
        async with self.open(ticket.id) as workspace:
            await workspace.discard()

    async def _push(
        self, ticket: Ticket, mirror: Mirror, remote: Remote, base: str, commit: str
    ) -> str:
        assert ticket.code.branch
        if not await mirror.has(commit):
            raise GitRefused(
                f"Commit {commit[:7]} is no longer in boardbot's data folder: "
                "request changes to have the work done again."
            )
        for _ in range(_PUSH_ROUNDS):
            rejection = await mirror.push(remote, commit, ticket.code.branch)
            if rejection is None:
                return commit
            await mirror.fetch(remote)
            refs = await mirror.refs()
            theirs = refs.get(f"refs/heads/{ticket.code.branch}")
            if theirs and await mirror.git.is_ancestor(commit, theirs):
                return theirs
            if theirs is None or await mirror.git.is_ancestor(theirs, commit):
                raise GitRefused(rejection)
            start_point = StartPoint(
                repository_id=remote.repository_id,
                branch=ticket.code.branch,
                base_branch=base,
                base=refs.get(f"refs/heads/{base}", theirs),
                pushed=theirs,
                start=commit,
                message="Merge",
            )
            commit = await self._merge(ticket.id, mirror, start_point)
        raise GitUnavailable("The branch keeps moving on GitHub.")

    async def _merge(self, ticket_id: str, mirror: Mirror, start_point: StartPoint) -> str:
        """Merge in a fresh clone: the ticket's own may be gone, in use or rigged."""
        folder = self._data_dir / "merges" / ticket_id
        async with file_lock(self._data_dir / "locks" / f"{ticket_id}-merge"):
            await remove(folder)
            try:
                scratch = Checkout(folder, self._sandbox, mirror, start_point)
                if conflicts := await scratch.place([start_point.branch]):
                    detail = f"Commits pushed to the branch conflict in {listed(conflicts)}."
                    raise PushFailed(Cause.CONFLICT, self._redactor.redact(detail))
                return (await scratch.collect()).tip
            finally:
                await remove(folder)


def listed(paths: Sequence[str]) -> str:
    """Join paths for use in a sentence. Each stays on one line, whatever its name holds."""
    shown = [path if path.isprintable() else ascii(path) for path in paths[:_MAX_LISTED]]
    more = f" and {len(paths) - _MAX_LISTED} more" if len(paths) > _MAX_LISTED else ""
    return ", ".join(shown) + more


async def _against(mirror: Mirror, refs: dict[str, str], base: str, commit: str) -> Work:
    base_commit = refs.get(f"refs/heads/{base}")
    if base_commit is None:
        return Work(commit=commit)
    return await history.describe(mirror.git, base_commit, commit)

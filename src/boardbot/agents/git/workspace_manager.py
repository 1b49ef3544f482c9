"""Opens tickets' workspaces, and pushes their commits to GitHub."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from boardbot.agents.git import diffs, history, lfs, resolutions, retargeting, updates
from boardbot.agents.git.authorship import Authorship
from boardbot.agents.git.checkout import Checkout, StartPoint, remove
from boardbot.agents.git.command import GitError, GitRefused, GitUnavailable
from boardbot.agents.git.file_lock import file_lock
from boardbot.agents.git.flatten import flattened
from boardbot.agents.git.mirror import Mirror, Remote
from boardbot.agents.git.pack_store import PackStore
from boardbot.agents.git.pruning import prune_mirrors
from boardbot.agents.git.scratch import Scratch, remove_abandoned
from boardbot.agents.git.unpushed_refs import gather
from boardbot.agents.git.updates import MergeConflicts
from boardbot.agents.git.workspace import Workspace
from boardbot.agents.sandbox.bubblewrap import Sandbox
from boardbot.redaction import Redactor
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Work
from boardbot.tickets.policy import Policy

__all__ = [
    "GitRefused",
    "GitUnavailable",
    "MergeConflicts",
    "PushFailed",
    "WorkspaceManager",
    "listed",
]

_PUSH_ROUNDS = 4
_MAX_LISTED = 50
_NewTip = Callable[[Mirror, str, str], Awaitable[str | None]]  # given the base and the present tip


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
        self.data_dir = data_dir.resolve()
        self._sandbox = sandbox
        self._redactor = redactor
        self._pack_store = pack_store
        self.remote = remote

    @property
    def are_shared(self) -> bool:
        return self._pack_store is not None

    @property
    def ports_lock(self) -> Path:
        """The lock by which runs whose services use fixed ports take turns."""
        return self.data_dir / "locks" / "ports"

    def present(self) -> list[str]:
        """The ids of the tickets that have a folder on this machine."""
        return [folder.name for folder in self.data_dir.glob("workspaces/*")]

    @asynccontextmanager
    async def open(self, ticket_id: str) -> AsyncIterator[Workspace]:
        """Lock a ticket's workspace and yield it."""
        async with file_lock(self.data_dir / "locks" / ticket_id):
            yield self._workspace(ticket_id)

    def scratch(self, name: str) -> Scratch:
        return Scratch(self.data_dir, name, self._sandbox)

    async def base(self, ticket: Ticket, policy: Policy) -> str:
        if ticket.open_pull and ticket.code.base:  # it may have been retargeted
            return ticket.code.base
        at_home = ticket.work_repository_id == ticket.issue.repository_id
        chosen = ticket.fields.base or (policy.base if at_home else None)
        return chosen or (await self.remote(ticket.work_repository_id)).default_branch

    async def describe(
        self, ticket: Ticket, policy: Policy, base: str | None = None
    ) -> Work | None:
        """The ticket's branch as GitHub has it now. None if there is no such branch."""
        if ticket.code.branch is None:
            return None
        mirror, branches = await self._fetch(ticket)
        if not (tip := branches.get(ticket.code.branch)):
            return None
        base = base or await self.base(ticket, policy)
        return await _describe(mirror, branches.get(base), ticket, tip)

    async def conflicts(self, ticket: Ticket, policy: Policy) -> tuple[str, ...]:
        """The paths that merging the base into the ticket's work leaves in conflict."""
        if (work := ticket.code.work) is None:
            return ()
        mirror, branches = await self._fetch(ticket)
        base = branches.get(await self.base(ticket, policy))
        if base is None or not await mirror.has(work.commit):
            return ()
        return tuple(map(self._redactor.redact, await updates.conflicts(mirror, base, work.commit)))

    async def update(self, ticket: Ticket, policy: Policy) -> Work:
        """Merge the base into the branch on GitHub, unless the branch has it or has moved."""

        async def make(mirror: Mirror, base: str, tip: str) -> str | None:
            if (merge := await updates.merge_base_into(mirror, base, tip)) is None:
                return None
            return await history.attribute(mirror.git, merge, tip, await self._by(ticket, policy))

        return await self._move(ticket, policy, make)

    async def flatten(self, ticket: Ticket, policy: Policy) -> Work:
        """Replace the branch on GitHub with one commit, unless it has moved or is a person's."""

        async def make(mirror: Mirror, base: str, tip: str) -> str | None:
            if ticket.code.pull_ticket:
                return None
            return await flattened(mirror.git, base, tip, await self._by(ticket, policy))

        return await self._move(ticket, policy, make)

    async def resolution(self, ticket: Ticket, policy: Policy, since: str, commit: str) -> str:
        """What `commit` holds beyond `since` and git's own merge of the base."""
        mirror, branches = await self._fetch(ticket)
        base = branches.get(await self.base(ticket, policy))
        return self._redactor.redact(await resolutions.resolution(mirror, base, since, commit))

    async def diff(
        self, ticket: Ticket, policy: Policy, work: Work, limits: diffs.Limits
    ) -> list[diffs.FileDiff]:
        """The change that `work` stands for. GitHub is asked only for what this machine lacks."""
        mirror = Mirror(self.data_dir, ticket.work_repository_id)
        if not await mirror.has(work.commit):
            await self._fetch(ticket)
            if self._pack_store:
                await self._pack_store.unpack_commit(mirror, work.commit)
        if not await mirror.has(work.commit):  # the branch has been replaced or deleted
            await mirror.fetch(await self.remote(ticket.work_repository_id), work.commit)
        start = work.base_tree
        if not start:  # the work was read through the API
            base = f"refs/heads/{await self.base(ticket, policy)}"
            start = await history.merge_base(mirror.git, base, work.commit) or base
        return await diffs.read(mirror.git, start, work.commit, limits)

    async def publish(self, ticket: Ticket, policy: Policy) -> Work:
        """Push the ticket's pending commit, merging in what people pushed meanwhile."""
        assert ticket.code.pending_push and ticket.code.branch
        remote = await self.remote(ticket.work_repository_id)
        mirror = Mirror(self.data_dir, remote.repository_id)
        base, work = await self.base(ticket, policy), ticket.code.pending_push.work
        try:
            ref = await gather(ticket, mirror, self._pack_store, base)
            if self._pack_store and not await mirror.has(work.commit):
                await mirror.fetch(remote)
                await self._pack_store.restore(mirror, ref)
            tip = await self._push(ticket, policy, mirror, remote, base, work.commit)
            if self._pack_store:
                await self._pack_store.settle(ref, work.commit)
            await mirror.forget(ref, only_at=work.commit)
            base_commit = (await mirror.branches()).get(base)
            if tip != work.commit:
                return await _describe(mirror, base_commit, ticket, tip)
            return await _with_updates(mirror, base_commit, ticket, work)
        except lfs.LfsMissing as missing:
            raise PushFailed(Cause.PUSH_REFUSED, str(missing)) from missing
        except GitUnavailable:
            raise
        except GitError as error:
            raise PushFailed(Cause.PUSH_REFUSED, self._redactor.redact(str(error))) from error

    async def clean_up(self, ticket: Ticket) -> None:
        """Remove the checkout and the agent's home. Unpushed work stays in the mirror."""
        async with self.open(ticket.id) as workspace:
            await workspace.discard()

    async def prune(self, unused_seconds: float) -> None:
        """Remove what has gone unused for this long: throwaway checkouts, and parts of mirrors."""
        await remove_abandoned(self.data_dir, unused_seconds)
        checkouts = [self._workspace(ticket_id).checkout for ticket_id in self.present()]
        await prune_mirrors(self.data_dir, list(filter(None, checkouts)), unused_seconds)

    def _workspace(self, ticket_id: str) -> Workspace:
        return Workspace(self.data_dir, ticket_id, self._sandbox, self._redactor, self._pack_store)

    async def _by(self, ticket: Ticket, policy: Policy) -> Authorship:
        return await (await self.remote(ticket.work_repository_id)).authorship(ticket, policy)

    async def _fetch(self, ticket: Ticket) -> tuple[Mirror, dict[str, str]]:
        remote = await self.remote(ticket.work_repository_id)
        mirror = Mirror(self.data_dir, remote.repository_id)
        await mirror.fetch(remote)
        return mirror, await mirror.branches()

    async def _move(self, ticket: Ticket, policy: Policy, make: _NewTip) -> Work:
        try:
            return await self._push_new_tip(ticket, await self.base(ticket, policy), make)
        except MergeConflicts as error:
            raise MergeConflicts(tuple(map(self._redactor.redact, error.paths))) from None
        except GitUnavailable:
            raise
        except GitError as error:
            raise PushFailed(Cause.PUSH_REFUSED, self._redactor.redact(str(error))) from error

    async def _push_new_tip(self, ticket: Ticket, base_branch: str, make: _NewTip) -> Work:
        branch, old = ticket.code.branch, ticket.code.work
        if branch is None or (ticket.code.pull_ticket and ticket.code.pull_ticket.read_only):
            raise GitRefused("The ticket has no branch that boardbot may push to.")
        mirror, branches = await self._fetch(ticket)
        base, tip = _tips(branches, base_branch, branch)
        if old and old.commit == tip and (new := await make(mirror, base, tip)):
            remote = await self.remote(ticket.work_repository_id)
            rejection = await mirror.push(remote, new, branch, only_at=tip)
            if rejection is None:
                return await _describe(mirror, base, ticket, new)
            mirror, branches = await self._fetch(ticket)
            base, tip = _tips(branches, base_branch, branch)
            if tip == old.commit:
                raise GitRefused(rejection)
        return await _describe(mirror, base, ticket, tip)

    async def _push(
        self, ticket: Ticket, policy: Policy, mirror: Mirror, remote: Remote, base: str, commit: str
    ) -> str:
        assert ticket.code.branch
        if not await mirror.has(commit):
            raise GitRefused(
                f"Commit {commit[:7]} is no longer in boardbot's data folder: "
                "request changes to have the work done again."
            )
        await lfs.upload(mirror, remote, commit)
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
            merge = await self._merge(ticket.id, mirror, start_point)
            authorship = await remote.authorship(ticket, policy)
            commit = await history.attribute(mirror.git, merge, commit, authorship)
        raise GitUnavailable("The branch keeps moving on GitHub.")

    async def _merge(self, ticket_id: str, mirror: Mirror, start_point: StartPoint) -> str:
        """Merge in a fresh clone: the ticket's own may be gone, in use or rigged."""
        folder = self.data_dir / "merges" / ticket_id
        async with file_lock(self.data_dir / "locks" / f"{ticket_id}-merge"):
            await remove(folder)
            try:
                scratch = Checkout(folder, self._sandbox, mirror, start_point)
                if conflicts := (await scratch.place([start_point.branch])).conflicts:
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


def _tips(branches: dict[str, str], *names: str) -> list[str]:
    for name in names:
        if name not in branches:
            raise GitRefused(f"The branch {name} does not exist on GitHub.")
    return [branches[name] for name in names]


async def _describe(mirror: Mirror, base: str | None, ticket: Ticket, tip: str) -> Work:
    work = await history.describe(mirror.git, base, tip) if base else Work(commit=tip)
    old = ticket.code.work
    starts_elsewhere = old and old.commit == tip and old.base_tree not in ("", work.base_tree)
    if base and old and starts_elsewhere and await retargeting.is_same_change(mirror, base, old):
        work = old
    return await _with_updates(mirror, base, ticket, work)


async def _with_updates(mirror: Mirror, base: str | None, ticket: Ticket, work: Work) -> Work:
    old = ticket.code.work
    if base:
        earlier = await updates.updated_from(mirror, base, old, work.commit)
    else:
        earlier = old.updated_from if old and old.commit == work.commit else ()
    return work.model_copy(update={"updated_from": earlier})

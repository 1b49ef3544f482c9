"""Asking GitHub to merge the approved commit, and no other, and reporting what it answers."""

from dataclasses import dataclass

from boardbot.agents.git.workspace_manager import PushFailed
from boardbot.github import RequestRejected, RetryLater, models
from boardbot.github.api.branches import BranchRules
from boardbot.github.api.pulls import obstacle
from boardbot.messages import landing as words
from boardbot.sync.read.pull_tickets import read_branch
from boardbot.sync.read.pulls import read_pull, read_rules
from boardbot.sync.write import drafts, merge_queue, pull_text
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.model.code import Merge, MergeWait
from boardbot.tickets.model.ticket import Ticket


@dataclass
class MergeAttempt:
    sync: TicketSync
    ticket: Ticket
    wanted: Merge
    pull: models.PullRequest

    async def merge(self) -> None:
        drafts.require_ready(self.sync, self.ticket)
        rules = await read_rules(self.sync.context, self.ticket, self.pull)
        if rules.has_merge_queue:
            if await self._is_still_wanted():
                await self._join_queue()
            return
        # Classic branch protection cannot be read, so GitHub may yet refuse a method.
        refusal = words.no_method(self.sync.policy.merge.method, self.pull.base.ref)
        title = pull_text.current_title(self.sync, self.ticket, self.pull)
        body = pull_text.body_without_status(self.sync, self.pull)
        settings = await self.sync.work_api.get(f"repository:{self.ticket.work_repository_id}")
        for method in self._methods(settings, rules):
            if not await self._is_still_wanted():
                return
            message = body if settings.commits_pull_body(method) else ""
            try:
                await self.sync.work_api.pulls.merge(
                    self.pull.number, self.wanted.commit, method, title, message
                )
            except RequestRejected as rejection:
                if obstacle(rejection) != "method":
                    await self._rejected(rejection)
                    return
                refusal = words.method_refused(rejection.message)
            else:
                await self._merged()
                return
        await self._fail(refusal)

    async def follow_queue(self) -> None:
        if self.sync.synced.joining:
            await self._queued(await merge_queue.join(self.sync, self.pull, self.wanted.commit))
        else:
            await self._queued(await merge_queue.follow(self.sync, self.pull.number))

    def _methods(self, settings: models.Repository, rules: BranchRules) -> list[str]:
        """The merge methods to try, in order."""
        methods: list[str] = [self.sync.policy.merge.method]
        if methods == ["auto"]:
            allowed = {
                "merge": settings.allow_merge_commit,
                "squash": settings.allow_squash_merge,
                "rebase": settings.allow_rebase_merge,
            }
            methods = [method for method in allowed if allowed[method] is not False]
        return [method for method in methods if method not in rules.barred_methods]

    async def _is_still_wanted(self) -> bool:
        await self.sync.context.require_caught_up()
        if await self.sync.has_unread_events():
            raise RetryLater(1, "an event that is waiting may call the merge off")
        current = await self.sync.context.tickets.ticket(self.ticket.id)
        merge = current.code.merge if current else None
        return merge is not None and merge.commit == self.wanted.commit

    async def _rejected(self, rejection: RequestRejected) -> None:
        kind = obstacle(rejection)
        if (await read_pull(self.sync.context, self.ticket)).status == "merged":
            await self._merged()  # an earlier try got through, though its answer did not
        elif rejection.status == 409:
            await self._branch_moved()
        elif kind == "queue":
            await self._join_queue()
        elif kind == "rebase":  # the last method to be tried
            await self._flatten()
        elif kind == "moving":
            await self._wait("github")
        elif kind in ("reviews", "protection"):
            await self._wait(kind, rejection.message)
        else:
            await self._fail(rejection.message)

    async def _flatten(self) -> None:
        sync, commit = self.sync, self.wanted.commit
        try:
            work = await sync.context.workspaces.flatten(self.ticket, sync.policy)
        except PushFailed as failure:
            await self._fail(words.cannot_rebase(self.pull.base.ref, failure.detail))
            return
        if work.commit == commit:
            await self._fail(words.cannot_rebase(self.pull.base.ref))
            return
        await sync.report(e.HeadMoved(at=sync.now, commit=commit, work=work))
        if work.covers(commit):  # or else someone pushed first
            await sync.tell(notices.BranchFlattened())

    async def _join_queue(self) -> None:
        await self._wait("queue")
        await self._queued(await merge_queue.join(self.sync, self.pull, self.wanted.commit))

    async def _queued(self, failure: str | None) -> None:
        if failure is None:
            await self._wait("queue")
            return
        pull = await read_pull(self.sync.context, self.ticket)
        if pull.status == "merged":
            await self._merged()
        elif pull.mergeable is None:
            await self._wait("queue")
        elif not pull.mergeable:  # a merge ahead of it in the queue has made a conflict
            await merge_queue.leave(self.sync, self.ticket)
            await self._wait("github")
        else:
            await self._fail(failure)

    async def _branch_moved(self) -> None:
        sync, commit = self.sync, self.wanted.commit
        work = await read_branch(sync.context, self.ticket, sync.policy)
        if work and work.commit != commit:
            await sync.report(e.MergeFailed(at=sync.now, commit=commit, moved_to=work))
        else:
            await self._wait("github")  # its API lags behind git

    async def _merged(self) -> None:
        assert self.ticket.code.pull
        merged = self.ticket.code.pull.model_copy(update={"state": "merged"})
        await self.sync.report(e.PullChanged(at=self.sync.now, pull=merged, by=self.wanted.by))

    async def _wait(self, waits_for: MergeWait, detail: str = "") -> None:
        commit = self.wanted.commit
        await self.sync.report(
            e.MergeDelayed(at=self.sync.now, commit=commit, waits_for=waits_for, detail=detail)
        )

    async def _fail(self, detail: str) -> None:
        await self.sync.report(
            e.MergeFailed(at=self.sync.now, commit=self.wanted.commit, detail=detail)
        )

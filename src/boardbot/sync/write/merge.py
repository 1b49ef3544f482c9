"""Merging the approved commit, and no other, once GitHub allows it."""

from boardbot.github import RequestRejected, RetryLater
from boardbot.sync.read.checks import read_checks
from boardbot.sync.read.issues import read_pull
from boardbot.sync.read.pull_tickets import read_branch
from boardbot.sync.write import merge_queue
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import events as e
from boardbot.tickets.model.code import Merge, MergeWait, Pull
from boardbot.tickets.model.ticket import Ticket
from boardbot.webhooks import incoming


async def merge(sync: TicketSync, ticket: Ticket) -> None:
    if sync.synced.queued and (
        ticket.code.merge is None or ticket.code.merge.waiting_since is None
    ):
        await merge_queue.leave(sync, ticket)  # the merge that put it there was withdrawn
    if ticket.code.merge and ticket.code.pull and ticket.code.merge.look_again_at is None:
        await _Attempt(sync, ticket, ticket.code.merge, ticket.code.pull).run()


class _Attempt:
    def __init__(self, sync: TicketSync, ticket: Ticket, merge: Merge, pull: Pull) -> None:
        self.sync, self.ticket, self.merge, self.pull = sync, ticket, merge, pull
        self.repository = sync.work_repository

    async def run(self) -> None:
        sync, context, commit = self.sync, self.sync.context, self.merge.commit
        base = (
            self.ticket.code.pull_ticket.base
            if self.ticket.code.pull_ticket
            else sync.synced.pull_base
        )
        try:
            pull = await read_pull(context, self.ticket)
            if pull.status != "open":
                await sync.report(incoming.pull_changed(self.repository.id, pull))
            elif pull.head.sha != commit:
                await self._branch_moved()
            elif base not in (None, pull.base.ref):
                await self._fail(
                    f"The pull request now goes into {pull.base.ref}, but was opened against "
                    f"{base}. Change its base back, or merge it by hand."
                )
            elif sync.synced.joining:
                await self._queued(await merge_queue.join(sync, pull, commit))
            elif sync.synced.queued:
                await self._queued(await merge_queue.follow(sync, pull.number))
            elif pull.mergeable is None:
                await self._wait("github")
            elif not pull.mergeable:
                await sync.report(e.ConflictFound(at=sync.now, commit=commit))
                await self._fail("The branch conflicts with its base.")  # unless it was sent back
            elif pull.mergeable_state == "behind":
                await self._fail(
                    "The branch must be up to date with its base. Update it on the PR."
                )
            elif pull.mergeable_state == "clean" or await self._checks_are_finished():
                await self._merge()
        except RequestRejected as rejection:
            await self._fail(rejection.message)

    async def _checks_are_finished(self) -> bool:
        report = await read_checks(self.sync.context, self.repository, self.ticket)
        await self.sync.report(report)
        if pending := report.checks.names("pending"):
            await self._wait("checks", ", ".join(pending))
        return not pending

    async def _merge(self) -> None:
        method = await self._method()
        await self.sync.context.require_caught_up()
        if await self.sync.has_unread_events():
            raise RetryLater(1, "an event that is waiting may call the merge off")
        current = await self.sync.context.tickets.ticket(self.ticket.id)
        if (
            current is None
            or current.code.merge is None
            or current.code.merge.commit != self.merge.commit
        ):
            return  # it was withdrawn while we looked
        try:
            await self.sync.work_api.pulls.merge(self.pull.number, self.merge.commit, method)
        except RequestRejected as rejection:
            await self._rejected(rejection)
        else:
            await self._merged()

    async def _rejected(self, rejection: RequestRejected) -> None:
        said = rejection.message.lower()
        pull = await read_pull(self.sync.context, self.ticket)
        if pull.status == "merged":
            await self._merged()  # an earlier try got through, though its answer did not
        elif rejection.status == 409:
            await self._branch_moved()
        elif rejection.status != 405 or "not allowed" in said:
            await self._fail(rejection.message)
        elif "merge queue" in said:
            await self._wait("queue")
            await self._queued(await merge_queue.join(self.sync, pull, self.merge.commit))
        else:
            await self._wait("protection", rejection.message)

    async def _queued(self, failure: str | None) -> None:
        if failure is None:
            await self._wait("queue")
        elif (await read_pull(self.sync.context, self.ticket)).status == "merged":
            await self._merged()
        else:
            await self._fail(failure)

    async def _method(self) -> str:
        if self.sync.policy.merge.method != "auto":
            return self.sync.policy.merge.method
        settings = await self.sync.work_api.get(f"repository:{self.repository.id}")
        allowed = {
            "merge": settings.allow_merge_commit,
            "squash": settings.allow_squash_merge,
            "rebase": settings.allow_rebase_merge,
        }
        return next((method for method in allowed if allowed[method]), "merge")

    async def _branch_moved(self) -> None:
        work = await read_branch(self.sync.context, self.ticket, self.sync.policy)
        if work and work.commit == self.merge.commit:
            await self._wait("github")  # the API lags behind git
        else:
            await self.sync.report(
                e.MergeFailed(
                    at=self.sync.now,
                    commit=self.merge.commit,
                    moved_to=work,
                    detail="The branch has moved.",
                )
            )

    async def _merged(self) -> None:
        merged = self.pull.model_copy(update={"state": "merged"})
        await self.sync.report(e.PullChanged(at=self.sync.now, pull=merged, by=self.merge.by))

    async def _wait(self, waits_for: MergeWait, detail: str = "") -> None:
        commit = self.merge.commit
        await self.sync.report(
            e.MergeDelayed(at=self.sync.now, commit=commit, waits_for=waits_for, detail=detail)
        )

    async def _fail(self, detail: str) -> None:
        await self.sync.report(
            e.MergeFailed(at=self.sync.now, commit=self.merge.commit, detail=detail)
        )

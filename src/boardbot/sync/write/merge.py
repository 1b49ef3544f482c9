"""Merging the approved commit, and no other, once GitHub allows it."""

from boardbot.github import RequestRejected, RetryLater
from boardbot.sync.poll.refresh import read_pull
from boardbot.sync.read.cached import read_cached
from boardbot.sync.read.checks import read_checks
from boardbot.sync.read.pull_tickets import branch_now
from boardbot.sync.write import merge_queue
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import events as e
from boardbot.tickets.model.code import Merge, MergeWait, Pull
from boardbot.tickets.model.ticket import Ticket
from boardbot.webhooks import incoming

_METHODS = {
    "merge": "allow_merge_commit",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase_merge",
}


async def merge(sync: TicketSync, ticket: Ticket) -> None:
    if sync.shown.queued and (ticket.code.merge is None or ticket.code.merge.waiting_since is None):
        await merge_queue.leave(sync, ticket)  # the merge that put it there was withdrawn
    if ticket.code.merge and ticket.code.pull and ticket.code.merge.look_again_at is None:
        await _Attempt(sync, ticket, ticket.code.merge, ticket.code.pull).run()


class _Attempt:
    def __init__(self, sync: TicketSync, ticket: Ticket, merge: Merge, pull: Pull) -> None:
        self.scene, self.ticket, self.merge, self.pull = sync, ticket, merge, pull
        self.repository = sync.work_repository
        self.client = sync.work_client
        self.path = f"{self.repository.path}/pulls/{pull.number}"

    async def run(self) -> None:
        sync, context, commit = self.scene, self.scene.context, self.merge.commit
        base = (
            self.ticket.code.pull_ticket.base
            if self.ticket.code.pull_ticket
            else sync.shown.pull_base
        )
        try:
            pull = await read_pull(context, self.ticket)
            if pull.standing != "open":
                await sync.report(incoming.pull_changed(self.repository.id, pull))
            elif pull.head.sha != commit:
                await self._branch_moved()
            elif base not in (None, pull.base.ref):
                await self._fail(
                    f"The pull request now goes into {pull.base.ref}, but was opened against "
                    f"{base}. Change its base back, or merge it by hand."
                )
            elif sync.shown.joining:
                await self._queued(await merge_queue.join(sync, self.path, pull))
            elif sync.shown.queued:
                await self._queued(await merge_queue.follow(sync, self.path))
            elif pull.mergeable is None:
                await self._wait("github")
            elif not pull.mergeable:
                await sync.report(e.ConflictFound(at=sync.now, commit=commit))
                await self._fail("The branch conflicts with its base.")  # unless it was sent back
            elif pull.mergeable_state == "behind":
                await self._fail(
                    "The branch must be up to date with its base. Update it on the PR."
                )
            elif pull.mergeable_state == "clean" or await self._checks_are_in():
                await self._merge()
        except RequestRejected as refusal:
            await self._fail(refusal.message)

    async def _checks_are_in(self) -> bool:
        report = await read_checks(self.scene.context, self.repository, self.ticket)
        await self.scene.report(report)
        if pending := report.checks.names("pending"):
            await self._wait("checks", ", ".join(pending))
        return not pending

    async def _merge(self) -> None:
        request = {"sha": self.merge.commit, "merge_method": await self._method()}
        await self.scene.context.require_caught_up()
        if await self.scene.has_unread_events():
            raise RetryLater(1, "an event that is waiting may call the merge off")
        current = await self.scene.context.tickets.ticket(self.ticket.id)
        if (
            current is None
            or current.code.merge is None
            or current.code.merge.commit != self.merge.commit
        ):
            return  # it was withdrawn while we looked
        try:
            await self.client.put(f"{self.path}/merge", request)
        except RequestRejected as refusal:
            await self._refused(refusal)
        else:
            await self._merged()

    async def _refused(self, refusal: RequestRejected) -> None:
        said = refusal.message.lower()
        pull = await read_pull(self.scene.context, self.ticket)
        if pull.standing == "merged":
            await self._merged()  # an earlier try got through, though its answer did not
        elif refusal.status == 409:
            await self._branch_moved()
        elif refusal.status != 405 or "not allowed" in said:
            await self._fail(refusal.message)
        elif "merge queue" in said:
            await self._wait("queue")
            await self._queued(await merge_queue.join(self.scene, self.path, pull))
        else:
            await self._wait("protection", refusal.message)

    async def _queued(self, failure: str | None) -> None:
        if failure is None:
            await self._wait("queue")
        elif (await read_pull(self.scene.context, self.ticket)).standing == "merged":
            await self._merged()
        else:
            await self._fail(failure)

    async def _method(self) -> str:
        if self.scene.policy.merge.method != "auto":
            return self.scene.policy.merge.method
        name = f"repository:{self.repository.id}"
        allowed = await read_cached(self.scene.context, self.client, name, self.repository.path)
        return next((method for method, flag in _METHODS.items() if allowed.get(flag)), "merge")

    async def _branch_moved(self) -> None:
        work = await branch_now(self.scene.context, self.ticket, self.scene.policy)
        if work and work.commit == self.merge.commit:
            await self._wait("github")  # the API lags behind git
        else:
            await self.scene.report(
                e.MergeFailed(
                    at=self.scene.now,
                    commit=self.merge.commit,
                    moved_to=work,
                    detail="The branch has moved.",
                )
            )

    async def _merged(self) -> None:
        merged = self.pull.model_copy(update={"state": "merged"})
        await self.scene.report(e.PullChanged(at=self.scene.now, pull=merged, by=self.merge.by))

    async def _wait(self, waits_for: MergeWait, detail: str = "") -> None:
        commit = self.merge.commit
        await self.scene.report(
            e.MergeDelayed(at=self.scene.now, commit=commit, waits_for=waits_for, detail=detail)
        )

    async def _fail(self, detail: str) -> None:
        await self.scene.report(
            e.MergeFailed(at=self.scene.now, commit=self.merge.commit, detail=detail)
        )

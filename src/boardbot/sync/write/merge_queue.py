"""Joining, following and leaving a merge queue."""

from boardbot.github import RequestRejected, RetryLater, models
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import notices
from boardbot.tickets.model.ticket import Ticket


async def join(sync: TicketSync, pull: models.PullRequest, commit: str) -> str | None:
    """Ask to queue the pull request, and return why if that failed. Safe to repeat."""
    synced, is_repeat = sync.synced, sync.synced.joining
    synced.queued, synced.joining = pull.node_id, True
    await sync.save()
    try:
        request = await sync.work_api.pulls.request_merge(pull.number, commit)
    except RequestRejected as rejection:
        if is_repeat and rejection.status == 409:  # the first request is still pending
            return None
        raise
    synced.joining = False
    return _record_progress(sync, request)


async def follow(sync: TicketSync, number: int) -> str | None:
    """None while the pull request is queued or on its way there; else why it is not."""
    if request := sync.synced.merge_request:
        return _record_progress(sync, await sync.work_api.pulls.merge_request(number, request))
    # The request's own status never changes again once it says `enqueued`.
    return None if await _is_queued(sync) else "The pull request is not in the merge queue now."


async def leave(sync: TicketSync, ticket: Ticket) -> None:
    if pull := ticket.open_pull:
        try:
            if sync.synced.merge_request:
                await follow(sync, pull.number)
            if sync.synced.merge_request:
                raise RetryLater(1, "the pull request is still on its way into the queue")
            if sync.synced.queued and await _is_queued(sync):
                await sync.work_api.pulls.dequeue(sync.synced.queued)
        except RequestRejected as rejection:
            await sync.tell(notices.StillInMergeQueue(cause=str(rejection)))
    sync.synced.queued = sync.synced.merge_request = None
    sync.synced.joining = False
    await sync.save()


def _record_progress(sync: TicketSync, request: models.MergeRequest) -> str | None:
    sync.synced.merge_request = request.uuid if request.status == "pending" else None
    return request.message if request.status in ("failed", "merged") else None


async def _is_queued(sync: TicketSync) -> bool:
    assert sync.synced.queued
    return await sync.work_api.pulls.is_queued(sync.synced.queued)

"""A pull request's time in a merge queue. `join` and `follow` say why it is not there, if not."""

from boardbot.github import RequestRejected, RetryLater, models
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.ticket import Ticket


async def join(sync: TicketSync, pull: models.PullRequest) -> str | None:
    """Safe to repeat: GitHub says so if the pull request is there already."""
    shown, is_repeat = sync.shown, sync.shown.joining
    shown.queued, shown.joining = pull.node_id, True
    await sync.save()
    try:
        answer = await sync.work_api.pulls.request_merge(pull.number, pull.head.sha)
    except RequestRejected as refusal:
        if is_repeat and refusal.status == 409:  # the first request is still pending
            return None
        raise
    shown.joining = False
    return _read(sync, answer)


async def follow(sync: TicketSync, number: int) -> str | None:
    if request := sync.shown.merge_request:
        return _read(sync, await sync.work_api.pulls.merge_request(number, request))
    # The request's own status never changes again once it says `enqueued`.
    return None if await _is_queued(sync) else "The pull request is not in the merge queue now."


async def leave(sync: TicketSync, ticket: Ticket) -> None:
    if pull := ticket.open_pull:
        try:
            if sync.shown.merge_request:
                await follow(sync, pull.number)
            if sync.shown.merge_request:
                raise RetryLater(1, "the pull request is still on its way into the queue")
            if sync.shown.queued and await _is_queued(sync):
                await sync.work_api.pulls.dequeue(sync.shown.queued)
        except RequestRejected as refusal:
            await sync.tell(Notice.STILL_IN_MERGE_QUEUE, cause=str(refusal))
    sync.shown.queued = sync.shown.merge_request = None
    sync.shown.joining = False
    await sync.save()


def _read(sync: TicketSync, request: models.MergeRequest) -> str | None:
    sync.shown.merge_request = request.uuid if request.status == "pending" else None
    return request.message if request.status in ("failed", "merged") else None


async def _is_queued(sync: TicketSync) -> bool:
    assert sync.shown.queued
    return await sync.work_api.pulls.is_queued(sync.shown.queued)

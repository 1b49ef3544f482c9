"""A pull request's time in a merge queue. `join` and `follow` say why it is not there, if not."""

from boardbot.github import RequestRejected, RetryLater
from boardbot.sync.write.ticket_sync import Json, TicketSync
from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.ticket import Ticket
from boardbot.webhooks import payloads

_IS_QUEUED = "query($id: ID!) { node(id: $id) { ... on PullRequest { isInMergeQueue } } }"
_DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"


async def join(sync: TicketSync, path: str, pull: payloads.PullRequest) -> str | None:
    """Safe to repeat: GitHub says so if the pull request is there already."""
    shown, is_repeat = sync.shown, sync.shown.joining
    shown.queued, shown.joining = pull.node_id, True
    await sync.save()
    try:
        answer = await sync.work_client.put(f"{path}/merge-async", {"sha": pull.head.sha})
    except RequestRejected as refusal:
        if is_repeat and refusal.status == 409:  # the first request is still pending
            return None
        raise
    shown.joining = False
    return _read(sync, answer)


async def follow(sync: TicketSync, path: str) -> str | None:
    if request := sync.shown.merge_request:
        return _read(sync, await sync.work_client.get(f"{path}/merge-async/{request}"))
    # The request's own status never changes again once it says `enqueued`.
    return None if await _is_queued(sync) else "The pull request is not in the merge queue now."


async def leave(sync: TicketSync, ticket: Ticket) -> None:
    if pull := ticket.open_pull:
        path = f"{sync.work_repository.path}/pulls/{pull.number}"
        try:
            if sync.shown.merge_request:
                await follow(sync, path)
            if sync.shown.merge_request:
                raise RetryLater(1, "the pull request is still on its way into the queue")
            if await _is_queued(sync):
                await sync.work_client.graphql(_DEQUEUE, {"id": sync.shown.queued}, idempotent=True)
        except RequestRejected as refusal:
            await sync.tell(Notice.STILL_IN_MERGE_QUEUE, cause=str(refusal))
    sync.shown.queued = sync.shown.merge_request = None
    sync.shown.joining = False
    await sync.save()


def _read(sync: TicketSync, answer: Json) -> str | None:
    details = answer.get("details") or {}
    sync.shown.merge_request = details.get("uuid") if answer["status"] == "pending" else None
    return details.get("message", "") if answer["status"] in ("failed", "merged") else None


async def _is_queued(sync: TicketSync) -> bool:
    answer = await sync.work_client.graphql(_IS_QUEUED, {"id": sync.shown.queued})
    return bool(answer["node"]["isInMergeQueue"])

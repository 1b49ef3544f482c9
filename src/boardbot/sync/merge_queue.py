"""A pull request's time in a merge queue. `join` and `follow` say why it is not there, if not."""

from boardbot.github import Later, Refused
from boardbot.sync.scene import Json, Scene
from boardbot.tickets.model import Ticket
from boardbot.tickets.notices import Notice
from boardbot.webhooks import payloads

_IS_QUEUED = "query($id: ID!) { node(id: $id) { ... on PullRequest { isInMergeQueue } } }"
_DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"


async def join(scene: Scene, path: str, pull: payloads.PullRequest) -> str | None:
    """Safe to repeat: GitHub says so if the pull request is there already."""
    shown, is_repeat = scene.shown, scene.shown.joining
    shown.queued, shown.joining = pull.node_id, True
    await scene.save()
    try:
        answer = await scene.work_client.put(f"{path}/merge-async", {"sha": pull.head.sha})
    except Refused as refusal:
        if is_repeat and refusal.status == 409:  # the first request is still pending
            return None
        raise
    shown.joining = False
    return _read(scene, answer)


async def follow(scene: Scene, path: str) -> str | None:
    if request := scene.shown.merge_request:
        return _read(scene, await scene.work_client.get(f"{path}/merge-async/{request}"))
    # The request's own status never changes again once it says `enqueued`.
    return None if await _is_queued(scene) else "The pull request is not in the merge queue now."


async def leave(scene: Scene, ticket: Ticket) -> None:
    if pull := ticket.open_pull:
        path = f"{scene.work_repository.path}/pulls/{pull.number}"
        try:
            if scene.shown.merge_request:
                await follow(scene, path)
            if scene.shown.merge_request:
                raise Later(1, "the pull request is still on its way into the queue")
            if await _is_queued(scene):
                await scene.work_client.graphql(
                    _DEQUEUE, {"id": scene.shown.queued}, idempotent=True
                )
        except Refused as refusal:
            await scene.tell(Notice.STILL_IN_MERGE_QUEUE, cause=str(refusal))
    scene.shown.queued = scene.shown.merge_request = None
    scene.shown.joining = False
    await scene.save()


def _read(scene: Scene, answer: Json) -> str | None:
    details = answer.get("details") or {}
    scene.shown.merge_request = details.get("uuid") if answer["status"] == "pending" else None
    return details.get("message", "") if answer["status"] in ("failed", "merged") else None


async def _is_queued(scene: Scene) -> bool:
    answer = await scene.work_client.graphql(_IS_QUEUED, {"id": scene.shown.queued})
    return bool(answer["node"]["isInMergeQueue"])

"""boardbot's standing comments, its replies and its reactions."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from functools import partial

from boardbot.checkpoints import comments as words
from boardbot.checkpoints.boxes import digest
from boardbot.github import Client, Later, Refused, Urgency
from boardbot.store.shown import ShownComment
from boardbot.sync.scene import Json, Scene
from boardbot.sync.tool_locks import past_lock
from boardbot.tickets import view
from boardbot.tickets.base import Posted
from boardbot.tickets.effects import Answer, React, Reply
from boardbot.tickets.events import AskPosted
from boardbot.tickets.model import Ticket

PROGRESS_EVERY = timedelta(minutes=3)
_REACT = """
mutation($subject: ID!, $content: ReactionContent!) {
  addReaction(input: {subjectId: $subject, content: $content}) { clientMutationId }
}"""


async def sync_standing(scene: Scene, ticket: Ticket) -> None:
    """New comments go first: someone is waiting for them, and an edit can wait."""
    standing = await asyncio.to_thread(words.standing, ticket, scene.policy, scene.site)
    for comment in standing:
        known = scene.shown.comments.get(comment.key)
        if known is None or known.id is None:
            await _post(scene, ticket, comment)
    for comment in reversed(standing):
        known = scene.shown.comments.get(comment.key)
        if known and known.id:
            await _edit(scene, ticket, comment, known)
    for key in scene.shown.comments.keys() - {comment.key for comment in standing}:
        if not view.is_shown(ticket) and key.startswith("status"):
            continue
        if surplus := scene.shown.comments[key].id:  # a continuation that is no longer needed
            with contextlib.suppress(Refused):
                await scene.client.delete(f"{scene.repository.path}/issues/comments/{surplus}")
        del scene.shown.comments[key]
        await scene.save()


async def _post(scene: Scene, ticket: Ticket, comment: words.Standing) -> None:
    body = scene.marked(comment.key, comment.body)
    try:
        if comment.settled and comment.key not in scene.shown.comments:
            # It was over before anyone saw it, unless a try at posting it did get through.
            made = await scene.find_unclear(
                comment.key, partial(_since, scene.client, scene.issue_path)
            )
        else:
            made = await _create(scene, scene.client, scene.issue_path, comment.key, body)
    except Refused as refusal:
        _excuse(scene, refusal)
        return
    if made is None:
        return
    posted = Posted(comment_id=made["id"], at=made["created_at"])
    scene.shown.comments[comment.key] = ShownComment(
        id=posted.comment_id, written_at=scene.now, digest=digest(made["body"])
    )
    if comment.key == "status" and digest(made["body"]) == digest(body):
        scene.shown.headline = _headline(ticket)
    if comment.ask is None:
        await scene.save()
    else:
        await scene.report(AskPosted(at=scene.now, ask=comment.ask, posted=posted))


async def _edit(scene: Scene, ticket: Ticket, comment: words.Standing, known: ShownComment) -> None:
    body = scene.marked(comment.key, comment.body)
    if known.digest == digest(body):
        return
    is_status = comment.key.startswith("status")
    if is_status and ticket.agent_running and scene.shown.headline == _headline(ticket):
        wait = known.written_at + PROGRESS_EVERY - scene.now
        if wait > timedelta() or not await scene.client.spare():
            scene.come_back_in(max(wait, PROGRESS_EVERY / 3))
            return
    path = f"{scene.repository.path}/issues/comments/{known.id}"
    try:
        await past_lock(scene, partial(scene.client.patch, path, {"body": body}))
    except Refused as refusal:
        if refusal.status != 404:
            _excuse(scene, refusal)
            return
        known.id = None
        await scene.save()
        raise Later(0, "a comment was deleted") from refusal
    known.digest, known.written_at = digest(body), scene.now
    if comment.key == "status":
        scene.shown.headline = _headline(ticket)
    await scene.save()


def _headline(ticket: Ticket) -> str:
    """While an agent runs, only a change in this is worth an edit at once."""
    open_inputs = [request.id for request in ticket.inputs if request.outcome is None]
    return f"{ticket.stage} {ticket.agent_running} {len(ticket.checkpoints)} {open_inputs}"


async def send_replies(scene: Scene, ticket: Ticket | None) -> None:
    for seq, effect in list(scene.effects.items()):
        client, path = scene.client, scene.issue_path
        if isinstance(effect, Reply):
            bodies = [words.reply(effect, ticket, scene.policy, scene.site)]
            if effect.pull:
                client = scene.work_client
                path = f"{scene.work_repository.path}/issues/{effect.pull}"
        elif isinstance(effect, Answer):
            bodies = words.answer(effect, scene.site)
        else:
            continue
        for index in range(scene.shown.parts_sent.get(seq, 0), len(bodies)):
            name = f"reply-{seq}-{index}"
            try:
                await _create(
                    scene, client, path, name, scene.marked(name, bodies[index]), Urgency.REPLY
                )
            except Refused as refusal:
                _excuse(scene, refusal)
            if index + 1 < len(bodies):
                scene.shown.parts_sent[seq] = index + 1
                await scene.save()
        scene.shown.parts_sent.pop(seq, None)
        await scene.save(seq)


async def send_reactions(scene: Scene, ticket: Ticket | None) -> None:
    """GitHub keeps one of each reaction, so sending one again does no harm."""
    for seq, effect in list(scene.effects.items()):
        if not isinstance(effect, React):
            continue
        source = effect.source
        repository = scene.work_repository if source.pull else scene.repository
        client = scene.context.client(repository)
        try:
            if source.kind == "review":
                content = "THUMBS_UP" if effect.accepted else "CONFUSED"
                variables = {"subject": source.node_id, "content": content}
                await client.graphql(_REACT, variables, urgency=Urgency.REPLY, idempotent=True)
            else:
                react = partial(
                    client.post,
                    f"{repository.path}/issues/comments/{source.id}/reactions",
                    {"content": "+1" if effect.accepted else "confused"},
                    urgency=Urgency.REPLY,
                    idempotent=True,
                )
                await (react() if source.pull else past_lock(scene, react))
        except Refused as refusal:
            scene.context.warn_once("cannot react to comments", refusal)
        await scene.save(seq)


async def _create(
    scene: Scene, client: Client, path: str, name: str, body: str, urgency: Urgency = Urgency.NORMAL
) -> Json:
    create = partial(client.post, f"{path}/comments", {"body": body}, urgency=urgency)
    if path == scene.issue_path:
        create = partial(past_lock, scene, create)
    return await scene.create_once(name, create, partial(_since, client, path))


def _since(client: Client, path: str, since: datetime) -> AsyncIterator[Json]:
    return client.pages(f"{path}/comments", since=since.replace(microsecond=0))


def _excuse(scene: Scene, refusal: Refused) -> None:
    """A locked or full issue takes no comment. Its next change brings another try."""
    if refusal.missing:
        raise refusal
    scene.context.warn_once(f"cannot comment on {scene.issue_path}", refusal)

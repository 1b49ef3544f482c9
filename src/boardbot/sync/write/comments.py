"""Writing a ticket's managed comments, replies and reactions."""

import asyncio
import contextlib
from datetime import timedelta
from functools import partial
from typing import Literal

from boardbot.github import RequestRejected, RetryLater, models
from boardbot.lanes import Lane, current_lane, in_lane
from boardbot.markdown.checkboxes import digest
from boardbot.messages import ticket_comments
from boardbot.store import history
from boardbot.store.last_synced import SyncedComment
from boardbot.store.repositories import Repository
from boardbot.sync.write import pauses
from boardbot.sync.write.issue_locks import despite_lock
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import view
from boardbot.tickets.effects import Answer, React, Reply
from boardbot.tickets.events import AskPosted
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Posted

PROGRESS_EVERY = timedelta(minutes=3)


async def sync_comments(sync: TicketSync, ticket: Ticket) -> None:
    """Post, edit and delete managed comments. New ones go first, as someone waits for them."""
    archived = await _unsynced_archived(sync, ticket)
    managed = await asyncio.to_thread(
        ticket_comments.managed_comments, ticket, sync.policy, sync.site, archived
    )
    for comment in managed:
        known = sync.synced.comments.get(comment.key)
        if known is None or known.id is None:
            await _post(sync, ticket, comment)
    for comment in reversed(managed):
        known = sync.synced.comments.get(comment.key)
        if known and known.id:
            await _edit(sync, ticket, comment, known)
    for key in sync.synced.comments.keys() - {comment.key for comment in managed}:
        if not view.is_shown(ticket) and key.startswith("status"):
            continue
        if surplus := sync.synced.comments[key].id:  # a continuation that is no longer needed
            with contextlib.suppress(RequestRejected):
                await sync.api.comments.delete(surplus)
        del sync.synced.comments[key]
        await sync.save()
    for comment in managed:
        known = sync.synced.comments.get(comment.key)
        is_written = known and known.digest == digest(sync.marked(comment.key, comment.body))
        if is_written and _archived_number(comment.key, ticket):
            await sync.archive_comment(comment.key)
    await pauses.note_shown(sync, ticket)


async def _unsynced_archived(sync: TicketSync, ticket: Ticket) -> list[Checkpoint]:
    """The archived checkpoints whose comments may still need a write."""
    keys = (*sync.synced.comments, *sync.synced.unclear)
    numbers = {number for key in keys if (number := _archived_number(key, ticket))}
    if not numbers:
        return []
    return await sync.context.database.read(lambda tx: history.checkpoints(tx, ticket.id, numbers))


def _archived_number(key: str, ticket: Ticket) -> int | None:
    number = ticket_comments.checkpoint_number(key)
    return number if number and number <= ticket.archived.checkpoints else None


async def _post(sync: TicketSync, ticket: Ticket, comment: ticket_comments.ManagedComment) -> None:
    is_first = comment.key not in sync.synced.comments
    body = sync.marked(comment.key, (is_first and comment.first_body) or comment.body)
    try:
        if comment.settled and is_first:
            # Already settled, so not worth posting; but an earlier try may have got through.
            made = await sync.find_unclear(
                comment.key, partial(sync.api.comments.updated_since, sync.number)
            )
        else:
            made = await _create(sync, sync.repository, sync.number, comment.key, body)
    except RequestRejected as rejection:
        if rejection.forbidden and "locked" not in rejection.message.casefold():
            raise  # people wait for this comment, so the job tries again, and health shows it
        _warn_unless_missing(sync, rejection)
        return
    if made is None:
        return
    posted = Posted(comment_id=made.id, at=made.created_at)
    sync.synced.comments[comment.key] = SyncedComment(
        id=posted.comment_id, written_at=sync.now, digest=digest(made.body)
    )
    if comment.key == "status" and digest(made.body) == digest(body):
        sync.synced.headline = _headline(ticket)
    if comment.ask is None:
        await sync.save()
    else:
        await sync.report(AskPosted(at=sync.now, ask=comment.ask, posted=posted))


async def _edit(
    sync: TicketSync, ticket: Ticket, comment: ticket_comments.ManagedComment, known: SyncedComment
) -> None:
    body = sync.marked(comment.key, comment.body)
    as_posted = sync.marked(comment.key, comment.first_body or comment.body)
    if known.digest in (digest(body), digest(as_posted)):
        return
    is_status = comment.key.startswith("status")
    if is_status and ticket.agent_running and sync.synced.headline == _headline(ticket):
        wait = known.written_at + PROGRESS_EVERY - sync.now
        if wait > timedelta() or not await sync.api.has_spare_writes():
            sync.run_again_in(max(wait, PROGRESS_EVERY / 3))
            return
    assert known.id
    try:
        await despite_lock(sync, partial(sync.api.comments.edit, known.id, body))
    except RequestRejected as rejection:
        if rejection.status != 404:
            _warn_unless_missing(sync, rejection)
            return
        known.id = None
        await sync.save()
        raise RetryLater(0, "a comment was deleted") from rejection
    known.digest, known.written_at = digest(body), sync.now
    if comment.key == "status":
        sync.synced.headline = _headline(ticket)
    await sync.save()


def _headline(ticket: Ticket) -> str:
    """The part of the status whose change is written at once, even while an agent runs."""
    open_inputs = [request.id for request in ticket.review.inputs if request.outcome is None]
    doing = (ticket.agent.run and ticket.agent.run.slow_commands) or ticket.agent_running
    return f"{ticket.stage} {doing} {ticket.checkpoint_count} {open_inputs}"


async def send_replies(sync: TicketSync, ticket: Ticket | None) -> None:
    for seq, effect in list(sync.effects.items()):
        if isinstance(effect, Reply):
            bodies = [
                await asyncio.to_thread(
                    ticket_comments.reply, effect, ticket, sync.policy, sync.site
                )
            ]
        elif isinstance(effect, Answer):
            bodies = await asyncio.to_thread(ticket_comments.answer, effect, sync.site)
        else:
            continue
        for index in range(sync.synced.parts_sent.get(seq, 0), len(bodies)):
            name = f"reply-{seq}-{index}"
            try:
                with _answering():
                    await post_reply(sync, name, bodies[index], effect.pull, effect.thread)
            except RequestRejected as rejection:
                _warn_unless_missing(sync, rejection)
            if index + 1 < len(bodies):
                sync.synced.parts_sent[seq] = index + 1
                await sync.save()
        sync.synced.parts_sent.pop(seq, None)
        await sync.save(seq)


async def post_reply(
    sync: TicketSync,
    name: str,
    body: str,
    pull: int | None,
    thread: int | None,
) -> None:
    """Post once in a review thread, on a pull request or on the issue. The caller saves.

    What a thread cannot take, as when it was deleted, goes on its pull request.
    """
    # If the comment in its place was begun, the thread has already refused.
    if pull and thread and name not in sync.synced.unclear:
        reviews, key = sync.work_api.reviews, f"{name}-thread"
        reply = partial(reviews.reply, pull, thread, sync.marked(key, body))
        with contextlib.suppress(RequestRejected):
            await sync.create_once(key, reply, partial(reviews.comments_since, pull))
            return
    repository, number = (sync.work_repository, pull) if pull else (sync.repository, sync.number)
    await _create(sync, repository, number, name, sync.marked(name, body))


async def send_reactions(sync: TicketSync, ticket: Ticket | None) -> None:
    """Send the waiting reactions. GitHub keeps one of each, so a repeat does no harm."""
    for seq, effect in list(sync.effects.items()):
        if not isinstance(effect, React):
            continue
        source = effect.source
        repository = sync.work_repository if source.pull else sync.repository
        api = sync.context.api(repository)
        content: Literal["+1", "confused"] = "+1" if effect.accepted else "confused"
        try:
            with _answering():
                if source.kind in ("review", "thread"):
                    await api.reviews.react(source.node_id, content)
                else:
                    react = partial(api.comments.react, source.id, content)
                    await (react() if source.pull else despite_lock(sync, react))
        except RequestRejected as rejection:
            sync.context.warn_once("cannot react to comments", rejection)
        await sync.save(seq)


def _answering() -> contextlib.AbstractContextManager[None]:
    """Let an answer go ahead of the rest of its lane. Those to outsiders are few, by budget."""
    lane = current_lane.get()
    return in_lane({Lane.PERSON: Lane.STOP, Lane.OUTSIDER: Lane.BULK}.get(lane, lane))


async def _create(
    sync: TicketSync,
    repository: Repository,
    number: int,
    name: str,
    body: str,
) -> models.Comment:
    comments = sync.context.api(repository).comments
    create = partial(comments.create, number, body)
    if (repository.id, number) == (sync.repository.id, sync.number):
        create = partial(despite_lock, sync, create)
    return await sync.create_once(name, create, partial(comments.updated_since, number))


def _warn_unless_missing(sync: TicketSync, rejection: RequestRejected) -> None:
    """Log a rejected comment, as on a locked or full issue. The ticket's next change retries it."""
    if rejection.missing:
        raise rejection
    sync.context.warn_once(
        f"cannot comment on {sync.repository.full_name}#{sync.number}", rejection
    )

"""Making GitHub show what a ticket says: compare with what was last written, send the rest."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from boardbot.agents.git import GitError
from boardbot.github import Later, Refused
from boardbot.store import outbox, repositories, shown, tickets
from boardbot.store.database import Tx
from boardbot.sync import (
    arrivals,
    boards,
    comments,
    families,
    issues,
    labels,
    merging,
    pulls,
    tool_locks,
)
from boardbot.sync.context import Context
from boardbot.sync.scene import Scene
from boardbot.sync.watch import read_issue
from boardbot.tickets.effects import Recheck
from boardbot.tickets.model import Ticket, repository_of

# Whoever sees the label or the card change finds the comment and the pull request already there.
_STEPS: tuple[Callable[[Scene, Ticket], Awaitable[None]], ...] = (
    arrivals.admit_when_due,
    comments.send_reactions,
    pulls.publish,
    merging.merge,
    pulls.close_rejected,
    issues.create_issues,
    comments.sync_standing,
    comments.send_replies,
    tool_locks.lock_again,
    labels.sync_labels,
    labels.sync_state,
    boards.sync_card,
    families.tell_family,
)


async def converge(context: Context, key: str) -> datetime | None:
    scene, ticket = await context.desk.database.read(lambda tx: _set_scene(context, tx, key))
    if not scene.repository.active or (ticket and ticket.gone):
        await scene.save(*scene.effects)
        if ticket:
            await families.tell_loop(scene, ticket)
        return None
    if ticket is None:  # a command on an issue that is no ticket
        await comments.send_reactions(scene, None)
        await comments.send_replies(scene, None)
        return None
    await _forget_what_changed(scene)
    stage = ticket.stage
    failure: Exception | None = None
    for step in _STEPS:  # one that fails holds up no other
        try:
            await step(scene, ticket)
        except Later as later:
            scene.come_back_in(timedelta(seconds=later.seconds))
        except Refused as refusal:
            if refusal.missing and await read_issue(context, scene.repository, ticket) is None:
                return None
            failure = refusal
        except GitError as error:
            failure = error
        # Writes are scarce: where the ticket has moved on, spend none on how it stood before.
        ticket = await context.desk.ticket(key) or ticket
        if ticket.stage is not stage or ticket.gone:
            return None  # that change has asked for another pass
    if failure:
        raise failure
    return scene.again_at


def _set_scene(context: Context, tx: Tx, key: str) -> tuple[Scene, Ticket | None]:
    # Effects are read first, so that the ticket is at least as new as they are.
    effects, ticket = outbox.waiting(tx, key), tickets.get(tx, key)
    repository = work = repositories.require(tx, repository_of(key))
    if ticket and ticket.work_repository_id != repository.id:
        work = repositories.require(tx, ticket.work_repository_id)
    return Scene(context, key, repository, work, shown.get(tx, key), effects), ticket


async def _forget_what_changed(scene: Scene) -> None:
    rechecks = {seq: e for seq, e in scene.effects.items() if isinstance(e, Recheck)}
    known = scene.shown
    for recheck in rechecks.values():
        if recheck.what == "labels":
            known.labels = None
        elif recheck.what == "state":
            known.state = None
        elif recheck.what == "column" and known.card:
            known.card.column = None
        for comment in known.comments.values():
            if recheck.what == "comment" and comment.id == recheck.comment_id:
                comment.digest, comment.seen_at, known.headline = recheck.digest, recheck.at, ""
                comment.id = comment.id if recheck.digest else None
    if rechecks:
        await scene.save(*rechecks)

"""Calling people to a checkpoint: once, and with at most one reminder."""

from datetime import datetime, timedelta

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import Reply
from boardbot.tickets.events import PeopleCalled
from boardbot.tickets.model.calls import Call
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose, Verdict
from boardbot.tickets.model.ticket import Ticket


def for_new(draft: Draft, checkpoint: Checkpoint) -> Call | None:
    """The call that a checkpoint opens with. One that is only shown again calls nobody again."""
    earlier = _repeated(draft.ticket, checkpoint)
    if earlier is None:
        return Call(since=draft.at)
    call = earlier.call
    if call is None or call.called is None:
        return call and call.model_copy()
    return Call(
        since=call.since,
        called=call.called,
        mentions=call.mentions and earlier.posted is None,
        remind_at=call.remind_at and _reminder_time(draft),
    )


def newly_called_for(before: Ticket | None, after: Ticket, at: datetime) -> Checkpoint | None:
    """The checkpoint that an event opened, unless `for_new` found that it repeats another."""
    checkpoint = after.checkpoint
    is_added = after.checkpoint_count > (before.checkpoint_count if before else 0)
    return checkpoint if is_added and checkpoint and checkpoint.call == Call(since=at) else None


def _repeated(ticket: Ticket, checkpoint: Checkpoint) -> Checkpoint | None:
    if checkpoint.id:  # a reopened ticket returns to it
        return checkpoint
    last = ticket.review.checkpoints[-1] if ticket.review.checkpoints else None
    if last is None or checkpoint.reason or ticket.agent_running or ticket.epic:
        return None
    if last.outcome and last.outcome.verdict is Verdict.CHANGES_REQUESTED:
        return None
    is_review = last.purpose is checkpoint.purpose is Purpose.REVIEW
    if last.work and checkpoint.work:
        return last if is_review and checkpoint.work.covers(last.work.commit) else None
    return (
        last if is_review and (last.work, last.text) == (checkpoint.work, checkpoint.text) else None
    )


def people_called(draft: Draft, event: PeopleCalled) -> None:
    called = event.called
    # The checkpoint may have been withdrawn meanwhile, and even have come back.
    for checkpoint in draft.ticket.review.checkpoints:
        call = checkpoint.call
        if call is None or call.called or checkpoint.id < event.checkpoint:
            continue
        if call.since != event.since:
            break
        call.called, call.remind_at = called, _reminder_time(draft) if called.names else None
        call.mentions = checkpoint.posted is None
        # An edit is not sure to notify anyone.
        if called.mentioned and checkpoint.posted and not checkpoint.outcome:
            draft.emit(Reply.of(notices.CheckpointWaits(people=" ".join(called.mentioned))))


def remind_if_due(draft: Draft) -> None:
    checkpoint = draft.ticket.checkpoint
    call = checkpoint.call if checkpoint else None
    if not (checkpoint and call and call.called and call.remind_at) or call.remind_at > draft.at:
        return
    call.remind_at = None
    done = {login.casefold() for login in checkpoint.approved_by}
    people = [name for name in call.called.names if name.casefold() not in done]
    if people and draft.policy.remind_hours:
        draft.emit(Reply.of(notices.Reminder(people=" ".join(people))))


def _reminder_time(draft: Draft) -> datetime | None:
    hours = draft.policy.remind_hours
    return draft.at + timedelta(hours=hours) if hours else None

"""Stage changes that the other rules share, such as starting, parking and asking for review."""

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import CleanUp
from boardbot.tickets.events import Opened, UserEvent
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose, Reason, Verdict
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.ticket_types import Start
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Stage, TicketType, Work
from boardbot.tickets.rules import calls, fields, repeats, review_threads, subtasks, workflows

_KEEPS_TRAIN_PLACE = (Stage.RUNNING, Stage.WAITING, Stage.REVIEW)
_REPAIR_NOTES = {
    Cause.VERIFY: NoteKind.VERIFY,
    Cause.CHECKS: NoteKind.CHECKS,
    Cause.CONFLICT: NoteKind.CONFLICT,
}


def enter(draft: Draft, stage: Stage) -> None:
    """Leave the present stage, ending whatever was under way in it."""
    ticket, place = draft.ticket, draft.ticket.code.train
    settle(draft, Verdict.WITHDRAWN)
    if ticket.agent.run:
        ticket.budget.past_daily_cap = False  # it was granted for that one run
    ticket.agent.run = ticket.code.pending_push = ticket.code.merge = ticket.queue.hold = None
    ticket.moves.hand_label = ticket.review.sign_off = ticket.moves.dropped_at = None
    ticket.review.held_sign_off, ticket.review.reworks_findings = None, False
    if place and place.kept_until and stage in _KEEPS_TRAIN_PLACE:
        place.wants_update, place.behind, place.stalled = False, None, False
    else:
        ticket.code.train = None
    if stage.ended or stage is Stage.PARKED:
        review_threads.drop_replies(draft)
    set_stage(draft, stage)


def set_stage(draft: Draft, stage: Stage) -> None:
    """Change the stage and end nothing, as when signed-off work goes between review and Done."""
    ticket = draft.ticket
    if stage is not ticket.stage:
        ticket.moves.put_backs = []
        workflows.forget_closes(draft)
        ticket.queue.ready_at = draft.at
    if stage.ended and not ticket.stage.ended:
        subtasks.end_all(draft, stage)
        if ticket.agent.fences:
            draft.emit(CleanUp())
    ticket.stage = stage
    ticket.display.has_status_comment |= stage in (Stage.QUEUED, Stage.RUNNING)
    if ticket.epic:
        ticket.epic.start = None
        ticket.epic.started &= stage in (Stage.RUNNING, Stage.REVIEW)
    if intake := ticket.intake:  # any move ends its wait under the intake rule
        intake.due_at, intake.closed_by_tool, intake.over_cap = None, False, False
        if stage is not Stage.DROPPED:
            ticket.display.on_board, intake.returns_to = True, None


def settle(draft: Draft, verdict: Verdict, note: str = "") -> None:
    """Close the open checkpoint, if there is one."""
    if checkpoint := draft.ticket.checkpoint:
        checkpoint.outcome = draft.outcome(verdict, note)
        if checkpoint.held and verdict is not Verdict.APPROVED:  # that work is not pushed
            review_threads.drop_replies(draft)
        if verdict not in (Verdict.WITHDRAWN, Verdict.REJECTED):
            draft.log(TimelineKind.DECIDED, verdict)


def ask(draft: Draft, checkpoint: Checkpoint) -> None:
    ticket = draft.ticket
    call = calls.for_new(draft, checkpoint)
    enter(draft, checkpoint.stage)
    number = ticket.checkpoint_count + 1
    fresh: dict[str, object] = {"id": number, "posted": None, "outcome": None, "approved_by": []}
    if checkpoint.purpose is Purpose.REVIEW:
        review, work = ticket.review.self_review, checkpoint.work
        fresh["self_review"] = review if review and work and work.covers(review.commit) else None
        ticket.review.findings_sent = False
    ticket.review.checkpoints.append(
        checkpoint.model_copy(update=fresh | {"call": call}, deep=True)
    )
    ticket.display.has_status_comment = True
    draft.log(TimelineKind.ASKED, checkpoint.purpose)


def ask_again(draft: Draft, checkpoint: Checkpoint) -> None:
    """Return to a checkpoint after a move. Quick moves back and forth share one new comment."""
    last = repeats.reusable_checkpoint(draft, checkpoint)
    if last is None:
        ask(draft, checkpoint)
        return
    call = calls.for_new(draft, last)
    enter(draft, last.stage)
    last.outcome, last.approved_by, last.call = None, [], call
    draft.log(TimelineKind.ASKED, last.purpose)


def offer(draft: Draft, checkpoint: Checkpoint) -> None:
    """Open the checkpoint that ends a turn. Unread feedback starts a run in place of a review."""
    run = draft.ticket.agent.run
    if run and run.writes:  # it ended with no push, not even of the commit that GitHub has
        review_threads.drop_replies(draft)
    review_threads.send_replies(draft)
    if checkpoint.purpose is not Purpose.REVIEW:
        ask(draft, checkpoint)
    elif has_unheard_objection(draft.ticket):
        enter(draft, Stage.RUNNING)
    else:
        ask(draft, checkpoint.model_copy(update={"reason": _untold_reason(draft.ticket)}))


def _untold_reason(ticket: Ticket) -> Reason | None:
    """Why a sign-off was taken back, if a run followed and no checkpoint has said so yet."""
    for entry in reversed(ticket.timeline):
        if entry.what in (TimelineKind.ASKED, TimelineKind.SIGNED_OFF):
            break
        if entry.what is TimelineKind.TAKEN_BACK:
            return Reason(entry.detail)
    return None


def has_unheard_objection(ticket: Ticket) -> bool:
    has_feedback = any(note.kind is NoteKind.FEEDBACK for note in ticket.new_notes)
    return has_feedback and ticket.request is not None


def ask_for_review(
    draft: Draft, work: Work | None = None, reason: Reason | None = None, *, again: bool = False
) -> None:
    """Ask for a sign-off of the work, and withdraw any earlier sign-off."""
    ticket = draft.ticket
    if reason and ticket.review.sign_off:
        draft.log(TimelineKind.TAKEN_BACK, reason)
    ticket.code.work = work or ticket.code.work
    if ticket.code.work or ticket.code.summary or ticket.epic:
        (ask_again if again else ask)(
            draft,
            Checkpoint(
                purpose=Purpose.REVIEW,
                text=ticket.code.summary,
                work=ticket.code.work,
                reason=reason,
            ),
        )
    else:
        enter(draft, Stage.REVIEW)


def block(draft: Draft, cause: Cause, detail: str = "", work: Work | None = None) -> None:
    subtasks.return_in_flight(draft)
    ask(
        draft,
        Checkpoint(purpose=Purpose.BLOCKED, label="blocked", cause=cause, text=detail, work=work),
    )


def send_back(draft: Draft, cause: Cause, detail: str, *, counts: bool = True) -> None:
    """Have the agent repair a fault, or block the ticket once its repairs are used up."""
    budget = draft.ticket.budget
    draft.tell_agent(_REPAIR_NOTES[cause], detail)
    if counts and budget.repairs >= draft.policy.limits.repairs:
        block(draft, cause, detail)
        return
    budget.repairs += counts
    draft.log(TimelineKind.SENT_BACK, cause)
    enter(draft, Stage.RUNNING)


def start(draft: Draft, event: UserEvent, stage: Stage) -> None:
    """Queue or dispatch the ticket for an authorised person, and freeze the request."""
    ticket = draft.ticket
    ticket.review.started_by = draft.by
    if not freeze(draft, event):
        ask_to_confirm_text(draft, event)
        return
    if ticket.checkpoint and ticket.agent.fences:
        draft.tell_agent(NoteKind.RETRY, about=ticket.checkpoint.text)
    enter(draft, stage)
    would_run = stage is Stage.RUNNING or draft.policy.claims_from_queue or ticket.queue.released
    if ticket.epic and would_run and not isinstance(event, Opened):
        ticket.epic.start = Start(by=draft.by, at=draft.at)
    # An epic that merely opened in To Do does not start sub-issues added later.
    if ticket.epic and (ticket.epic.start or stage is Stage.RUNNING):
        ticket.epic.started = True


def freeze(draft: Draft, event: UserEvent) -> bool:
    """Fix the request as this person saw it. False if its text has to be confirmed first."""
    ticket = draft.ticket
    if ticket.request:
        return True
    if event.edited_by or _unconfirmed(draft):
        return False
    if event.text and (ticket.github.text_at is None or ticket.github.text_at < draft.second):
        ticket.text, ticket.github.text_at = event.text, draft.second
    fields.adopt_request(draft, event, event.text or ticket.text)
    ticket.request = event.text or ticket.text
    warn_edit_ignored(draft)
    return True


def warn_edit_ignored(draft: Draft) -> None:
    ticket = draft.ticket
    if (
        ticket.request not in (None, ticket.text)
        and not ticket.display.told_frozen
        and not ticket.epic
    ):
        ticket.display.told_frozen = True
        draft.reply(notices.RequestIsFrozen())


def ask_to_confirm_text(draft: Draft, event: UserEvent) -> None:
    ticket, earlier = draft.ticket, _unconfirmed(draft)
    editor = event.edited_by or (earlier.text if earlier else ticket.issue.author)
    text = event.text or ticket.text
    ask(draft, Checkpoint(purpose=Purpose.EDITED_REQUEST, text=editor, request=text))


def _unconfirmed(draft: Draft) -> Checkpoint | None:
    checkpoint = draft.ticket.checkpoint
    return checkpoint if checkpoint and checkpoint.request else None


def park(draft: Draft) -> None:
    subtasks.return_in_flight(draft)
    enter(draft, Stage.PARKED)
    ticket = draft.ticket
    ticket.request = ticket.agent.session = None  # the next run must read the request afresh
    ticket.display.told_frozen = ticket.queue.released = False
    if ticket.loop:
        ticket.loop.next_at = ticket.loop.step = None


def drop(draft: Draft) -> None:
    checkpoint = draft.ticket.checkpoint
    enter(draft, Stage.DROPPED)
    draft.ticket.moves.dropped_at = checkpoint.id if checkpoint else None
    draft.log(TimelineKind.DROPPED)


def reopen(draft: Draft) -> None:
    ticket = draft.ticket
    draft.log(TimelineKind.REOPENED)
    if ticket.type is TicketType.CHAT and ticket.request and not ticket.moves.dropped_at:
        enter(draft, Stage.WAITING)  # it has no work to review: the conversation goes on
    elif ticket.stage is Stage.DONE:
        ask_for_review(draft, again=True)
    elif ticket.moves.dropped_at:
        ask_again(draft, ticket.checkpoint_numbered(ticket.moves.dropped_at))
    else:
        park(draft)

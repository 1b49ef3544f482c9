"""Several reviewers: who approves, who objects, and when their reviews amount to a sign-off."""

from boardbot.tickets import events as e
from boardbot.tickets import notices, view
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Opinion, Reason
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage, TicketType
from boardbot.tickets.rules import signoff, stages

_READ = "reviews"  # in `known_at`: a reading from before this is out of date


def note_opinion(draft: Draft, source: e.Source, *, approves: bool) -> None:
    ticket = draft.ticket
    known = ticket.review.opinions.get(draft.by)
    if ticket.code.work and ticket.open_pull and not (known and known.at > draft.at):
        ticket.review.opinions[draft.by] = Opinion(
            approves=approves,
            at=draft.at,
            commit=source.commit or ticket.code.work.commit,
            review_id=source.id if source.kind == "review" else None,
        )


def is_approval_of_work(ticket: Ticket, event: e.Commanded) -> bool:
    """Whether a review approves finished work. A new commit puts a failed merge in the past."""
    is_mended = event.moved_to is not None and view.could_not_merge(ticket)
    return event.source.approves and (view.is_finished(ticket) or is_mended)


def approve_in_review(draft: Draft, event: e.Commanded, note: str, *, merge: bool = False) -> None:
    """An approving review counts for the commit that it names, whether or not that was shown."""
    ticket, moved_to = draft.ticket, event.moved_to
    assert ticket.code.work
    if not (moved_to or ticket.code.work).covers(event.source.commit):
        raise signoff.branch_moved(draft, moved_to) if moved_to else Refusal(notices.StaleAnswer())
    if ticket.review.sign_off and not moved_to:
        if merge and not ticket.code.merge:
            signoff.ask_merge(draft)
        return
    draft.require_current()
    signoff.require_base_shown(draft)
    waits = ticket.review.reviews_missing and not merge
    if moved_to and ticket.checkpoint and view.is_finished(ticket) and not waits:
        ticket.code.work = ticket.checkpoint.work = moved_to
    elif moved_to or not ticket.checkpoint:
        stages.ask_for_review(draft, moved_to, Reason.NEW_COMMIT if moved_to else None)
    if waits and (checkpoint := ticket.checkpoint):
        checkpoint.approved_by = list(dict.fromkeys([*checkpoint.approved_by, draft.by]))
    else:
        ticket.github.known_at[_READ] = max(draft.at, ticket.github.known_at.get(_READ, draft.at))
        signoff.record(draft, note, merge=merge, by_review=not merge)


def reviews_read(draft: Draft, event: e.ReviewsRead) -> None:
    ticket, review = draft.ticket, draft.ticket.review
    read_at = ticket.github.known_at.get(_READ, event.at)
    dismissed = [who for who, each in review.opinions.items() if each.review_id in event.dismissed]
    if event.at < read_at:
        return
    if dismissed or event.missing != review.reviews_missing:
        ticket.github.known_at[_READ] = event.at
        if ticket.code.merge:
            ticket.code.merge.look_again_at = None
    review.reviews_missing = event.missing
    lost = [who for who in dismissed if review.opinions.pop(who).approves]
    work = ticket.code.work
    if work is None or not view.is_finished(ticket):
        return
    if review.sign_off:
        if review.sign_off.by in lost or (event.missing and (lost or review.signed_by_review)):
            _take_back(draft, still_counts=review.signed_by_review and event.missing)
    elif ticket.checkpoint and not event.missing and event.head == work.commit:
        standing = [who for who in ticket.checkpoint.approved_by if who in approving(ticket)]
        if standing:
            draft.by = standing[-1]
            signoff.record(draft, by_review=True)


def _take_back(draft: Draft, *, still_counts: bool) -> None:
    """`still_counts`: the approvals that are left sign off again once GitHub has enough."""
    ticket = draft.ticket
    stages.ask_for_review(draft, reason=Reason.APPROVAL_GONE)
    if still_counts and ticket.checkpoint:
        opinions = ticket.review.opinions
        ticket.checkpoint.approved_by = [w for w in approving(ticket) if opinions[w].review_id]


def approving(ticket: Ticket) -> list[str]:
    """The approvers whose latest word approves the ticket's present change."""
    work, opinions = ticket.code.work, ticket.review.opinions
    return [who for who, o in opinions.items() if o.approves and work and work.covers(o.commit)]


def takes_any_objection(ticket: Ticket) -> bool:
    """Whether an approver's objection counts, whenever it was made and whatever was answered."""
    if ticket.loop or ticket.epic or ticket.type is TicketType.CHAT:
        return False
    is_under_way = ticket.stage in (Stage.RUNNING, Stage.REVIEW) or ticket.checkpoint is not None
    return is_under_way or view.is_finished(ticket)


def hear_objection(draft: Draft, event: e.Commanded, feedback: str) -> None:
    """Keep the feedback for the agent, which hears it before any further sign-off is offered."""
    ticket = draft.ticket
    known = ticket.review.opinions.get(draft.by)
    if known and known.approves and known.at > draft.at:
        raise Refusal(notices.Superseded())
    note_opinion(draft, event.source, approves=False)
    draft.tell_agent(NoteKind.FEEDBACK, feedback)
    ticket.budget.failures = ticket.budget.repairs = 0
    ticket.code.train = ticket.code.resolution = None

"""Signing work off: the checks and steps that every way of reaching Done shares."""

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.events import Commanded, UserEvent
from boardbot.tickets.model.checkpoints import Checkpoint, Outcome, Purpose, Verdict
from boardbot.tickets.model.code import Merge
from boardbot.tickets.model.notices import TimelineKind
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules import stages, work_repo


def require_pushed(draft: Draft) -> None:
    """Refuse while a push is held: the pull request lacks the commit that was shown."""
    if draft.ticket.checkpoint and draft.ticket.checkpoint.held:
        raise Refusal(notices.MoveWhileWaiting())


def require_shown(draft: Draft, event: UserEvent) -> None:
    """Refuse unless the summary, and the commit that the branch stands at, were shown first."""
    ticket, waiting = draft.ticket, draft.ticket.checkpoint
    if ticket.merged:
        return
    if moved_to := event.moved_to:
        refusal = Refusal(notices.BranchMoved(commit=moved_to.commit))
        raise refusal.followed_by(lambda: stages.ask_for_review(draft, moved_to))
    stale = Refusal(notices.StaleAnswer())
    seen = [c for c in ticket.review.checkpoints if c.posted and c.posted.at <= event.at]
    if ticket.code.work:
        commit = ticket.code.work.commit
        last_shown = next(filter(None, map(_pushed_commit, reversed(seen))), None)
        if last_shown != commit and not (waiting and _pushed_commit(waiting) == commit):
            raise stale.followed_by(lambda: stages.ask_for_review(draft))
        reviewed = event.source.commit if isinstance(event, Commanded) else None
        if last_shown != commit or reviewed not in (None, commit):
            raise stale
    if waiting and waiting.purpose is Purpose.REVIEW and all(c.text != waiting.text for c in seen):
        raise stale


def _pushed_commit(checkpoint: Checkpoint) -> str | None:
    return checkpoint.work.commit if checkpoint.work and not checkpoint.held else None


def sign_off(draft: Draft, event: UserEvent, note: str = "", *, merge: bool = False) -> None:
    ticket = draft.ticket
    work_repo.require_access(ticket, event)
    require_pushed(draft)
    require_shown(draft, event)
    if ticket.checkpoint and ticket.checkpoint.purpose is Purpose.REVIEW:
        ticket.checkpoint.outcome = _approval(draft, note)
    finish(draft, note)
    draft.log(TimelineKind.SIGNED_OFF, ticket.code.work.commit if ticket.code.work else "")
    if merge or draft.policy.merge.on_approve:
        ask_merge(draft)


def finish(draft: Draft, note: str = "") -> None:
    stages.enter(draft, Stage.DONE)
    draft.ticket.review.sign_off = _approval(draft, note)


def ask_merge(draft: Draft) -> None:
    ticket = draft.ticket
    if ticket.code.work and ticket.open_pull:
        ticket.code.merge = Merge(commit=ticket.code.work.commit, by=draft.by)
        draft.log(TimelineKind.MERGE_ASKED, ticket.code.work.commit)


def _approval(draft: Draft, note: str) -> Outcome:
    return Outcome(verdict=Verdict.APPROVED, by=draft.by, note=note, at=draft.at)

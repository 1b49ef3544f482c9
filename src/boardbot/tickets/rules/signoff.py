"""Signing work off: the checks and steps that every way of reaching Done shares."""

from boardbot.tickets import notices, view
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.events import Commanded, UserEvent
from boardbot.tickets.model.checkpoints import (
    Checkpoint,
    Opinion,
    Purpose,
    Reason,
    Verdict,
)
from boardbot.tickets.model.code import Merge, TrainPlace
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Stage, Work
from boardbot.tickets.rules import stages, work_repo


def require_pushed(draft: Draft) -> None:
    """Refuse while a push is held: the pull request lacks the commit that was shown."""
    if draft.ticket.checkpoint and draft.ticket.checkpoint.held:
        raise Refusal(notices.MoveWhileWaiting())


def require_shown(draft: Draft, event: UserEvent) -> None:
    """Refuse unless the summary, and the commit that the branch stands at, were shown first."""
    ticket, waiting, work = draft.ticket, draft.ticket.checkpoint, draft.ticket.code.work
    if ticket.merged:
        return
    if event.moved_to:
        raise branch_moved(draft, event.moved_to)
    stale = Refusal(notices.StaleAnswer())
    reviewed = event.source.commit if isinstance(event, Commanded) else None
    if work and reviewed and not work.covers(reviewed):
        raise stale
    if ticket.review.sign_off and ticket.review.sign_off.at <= event.at:
        return
    seen = [c for c in ticket.review.checkpoints if c.posted and c.posted.at <= event.at]
    if work and not work.covers(next(filter(None, map(_pushed_commit, reversed(seen))), None)):
        is_waiting = waiting and work.covers(_pushed_commit(waiting))
        raise stale if is_waiting else stale.followed_by(lambda: stages.ask_for_review(draft))
    if waiting and waiting.purpose is Purpose.REVIEW and all(c.text != waiting.text for c in seen):
        raise stale
    require_base_shown(draft)


def require_base_shown(draft: Draft) -> None:
    """Refuse what came before people were told that the same commit is now another change."""
    waiting = draft.ticket.checkpoint
    is_seen = waiting and waiting.posted and waiting.posted.at <= draft.at
    if waiting and waiting.reason is Reason.BASE_CHANGED and not is_seen:
        raise Refusal(notices.StaleAnswer())


def branch_moved(draft: Draft, work: Work) -> Refusal:
    """The refusal of an approval that missed a commit, which is then shown."""
    refusal = Refusal(notices.BranchMoved(commit=work.commit))
    return refusal.followed_by(lambda: stages.ask_for_review(draft, work, Reason.NEW_COMMIT))


def _pushed_commit(checkpoint: Checkpoint) -> str | None:
    return checkpoint.work.commit if checkpoint.work and not checkpoint.held else None


def sign_off(draft: Draft, event: UserEvent, note: str = "", *, merge: bool = False) -> None:
    ticket = draft.ticket
    work_repo.require_access(ticket, event)
    require_pushed(draft)
    require_shown(draft, event)
    if ticket.review.sign_off is None:
        record(draft, note, merge=merge)
    elif merge:
        ask_merge(draft)
    if ticket.stage is Stage.REVIEW and not isinstance(event, Commanded):
        draft.reply(notices.NotMergedYet())  # their close, label or drag is about to be undone


def record(draft: Draft, note: str = "", *, merge: bool = False, by_review: bool = False) -> None:
    """Sign the ticket's work off in `draft.by`'s name. The caller has checked that they may."""
    ticket, work = draft.ticket, draft.ticket.code.work
    approval = draft.outcome(Verdict.APPROVED, note)
    if ticket.checkpoint and ticket.checkpoint.purpose is Purpose.REVIEW:
        ticket.checkpoint.outcome = approval
    updating = ticket.code.train if ticket.wants_update else None
    stages.enter(draft, Stage.REVIEW)
    if updating:
        ticket.code.train = updating.model_copy(update={"wants_update": True})
    ticket.review.sign_off, ticket.review.signed_by_review = approval, by_review
    ticket.code.resolution = None
    known = ticket.review.opinions.get(draft.by)
    if work and not (known and known.approves and work.covers(known.commit)):
        ticket.review.opinions[draft.by] = Opinion(approves=True, at=draft.at, commit=work.commit)
    draft.log(TimelineKind.SIGNED_OFF, work.commit if work else "")
    if merge or draft.policy.merge.on_approve:
        ask_merge(draft)
    elif ticket.conflict and view.may_repair(ticket):
        join_train(draft).wants_update = True
    finish_if_due(draft)
    ticket.display.has_status_comment |= ticket.stage is Stage.REVIEW


def finish_if_due(draft: Draft) -> None:
    """Move signed-off work from review to Done, unless it still waits for something."""
    ticket, sign_off = draft.ticket, draft.ticket.review.sign_off
    if sign_off is None or ticket.stage is not Stage.REVIEW:
        return
    is_carried = ticket.awaited_checks and sign_off.at <= ticket.awaited_checks.since
    waits = ticket.code.merge or ticket.wants_update or is_carried
    if not (ticket.open_pull and (waits or draft.policy.done_when == "merged")):
        stages.set_stage(draft, Stage.DONE)


def ask_merge(draft: Draft) -> None:
    ticket = draft.ticket
    if ticket.code.work and ticket.open_pull:
        ticket.code.merge = Merge(commit=ticket.code.work.commit, by=draft.by)
        join_train(draft)
        draft.log(TimelineKind.MERGE_ASKED, ticket.code.work.commit)


def join_train(draft: Draft) -> TrainPlace:
    """The ticket's place in the merge train, which is at the end unless it has kept one."""
    code = draft.ticket.code
    code.train = code.train or TrainPlace(since=draft.at)
    code.train.by = draft.by or code.train.by
    return code.train

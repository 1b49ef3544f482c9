"""A ticket's branch after its run: new commits, a new base, conflicts and updates."""

from datetime import timedelta

from boardbot.tickets import events as e
from boardbot.tickets import notices, view
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.model.checkpoints import Cause, Reason
from boardbot.tickets.model.code import Conflict, Resolution
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Work
from boardbot.tickets.rules import checks, signoff, stages


def update(draft: Draft, event: e.Commanded, text: str) -> None:
    ticket = draft.ticket
    if ticket.agent_running:
        raise Refusal(notices.AgentIsRunning())
    if not view.is_unmerged(ticket):
        raise Refusal(notices.NothingToUpdate())
    if event.moved_to:
        stages.ask_for_review(draft, event.moved_to, Reason.NEW_COMMIT)
    signoff.join_train(draft).wants_update = True
    if ticket.code.merge:
        ticket.code.merge.look_again_at = None


def head_moved(draft: Draft, event: e.HeadMoved) -> None:
    ticket, merge = draft.ticket, draft.ticket.code.merge
    if not _stands_at(ticket, event.commit) or ticket.agent_running:
        return
    if event.work.covers(event.commit):
        _carry_over(draft, event.work)
    elif ticket.review.sign_off or ticket.wants_update or view.could_not_merge(ticket):
        _show_change(draft, event.work, Reason.NEW_COMMIT)
        if merge:
            draft.by = merge.by
            draft.reply(notices.BranchMoved(commit=event.work.commit))


def _show_change(draft: Draft, work: Work, reason: Reason) -> None:
    """Ask for a fresh sign-off. An update is still owed, unless it may rest on the old one."""
    ticket = draft.ticket
    place = ticket.code.train if ticket.wants_update and not ticket.review.sign_off else None
    stages.ask_for_review(draft, work, reason)
    if place:
        ticket.code.train = place.model_copy(update={"wants_update": True})


def _carry_over(draft: Draft, update: Work) -> None:
    """Git merged the base in with no edits, so what was shown or signed off still is."""
    ticket, checkpoint = draft.ticket, draft.ticket.checkpoint
    checks.await_on(draft, update)
    ticket.code.work = update
    if checkpoint and checkpoint.work and update.covers(checkpoint.work.commit):
        checkpoint.work = update
    if merge := ticket.code.merge:
        merge.commit, merge.look_again_at = update.commit, None
    draft.log(TimelineKind.UPDATED, update.commit)
    _end_update(draft)


def base_changed(draft: Draft, event: e.BaseChanged) -> None:
    ticket, code, work = draft.ticket, draft.ticket.code, event.work
    if code.base == event.base or not ticket.open_pull:
        return
    code.base = event.base
    if work is None or code.work is None:
        return
    draft.log(TimelineKind.BASE_CHANGED, event.base)
    code.conflict = None
    if ticket.fields.base:
        ticket.fields = ticket.fields.model_copy(update={"base": event.base})
    if code.pull_ticket:
        code.pull_ticket = code.pull_ticket.model_copy(update={"base": event.base})
    if code.merge:
        code.merge.look_again_at = None
    if _is_same_change(ticket, code.work, work):
        code.work = work
    elif view.is_unmerged(ticket) or ticket.review.held_sign_off:
        ticket.review.opinions = {w: o for w, o in ticket.review.opinions.items() if not o.approves}
        fresh = work.model_copy(update={"updated_from": ()})
        _show_change(draft, fresh, Reason.BASE_CHANGED)


def _is_same_change(ticket: Ticket, old: Work, new: Work) -> bool:
    if view.is_read_only(ticket):
        return False  # its author, who may be anyone, can choose the base
    is_same_base = old.base_tree == new.base_tree if old.base_tree else old.files == new.files
    return old.commit == new.commit and is_same_base


def mergeability_read(draft: Draft, event: e.MergeabilityRead) -> None:
    ticket, code = draft.ticket, draft.ticket.code
    if not _stands_at(ticket, event.commit):
        return
    is_new = event.conflicts is not None and ticket.conflict is None
    code.conflict = None
    if event.conflicts is not None:
        code.conflict = Conflict(commit=event.commit, paths=event.conflicts)
    if code.train and event.behind:
        code.train.must_be_current = True
    if code.merge and is_new:
        code.merge.look_again_at = None


def conflict_found(draft: Draft, event: e.ConflictFound) -> None:
    ticket, code, place = draft.ticket, draft.ticket.code, draft.ticket.code.train
    if not _stands_at(ticket, event.commit) or not place or not (code.merge or place.wants_update):
        return
    code.conflict = Conflict(commit=event.commit, paths=event.paths)
    detail = f"The branch conflicts with its base in {', '.join(event.paths)}."
    if not view.may_repair(ticket):
        _fail_update(draft, f"{detail} Resolve that on the pull request, or request changes.")
        return
    was_signed_off = ticket.review.sign_off is not None
    code.resolution = code.resolution or Resolution(
        since=event.commit, was_signed_off=was_signed_off, paths=event.paths
    )
    place.kept_until = draft.at + timedelta(minutes=draft.policy.merge.timeout_minutes)
    stages.send_back(draft, Cause.CONFLICT, detail, counts=False)


def update_ended(draft: Draft, event: e.UpdateEnded) -> None:
    ticket, place = draft.ticket, draft.ticket.code.train
    if not _stands_at(ticket, event.commit) or place is None:
        return
    if event.failure:
        _fail_update(draft, event.failure)
        return
    ticket.code.conflict = None
    if place.wants_update:
        _end_update(draft)
        draft.by = place.by
        draft.reply(notices.AlreadyUpToDate())


def _fail_update(draft: Draft, detail: str) -> None:
    ticket = draft.ticket
    if ticket.code.merge:
        stages.block(draft, Cause.MERGE_FAILED, detail, ticket.code.work)
    elif (place := ticket.code.train) and place.wants_update:
        _end_update(draft)
        draft.by = place.by
        draft.reply(notices.CouldNotUpdate(cause=detail))


def _end_update(draft: Draft) -> None:
    code = draft.ticket.code
    if code.train and (code.merge or code.train.kept_until):
        code.train.wants_update, code.train.behind = False, None
    else:
        code.train = None
    signoff.finish_if_due(draft)


def _stands_at(ticket: Ticket, commit: str) -> bool:
    return bool(ticket.open_pull and ticket.code.work and ticket.code.work.commit == commit)

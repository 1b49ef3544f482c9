"""A merge that was asked for: its turn in the train, its delays and its failure."""

from datetime import timedelta

from boardbot.tickets import events as e
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.code import Merge
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules import branch, signoff, stages

POLL_MIN = timedelta(seconds=3)
POLL_MAX = timedelta(minutes=5)
STALLED_AFTER = timedelta(hours=2)  # longer than CI takes


def train_checked(draft: Draft, event: e.TrainChecked) -> None:
    ticket, merge = draft.ticket, draft.ticket.code.merge
    if merge is None and not ticket.wants_update:
        return
    place = signoff.join_train(draft)
    place.behind = event.behind
    if event.updates:
        place.started_at = place.started_at or draft.at
    if merge and event.behind:  # those ahead have their own timeouts
        merge.waits_for = merge.waiting_since = merge.look_again_at = None
        place.stalled = False
        stages.set_stage(draft, Stage.REVIEW)


def merge_delayed(draft: Draft, event: e.MergeDelayed) -> None:
    merge = _pending(draft, event.commit)
    if merge is None:
        return
    merge.waiting_since = merge.waiting_since or event.at
    merge.waits_for, merge.detail = event.waits_for, event.detail
    waited = event.at - merge.waiting_since
    minutes = draft.policy.merge.timeout_minutes
    if waited >= timedelta(minutes=minutes):
        detail = f"It timed out after {minutes:g} minutes of waiting. {event.detail}".strip()
        _fail(draft, detail)
        return
    merge.look_again_at = event.at + min(max(waited, POLL_MIN), POLL_MAX)
    place = signoff.join_train(draft)
    place.behind, place.stalled = None, waited >= STALLED_AFTER
    if event.waits_for != "github":  # that takes seconds, and is not worth reopening an issue for
        stages.set_stage(draft, Stage.REVIEW)


def merge_failed(draft: Draft, event: e.MergeFailed) -> None:
    if _pending(draft, event.commit) is None:
        return
    if event.moved_to:
        branch.head_moved(draft, e.HeadMoved(at=event.at, commit=event.commit, work=event.moved_to))
    else:
        _fail(draft, event.detail)


def tick(draft: Draft) -> None:
    code, place = draft.ticket.code, draft.ticket.code.train
    if code.merge and code.merge.look_again_at and code.merge.look_again_at <= draft.at:
        code.merge.look_again_at = None
    if place and place.kept_until and place.kept_until <= draft.at:
        place.kept_until = None
        code.train = place if code.merge or place.wants_update else None
    signoff.finish_if_due(draft)  # `done_when` may have changed


def _fail(draft: Draft, detail: str) -> None:
    stages.block(draft, Cause.MERGE_FAILED, detail, draft.ticket.code.work)


def _pending(draft: Draft, commit: str) -> Merge | None:
    merge = draft.ticket.code.merge
    return merge if merge and merge.commit == commit else None

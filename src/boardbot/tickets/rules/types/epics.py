"""Epics: following the sub-issues, and passing a person's start on to them."""

from datetime import datetime, timedelta
from graphlib import CycleError, TopologicalSorter

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.access import may_move
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.ticket_types import Epic, Start, SubIssue
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules import moves, stages

JOIN_AFTER = timedelta(minutes=5)  # time to link what blocks a new sub-issue
_FOLLOWING = (Stage.PARKED, Stage.QUEUED, Stage.RUNNING)


def sub_issues_seen(draft: Draft, event: e.SubIssuesSeen) -> None:
    ticket, epic = draft.ticket, draft.ticket.epic
    if epic is None or ticket.stage.ended:
        return
    was_over, is_over = _all_ended(epic.parts), _all_ended(event.parts)
    is_started = epic.start is not None and epic.start == event.passed_on
    epic.parts, epic.start = event.parts, None if is_started else epic.start
    ticket.display.has_status_comment |= bool(event.parts)
    cycle = _cycle(ticket.issue.number, event)
    if cycle and set(cycle) != set(epic.cycle):
        draft.reply(notices.DependencyCycle(cycle=" → ".join(f"#{number}" for number in cycle)))
    epic.cycle = cycle
    if is_over and (is_started or not was_over) and ticket.stage in _FOLLOWING:
        stages.ask(draft, Checkpoint(purpose=Purpose.REVIEW))
    elif was_over and not is_over and ticket.stage is Stage.REVIEW:
        stages.enter(draft, Stage.RUNNING if ticket.request else Stage.PARKED)
    elif is_started and ticket.stage is Stage.QUEUED:
        stages.enter(draft, Stage.RUNNING)  # no runner will ever claim it


def joins_at(sub_issue: SubIssue) -> datetime | None:
    return sub_issue.added.at + JOIN_AFTER if sub_issue.added else None


def starts(epic: Epic, sub_issues: list[SubIssue], now: datetime) -> dict[int, Start]:
    """The sub-issues to start now, each with the person whose access is to be checked."""
    found = {}
    for sub_issue in sub_issues:
        joins = epic.started and (due := joins_at(sub_issue)) is not None and due <= now
        if (
            sub_issue.number
            and not sub_issue.ended
            and (start := epic.start or (joins and sub_issue.added))
        ):
            found[sub_issue.number] = start
    return found


def released(draft: Draft, event: e.Released) -> None:
    """Queue a started epic's sub-issue. It leaves Backlog only if a writer wrote it."""
    ticket = draft.ticket
    if draft.is_late() or ticket.family.parent or not may_move(event.by):
        return
    is_ready = ticket.stage is Stage.PARKED and event.author_can_write and not ticket.intake
    if not is_ready and ticket.stage is not Stage.QUEUED:
        return
    try:
        with draft.all_or_nothing():
            moves.check_may_start(draft, event)
            if is_ready:
                draft.log(TimelineKind.MOVED, draft.policy.board.columns[Stage.QUEUED])
            ticket.queue.released = True
            stages.start(draft, event, Stage.QUEUED)
    except Refusal as refusal:
        draft.refuse(refusal)


def _all_ended(sub_issues: tuple[SubIssue, ...]) -> bool:
    return bool(sub_issues) and all(sub_issue.ended for sub_issue in sub_issues)


def _cycle(epic: int, seen: e.SubIssuesSeen) -> tuple[int, ...]:
    """A cycle of issues that block each other, if any. An epic waits for its sub-issues."""
    waits = {
        sub_issue.number: sub_issue.blocked_by
        for sub_issue in seen.parts
        if sub_issue.number and not sub_issue.ended
    }
    try:
        TopologicalSorter(seen.beyond | waits | {epic: tuple(waits)}).prepare()
    except CycleError as error:
        return tuple(reversed(error.args[1]))
    return ()

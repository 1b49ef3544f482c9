"""Epics: following the sub-issues, and passing a person's start on to them."""

from datetime import datetime, timedelta
from graphlib import CycleError, TopologicalSorter

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.access import may_move
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.notices import TimelineKind
from boardbot.tickets.model.ticket_types import Epic, Start, SubIssue
from boardbot.tickets.model.values import Stage
from boardbot.tickets.rules import moves, stages

JOIN_AFTER = timedelta(minutes=5)  # time to link what blocks a new sub-issue
_FOLLOWING = (Stage.PARKED, Stage.QUEUED, Stage.RUNNING)


def parts_seen(draft: Draft, event: e.SubIssuesSeen) -> None:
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


def joins_at(part: SubIssue) -> datetime | None:
    return part.added.at + JOIN_AFTER if part.added else None


def starts(epic: Epic, parts: list[SubIssue], now: datetime) -> dict[int, Start]:
    """On whose word each sub-issue is to start now. Triage access is enough to add one."""
    found = {}
    for part in parts:
        joins = epic.started and (due := joins_at(part)) is not None and due <= now
        if part.number and not part.ended and (start := epic.start or (joins and part.added)):
            found[part.number] = start
    return found


def released(draft: Draft, event: e.Released) -> None:
    """A start of the epic vouches for no text but what people with write access wrote."""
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


def _all_ended(parts: tuple[SubIssue, ...]) -> bool:
    return bool(parts) and all(part.ended for part in parts)


def _cycle(epic: int, seen: e.SubIssuesSeen) -> tuple[int, ...]:
    """Issues that each wait for the next, back to the first. An epic waits for all its parts."""
    waits = {part.number: part.blocked_by for part in seen.parts if part.number and not part.ended}
    try:
        TopologicalSorter(seen.beyond | waits | {epic: tuple(waits)}).prepare()
    except CycleError as error:
        return tuple(reversed(error.args[1]))
    return ()

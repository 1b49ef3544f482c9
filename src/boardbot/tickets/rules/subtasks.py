"""Subtasks: the parent holds their stages, and each one's own ticket follows."""

from boardbot.tickets.draft import Draft
from boardbot.tickets.effects import MoveSubtask
from boardbot.tickets.events import ParentMoved, SubtaskOpened
from boardbot.tickets.model.ticket import Subtask, Ticket
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Stage


def find(ticket: Ticket, name: str) -> Subtask | None:
    """Find a subtask by its id, such as `S1`, or by its issue's number."""
    name = name.strip().removeprefix("#").upper()
    return next((s for s in ticket.family.subtasks if name in (s.key, str(s.number))), None)


def move(draft: Draft, subtask: Subtask, stage: Stage) -> None:
    if stage is not subtask.stage and subtask.number:
        draft.emit(MoveSubtask(number=subtask.number, stage=stage))
    subtask.stage = stage


def return_in_flight(draft: Draft) -> None:
    for subtask in draft.ticket.family.subtasks:
        if subtask.stage is Stage.RUNNING:
            move(draft, subtask, Stage.QUEUED)


def end_all(draft: Draft, stage: Stage) -> None:
    for subtask in draft.ticket.family.subtasks:
        if not subtask.stage.ended:
            move(draft, subtask, stage)


def subtask_opened(draft: Draft, event: SubtaskOpened) -> None:
    if subtask := find(draft.ticket, event.key):
        subtask.number = event.number
        if subtask.stage is not Stage.QUEUED:
            draft.emit(MoveSubtask(number=event.number, stage=subtask.stage))


def parent_moved(draft: Draft, event: ParentMoved) -> None:
    draft.ticket.stage = event.stage
    draft.log(TimelineKind.MOVED, draft.column)

"""Chats: each message gets an answer, and between them the ticket waits with no checkpoint."""

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import Answer
from boardbot.tickets.events import Commanded
from boardbot.tickets.model.agent import NoteKind, Run
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage, TicketType
from boardbot.tickets.rules import stages


def takes_messages(ticket: Ticket) -> bool:
    """Whether the ticket is a chat that is under way, and will answer the next message."""
    is_under_way = ticket.stage in (Stage.RUNNING, Stage.WAITING) and not ticket.checkpoint
    return ticket.type is TicketType.CHAT and ticket.request is not None and is_under_way


def message_received(draft: Draft) -> None:
    """Start a turn if the ticket is a chat that waits for its next message."""
    if takes_messages(draft.ticket) and draft.ticket.stage is Stage.WAITING:
        stages.enter(draft, Stage.RUNNING)


def answered(draft: Draft, run: Run, text: str) -> None:
    draft.emit(Answer(text=text))
    has_more = any(n.kind is NoteKind.COMMENT for n in draft.ticket.notes_after(run.notes_upto))
    stages.enter(draft, Stage.RUNNING if has_more else Stage.WAITING)


def add_to_board(draft: Draft, event: Commanded, text: str) -> None:
    if draft.ticket.display.on_board:
        raise Refusal(notices.AlreadyOnBoard())
    draft.ticket.display.on_board = True

"""Chats: each message gets an answer, and between them the ticket waits with no checkpoint."""

from boardbot.tickets import notices
from boardbot.tickets.draft import Draft, Refusal
from boardbot.tickets.effects import Answer
from boardbot.tickets.events import Commanded
from boardbot.tickets.model.agent import NoteKind, Run
from boardbot.tickets.model.values import Stage, TicketType
from boardbot.tickets.rules import stages


def message_received(draft: Draft) -> None:
    """Start a turn if the ticket is a chat that waits for its next message."""
    ticket = draft.ticket
    is_idle = ticket.stage is Stage.WAITING and ticket.request and not ticket.checkpoint
    if ticket.type is TicketType.CHAT and is_idle:
        stages.enter(draft, Stage.RUNNING)


def answered(draft: Draft, run: Run, text: str) -> None:
    draft.emit(Answer(text=text))
    has_more = any(n.kind is NoteKind.COMMENT for n in draft.ticket.notes_after(run.notes_upto))
    stages.enter(draft, Stage.RUNNING if has_more else Stage.WAITING)


def add_to_board(draft: Draft, event: Commanded, text: str) -> None:
    if draft.ticket.display.on_board:
        raise Refusal(notices.AlreadyOnBoard())
    draft.ticket.display.on_board = True

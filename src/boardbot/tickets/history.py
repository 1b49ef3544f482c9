"""Splitting a ticket from its older history, so that an event's cost does not grow with age.

Rules and the status comment work with the recent part. Prompts, pages and the API get the whole.
"""

from dataclasses import dataclass

from boardbot.tickets.model.agent import Note, NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Archived, Ticket, TimelineEntry

# Enough for the status comment to show all of a task that reaches the default cap on runs.
RECENT_TIMELINE = 100
RECENT_NOTES = 40
RECENT_CHECKPOINTS = 5


@dataclass(frozen=True)
class History:
    timeline: list[TimelineEntry]
    notes: list[Note]
    checkpoints: list[Checkpoint]


def split(ticket: Ticket) -> tuple[Ticket, History]:
    """The ticket with only its recent entries, and the entries that this took from it."""
    older = History(
        ticket.timeline[:-RECENT_TIMELINE],
        [] if ticket.loop else ticket.agent.notes[:-RECENT_NOTES],  # each tick clears a loop's
        ticket.review.checkpoints[:-RECENT_CHECKPOINTS],
    )
    recent = History(
        ticket.timeline[len(older.timeline) :],
        ticket.agent.notes[len(older.notes) :],
        ticket.review.checkpoints[len(older.checkpoints) :],
    )
    before = ticket.archived
    archived = Archived(
        timeline=before.timeline + len(older.timeline),
        notes=before.notes + len(older.notes),
        feedback=before.feedback + sum(note.kind is NoteKind.FEEDBACK for note in older.notes),
        checkpoints=before.checkpoints + len(older.checkpoints),
    )
    return _holding(ticket, recent, archived), older


def join(ticket: Ticket, older: History) -> Ticket:
    """The ticket with all its archived entries put back."""
    whole = History(
        older.timeline + ticket.timeline,
        older.notes + ticket.agent.notes,
        older.checkpoints + ticket.review.checkpoints,
    )
    return _holding(ticket, whole, Archived())


def _holding(ticket: Ticket, entries: History, archived: Archived) -> Ticket:
    return ticket.model_copy(
        update={
            "timeline": entries.timeline,
            "agent": ticket.agent.model_copy(update={"notes": entries.notes}),
            "review": ticket.review.model_copy(update={"checkpoints": entries.checkpoints}),
            "archived": archived,
        }
    )

"""Tickets' older timeline entries, notes and checkpoints, one row each."""

from collections.abc import Collection, Sequence
from typing import TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from boardbot.store.database import Tx
from boardbot.store.tables import history
from boardbot.tickets.history import History, join, split
from boardbot.tickets.model.agent import Note
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Archived, Ticket, TimelineEntry

M = TypeVar("M", bound=BaseModel)
_KINDS: dict[type, str] = {TimelineEntry: "timeline", Note: "note", Checkpoint: "checkpoint"}


def archive(tx: Tx, ticket: Ticket) -> Ticket:
    """Store the ticket's older entries, and return the ticket without them."""
    recent, older = split(ticket)
    _append(tx, ticket.id, ticket.archived.timeline, older.timeline)
    _append(tx, ticket.id, ticket.archived.notes, older.notes)
    _append(tx, ticket.id, ticket.archived.checkpoints, older.checkpoints)
    return recent


def whole(tx: Tx, ticket: Ticket) -> Ticket:
    """The ticket with its archived entries put back."""
    archived, number = ticket.archived, history.c.number
    if archived == Archived():
        return ticket
    older = History(
        _read(tx, ticket.id, TimelineEntry, number <= archived.timeline),
        _read(tx, ticket.id, Note, number <= archived.notes),
        _read(tx, ticket.id, Checkpoint, number <= archived.checkpoints),
    )
    return join(ticket, older)


def checkpoints(tx: Tx, ticket_id: str, numbers: Collection[int]) -> list[Checkpoint]:
    return _read(tx, ticket_id, Checkpoint, history.c.number.in_(numbers))


def _append(tx: Tx, ticket_id: str, count: int, entries: Sequence[BaseModel]) -> None:
    for number, entry in enumerate(entries, count + 1):
        row = {"ticket_id": ticket_id, "kind": _KINDS[type(entry)], "number": number}
        tx.put(history, row | {"data": entry.model_dump_json()})


def _read(tx: Tx, ticket_id: str, model: type[M], which: sa.ColumnElement[bool]) -> list[M]:
    query = sa.select(history.c.data).order_by(history.c.number)
    rows = query.where(history.c.ticket_id == ticket_id, history.c.kind == _KINDS[model], which)
    return [model.model_validate_json(data) for data in tx.execute(rows).scalars()]

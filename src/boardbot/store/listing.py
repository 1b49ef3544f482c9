"""Tickets a page at a time, for operators and their programs."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import tickets
from boardbot.store.tickets import gone_stage
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage

_LISTED = sa.select(tickets.c.data, tickets.c.updated_at)


class Listed(NamedTuple):
    ticket: Ticket
    updated_at: datetime


def page(
    tx: Tx,
    *,
    repository_id: int | None,
    stage: Stage | None,
    after: str,
    limit: int,
    updated_since: datetime | None = None,
) -> list[Listed]:
    """The tickets that follow the id `after`, or else the pair of `updated_since` and `after`.

    Paging loses nothing in either order: an id never changes, and a change moves a ticket last.
    """
    follows = tickets.c.id > after
    if updated_since is None:
        query = _LISTED.where(follows).order_by(tickets.c.id)
    else:
        at = tickets.c.updated_at
        query = _LISTED.where(at >= updated_since, (at > updated_since) | follows)
        query = query.order_by(at, tickets.c.id)
    if repository_id is not None:
        # Adding 0 keeps SQLite on the index of times, or it would sort the repository each page.
        column = tickets.c.repository_id + 0 if updated_since else tickets.c.repository_id
        query = query.where(column == repository_id)
    if stage is not None:
        query = query.where(tickets.c.stage.in_((stage.value, gone_stage(stage))))
    return _load(tx, query.limit(limit))


def one(tx: Tx, ticket_id: str) -> Listed | None:
    return next(iter(_load(tx, _LISTED.where(tickets.c.id == ticket_id))), None)


def _load(tx: Tx, query: sa.Executable) -> list[Listed]:
    return [Listed(Ticket.model_validate_json(data), at) for data, at in tx.execute(query)]

"""Tickets a page at a time, for operators and their programs."""

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import tickets
from boardbot.store.tickets import gone_stage
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage


def page(
    tx: Tx, *, repository_id: int | None, stage: Stage | None, after: str, limit: int
) -> list[Ticket]:
    """One page of tickets, ordered by id so that paging is stable while tickets change."""
    query = sa.select(tickets.c.data).where(tickets.c.id > after)
    if repository_id is not None:
        query = query.where(tickets.c.repository_id == repository_id)
    if stage is not None:
        query = query.where(tickets.c.stage.in_((stage.value, gone_stage(stage))))
    rows = tx.execute(query.order_by(tickets.c.id).limit(limit)).scalars()
    return [Ticket.model_validate_json(data) for data in rows]

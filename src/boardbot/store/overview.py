"""The overview's look-ups. Each parses a bounded number of tickets, however many there are."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import tickets
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage

MOST_WAITING = 5000  # in one column of one repository, and that need input
_FEW = 2000  # rows that are quicker to sort than to find by walking the index of times

Counts = Counter[tuple[int, str]]


def counts(tx: Tx) -> Counts:
    """Count tickets by repository and stage, from the index alone."""
    by = (tickets.c.repository_id, tickets.c.stage)
    rows = tx.execute(sa.select(*by, sa.func.count()).group_by(*by))
    return Counter({(repository_id, stage): count for repository_id, stage, count in rows})


def newest(
    tx: Tx, within: Collection[int], stages: Collection[Stage], total: int, start: int, limit: int
) -> list[Ticket]:
    """One page of tickets, last changed first. `total` is how many match in all."""
    if start >= total:
        return []
    # Adding 0 keeps the database off an index: SQLite has no statistics to choose by.
    repository_id = tickets.c.repository_id + 0 if total > _FEW else tickets.c.repository_id
    query = (
        sa.select(tickets.c.id)
        .where(repository_id.in_(within), tickets.c.stage.in_([s.value for s in stages]))
        .order_by(tickets.c.updated_at.desc(), tickets.c.id)
    )
    return _load(tx, query.offset(start).limit(limit))


def last_change(tx: Tx) -> datetime | None:
    return tx.execute(sa.select(sa.func.max(tickets.c.updated_at))).scalar()


def waiting(tx: Tx, counted: Counts) -> dict[str, datetime]:
    """The ids of the tickets that may wait for a person, each with when it last changed."""
    oldest = sa.select(tickets.c.id, tickets.c.updated_at).order_by(tickets.c.updated_at)
    stages = (Stage.WAITING.value, Stage.REVIEW.value)
    conditions = [tickets.c.awaits_input == sa.true()] + [
        (tickets.c.repository_id == repository_id) & (tickets.c.stage == stage)
        for repository_id, stage in counted
        if stage in stages
    ]
    queries = (oldest.where(condition).limit(MOST_WAITING) for condition in conditions)
    return {row.id: row.updated_at for query in queries for row in tx.execute(query)}


def _load(tx: Tx, ids: "sa.Select[str]") -> list[Ticket]:
    ticket_ids = tx.execute(ids).scalars().all()
    rows = tx.execute(sa.select(tickets.c.id, tickets.c.data).where(tickets.c.id.in_(ticket_ids)))
    found = {row.id: Ticket.model_validate_json(row.data) for row in rows}
    return [found[ticket_id] for ticket_id in ticket_ids if ticket_id in found]

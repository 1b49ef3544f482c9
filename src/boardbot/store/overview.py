"""The overview's look-ups. Each parses a bounded number of tickets, however many there are."""

from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import tickets
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage

MOST_WAITING = 200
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


def waiting(tx: Tx, within: Collection[int]) -> list[Ticket]:
    """The tickets that wait at a checkpoint or for input, longest first."""
    oldest = sa.select(tickets.c.id).order_by(tickets.c.updated_at).limit(MOST_WAITING)
    at_checkpoint = oldest.where(
        tickets.c.repository_id.in_(within),
        tickets.c.stage.in_((Stage.WAITING.value, Stage.REVIEW.value)),
    )
    asking = oldest.where(
        tickets.c.awaits_input == sa.true(), (tickets.c.repository_id + 0).in_(within)
    )
    return list({each.id: each for each in _load(tx, at_checkpoint) + _load(tx, asking)}.values())


def _load(tx: Tx, ids: "sa.Select[str]") -> list[Ticket]:
    ticket_ids = tx.execute(ids).scalars().all()
    rows = tx.execute(sa.select(tickets.c.id, tickets.c.data).where(tickets.c.id.in_(ticket_ids)))
    found = {row.id: Ticket.model_validate_json(row.data) for row in rows}
    return [found[ticket_id] for ticket_id in ticket_ids if ticket_id in found]

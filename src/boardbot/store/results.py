"""Keeps `results` and `blocks` in step with the tickets that they are worked out from.

Saving a ticket does none of this. The tickets that have changed are counted again before each
query, and daily. To have all of them counted again, a migration resets `counted_as_of`.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any

import sqlalchemy as sa

from boardbot.store import history
from boardbot.store.database import Database, Tx
from boardbot.store.tables import UNCOUNTED, blocks, results, tickets
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timing import Phase
from boardbot.tickets.results import REPAIRS, Result, agent_and_model, blocks_of, result_of

BATCH = 200  # tickets a transaction, so that other writers get their turns
_LONGEST_NAME = 200  # PostgreSQL limits the size of an index's entries
Row = dict[str, Any]
_CHANGED = sa.select(tickets.c.id, tickets.c.updated_at, tickets.c.data).where(UNCOUNTED)
_MARK = (
    tickets.update()
    .where(tickets.c.id == sa.bindparam("ticket_id"))
    .values(counted_as_of=sa.bindparam("as_of"))
)


@dataclass
class _Batch:
    as_of: dict[str, datetime] = field(default_factory=dict)
    results: list[Row] = field(default_factory=list)
    blocks: list[Row] = field(default_factory=list)


async def catch_up(database: Database) -> None:
    """Count the tickets that have changed. One that changes meanwhile is left for the next time."""
    after = ""
    while (batch := await database.read(partial(_count, after))).as_of:
        await database.write(partial(_store, batch))
        *_, after = batch.as_of


def week_of(at: datetime) -> int:
    """The ordinal of the Monday that begins the week, in UTC."""
    day = at.astimezone(UTC).date()
    return day.toordinal() - day.weekday()


def _count(after: str, tx: Tx) -> _Batch:
    batch = _Batch()
    query = _CHANGED.where(tickets.c.id > after).order_by(tickets.c.id).limit(BATCH)
    for ticket_id, updated_at, data in tx.execute(query).all():
        ticket = history.whole(tx, Ticket.model_validate_json(data))
        batch.as_of[ticket_id] = updated_at
        common = {"ticket_id": ticket_id, "repository_id": ticket.issue.repository_id}
        if result := result_of(ticket):
            batch.results.append(common | _row(ticket, result))
        batch.blocks += [
            common | {"number": block.number, "at": block.at, "cause": block.cause.value}
            for block in blocks_of(ticket)
        ]
    return batch


def _row(ticket: Ticket, result: Result) -> Row:
    agent, model = (name.replace("\0", "")[:_LONGEST_NAME] for name in agent_and_model(ticket))
    seconds = result.seconds
    return {
        "at": result.at,
        "week": week_of(result.at),
        "type": ticket.type.value,
        "agent": agent,
        "model": model,
        "ending": result.ending.value,
        "had_agent": int(result.had_agent),
        "usd": result.spend.usd,
        "tokens": result.spend.tokens,
        "merges": result.merges,
        "rework": result.rework,
        **{f"repairs_{cause}": result.repairs[cause] for cause in REPAIRS},
        "estimated": int(result.is_estimated),
        "seconds": None if seconds is None else sum(seconds.values()),
        **{f"seconds_{each}": None if seconds is None else seconds.get(each, 0) for each in Phase},
    }


def _store(batch: _Batch, tx: Tx) -> None:
    for table, rows in ((results, batch.results), (blocks, batch.blocks)):
        tx.execute(table.delete().where(table.c.ticket_id.in_(batch.as_of)))
        if rows:
            tx.execute(table.insert(), rows)
    tx.execute(_MARK, [{"ticket_id": key, "as_of": at} for key, at in batch.as_of.items()])

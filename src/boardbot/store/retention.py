"""Deletes rows that are past the retention period. Tickets are never deleted."""

from datetime import datetime
from functools import partial
from typing import Any

import sqlalchemy as sa

from boardbot.store.database import Database, Tx
from boardbot.store.tables import deliveries, inbox, packs, records, tickets, transcripts

BATCH = 500  # rows a transaction, so that other writers get their turns
_TEMPORARY_RECORDS = ("cache:", "spend:", "page-session:", "token:")


def _expired(before: datetime) -> dict[sa.Table, sa.ColumnElement[bool]]:
    # A poll can meet an act again at any age: an edited comment, a review, a quiet feed's last
    # item. So a row with a key stays, and so does one whose fingerprint is not paired yet.
    unmatchable = inbox.c.key.is_(None) & (inbox.c.fingerprint.is_(None) | inbox.c.paired)
    temporary = sa.or_(*(records.c.key.startswith(prefix) for prefix in _TEMPORARY_RECORDS))
    long_over = sa.exists().where(
        tickets.c.id == packs.c.ticket_id, tickets.c.over, tickets.c.updated_at < before
    )
    return {
        deliveries: (deliveries.c.state != "new") & (deliveries.c.received_at < before),
        inbox: (inbox.c.state != "new") & (inbox.c.at < before) & unmatchable,
        transcripts: transcripts.c.at < before,
        records: temporary & (records.c.saved_at < before),
        packs: long_over,
    }


async def delete_older(database: Database, before: datetime) -> dict[str, int]:
    """Delete expired rows, and return how many each table lost."""
    deleted = {}
    for table, expired in _expired(before).items():
        (key,) = table.primary_key
        query = sa.select(key).where(expired).order_by(key).limit(BATCH)
        deleted[table.name] = 0
        batch = await database.read(partial(_keys, query))
        while batch:
            delete = table.delete().where(key.in_(batch), expired)
            deleted[table.name] += await database.write(partial(_count, delete))
            batch = await database.read(partial(_keys, query.where(key > batch[-1])))
    return deleted


def _keys(query: sa.Executable, tx: Tx) -> list[Any]:
    return list(tx.execute(query).scalars())


def _count(delete: sa.Executable, tx: Tx) -> int:
    return tx.execute(delete).rowcount

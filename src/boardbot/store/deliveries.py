"""Webhook deliveries, stored with their raw bodies."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import deliveries

_ANY_UNREAD = sa.select(deliveries.c.seq).where(deliveries.c.state == "new").limit(1)


@dataclass(frozen=True)
class Delivery:
    guid: str
    event: str
    received_at: datetime
    body: bytes


def add(tx: Tx, batch: Sequence[Delivery]) -> None:
    rows = [vars(delivery) | {"state": "new"} for delivery in batch]
    tx.execute(tx.insert(deliveries).on_conflict_do_nothing(), rows)


def unread(tx: Tx, limit: int, max_bytes: int) -> list[Delivery]:
    columns = deliveries.c
    query = sa.select(columns.guid, columns.event, columns.received_at, columns.body)
    batch: list[Delivery] = []
    with tx.execute(query.where(columns.state == "new").order_by(columns.seq).limit(limit)) as rows:
        for row in rows:
            batch.append(Delivery(*row))
            if (max_bytes := max_bytes - len(row.body)) <= 0:
                break
    return batch


def any_unread(tx: Tx) -> bool:
    return tx.execute(_ANY_UNREAD).first() is not None


def newest(tx: Tx) -> int:
    return tx.execute(sa.select(sa.func.max(deliveries.c.seq))).scalar() or 0


def finish(tx: Tx, guids: Sequence[str]) -> None:
    """Mark deliveries as read and drop their bodies. The ids stay, to detect repeats."""
    done = deliveries.update().where(deliveries.c.guid.in_(guids))
    tx.execute(done.values(state="done", body=b""))


def mark_failed(tx: Tx, guid: str, error: str) -> None:
    failed = deliveries.update().where(deliveries.c.guid == guid)
    tx.execute(failed.values(state="parked", error=error))

"""Webhook deliveries, stored with their raw bodies."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import deliveries

_UNREAD = sa.select(*deliveries.c["seq", "guid", "event", "received_at", "body"]).where(
    deliveries.c.state == "new"
)
_ANY_UNREAD = sa.select(deliveries.c.seq).where(deliveries.c.state == "new").limit(1)
_ONE_UNREAD = _UNREAD.where(deliveries.c.guid == sa.bindparam("guid"))


@dataclass(frozen=True)
class Delivery:
    guid: str
    event: str
    received_at: datetime
    body: bytes


def add(tx: Tx, batch: Sequence[Delivery]) -> None:
    rows = [vars(delivery) | {"state": "new"} for delivery in batch]
    tx.execute(tx.insert(deliveries).on_conflict_do_nothing(), rows)


def unread(tx: Tx, limit: int, max_bytes: int, after: int = 0) -> dict[int, Delivery]:
    """The oldest unread deliveries past the sequence number `after`, by their own numbers."""
    query = _UNREAD.where(deliveries.c.seq > after).order_by(deliveries.c.seq).limit(limit)
    batch: dict[int, Delivery] = {}
    with tx.execute(query) as rows:
        for row in rows:
            batch[row.seq] = Delivery(*row[1:])
            if (max_bytes := max_bytes - len(row.body)) <= 0:
                break
    return batch


def get_unread(tx: Tx, guid: str) -> Delivery | None:
    row = tx.execute(_ONE_UNREAD, {"guid": guid}).first()
    return Delivery(*row[1:]) if row else None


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

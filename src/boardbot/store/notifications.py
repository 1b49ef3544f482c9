"""Notifications in the outbox, where they have a queue of their own, and the receiver's record."""

import uuid
from datetime import datetime

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from boardbot.store import kv, outbox
from boardbot.store.database import Tx
from boardbot.store.tables import outbox as table
from boardbot.tickets.notifications import Notification

MOST_WAITING = 500
_MOST_REMEMBERED = 200
_KEY = "notify-receiver"
_QUEUE = "notifications"  # in place of a ticket's id, so that no ticket's sync meets them
_QUEUED = table.c.ticket_id == _QUEUE


class Receiver(BaseModel):
    """It is stored, so that a worker with no URL of its own still queues notifications."""

    url_digest: str = ""  # empty while notifications are off
    not_before: AwareDatetime | None = None  # by the pace, or its `Retry-After`
    failing_since: AwareDatetime | None = None
    failure: str = ""
    sent_once: list[str] = []  # the latest keys of `Notification.once`


class Delivery(BaseModel):
    notification: Notification
    id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    attempts: int = 0
    retry_at: AwareDatetime | None = None


def receiver(tx: Tx) -> Receiver:
    return kv.load(tx, _KEY, Receiver)


def save_receiver(tx: Tx, record: Receiver) -> None:
    kv.save(tx, _KEY, record)


def add(tx: Tx, notification: Notification, now: datetime) -> bool:
    """Queue it, unless notifications are off or it is a repeat. Past the bound, the oldest go."""
    record = receiver(tx)
    if not record.url_digest or notification.once in record.sent_once:
        return False
    if notification.once:
        record.sent_once = [*record.sent_once, notification.once][-_MOST_REMEMBERED:]
        save_receiver(tx, record)
    data = Delivery(notification=notification).model_dump_json()
    # Their numbers count down from -1: recovery relies on the counter that numbers replies.
    seq = (tx.execute(sa.select(sa.func.min(table.c.seq)).where(_QUEUED)).scalar() or 0) - 1
    row = {"seq": seq, "ticket_id": _QUEUE, "kind": "Notify", "data": data, "queued_at": now}
    tx.execute(table.insert(), row)
    surplus = sa.select(table.c.seq).where(_QUEUED).order_by(table.c.seq).offset(MOST_WAITING)
    outbox.remove(tx, *tx.execute(surplus).scalars())
    return True


def waiting(tx: Tx) -> dict[int, Delivery]:
    """Oldest first."""
    rows = tx.execute(sa.select(table).where(_QUEUED).order_by(table.c.seq.desc()))
    return {row.seq: Delivery.model_validate_json(row.data) for row in rows}


def update(tx: Tx, seq: int, delivery: Delivery) -> None:
    tx.execute(table.update().where(table.c.seq == seq).values(data=delivery.model_dump_json()))


def clear(tx: Tx) -> None:
    tx.execute(table.delete().where(_QUEUED))

"""Deliveries, events and jobs that boardbot gave up on, until an operator retries them."""

from dataclasses import dataclass

import sqlalchemy as sa

from boardbot.store import jobs
from boardbot.store.database import Tx
from boardbot.store.tables import deliveries, inbox


@dataclass(frozen=True)
class DeadLetter:
    id: str
    kind: str
    key: str  # its ticket or repository, if it has one
    error: str


def every(tx: Tx) -> list[DeadLetter]:
    c = deliveries.c
    rows = tx.execute(sa.select(c.seq, c.event, c.error).where(c.state == "parked"))
    unreadable = [DeadLetter(f"delivery-{seq}", event, "", error) for seq, event, error in rows]
    failed_jobs = [
        DeadLetter(f"job-{job.kind}-{job.key}", job.kind, job.key, job.error or "")
        for job in jobs.given_up(tx)
    ]
    return unreadable + events(tx) + failed_jobs


def events(tx: Tx, limit: int | None = None) -> list[DeadLetter]:
    c = inbox.c
    query = sa.select(c.seq, c.kind, c.ticket_id, c.error).where(c.state == "parked").limit(limit)
    return [
        DeadLetter(f"event-{r.seq}", r.kind, r.ticket_id, r.error or "") for r in tx.execute(query)
    ]


def release(tx: Tx, item: DeadLetter) -> None:
    sort, _, rest = item.id.partition("-")
    if sort == "job":
        jobs.update(tx, item.kind, item.key, failures=0, error=None)
    else:
        table = deliveries if sort == "delivery" else inbox
        tx.execute(table.update().where(table.c.seq == int(rest)).values(state="new", error=None))

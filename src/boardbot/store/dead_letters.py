"""What boardbot has given up on, until an operator has it tried again."""

from dataclasses import dataclass

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import deliveries, inbox, jobs


@dataclass(frozen=True)
class DeadLetter:
    id: str
    kind: str
    key: str  # its ticket or repository, if it has one
    error: str


def every(tx: Tx) -> list[DeadLetter]:
    d, i, j = deliveries.c, inbox.c, jobs.c
    bodies = tx.execute(sa.select(d.seq, d.event, d.error).where(d.state == "parked"))
    found = [DeadLetter(f"delivery-{seq}", event, "", error) for seq, event, error in bodies]
    events = tx.execute(sa.select(i.seq, i.kind, i.ticket_id, i.error).where(i.state == "parked"))
    found += [DeadLetter(f"event-{seq}", kind, key, error) for seq, kind, key, error in events]
    stuck = tx.execute(
        sa.select(j.kind, j.key, j.error).where(j.job_id.is_(None), j.due_at.is_(None))
    )
    return found + [
        DeadLetter(f"job-{kind}-{key}", kind, key, error or "") for kind, key, error in stuck
    ]


def release(tx: Tx, item: DeadLetter) -> None:
    sort, _, rest = item.id.partition("-")
    if sort == "job":
        row = (jobs.c.kind == item.kind) & (jobs.c.key == item.key)
        tx.execute(jobs.update().where(row).values(failures=0, error=None))
    else:
        table = deliveries if sort == "delivery" else inbox
        tx.execute(table.update().where(table.c.seq == int(rest)).values(state="new", error=None))

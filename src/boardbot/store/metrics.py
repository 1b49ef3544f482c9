"""Row counts for `/metrics` and the overview page."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.jobs import GIVEN_UP
from boardbot.store.tables import deliveries, inbox, jobs, tickets


@dataclass(frozen=True)
class Metrics:
    stages: dict[str, int]
    running: int
    awaiting_slot: int
    unread: dict[str, int]
    dead_letters: dict[str, int]
    failing_jobs: int
    last_delivery_at: datetime | None


def measure(tx: Tx) -> Metrics:
    stages = sa.select(tickets.c.stage, sa.func.count()).group_by(tickets.c.stage)
    newest = sa.select(deliveries.c.received_at).order_by(deliveries.c.seq.desc()).limit(1)
    return Metrics(
        stages=dict(tx.execute(stages).all()),
        running=_count(tx, tickets, tickets.c.running == sa.true()),
        awaiting_slot=_count(tx, tickets, tickets.c.ready_at.is_not(None)),
        unread=_in_state(tx, "new"),
        dead_letters=_in_state(tx, "parked") | {"job": _count(tx, jobs, GIVEN_UP)},
        failing_jobs=_count(tx, jobs, jobs.c.failures > 0),
        last_delivery_at=tx.execute(newest).scalar(),
    )


def failed_deliveries(tx: Tx) -> int:
    return _count(tx, deliveries, deliveries.c.state == "parked")


def _in_state(tx: Tx, state: str) -> dict[str, int]:
    tables = {"delivery": deliveries, "event": inbox}
    return {name: _count(tx, table, table.c.state == state) for name, table in tables.items()}


def _count(tx: Tx, table: sa.Table, condition: sa.ColumnElement[bool]) -> int:
    query = sa.select(sa.func.count()).select_from(table).where(condition)
    return int(tx.execute(query).scalar_one())

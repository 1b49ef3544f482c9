"""The `jobs` table: one row for each job that is queued, running, due later or given up on."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from boardbot.clock import CLOCKS_DIFFER_BY
from boardbot.lanes import Lane
from boardbot.store.database import Tx
from boardbot.store.tables import ACTIVE_JOB, jobs

_ROW = (jobs.c.kind == sa.bindparam("of_kind")) & (jobs.c.key == sa.bindparam("of_key"))
_READ = sa.select(jobs).where(_ROW)
_UPDATE = jobs.update().where(_ROW)
_DELETE = jobs.delete().where(_ROW)
# A job that was planned in the future was planned by a clock that ran fast.
_DUE = (
    sa.select(jobs)
    .where(
        (jobs.c.due_at <= sa.bindparam("now")) | (jobs.c.planned_at > sa.bindparam("future")),
        ~ACTIVE_JOB,
    )
    .order_by(jobs.c.lane, jobs.c.due_at)
)
GIVEN_UP = ~ACTIVE_JOB & jobs.c.due_at.is_(None)


@dataclass(frozen=True)
class JobRow:
    kind: str
    key: str
    job_id: str | None = None
    holder: str | None = None
    wants: int = 1
    due_at: datetime | None = None
    failures: int = 0
    error: str | None = None
    lane: int = Lane.RESULT
    planned_at: datetime | None = None


def get(tx: Tx, kind: str, key: str) -> JobRow | None:
    row = tx.execute(_READ, {"of_kind": kind, "of_key": key}).first()
    return JobRow(*row) if row else None


def add(tx: Tx, row: JobRow) -> None:
    tx.execute(jobs.insert(), vars(row))


def update(tx: Tx, kind: str, key: str, **values: object) -> None:
    tx.execute(_UPDATE, {"of_kind": kind, "of_key": key} | values)


def delete(tx: Tx, kind: str, key: str) -> None:
    tx.execute(_DELETE, {"of_kind": kind, "of_key": key})


def due(tx: Tx, now: datetime, limit: int) -> list[JobRow]:
    """The most urgent jobs whose time has come."""
    rows = tx.execute(_DUE.limit(limit), {"now": now, "future": now + CLOCKS_DIFFER_BY})
    return [JobRow(*row) for row in rows]


def given_up(tx: Tx) -> list[JobRow]:
    return _where(tx, GIVEN_UP)


def with_errors(tx: Tx, limit: int | None = None) -> list[JobRow]:
    return _where(tx, jobs.c.error.is_not(None), limit)


def held_by(tx: Tx, holder: str | None) -> list[JobRow]:
    """The queued and running jobs under this lease. On SQLite no job has a lease."""
    return _where(tx, ACTIVE_JOB & (jobs.c.holder == holder))


def any_active(tx: Tx) -> bool:
    return bool(_where(tx, ACTIVE_JOB, limit=1))


def any_active_or_due(tx: Tx, by: datetime) -> bool:
    return bool(_where(tx, ACTIVE_JOB | (jobs.c.due_at <= by), limit=1))


def _where(tx: Tx, condition: sa.ColumnElement[bool], limit: int | None = None) -> list[JobRow]:
    return [JobRow(*row) for row in tx.execute(sa.select(jobs).where(condition).limit(limit))]

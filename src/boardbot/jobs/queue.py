"""Asking for work, in the transaction that makes it necessary.

The `jobs` table has one row for each piece of work that is wanted, and so at most one DBOS job
for it. Wanting it again while that job runs makes the job go round once more: no wake-up is
lost, bursts coalesce, and no two jobs share a key.
"""

import uuid
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from boardbot.jobs.job_types import Job
from boardbot.store import signals
from boardbot.store.database import Database, Tx, open_engine
from boardbot.store.tables import jobs

APPLICATION = "boardbot"
VERSION = "1"  # pinned: DBOS would otherwise strand pending jobs at every code change
WORKFLOW = "job"
CHORES, RUNS = "chores", "runs"
CHORES_AT_ONCE = 16
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED"]
_FORGOTTEN_AT_ONCE = 500
_ROW = (jobs.c.kind == sa.bindparam("of_kind")) & (jobs.c.key == sa.bindparam("of_key"))
_READ, _UPDATE, _DELETE = (
    sa.select(jobs).where(_ROW),
    jobs.update().where(_ROW),
    jobs.delete().where(_ROW),
)


def queue_of(kind: Job) -> str:
    return RUNS if kind is Job.RUN else CHORES


class Queue:
    def __init__(self, database: Database) -> None:
        # DBOS's own bookkeeping can be redone after a power cut, so it need not wait for the disk.
        self.engine = open_engine(database.url, durable=False)
        self.wake: Callable[[str], None] = lambda queue: None
        # Set by the one worker of a SQLite database, which then needs no queue for its own chores.
        self.start_chore: Callable[[Job, str, str], None] | None = None
        self._is_shared = not database.is_sqlite
        self._client = DBOSClient(
            system_database_engine=self.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )

    def migrate(self) -> None:
        DBOS.migrate(self.engine.url.render_as_string(hide_password=False))
        # Polls only make up for a lost wake-up, and on PostgreSQL they are most of an idle process.
        seconds = 3.0 if self._is_shared else 1.0
        self._client.register_queue(
            CHORES, worker_concurrency=CHORES_AT_ONCE, polling_interval_sec=seconds
        )
        self._client.register_queue(RUNS, polling_interval_sec=seconds)

    def close(self) -> None:
        self._client.destroy()
        self.engine.dispose()

    def request(self, tx: Tx, kind: Job, key: object = "", at: datetime | None = None) -> None:
        """Have the job run now, or no later than `at`."""
        row = self.row(tx, kind, str(key))
        if row is None:
            fresh = {"kind": kind, "key": str(key), "wants": 1, "failures": 0, "due_at": at}
            tx.execute(
                jobs.insert(), fresh | ({} if at else {"job_id": self._enqueue(tx, kind, key)})
            )
        elif at:
            self.update(tx, kind, key, due_at=min(at, row.due_at or at))
        elif row.job_id:
            self.update(tx, kind, key, wants=row.wants + 1)
        else:
            self.update(tx, kind, key, job_id=self._enqueue(tx, kind, key), due_at=None)

    def has_live(self, tx: Tx, kinds: Iterable[Job]) -> bool:
        live = sa.select(jobs.c.key).where(jobs.c.kind.in_(kinds), jobs.c.job_id.is_not(None))
        return tx.execute(live.limit(1)).first() is not None

    def retry_failed(self, tx: Tx) -> None:
        parked = jobs.c.job_id.is_(None) & jobs.c.due_at.is_(None)
        for kind, key in tx.execute(sa.select(jobs.c.kind, jobs.c.key).where(parked)).all():
            self.update(tx, Job(kind), key, failures=0)
            self.request(tx, Job(kind), key)

    def hand_on(self, tx: Tx, holder: str) -> None:
        """Start each job that was held under a lease again, under a new id."""
        held = sa.select(jobs.c.kind, jobs.c.key).where(jobs.c.holder == holder)
        for kind, key in tx.execute(held).all():
            self.update(tx, Job(kind), key, job_id=self._enqueue(tx, Job(kind), key), holder=None)

    def forget_finished(self) -> int:
        """Delete DBOS's account of the jobs that are over. Nothing reads it."""
        count = 0
        while finished := self._client.list_workflows(
            status=_FINISHED, limit=_FORGOTTEN_AT_ONCE, load_input=False, load_output=False
        ):
            self._client.delete_workflows([workflow.workflow_id for workflow in finished])
            count += len(finished)
            if len(finished) < _FORGOTTEN_AT_ONCE:
                break
        return count

    def row(self, tx: Tx, kind: Job, key: str) -> Any:
        return tx.execute(_READ, {"of_kind": kind, "of_key": key}).first()

    def update(self, tx: Tx, kind: Job, key: object, **values: object) -> None:
        tx.execute(_UPDATE, {"of_kind": kind, "of_key": str(key)} | values)

    def forget(self, tx: Tx, kind: Job, key: str) -> None:
        tx.execute(_DELETE, {"of_kind": kind, "of_key": key})

    def _enqueue(self, tx: Tx, kind: Job, key: object) -> str:
        job_id, queue = uuid.uuid4().hex, queue_of(kind)
        if self.start_chore and queue == CHORES:
            tx.after_commit.append(partial(self.start_chore, kind, str(key), job_id))
            return job_id
        self._client.enqueue_in_transaction(
            tx.connection,
            {
                "workflow_name": WORKFLOW,
                "queue_name": queue,
                "workflow_id": job_id,
                "app_version": VERSION,
            },
            kind.value,
            str(key),
            job_id,
        )
        if self._is_shared:
            signals.send(tx, queue)
        else:
            tx.after_commit.append(partial(self.wake, queue))
        return job_id

"""Requests jobs, in the transaction that makes them necessary.

The `jobs` table has one row for each kind and key, and the row names at most one DBOS job. A
request for a job that is running makes it run once more. So no request is lost, bursts coalesce,
and two jobs with the same kind and key never overlap.
"""

import uuid
from collections.abc import Callable
from datetime import datetime
from functools import partial

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from boardbot.jobs.job_types import AGENT_JOBS, Job
from boardbot.store import jobs, signals
from boardbot.store.database import Database, Tx, open_engine

APPLICATION = "boardbot"
VERSION = "1"  # pinned: DBOS would otherwise strand pending jobs at every code change
WORKFLOW = "job"
BACKGROUND, RUNS = "chores", "runs"  # the stored names of the two DBOS queues
BACKGROUND_AT_ONCE = 16
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED"]
_DELETED_AT_ONCE = 500


def queue_of(kind: Job) -> str:
    return RUNS if kind in AGENT_JOBS else BACKGROUND


class Queue:
    def __init__(self, database: Database) -> None:
        # DBOS's own bookkeeping can be redone after a power cut, so it need not wait for the disk.
        self.engine = open_engine(database.url, durable=False)
        self.wake: Callable[[str], None] = lambda queue: None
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
            BACKGROUND, worker_concurrency=BACKGROUND_AT_ONCE, polling_interval_sec=seconds
        )
        self._client.register_queue(RUNS, polling_interval_sec=seconds)

    def close(self) -> None:
        self._client.destroy()
        self.engine.dispose()

    def request(self, tx: Tx, kind: Job, key: object = "", at: datetime | None = None) -> None:
        """Have the job run now, or no later than `at`."""
        key = str(key)
        row = jobs.get(tx, kind, key)
        if row is None:
            job_id = None if at else self._enqueue(tx, kind, key)
            jobs.add(tx, jobs.JobRow(kind, key, job_id, due_at=at))
        elif at:
            jobs.update(tx, kind, key, due_at=min(at, row.due_at or at))
        elif row.job_id:
            jobs.update(tx, kind, key, wants=row.wants + 1)
        else:
            jobs.update(tx, kind, key, job_id=self._enqueue(tx, kind, key), due_at=None)

    def finish(self, tx: Tx, kind: Job, key: str) -> None:
        """End a job in its handler's last write, which saves the worker a transaction.

        This drops every request for the job, so `tx` must have checked that no work is left.
        """
        jobs.delete(tx, kind, key)

    def retry_failed(self, tx: Tx) -> None:
        for row in jobs.given_up(tx):
            jobs.update(tx, row.kind, row.key, failures=0)
            self.request(tx, Job(row.kind), row.key)

    def requeue_held(self, tx: Tx, holder: str | None) -> None:
        """Queue each job of this lease under a new id, which makes its old DBOS job do nothing."""
        for row in jobs.held_by(tx, holder):
            job_id = self._enqueue(tx, Job(row.kind), row.key)
            jobs.update(tx, row.kind, row.key, job_id=job_id, holder=None)

    def forget_finished(self) -> int:
        """Delete DBOS's records of finished jobs, which nothing reads."""
        count = 0
        while finished := self._client.list_workflows(
            status=_FINISHED, limit=_DELETED_AT_ONCE, load_input=False, load_output=False
        ):
            self._client.delete_workflows([workflow.workflow_id for workflow in finished])
            count += len(finished)
            if len(finished) < _DELETED_AT_ONCE:
                break
        return count

    def _enqueue(self, tx: Tx, kind: Job, key: str) -> str:
        job_id, queue = uuid.uuid4().hex, queue_of(kind)
        self._client.enqueue_in_transaction(
            tx.connection,
            {
                "workflow_name": WORKFLOW,
                "queue_name": queue,
                "workflow_id": job_id,
                "app_version": VERSION,
            },
            kind.value,
            key,
            job_id,
        )
        if self._is_shared:
            signals.send(tx, queue)
        else:
            tx.after_commit.append(partial(self.wake, queue))
        return job_id

"""Requests jobs, in the transaction that makes them necessary.

The `jobs` table has one row for each kind and key, and the row names at most one DBOS job. A
request for a job that is running makes it run once more. So no request is lost, bursts coalesce,
and two jobs with the same kind and key never overlap. A job keeps the most urgent lane that it was
requested in, until it is over.
"""

import uuid
from collections.abc import Callable
from datetime import datetime
from functools import partial

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from boardbot.jobs.job_types import AGENT_JOBS, Job, usual_lane
from boardbot.lanes import Lane
from boardbot.store import jobs, signals
from boardbot.store.database import Database, Tx, open_engine

APPLICATION = "boardbot"
VERSION = "1"  # pinned: DBOS would otherwise strand pending jobs at every code change
WORKFLOW = "job"
# The stored names of the DBOS queues. Each has slots of its own, so slow jobs fill only theirs.
STOPS, PEOPLE, RESULTS, BULK, CHORES, RUNS = "stops", "people", "results", "bulk", "chores", "runs"
NOTIFICATIONS = "notifications"
# Jobs that write keep their slots while they wait for the pace, and so the rest stay in order.
SLOTS: dict[str, int | None] = {
    STOPS: 8,
    PEOPLE: 16,
    RESULTS: 8,
    BULK: 3,
    CHORES: 12,
    RUNS: None,
    NOTIFICATIONS: 1,
}
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED"]
_DELETED_AT_ONCE = 500
_POLL_SECONDS = 60.0  # rare, since the worker wakes its queues, and a poll costs an idle process


def queue_of(kind: Job, lane: Lane) -> str:
    if kind in AGENT_JOBS:
        return RUNS
    if kind is Job.NOTIFY:
        return NOTIFICATIONS
    if lane <= Lane.PERSON:
        return STOPS if lane is Lane.STOP else PEOPLE
    if kind is Job.SYNC:
        return RESULTS if lane is Lane.RESULT else BULK
    return CHORES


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
        for name, slots in SLOTS.items():
            self._client.register_queue(
                name, worker_concurrency=slots, polling_interval_sec=_POLL_SECONDS
            )

    def close(self) -> None:
        self._client.destroy()
        self.engine.dispose()

    def request(
        self,
        tx: Tx,
        kind: Job,
        key: object = "",
        at: datetime | None = None,
        lane: Lane | None = None,
        planned_at: datetime | None = None,
    ) -> None:
        """Have the job run now, or no later than `at`, which was worked out at `planned_at`."""
        key, lane = str(key), usual_lane(kind) if lane is None else lane
        row = jobs.get(tx, kind, key)
        if row is None:
            job_id = None if at else self._enqueue(tx, kind, key, lane)
            jobs.add(
                tx, jobs.JobRow(kind, key, job_id, due_at=at, lane=lane, planned_at=planned_at)
            )
            return
        lane = min(lane, Lane(row.lane))
        if at:
            jobs.update(
                tx,
                kind,
                key,
                due_at=min(at, row.due_at or at),
                lane=lane,
                planned_at=planned_at or row.planned_at,
            )
        elif row.job_id is None:
            job_id = self._enqueue(tx, kind, key, lane)
            jobs.update(tx, kind, key, job_id=job_id, due_at=None, planned_at=None, lane=lane)
        elif lane < row.lane and row.holder is None and kind not in AGENT_JOBS:
            # It may be far back in its queue. Under a new id, its old DBOS job does nothing.
            jobs.update(tx, kind, key, job_id=self._enqueue(tx, kind, key, lane), lane=lane)
        else:
            jobs.update(tx, kind, key, wants=row.wants + 1, lane=lane)

    def finish(self, tx: Tx, kind: Job, key: str) -> None:
        """End a job in its handler's last write, which saves the worker a transaction.

        This drops every request for the job, so `tx` must have checked that no work is left.
        """
        jobs.delete(tx, kind, key)

    def retry_failed(self, tx: Tx) -> None:
        for row in jobs.given_up(tx):
            jobs.update(tx, row.kind, row.key, failures=0)
            self.request(tx, Job(row.kind), row.key, lane=Lane(row.lane))

    def requeue_held(self, tx: Tx, holder: str | None) -> None:
        """Queue each job of this lease under a new id, which makes its old DBOS job do nothing."""
        for row in jobs.held_by(tx, holder):
            job_id = self._enqueue(tx, Job(row.kind), row.key, Lane(row.lane))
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

    def _enqueue(self, tx: Tx, kind: Job, key: str, lane: Lane) -> str:
        job_id, queue = uuid.uuid4().hex, queue_of(kind, lane)
        self._client.enqueue_in_transaction(
            tx.connection,
            {
                "workflow_name": WORKFLOW,
                "queue_name": queue,
                "workflow_id": job_id,
                "app_version": VERSION,
                # Polls never run out, so nothing that shares their queue may rank below them.
                "priority": 1 + (min(lane, Lane.BULK) if queue == CHORES else lane),
            },
            kind.value,
            key,
            job_id,
            queue,
        )
        if self._is_shared:
            signals.send(tx, queue)
        else:
            tx.after_commit.append(partial(self.wake, queue))
        return job_id

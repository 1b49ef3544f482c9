"""Runs the jobs that DBOS dequeues, and retries those that fail."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import structlog
from dbos import DBOS, DBOSPortableJSONSerializer

from boardbot.clock import Clock
from boardbot.jobs.heartbeat import Heartbeat
from boardbot.jobs.job_types import Job
from boardbot.jobs.queue import APPLICATION, RUNS, SLOTS, VERSION, WORKFLOW, Queue, queue_of
from boardbot.jobs.shared_locks import SharedLocks
from boardbot.lanes import Lane, current_lane
from boardbot.store import jobs, leases, signals
from boardbot.store.database import (
    Database,
    DatabaseError,
    Tx,
    is_outage,
    retry_on_db_outage,
    write_guard,
)

log = structlog.get_logger()

# A handler may be run again at any time. It returns the time of its next run, if any.
Handler = Callable[[str], Awaitable[datetime | None]]
MAX_FAILURES = 12  # then the job is given up on until it is requested again
_MAX_BACKOFF = 15 * 60
_TIMER_SECONDS = 0.5
_WAKE_SECONDS = 3.0
_STARTED_AT_ONCE = 10  # in one transaction, behind which deliveries wait
_HEAD_START_SECONDS = 0.05
_SLOT_FREE_SECONDS = (0.02, 0.25)  # DBOS frees a slot some time after its job has ended
_WIND_DOWN_SECONDS = 15


class Stalled(Exception):
    """A handler has long been kept from its work. That shows as an error, but parks no job."""

    def __init__(self, again_at: datetime, cause: str) -> None:
        super().__init__(cause)
        self.again_at = again_at


class Worker:
    """Takes jobs from the queues that it has handlers for. `executor` names the process."""

    def __init__(
        self,
        database: Database,
        queue: Queue,
        handlers: Mapping[Job, Handler],
        clock: Clock,
        executor: str,
    ) -> None:
        self._database, self._queue, self._handlers, self._clock = database, queue, handlers, clock
        self._queues = sorted({queue_of(kind, lane) for kind in handlers for lane in Lane})
        self._tasks: dict[str, asyncio.Task[Any]] = {}  # by job id
        self._load: Counter[str] = Counter()  # by queue, with the jobs that have just ended
        # A job that was moved to a more urgent lane may have begun in its old one.
        self._turns: WeakValueDictionary[tuple[Job, str], asyncio.Lock] = WeakValueDictionary()
        self._stopping = False
        self._heartbeat: Heartbeat | None = None  # a SQLite database has only one process
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        if not database.is_sqlite:
            self._heartbeat = Heartbeat(database, queue, executor, self._stop_jobs)
            self.locks = SharedLocks(database, self._heartbeat.token)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        heartbeat = self._heartbeat
        if heartbeat:
            await heartbeat.join()
        else:
            # No other process has a job, and a job's row is all that its recovery needs.
            await self._database.write(partial(self._queue.requeue_held, holder=None))
        await asyncio.to_thread(self._launch, asyncio.get_running_loop())
        self._queue.wake = self._wake
        self._wake_all()
        loops = [
            _repeat(self.start_due, _TIMER_SECONDS),
            _repeat(self.wake_if_any_active, _WAKE_SECONDS),
        ]
        if heartbeat:
            listening = signals.listen(self._database, self._on_signal, self._wake_all)
            loops += [heartbeat.keep_renewing(), heartbeat.watch_others(), listening]
        background = [asyncio.create_task(loop) for loop in loops]
        try:
            yield
        finally:
            self._stopping = True
            self._stop_jobs()
            if self._tasks:
                await asyncio.wait(self._tasks.values(), timeout=_WIND_DOWN_SECONDS)
            left = [*background, *self._tasks.values()]
            for task in left:
                task.cancel()
            await asyncio.gather(*left, return_exceptions=True)
            await asyncio.to_thread(partial(DBOS.destroy, destroy_registry=True))
            if heartbeat:
                await heartbeat.leave()

    async def start_due(self) -> None:
        due = partial(jobs.due, now=self._clock(), limit=_STARTED_AT_ONCE)

        def start(tx: Tx) -> None:
            for row in due(tx):
                self._queue.request(tx, Job(row.kind), row.key, lane=Lane(row.lane))

        while await self._database.read(due):
            await self._database.write(start)

    async def wake_if_any_active(self) -> None:
        """Make up for a lost wake-up. On SQLite, other processes cannot send one."""
        if await self._database.read(jobs.any_active):
            self._wake_all()

    async def is_idle(self) -> bool:
        """Whether no job is queued, running, or due in the next few seconds."""
        soon = self._clock() + timedelta(seconds=5)
        return not await self._database.read(partial(jobs.any_active_or_due, by=soon))

    def _launch(self, loop: asyncio.AbstractEventLoop) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": self._heartbeat.executor if self._heartbeat else "local",
                "system_database_url": self._queue.engine.url.render_as_string(False),
                "system_database_engine": self._queue.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                # No job waits for a DBOS message, but stopping waits for this listener.
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 0.1,
                "log_level": "ERROR",
            }
        )

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
        def job(kind: str, key: str, job_id: str, queue: str = "") -> None:
            queue = queue or queue_of(Job(kind), Lane.RESULT)  # an earlier release queued it
            # A fresh context keeps DBOS from taking the handler for part of the workflow.
            work = self._serve(Job(kind), key, job_id, queue)
            served = contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop)
            with contextlib.suppress(concurrent.futures.CancelledError):  # the process is stopping
                served.result()

        DBOS.listen_queues(self._queues)
        DBOS.launch()

    def _wake(self, queue: str) -> None:
        if queue in self._queues and not self._stopping:
            DBOS.wake_queue(queue)

    def _wake_all(self) -> None:
        for queue in self._queues:
            self._wake(queue)

    def _on_signal(self, queue: str) -> None:
        """Wake a queue. For runs a busier process waits longer, so the least busy gets the job."""
        delay = self._load[RUNS] * _HEAD_START_SECONDS if queue == RUNS else 0
        asyncio.get_running_loop().call_later(delay, self._wake, queue)

    def _stop_jobs(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _serve(self, kind: Job, key: str, job_id: str, queue: str) -> None:
        if duplicate := self._tasks.get(job_id):  # another process took this one for dead
            await asyncio.wait([duplicate])
            return
        task = asyncio.current_task()
        assert task
        self._tasks[job_id] = task
        self._load[queue] += 1
        structlog.contextvars.bind_contextvars(job=kind.value, key=key)
        token = None
        try:
            if self._heartbeat and not self._stopping:
                token = await self._heartbeat.token()
                write_guard.set(partial(leases.require, token))
            async with self._turns.setdefault((kind, key), asyncio.Lock()):
                await self._run_until_done(kind, key, job_id, token)
        except (asyncio.CancelledError, leases.LeaseLost):
            write_guard.set(None)
            release = partial(
                self._database.write, partial(self._release, kind, key, job_id, token)
            )
            # If the database is down or closed already, the next start takes the job up.
            with contextlib.suppress(RuntimeError, DatabaseError):
                await (release() if self._stopping else retry_on_db_outage(release))
        finally:
            del self._tasks[job_id]
            later = asyncio.get_running_loop().call_later
            for seconds in _SLOT_FREE_SECONDS:
                later(seconds, self._wake_if_full, queue)
            later(2 * _SLOT_FREE_SECONDS[-1], self._load.subtract, [queue])

    def _wake_if_full(self, queue: str) -> None:
        """Wake a queue that may have been full, since DBOS would wait for its next poll."""
        if (slots := SLOTS[queue]) and self._load[queue] >= slots:
            self._wake(queue)

    async def _run_until_done(self, kind: Job, key: str, job_id: str, token: str | None) -> None:
        claim = partial(self._claim, kind, key, job_id, token)
        if token and not await retry_on_db_outage(self._database.write, claim):
            return
        while not self._stopping:
            try:
                if await self._run_once(kind, key, job_id):
                    return
            except DatabaseError as error:  # the row still names this job: hold on to it
                log.warning("the database does not answer", error=str(error))
                await asyncio.sleep(1)
        raise asyncio.CancelledError

    def _claim(self, kind: Job, key: str, job_id: str, token: str | None, tx: Tx) -> bool:
        if mine := self._may_hold(kind, key, job_id, token, tx):
            jobs.update(tx, kind, key, holder=token)
        return mine

    def _release(self, kind: Job, key: str, job_id: str, token: str | None, tx: Tx) -> None:
        if self._may_hold(kind, key, job_id, token, tx):
            jobs.update(tx, kind, key, job_id=None, holder=None, due_at=self._clock())

    def _may_hold(self, kind: Job, key: str, job_id: str, token: str | None, tx: Tx) -> bool:
        row = _own_row(kind, key, job_id, tx)
        return row is not None and row.holder in (None, token)

    async def _run_once(self, kind: Job, key: str, job_id: str) -> bool:
        """Run the handler once. True if this job is over."""
        own_row = partial(_own_row, kind, key, job_id)
        before = await self._database.read(own_row)
        if before is None:
            return True
        failures, error = 0, None
        again_at: datetime | None
        current_lane.set(Lane(before.lane))
        try:
            again_at = await self._handlers[kind](key)
        except Stalled as stalled:
            again_at, error = stalled.again_at, str(stalled)
        except Exception as failure:
            if is_outage(failure) or isinstance(failure, leases.LeaseLost):
                raise
            failures, error = before.failures + 1, repr(failure)
            gives_up = failures >= MAX_FAILURES and kind is not Job.DISCOVER  # polls must go on
            log.exception("job parked" if gives_up else "job failed", failures=failures)
            wait = timedelta(seconds=min(2 ** min(failures, MAX_FAILURES), _MAX_BACKOFF))
            again_at = None if gives_up else self._clock() + wait

        def finish(tx: Tx) -> bool:
            row = own_row(tx)
            if row is None:
                return True
            if row.wants != before.wants and not error:
                return False
            due_at = min((at for at in (again_at, row.due_at) if at), default=None)
            if due_at or error:
                state = {"job_id": None, "due_at": due_at, "failures": failures, "error": error}
                planned_at = self._clock() if due_at else None
                jobs.update(tx, kind, key, holder=None, planned_at=planned_at, **state)
            else:
                jobs.delete(tx, kind, key)
            return True

        if await self._database.read(own_row) is None:  # the handler called `Queue.finish`
            return True
        return await self._database.write(finish)


async def _repeat(act: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await act()
        except DatabaseError as error:
            log.warning("the database does not answer", error=str(error))
        await asyncio.sleep(seconds)


def _own_row(kind: Job, key: str, job_id: str, tx: Tx) -> jobs.JobRow | None:
    row = jobs.get(tx, kind, key)
    return row if row and row.job_id == job_id else None

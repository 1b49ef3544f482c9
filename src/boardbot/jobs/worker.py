"""Carrying wanted work out: DBOS hands over each job, and recovers those that a crash cut short."""

import asyncio
import contextlib
import contextvars
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa
import structlog
from dbos import DBOS, DBOSPortableJSONSerializer

from boardbot.clock import Clock
from boardbot.jobs.kinds import Job
from boardbot.jobs.queue import APPLICATION, CHORES, RUNS, VERSION, WORKFLOW, Queue
from boardbot.store.database import Database, Tx
from boardbot.store.tables import jobs

log = structlog.get_logger()

# A handler may be run again at any time. It returns when it next wants to be, if at all.
Handler = Callable[[str], Awaitable[datetime | None]]
MAX_FAILURES = 12  # then the job is parked until something wants it again
_MAX_BACKOFF = 15 * 60
_TIMER_SECONDS = 0.5


class Worker:
    def __init__(
        self, database: Database, queue: Queue, handlers: Mapping[Job, Handler], clock: Clock
    ) -> None:
        self._database, self._queue, self._handlers, self._clock = database, queue, handlers, clock
        self._tasks: set[asyncio.Task[Any]] = set()
        self._stopping = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await asyncio.to_thread(self._launch, asyncio.get_running_loop())
        self._queue.wake = DBOS.wake_queue
        for queue in (CHORES, RUNS):
            DBOS.wake_queue(queue)
        timer = asyncio.create_task(self._keep_time())
        try:
            yield
        finally:
            self._stopping = True
            self._queue.wake = lambda queue: None
            for task in (timer, *self._tasks):
                task.cancel()
            await asyncio.gather(timer, *self._tasks, return_exceptions=True)
            await asyncio.to_thread(partial(DBOS.destroy, destroy_registry=True))

    async def start_due(self) -> None:
        due = sa.select(jobs.c.kind, jobs.c.key).where(
            jobs.c.due_at <= self._clock(), jobs.c.job_id.is_(None)
        )

        def start(tx: Tx) -> None:
            for kind, key in tx.execute(due).all():
                self._queue.want(tx, Job(kind), key)

        if await self._database.read(lambda tx: tx.execute(due.limit(1)).first()):
            await self._database.write(start)

    async def is_idle(self) -> bool:
        """Whether no job is queued, running, or due in the next few seconds."""
        soon = self._clock() + timedelta(seconds=5)
        busy = sa.select(jobs.c.kind).where(jobs.c.job_id.is_not(None) | (jobs.c.due_at <= soon))
        return not await self._database.read(lambda tx: tx.execute(busy.limit(1)).first())

    def _launch(self, loop: asyncio.AbstractEventLoop) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "system_database_url": self._queue.engine.url.render_as_string(False),
                "system_database_engine": self._queue.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                # No job waits for a DBOS message, but stopping waits for this listener.
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 0.05,
                "log_level": "ERROR",
            }
        )

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
        def job(kind: str, key: str, job_id: str) -> None:
            # A fresh context keeps DBOS from taking the handler for part of the workflow.
            work = self._serve(Job(kind), key, job_id)
            contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop).result()

        DBOS.launch()

    async def _keep_time(self) -> None:
        while True:
            try:
                await self.start_due()
            except sa.exc.SQLAlchemyError as error:
                log.warning("the database does not answer", error=str(error))
            await asyncio.sleep(_TIMER_SECONDS)

    async def _serve(self, kind: Job, key: str, job_id: str) -> None:
        task = asyncio.current_task()
        assert task
        self._tasks.add(task)
        structlog.contextvars.bind_contextvars(job=kind.value, key=key)
        try:
            while not self._stopping:
                try:
                    if await self._go_round(kind, key, job_id):
                        return
                except sa.exc.DBAPIError as error:  # the row still names this job: hold on to it
                    log.warning("the database does not answer", error=str(error))
                    await asyncio.sleep(1)
        except asyncio.CancelledError:
            pass
        finally:
            self._tasks.discard(task)
        with contextlib.suppress(RuntimeError):  # closed already: the next start takes it up
            await self._database.write(partial(self._release, kind, key, job_id))

    def _release(self, kind: Job, key: str, job_id: str, tx: Tx) -> None:
        row = self._queue.row(tx, kind, key)
        if row and row.job_id == job_id:
            self._queue.update(tx, kind, key, job_id=None, due_at=self._clock())

    async def _go_round(self, kind: Job, key: str, job_id: str) -> bool:
        """Run the handler once. True if this job is over."""
        before = await self._database.read(lambda tx: self._queue.row(tx, kind, key))
        if before is None or before.job_id != job_id:
            return True
        failures, error = 0, None
        try:
            again_at = await self._handlers[kind](key)
        except sa.exc.OperationalError:
            raise
        except Exception as failure:
            failures, error = before.failures + 1, repr(failure)
            parked = failures >= MAX_FAILURES and kind is not Job.DISCOVER  # polls must go on
            log.exception("job parked" if parked else "job failed", failures=failures)
            wait = timedelta(seconds=min(2 ** min(failures, MAX_FAILURES), _MAX_BACKOFF))
            again_at = None if parked else self._clock() + wait

        def settle(tx: Tx) -> bool:
            row = self._queue.row(tx, kind, key)
            if row is None or row.job_id != job_id:
                return True
            if row.wants != before.wants and not error:
                return False
            due_at = min((at for at in (again_at, row.due_at) if at), default=None)
            if due_at or error:
                state = {"job_id": None, "due_at": due_at, "failures": failures, "error": error}
                self._queue.update(tx, kind, key, **state)
            else:
                self._queue.forget(tx, kind, key)
            return True

        return await self._database.write(settle)

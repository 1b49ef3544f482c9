"""Renews this process's lease on PostgreSQL, and takes over the jobs of expired leases.

A job is held under a lease, and each of its writes checks that lease. So a process that was only
paused can change nothing once its jobs have gone to another.
"""

import asyncio
import itertools
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

import structlog
from dbos import DBOS

from boardbot.jobs.queue import Queue
from boardbot.store import leases
from boardbot.store.database import Database, DatabaseError, Tx

log = structlog.get_logger()

LEASE_SECONDS = 30.0
_RENEWALS_PER_LEASE = 10
_TRUSTED_SHARE = 0.8  # of a lease: a process that is cut off stops before others take over


def executor_id(data_dir: Path) -> str:
    """This process's id. It is kept in the data folder, so that it survives a restart."""
    path = data_dir / "executor"
    if not (path.exists() and path.read_text().strip()):
        path.write_text(uuid.uuid4().hex)
    return path.read_text().strip()


class Heartbeat:
    def __init__(
        self, database: Database, queue: Queue, executor: str, stop_jobs: Callable[[], None]
    ) -> None:
        self.executor = executor
        self._database, self._queue, self._stop_jobs = database, queue, stop_jobs
        self._token = ""
        self._held = asyncio.Event()
        self._deadline: asyncio.TimerHandle | None = None

    async def token(self) -> str:
        """The lease's token, once there is one."""
        await self._held.wait()
        return self._token

    async def join(self) -> None:
        """Take a new lease, and requeue the jobs held under this executor's previous one."""
        token, asked_at = uuid.uuid4().hex, time.monotonic()

        def join(tx: Tx) -> None:
            self._revoke(self.executor, tx)
            leases.grant(tx, self.executor, token, LEASE_SECONDS)

        await self._database.write(join)
        self._token = token
        self._set_deadline(asked_at)
        self._held.set()

    async def leave(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        try:
            await self._database.write(partial(self._revoke, self.executor))
        except DatabaseError as error:  # the lease runs out by itself
            log.warning("the database does not answer", error=str(error))

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / _RENEWALS_PER_LEASE)
            try:
                await (self._renew() if self._held.is_set() else self.join())
            except DatabaseError as error:
                log.warning("the database does not answer", error=str(error))

    async def watch_others(self) -> None:
        for tick in itertools.count():
            await asyncio.sleep(LEASE_SECONDS / _RENEWALS_PER_LEASE)
            try:
                await self._take_over(thoroughly=tick % _RENEWALS_PER_LEASE == 0)
            except DatabaseError as error:
                log.debug("the database does not answer", error=str(error))

    async def _renew(self) -> None:
        asked_at = time.monotonic()
        renew = partial(leases.renew, token=self._token, seconds=LEASE_SECONDS)
        if not await self._database.write_out_of_turn(renew):
            self._lapse()
        elif self._held.is_set():
            self._set_deadline(asked_at)

    def _set_deadline(self, asked_at: float) -> None:
        if self._deadline:
            self._deadline.cancel()
        left = asked_at + LEASE_SECONDS * _TRUSTED_SHARE - time.monotonic()
        self._deadline = asyncio.get_running_loop().call_later(left, self._lapse)

    def _lapse(self) -> None:
        if self._held.is_set():
            log.warning("out of touch for too long: this process's jobs are stopped and handed on")
            self._held.clear()
            self._stop_jobs()

    async def _take_over(self, *, thoroughly: bool) -> None:
        # Rarely, a process dequeues a job and dies without having a lease that could expire.
        started = await asyncio.to_thread(_executors_with_jobs) if thoroughly else set()
        alive = await self._database.read(leases.alive)
        for executor in {*started, *alive} - {self.executor}:
            if not alive.get(executor):
                log.info("taking over from a process that is gone", executor=executor)
                # DBOS requeues the jobs that it had dequeued; revoking, those that it had begun.
                await asyncio.to_thread(DBOS.recover_workflows, [executor])
                await self._database.write(partial(self._revoke, executor, only_expired=True))

    def _revoke(self, executor: str, tx: Tx, *, only_expired: bool = False) -> None:
        if token := leases.revoke(tx, executor, only_expired=only_expired):
            self._queue.requeue_held(tx, token)


def _executors_with_jobs() -> set[str]:
    pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    return {workflow.executor_id for workflow in pending if workflow.executor_id}

"""One process among several: its lease, and taking over from those that have lost theirs.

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
from sqlalchemy.exc import SQLAlchemyError

from boardbot.jobs.queue import Queue
from boardbot.store import leases
from boardbot.store.database import Database, Tx

log = structlog.get_logger()

LEASE_SECONDS = 30.0
_RENEWALS_PER_LEASE = 10
_TRUSTED_SHARE = 0.8  # of a lease: a process that is cut off stops before others take over


def executor_id(data_dir: Path) -> str:
    """Kept in the data folder, so that a restarted process is known as the same one."""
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
        """Take a new lease. Whatever was held under this executor's last one starts again."""
        token, asked_at = uuid.uuid4().hex, time.monotonic()

        def join(tx: Tx) -> None:
            self._dismiss(self.executor, tx)
            leases.grant(tx, self.executor, token, LEASE_SECONDS)

        await self._database.write(join)
        self._token = token
        self._trust_from(asked_at)
        self._held.set()

    async def leave(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        try:
            await self._database.write(partial(self._dismiss, self.executor))
        except SQLAlchemyError as error:  # the lease runs out by itself
            log.warning("the database does not answer", error=str(error))

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / _RENEWALS_PER_LEASE)
            try:
                await (self._renew() if self._held.is_set() else self.join())
            except SQLAlchemyError as error:
                log.warning("the database does not answer", error=str(error))

    async def watch_others(self) -> None:
        for tick in itertools.count():
            await asyncio.sleep(LEASE_SECONDS / _RENEWALS_PER_LEASE)
            try:
                await self._take_over(thoroughly=tick % _RENEWALS_PER_LEASE == 0)
            except SQLAlchemyError as error:
                log.debug("the database does not answer", error=str(error))

    async def _renew(self) -> None:
        asked_at = time.monotonic()
        renew = partial(leases.renew, token=self._token, seconds=LEASE_SECONDS)
        if not await self._database.write_out_of_turn(renew):
            self._lapse()
        elif self._held.is_set():
            self._trust_from(asked_at)

    def _trust_from(self, asked_at: float) -> None:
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
        # Rarely, a process is handed a job and dies with no lease to run out.
        started = await asyncio.to_thread(_executors_with_jobs) if thoroughly else set()
        alive = await self._database.read(leases.alive)
        for executor in {*started, *alive} - {self.executor}:
            if not alive.get(executor):
                log.info("taking over from a process that is gone", executor=executor)
                # DBOS has the jobs that it had been handed; the lease, those that it had begun.
                await asyncio.to_thread(DBOS.recover_workflows, [executor])
                await self._database.write(partial(self._dismiss, executor, only_expired=True))

    def _dismiss(self, executor: str, tx: Tx, *, only_expired: bool = False) -> None:
        if token := leases.revoke(tx, executor, only_expired=only_expired):
            self._queue.hand_on(tx, token)


def _executors_with_jobs() -> set[str]:
    pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    return {workflow.executor_id for workflow in pending if workflow.executor_id}

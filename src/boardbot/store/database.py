"""Connections and transactions. Writers take turns, on SQLite and on PostgreSQL alike."""

import asyncio
import contextlib
import math
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import AsyncRetrying, retry_if_exception, stop_after_delay, wait_fixed

from boardbot.lanes import Lane, current_lane

T = TypeVar("T")
RESTART_SECONDS = 20  # how long an agent is kept waiting for a database that is down
_RETRY_SECONDS = 0.5
# The writes that these lanes may have at the writer, ahead of a delivery or a person's act.
_QUEUED = {Lane.RESULT: 2, Lane.BULK: 1, Lane.OUTSIDER: 1}
# The timeout frees the write lock of a process that was paused while holding it.
_TAKE_WRITE_LOCK = (
    "SELECT set_config('idle_in_transaction_session_timeout', '10s', true),"
    f" pg_advisory_xact_lock({0xB0A2DB07})"
)
# A connection that is cut must fail, not hang.
POSTGRES_OPTIONS: dict[str, Any] = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}


DatabaseError = sa.exc.SQLAlchemyError


class InvalidUrl(Exception):
    """The URL names no SQLite or PostgreSQL database."""


class CannotOpen(Exception):
    """The database refused a connection or a migration. The message is the driver's."""


class NewerSchema(Exception):
    """The database has a migration that this version does not know."""


@dataclass
class Tx:
    connection: sa.Connection
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    def execute(
        self, statement: sa.Executable, parameters: Any = None
    ) -> "sa.CursorResult[*tuple[Any, ...]]":
        return self.connection.execute(statement, parameters)

    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what to do on a conflict."""
        is_sqlite = self.connection.dialect.name == "sqlite"
        return sqlite.insert(table) if is_sqlite else postgresql.insert(table)

    def put(self, table: sa.Table, row: dict[str, Any]) -> None:
        self.execute(_upsert(self.connection.dialect.name, table, tuple(row)), row)


# Runs first in each write of the task that set it, and raises to refuse the write.
write_guard: ContextVar[Callable[[Tx], None] | None] = ContextVar("write_guard", default=None)


@cache
def _upsert(dialect: str, table: sa.Table, columns: tuple[str, ...]) -> sa.Executable:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    fresh = {name: insert.excluded[name] for name in columns}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=fresh)


def is_outage(error: BaseException) -> bool:
    """Whether the database failed, and not what was asked of it."""
    lost = isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated
    return lost or isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError)


async def retry_on_db_outage(
    call: Callable[..., Awaitable[T]], *arguments: object, seconds: float = math.inf
) -> T:
    """Retry a call while the database is down, for `seconds` at most. It must be repeatable."""
    retrying = AsyncRetrying(
        retry=retry_if_exception(is_outage),
        wait=wait_fixed(_RETRY_SECONDS),
        stop=stop_after_delay(seconds),
        reraise=True,
    )
    return await retrying(call, *arguments)


@contextlib.contextmanager
def opening_errors() -> Iterator[None]:
    """Raise the errors of connecting and migrating as `CannotOpen` or `NewerSchema`."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        raise CannotOpen(str(error.orig).partition("\n")[0]) from None
    except CommandError:
        raise NewerSchema from None


def sqlite_file(url: str) -> Path | None:
    with contextlib.suppress(sa.exc.ArgumentError):  # opening it says what is wrong
        parsed = sa.make_url(url)
        if parsed.get_backend_name() == "sqlite" and parsed.database:
            return Path(parsed.database).resolve()
    return None


def open_engine(url: str, *, durable: bool = True) -> sa.Engine:
    parsed = sa.make_url(url)
    if parsed.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise sa.exc.ArgumentError("neither SQLite nor PostgreSQL")
    if parsed.get_backend_name() != "sqlite":
        parsed = parsed.set(drivername="postgresql+psycopg")
        return sa.create_engine(
            parsed,
            connect_args=POSTGRES_OPTIONS,
            pool_pre_ping=True,
            max_overflow=15,
            hide_parameters=True,
        )
    engine = sa.create_engine(
        parsed, connect_args={"timeout": 30}, max_overflow=40, hide_parameters=True
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.isolation_level = "IMMEDIATE"
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")

    return engine


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        try:
            self.engine = open_engine(url)
        except (sa.exc.ArgumentError, ValueError, TypeError, ImportError):  # port, file or driver
            raise InvalidUrl from None
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._queued_writes = {lane: asyncio.Semaphore(most) for lane, most in _QUEUED.items()}
        self._readers = ThreadPoolExecutor(4, "database-reader")

    def write_now(self, change: Callable[[Tx], T]) -> T:
        """Write without an event loop, as at start-up."""
        return self._write(change, None, None)

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "boardbot.store:migrations")

        def upgrade(tx: Tx) -> None:
            config.attributes["connection"] = tx.connection
            command.upgrade(config, "head")

        self.write_now(upgrade)

    async def read(self, query: Callable[[Tx], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._readers, self._read, query)

    async def write(self, change: Callable[[Tx], T]) -> T:
        loop = asyncio.get_running_loop()
        async with self._queued_writes.get(current_lane.get()) or contextlib.nullcontext():
            return await loop.run_in_executor(
                self._writer, self._write, change, loop, write_guard.get()
            )

    async def write_out_of_turn(self, change: Callable[[Tx], T]) -> T:
        """Run a single statement without waiting behind other writers."""

        def write() -> T:
            with self.engine.connect() as connection:
                return change(Tx(connection.execution_options(isolation_level="AUTOCOMMIT")))

        return await asyncio.to_thread(write)

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self.engine.dispose()

    def _read(self, query: Callable[[Tx], T]) -> T:
        with self.engine.connect() as connection:
            if not self.is_sqlite:  # saves a BEGIN, and a ROLLBACK that drops prepared statements
                connection.execution_options(isolation_level="AUTOCOMMIT")
            return query(Tx(connection))

    def _write(
        self,
        change: Callable[[Tx], T],
        loop: asyncio.AbstractEventLoop | None,
        guard: Callable[[Tx], None] | None,
    ) -> T:
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else _TAKE_WRITE_LOCK)
            tx = Tx(connection)
            if guard:
                guard(tx)
            result = change(tx)
        if loop:
            for callback in tx.after_commit:
                loop.call_soon_threadsafe(callback)
        return result

"""Connections and transactions. Writers take turns, on SQLite and on PostgreSQL alike."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")
_WRITER_LOCK = 0xB0A2DB07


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
        insert = self.insert(table)
        fresh = {name: insert.excluded[name] for name in row}
        self.execute(
            insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=fresh), row
        )


def open_engine(url: str, *, durable: bool = True) -> sa.Engine:
    parsed = sa.make_url(url)
    if parsed.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise sa.exc.ArgumentError("neither SQLite nor PostgreSQL")
    if parsed.get_backend_name() != "sqlite":
        parsed = parsed.set(drivername="postgresql+psycopg")
        return sa.create_engine(parsed, pool_pre_ping=True, max_overflow=15, hide_parameters=True)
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
        self.engine = open_engine(url)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers = ThreadPoolExecutor(4, "database-reader")

    def write_now(self, change: Callable[[Tx], T]) -> T:
        """For start-up, before there is an event loop."""
        return self._write(change, None)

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
        return await loop.run_in_executor(self._writer, self._write, change, loop)

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        self.engine.dispose()

    def _read(self, query: Callable[[Tx], T]) -> T:
        with self.engine.connect() as connection:
            return query(Tx(connection))

    def _write(self, change: Callable[[Tx], T], loop: asyncio.AbstractEventLoop | None) -> T:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE"
                if self.is_sqlite
                else f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
            )
            tx = Tx(connection)
            result = change(tx)
        if loop:
            for callback in tx.after_commit:
                loop.call_soon_threadsafe(callback)
        return result

"""Waking other processes through PostgreSQL. A signal may be lost: whoever listens also polls."""

import asyncio
import contextlib
from collections.abc import Callable

import sqlalchemy as sa

from boardbot.store.database import POSTGRES_OPTIONS, Database, Tx

_CHANNEL = "boardbot"
_SEND = sa.select(sa.func.pg_notify(_CHANNEL, sa.bindparam("topic", type_=sa.Text)))
_RECONNECT_SECONDS = 1


def send(tx: Tx, topic: str) -> None:
    """Notify every listener, this process included, when the transaction commits."""
    tx.execute(_SEND, {"topic": topic})


async def listen(
    database: Database, on_signal: Callable[[str], None], catch_up: Callable[[], None]
) -> None:
    """Pass each topic to `on_signal`. Call `catch_up` after each connect, for missed signals."""
    import psycopg  # slow to import, and SQLite has no use for it

    _, where = database.engine.dialect.create_connect_args(database.engine.url)
    while True:
        with contextlib.suppress(psycopg.Error):
            connecting = psycopg.AsyncConnection.connect(
                **{**where, **POSTGRES_OPTIONS}, autocommit=True
            )
            async with await connecting as connection:
                await connection.execute(f"LISTEN {_CHANNEL}")
                catch_up()
                async for signal in connection.notifies():
                    on_signal(signal.payload)
        await asyncio.sleep(_RECONNECT_SECONDS)

"""A key-value store of small JSON values, in the `records` table."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from boardbot.clock import system_clock
from boardbot.store.database import Database, Tx
from boardbot.store.tables import records

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
_READ = sa.select(records.c.data).where(records.c.key == sa.bindparam("key"))
_READ_EACH = sa.select(records.c.key, records.c.data).where(
    records.c.key.in_(sa.bindparam("keys", expanding=True))
)


def read(tx: Tx, key: str) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(tx.execute(_READ, {"key": key}).scalar() or "{}")
    return data


def read_each(tx: Tx, *keys: str) -> list[dict[str, Any]]:
    """Several values, in one query."""
    found = dict(tx.execute(_READ_EACH, {"keys": keys}).all())
    return [json.loads(found.get(key, "{}")) for key in keys]


def load(tx: Tx, key: str, model: type[M]) -> M:
    """The value, or the model's defaults if there is none."""
    return model.model_validate(read(tx, key))


def load_all(tx: Tx, prefix: str, model: type[M]) -> dict[str, M]:
    rows = tx.execute(sa.select(records).where(records.c.key.startswith(prefix)))
    return {row.key: model.model_validate_json(row.data) for row in rows}


def save(tx: Tx, key: str, value: dict[str, Any] | BaseModel) -> None:
    data = value.model_dump_json() if isinstance(value, BaseModel) else json.dumps(value)
    tx.put(records, {"key": key, "data": data, "saved_at": system_clock()})


def delete(tx: Tx, key: str) -> None:
    tx.execute(records.delete().where(records.c.key == key))


class KeyValueStore:
    """Reads and writes values, each in its own transaction. GitHub's rate limits live here."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self, key: str) -> dict[str, Any]:
        return await self._database.read(lambda tx: read(tx, key))

    async def save(self, key: str, value: dict[str, Any] | BaseModel) -> None:
        await self._database.write(lambda tx: save(tx, key, value))

    async def update(self, key: str, change: Callable[[dict[str, Any]], T]) -> T:
        def run(tx: Tx) -> T:
            value = read(tx, key)
            result = change(value)
            save(tx, key, value)
            return result

        return await self._database.write(run)

"""Leases of live processes. Times are the database's, so machines' clocks need not agree."""

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import leases

_NOW = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)
_BY_TOKEN = sa.select(leases.c.executor).where(leases.c.token == sa.bindparam("token"))
_RENEW = (
    leases.update()
    .where(leases.c.token == sa.bindparam("of_token"))
    .values(until=_NOW + sa.bindparam("seconds", type_=sa.Double))
)
_ALL = sa.select(leases.c.executor, (leases.c.until > _NOW).label("is_alive"))


class LeaseLost(Exception):
    """This process's lease was revoked, and its jobs now belong to other processes."""


def grant(tx: Tx, executor: str, token: str, seconds: float) -> None:
    tx.execute(leases.insert().values(executor=executor, token=token, until=_NOW + seconds))


def renew(tx: Tx, token: str, seconds: float) -> bool:
    return tx.execute(_RENEW, {"of_token": token, "seconds": seconds}).rowcount == 1


def is_valid(tx: Tx, token: str) -> bool:
    return tx.execute(_BY_TOKEN, {"token": token}).first() is not None


def require(token: str, tx: Tx) -> None:
    if not is_valid(tx, token):
        raise LeaseLost


def alive(tx: Tx) -> dict[str, bool]:
    return {row.executor: row.is_alive for row in tx.execute(_ALL)}


def revoke(tx: Tx, executor: str, *, only_expired: bool = False) -> str | None:
    """Delete the executor's lease, and return its token."""
    delete = leases.delete().where(leases.c.executor == executor).returning(leases.c.token)
    token: str | None = tx.execute(
        delete.where(leases.c.until <= _NOW) if only_expired else delete
    ).scalar()
    return token

"""Finding the tickets that wait for a slot. Each look-up reads an index of those alone."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.store.tables import inbox, tickets
from boardbot.tickets.queue_order import Rank

MOST_ORDERED = 2000  # of one board's tickets; newer ones wait until they are among these
_SERVED = "boards-served"
_MOST_SERVED = 200

_UNREAD = sa.exists().where(
    inbox.c.state == "new", inbox.c.ticket_id == tickets.c.id, ~inbox.c.aside
)
_ELSEWHERE = tickets.c.repository_id.not_in(sa.bindparam("repositories", expanding=True))
_NEXT_ASKED = (
    sa.select(tickets.c.id)
    # A range, because for IS NOT NULL SQLite walks past every ticket that has no question.
    .where(tickets.c.asked_at >= datetime.fromtimestamp(0, UTC), _ELSEWHERE)
    .where(tickets.c.id.not_in(sa.bindparam("skipped", expanding=True)))
    .order_by(tickets.c.asked_at)
    .limit(1)
)
# An unread event might take its ticket off the queue.
_BY_AGE = (
    sa.select(tickets.c.id, tickets.c.node_id)
    .where(tickets.c.queue_rank == sa.bindparam("rank"), ~_UNREAD)
    .where(tickets.c.id.not_in(sa.bindparam("skipped", expanding=True)))
    .order_by(tickets.c.ready_at, tickets.c.number)
)
_OLDEST = _BY_AGE.where(_ELSEWHERE).limit(1)
# In these two, adding 0 keeps SQLite off the index of all a repository's tickets.
_WITHIN = _BY_AGE.where(
    (tickets.c.repository_id + 0).in_(sa.bindparam("repositories", expanding=True))
).limit(MOST_ORDERED)
_IN_TO_DO = (
    sa.select(tickets.c.repository_id, sa.func.count(), sa.func.min(tickets.c.ready_at))
    .where(tickets.c.queue_rank == Rank.CLAIMED.value, _ELSEWHERE)
    .group_by(tickets.c.repository_id + 0, tickets.c.repository_id)
)


@dataclass(frozen=True)
class ToDo:
    count: int
    since: datetime


def next_asked(
    tx: Tx, skipped_repositories: Collection[int], skipped: Collection[str] = ()
) -> str | None:
    """The id of the ticket whose question has waited longest."""
    values = {"repositories": list(skipped_repositories), "skipped": list(skipped)}
    return tx.execute(_NEXT_ASKED, values).scalar()


def oldest(
    tx: Tx, rank: Rank, skipped_repositories: Collection[int], skipped: Collection[str]
) -> str | None:
    return tx.execute(_OLDEST, _values(rank, skipped_repositories, skipped)).scalar()


def to_do_by_repository(tx: Tx, skipped_repositories: Collection[int]) -> dict[int, ToDo]:
    rows = tx.execute(_IN_TO_DO, {"repositories": list(skipped_repositories)})
    return {repository_id: ToDo(count, since) for repository_id, count, since in rows}


def to_do_in(tx: Tx, repositories: Collection[int], skipped: Collection[str]) -> dict[str, str]:
    """The ids of the tickets that may be claimed, by their issues' node ids, oldest first."""
    rows = tx.execute(_WITHIN, _values(Rank.CLAIMED, repositories, skipped))
    return {node_id: ticket_id for ticket_id, node_id in rows}


def to_work_in(tx: Tx, repositories: Collection[int]) -> set[str]:
    """The ids of other repositories' tickets that wait to work in these."""
    query = sa.select(tickets.c.id).where(tickets.c.waits_to_work_in.in_(repositories))
    return set(tx.execute(query).scalars()) if repositories else set()


def in_order(tx: Tx) -> list[tuple[str, int, int | None]]:
    """The id, repository and any work repository of each waiting ticket, by rank and age."""
    query = (
        sa.select(tickets.c.id, tickets.c.repository_id, tickets.c.waits_to_work_in)
        .where(tickets.c.queue_rank >= min(Rank).value)
        .order_by(tickets.c.queue_rank, tickets.c.ready_at, tickets.c.number)
    )
    return [(row.id, row.repository_id, row.waits_to_work_in) for row in tx.execute(query)]


def boards_served(tx: Tx) -> list[str]:
    """The boards that got a slot while another waited. The most recent is last."""
    return list(kv.read(tx, _SERVED).get("boards", ()))


def note_served(tx: Tx, board: str) -> None:
    others = [each for each in boards_served(tx) if each != board]
    kv.save(tx, _SERVED, {"boards": [*others[-_MOST_SERVED:], board]})


def _values(
    rank: Rank, repositories: Collection[int], skipped: Collection[str]
) -> dict[str, object]:
    return {"rank": rank.value, "repositories": list(repositories), "skipped": list(skipped)}

"""Saving, loading and finding tickets."""

from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa

from boardbot.store import history
from boardbot.store.database import Tx
from boardbot.store.tables import tickets
from boardbot.tickets import queue_order, rollup, view
from boardbot.tickets.model.ticket import Ticket, make_ticket_id
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy

# How long after a ticket last changed its checks are polled for, in case a webhook is missed.
_CHECKS_MAY_START = timedelta(minutes=30)
_CHECKS_MAY_RUN = timedelta(hours=24)
_CLOCK_SKEW = timedelta(hours=1)
_LAST_CHANGE = sa.select(sa.func.max(tickets.c.updated_at)).where(
    tickets.c.updated_at < sa.bindparam("limit")
)
_BY_ID = sa.select(tickets.c.data).where(tickets.c.id == sa.bindparam("id"))
_EXISTS = sa.select(tickets.c.id).where(tickets.c.id == sa.bindparam("id"))
_IS_READY = _EXISTS.where(tickets.c.ready_at.is_not(None))
_BY_PULL = sa.select(tickets.c.id).where(tickets.c.pull_id == sa.bindparam("id"))
_SLOTS_TAKEN = sa.union_all(
    sa.select(tickets.c.repository_id).where(tickets.c.running == sa.true()),
    sa.select(tickets.c.repository_id).where(tickets.c.answering == sa.true()),
)


def get(tx: Tx, ticket_id: str) -> Ticket | None:
    data = tx.execute(_BY_ID, {"id": ticket_id}).scalar()
    return Ticket.model_validate_json(data) if data else None


def gone_stage(stage: Stage) -> str:
    """How a deleted or transferred ticket's stage is stored, so that it is in no column."""
    return f"gone:{stage}"


def save(tx: Tx, ticket: Ticket, policy: Policy, now: datetime) -> None:
    pull, work = ticket.code.pull, ticket.code.work
    is_present = not ticket.github.gone
    watched = is_present and (view.is_unmerged(ticket) or ticket.wants_update)
    is_landing = is_present and bool(ticket.code.train or ticket.code.merge)
    poll_for = _CHECKS_MAY_RUN if rollup.unfinished(ticket, policy) else _CHECKS_MAY_START
    ready_at = ticket.queue.ready_at if view.wants_slot(ticket, policy) else None
    works_elsewhere = ticket.work_repository_id != ticket.issue.repository_id
    waits_elsewhere = works_elsewhere and (ready_at or ticket.inquiries.waiting)
    row = {
        "id": ticket.id,
        "repository_id": ticket.issue.repository_id,
        "number": ticket.issue.number,
        "node_id": ticket.issue.node_id,
        "stage": gone_stage(ticket.stage) if ticket.github.gone else ticket.stage.value,
        "ready_at": ready_at,
        "queue_rank": queue_order.rank(ticket).value if ready_at else None,
        "running": ticket.agent.run is not None,
        "asked_at": ticket.inquiries.waiting.at if ticket.inquiries.waiting else None,
        "answering": ticket.inquiries.answering is not None,
        "waits_to_work_in": ticket.work_repository_id if waits_elsewhere else None,
        "blocked": bool(ticket.github.blocked_by)
        and ticket.stage is Stage.QUEUED
        and not ticket.github.gone,
        "over": ticket.stage.ended or bool(ticket.github.gone),
        "awaits_input": any(request.outcome is None for request in ticket.review.inputs),
        "pull_id": make_ticket_id(pull.repository_id, pull.number) if pull else None,
        "head": work.commit if work and ticket.open_pull else None,
        "watched_in": ticket.work_repository_id if watched else None,
        "base": ticket.code.base,
        "landing_in": ticket.work_repository_id if is_landing else None,
        "checks_due_until": now + poll_for if watched else None,
        "updated_at": _after_every_change(tx, now),
        "data": history.archive(tx, ticket).to_stored(),
    }
    tx.put(tickets, row)


def _after_every_change(tx: Tx, now: datetime) -> datetime:
    """Times of change rise in the order of the writes, though clocks differ or step back."""
    last: datetime | None = tx.execute(_LAST_CHANGE, {"limit": now + _CLOCK_SKEW}).scalar()
    return max(now, last + timedelta.resolution) if last else now


def exists(tx: Tx, ticket_id: str) -> bool:
    return tx.execute(_EXISTS, {"id": ticket_id}).first() is not None


def is_ready(tx: Tx, ticket_id: str) -> bool:
    """Whether the ticket waits for a slot to run in."""
    return tx.execute(_IS_READY, {"id": ticket_id}).first() is not None


def with_node(tx: Tx, node_id: str) -> str | None:
    return next(iter(_ids(tx, tickets.c.node_id == node_id)), None)


def with_pull(tx: Tx, repository_id: int, number: int) -> str | None:
    return tx.execute(_BY_PULL, {"id": make_ticket_id(repository_id, number)}).scalar()


def with_head(tx: Tx, commit: str) -> list[str]:
    return _ids(tx, tickets.c.head == commit)


def in_repository(tx: Tx, repository_id: int) -> list[str]:
    return _ids(tx, tickets.c.repository_id == repository_id)


def any_in(tx: Tx, repository_id: int) -> bool:
    return bool(
        tx.execute(sa.select(sa.exists().where(tickets.c.repository_id == repository_id))).scalar()
    )


def blocked(tx: Tx) -> list[str]:
    return _ids(tx, tickets.c.blocked == sa.true())


def over_among(tx: Tx, ticket_ids: Collection[str]) -> dict[str, datetime]:
    """The given tickets that have ended or are gone, with when each last changed."""
    query = sa.select(tickets.c.id, tickets.c.updated_at).where(tickets.c.id.in_(ticket_ids))
    return {row.id: row.updated_at for row in tx.execute(query.where(tickets.c.over))}


def under_review_in(tx: Tx, repository_id: int, base: str) -> list[str]:
    """The tickets whose finished work is in an open pull request that may go into this branch."""
    into_base = sa.func.coalesce(tickets.c.base, base) == base
    return _ids(tx, (tickets.c.watched_in == repository_id) & into_base)


def landing_in(tx: Tx, repository_id: int) -> list[Ticket]:
    """The tickets in the merge trains of a repository's branches."""
    rows = tx.execute(sa.select(tickets.c.data).where(tickets.c.landing_in == repository_id))
    return [Ticket.model_validate_json(data) for data in rows.scalars()]


def awaiting_checks(tx: Tx, repository_id: int, now: datetime) -> list[str]:
    return _ids(tx, (tickets.c.checks_due_until > now) & (tickets.c.watched_in == repository_id))


def unmerged_in(tx: Tx, repository_id: int) -> list[str]:
    """The tickets whose finished work is in an open pull request, however long it has been."""
    # Version 0.1.0 did not watch a ticket once it was Done.
    left_open = (
        (tickets.c.repository_id == repository_id)
        & (tickets.c.stage == Stage.DONE.value)
        & tickets.c.head.is_not(None)
    )
    return _ids(tx, (tickets.c.watched_in == repository_id) | left_open)


def running_by_repository(tx: Tx) -> dict[int, int]:
    """The slots that runs and questions take, by repository."""
    rows = tx.execute(_SLOTS_TAKEN)
    counts: dict[int, int] = {}
    for repository_id in rows.scalars():
        counts[repository_id] = counts.get(repository_id, 0) + 1
    return counts


def _ids(tx: Tx, condition: sa.ColumnElement[bool]) -> list[str]:
    return list(tx.execute(sa.select(tickets.c.id).where(condition)).scalars())

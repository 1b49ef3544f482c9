"""The index of input requests, by id and in the order that they were made."""

from dataclasses import dataclass

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import interactions
from boardbot.tickets.model.ticket import make_ticket_id


@dataclass(frozen=True)
class Interaction:
    seq: int
    id: str
    ticket_id: str


def add(tx: Tx, input_id: str, ticket_id: str) -> None:
    tx.execute(interactions.insert(), {"id": input_id, "ticket_id": ticket_id})


def get(tx: Tx, input_id: str) -> Interaction | None:
    row = tx.execute(sa.select(interactions).where(interactions.c.id == input_id)).first()
    return Interaction(*row) if row else None


def page(
    tx: Tx, repository_id: int | None, issue: int | None, *, after: int, limit: int
) -> list[Interaction]:
    c = interactions.c
    query = sa.select(interactions).where(c.seq > after).order_by(c.seq).limit(limit)
    if repository_id is not None:
        query = query.where(
            c.ticket_id == make_ticket_id(repository_id, issue)
            if issue
            else c.ticket_id.startswith(f"{repository_id}-")
        )
    return [Interaction(*row) for row in tx.execute(query)]

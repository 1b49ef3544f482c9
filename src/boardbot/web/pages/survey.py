"""The part of the overview that is the same for everyone, read once for all open tabs."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from boardbot.health.model import Health
from boardbot.messages import phrases
from boardbot.service import Service
from boardbot.store import overview, repositories, spend, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import IssueText
from boardbot.tickets.waits import WaitKind, waits

_SHORTEST_LIFE, _LONGEST_LIFE = 4, 60  # in seconds
_REST_FACTOR = 15  # so that refreshing takes about a tenth of one core
_ASKS: dict[WaitKind, str] = {
    "sign_off": "Sign off",
    "merge": "Merge the signed-off work",
    "input": "Input needed",
}


@dataclass(frozen=True)
class Waiting:
    ticket: Ticket  # only what names it, and says who may answer
    asks: dict[WaitKind, str]
    since: datetime


@dataclass(frozen=True)
class Survey:
    at: datetime
    health: Health
    repositories: dict[int, Repository]  # the active ones, by name
    counts: overview.Counts
    waiting: list[Waiting]  # longest first
    spend: Spend
    last_change: datetime | None  # of any ticket


class Surveys:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._turn = asyncio.Lock()
        self._last: Survey | None = None
        self._spent = 0.0
        # By a ticket's id and time of change, so that it is parsed once however long it waits.
        self._parsed: dict[tuple[str, datetime], Waiting | None] = {}

    async def get(self, *, may_be_shared: bool) -> Survey:
        ticket_service = self._service.tickets
        async with self._turn:
            last, now = self._last, ticket_service.clock()
            life = min(max(self._spent * _REST_FACTOR, _SHORTEST_LIFE), _LONGEST_LIFE)
            if not (last and may_be_shared and abs(now - last.at).total_seconds() < life):
                health = await self._service.monitor.health()
                last = await ticket_service.database.read(partial(self._read, health, now))
                self._last, self._spent = last, 0.0
            return last

    def note_cost(self, seconds: float) -> None:
        """Count CPU time spent on a page. Tabs render each new survey, so a costly one lasts."""
        self._spent += seconds

    def _read(self, health: Health, now: datetime, tx: Tx) -> Survey:
        last_change, counts = overview.last_change(tx), overview.counts(tx)
        self._parsed = parsed = {
            key: self._parsed[key] if key in self._parsed else _waiting(tickets.get(tx, key[0]))
            for key in overview.waiting(tx, counts).items()
        }
        return Survey(
            at=now,
            health=health,
            repositories={each.id: each for each in repositories.active(tx)},
            counts=counts,
            waiting=sorted(filter(None, parsed.values()), key=lambda w: (w.since, w.ticket.id)),
            spend=spend.on_day(tx, now),
            last_change=last_change,
        )


def _waiting(ticket: Ticket | None) -> Waiting | None:
    if ticket is None or not (found := waits(ticket)):
        return None
    words = _ASKS | {"checkpoint": phrases.subject(ticket.checkpoint) if ticket.checkpoint else ""}
    outline = Ticket(
        issue=ticket.issue,
        text=IssueText(title=ticket.text.title),
        stage=ticket.stage,
        fields=ticket.fields,
        display=ticket.display,
    )
    asks = {wait.kind: words[wait.kind] for wait in found}
    return Waiting(outline, asks, min(wait.since for wait in found))

"""One check of the service's health. It writes once to the database, and never calls GitHub."""

import asyncio
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from boardbot.agents.caps.disk import disk_supply
from boardbot.agents.caps.rules import MB
from boardbot.github.contact import Observations
from boardbot.health import contacts, faults, pauses
from boardbot.health.model import Finding, Health, Kind, Waiting
from boardbot.settings import Settings
from boardbot.store import kv, metrics, repositories
from boardbot.store.database import DatabaseError, Tx, sqlite_file
from boardbot.ticket_service import TicketService

ANSWER_DUE_WITHIN = timedelta(minutes=2)
DATABASE_SECONDS = 5.0
_FULL_BELOW = MB  # SQLite's log has room of its own, so one small write can succeed for a while


@dataclass
class Checker:
    """`process` names the process whose own observations are `seen`, in place of stored ones."""

    settings: Settings
    tickets: TicketService
    agents: Collection[str]
    process: str = ""
    seen: Observations = field(default_factory=Observations)
    sandbox_problem: str | None = None

    async def check(self) -> Health:
        now, database = self.tickets.clock(), self.tickets.database
        found, stored = list(self._of_machine()), Health(at=now, findings=())
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                stored = await database.read(lambda tx: self._read(tx, now))
                await database.write(lambda tx: kv.save(tx, "health-check", {}))
        except (DatabaseError, TimeoutError) as error:
            cause = str(getattr(error, "orig", None) or "It did not answer in time.")
            found.append(Finding(kind=Kind.CANNOT_STORE, detail=cause))
        in_order = sorted([*found, *stored.findings], key=lambda each: list(Kind).index(each.kind))
        return stored.model_copy(update={"findings": tuple(in_order)})

    def observations(self, tx: Tx) -> list[Observations]:
        return [self.seen, *contacts.of_others(tx, self.process)]

    def _of_machine(self) -> Iterator[Finding]:
        file = sqlite_file(self.settings.database)
        try:
            data = disk_supply(self.settings.data_dir)
            free = min(data.free, disk_supply(file.parent).free) if file else data.free
        except OSError as error:  # the folder is gone, or its disk has failed
            yield Finding(kind=Kind.CANNOT_STORE, detail=str(error))
            return
        if free < _FULL_BELOW:
            yield Finding(kind=Kind.DISK_FULL)
        elif data.shortfall:
            yield Finding(kind=Kind.DISK_LOW)
        if self.sandbox_problem:
            yield Finding(kind=Kind.NO_SANDBOX, detail=self.sandbox_problem)

    def _read(self, tx: Tx, now: datetime) -> Health:
        active = repositories.active(tx)
        unanswered, backlog = (Waiting(count=n, since=since) for n, since in metrics.unanswered(tx))
        is_late = unanswered.since and now - unanswered.since > ANSWER_DUE_WITHIN
        findings = (
            *contacts.findings(self.observations(tx), now),
            *([Finding(kind=Kind.UNANSWERED, since=unanswered.since)] if is_late else []),
            *pauses.of_github(tx, self.settings, active, now),
            *pauses.of_agents(tx, self.agents, now),
            *pauses.of_spend(tx, active, now),
            *faults.of_repositories(tx, active),
            *faults.of_notifications(tx),
            *faults.of_work(tx),
        )
        return Health(
            at=now,
            findings=findings,
            unanswered=unanswered,
            backlog=backlog,
            pauses=pauses.of_people(tx, active),
        )

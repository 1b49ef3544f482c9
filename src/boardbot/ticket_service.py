"""Where events meet tickets: one transaction decides, stores the ticket and files its effects."""

import asyncio
import contextlib
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from weakref import WeakValueDictionary

from boardbot.clock import Clock
from boardbot.jobs.job_types import Job
from boardbot.jobs.queue import Queue
from boardbot.store import inbox, kv, outbox, repositories, tickets, transcripts
from boardbot.store.database import Database, Tx
from boardbot.store.inbox import IncomingEvent
from boardbot.store.repositories import Repository
from boardbot.store.tables import interactions
from boardbot.tickets import view
from boardbot.tickets.decide import Decision, decide
from boardbot.tickets.effects import CleanUp, Effect, MoveSubtask, StartRun, ToolResult
from boardbot.tickets.events import Event, ParentMoved, RunEnded, Spent
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.ticket import Ticket, make_ticket_id, repository_of
from boardbot.tickets.policy import Policy


class TicketService:
    def __init__(self, database: Database, queue: Queue, clock: Clock) -> None:
        self.database = database
        self.queue = queue
        self.clock = clock
        self.records = kv.KeyValueStore(database)
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def secret(self, name: str) -> bytes:
        """A random key that every process with this database shares."""

        def once(tx: Tx) -> bytes:
            saved = kv.read(tx, f"secret:{name}") or {"hex": secrets.token_hex(32)}
            kv.save(tx, f"secret:{name}", saved)
            return bytes.fromhex(saved["hex"])

        return self.database.write_now(once)

    async def ticket(self, key: str) -> Ticket | None:
        return await self.database.read(lambda tx: tickets.get(tx, key))

    async def repository(self, repository_id: int) -> Repository:
        return await self.database.read(lambda tx: repositories.require(tx, repository_id))

    async def apply(self, key: str, event: Event) -> Decision:
        """Apply an event whose facts are complete."""
        return await self.database.write(lambda tx: self.apply_in(tx, key, event))

    async def request(self, kind: Job, key: object = "") -> None:
        await self.database.write(lambda tx: self.queue.request(tx, kind, key))

    async def changed(self, key: str, timeout: float) -> None:
        """Wait until this process changes the ticket, or for `timeout` seconds."""
        change = self._changes.setdefault(key, asyncio.Event())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await change.wait()

    async def spent_today(self) -> Spend:
        return await self.database.read(lambda tx: kv.load(tx, self._spend_key(), Spend))

    async def pause_agent(self, name: str, until: datetime) -> None:
        await self.records.save(f"agent-pause:{name}", {"until": until.isoformat()})

    async def agent_paused_until(self, name: str) -> datetime | None:
        saved = (await self.records.read(f"agent-pause:{name}")).get("until")
        until = datetime.fromisoformat(saved) if saved else None
        return until if until and until > self.clock() else None

    async def record(self, key: str, fence: int, lines: Sequence[tuple[str, str]]) -> None:
        await self.database.write(lambda tx: transcripts.add(tx, key, fence, self.clock(), lines))

    def receive(
        self, tx: Tx, sightings: Iterable[IncomingEvent], delivery: str | None = None
    ) -> None:
        """File what was seen on GitHub. Each ticket's own job fetches the facts and applies it."""
        for sighting in sightings:
            if inbox.add(tx, sighting, delivery):
                self.queue.request(tx, Job.APPLY, sighting.ticket_id)

    def apply_in(self, tx: Tx, key: str, event: Event) -> Decision:
        before = tickets.get(tx, key)
        policy = repositories.policy_for(tx, key)
        if isinstance(event, Spent | RunEnded) and event.spend != Spend():
            today = kv.load(tx, self._spend_key(), Spend) + event.spend
            kv.save(tx, self._spend_key(), today)
            if isinstance(event, Spent):
                event = event.model_copy(update={"spent_today": today})
        decision = decide(before, event, policy)
        if decision.ticket != before:
            self.store(tx, decision.ticket, before, policy)
        self.file(tx, key, decision.effects)
        return decision

    def store(self, tx: Tx, ticket: Ticket, before: Ticket | None, policy: Policy) -> None:
        tickets.save(tx, ticket, policy, self.clock())
        for request in ticket.review.inputs[len(before.review.inputs) if before else 0 :]:
            tx.execute(interactions.insert(), {"id": request.id, "ticket_id": ticket.id})
        self.queue.request(tx, Job.SYNC, ticket.id)
        if view.wants_slot(ticket, policy) or (
            before and before.agent.run and not ticket.agent.run
        ):
            self.queue.request(tx, Job.DISPATCH)
        if wake_at := view.wake_at(ticket):
            self.queue.request(tx, Job.WAKE, ticket.id, wake_at)
        tx.after_commit.append(partial(self._announce, ticket.id))

    def file(self, tx: Tx, key: str, effects: Iterable[Effect]) -> None:
        for effect in effects:
            match effect:
                case StartRun() | CleanUp():  # one job, so that they never overlap
                    self.queue.request(tx, Job.RUN, key)
                case MoveSubtask(number=number, stage=stage):
                    moved = ParentMoved(at=self.clock(), stage=stage)
                    self.apply_in(tx, make_ticket_id(repository_of(key), number), moved)
                case ToolResult():
                    pass  # for the caller
                case _:
                    outbox.add(tx, key, effect)
                    self.queue.request(tx, Job.SYNC, key)

    def _announce(self, key: str) -> None:
        if change := self._changes.pop(key, None):
            change.set()

    def _spend_key(self) -> str:
        return f"spend:{self.clock().astimezone(UTC).date()}"

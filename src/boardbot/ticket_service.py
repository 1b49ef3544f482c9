"""Applies an event to a ticket in one transaction, and queues its effects."""

import asyncio
import contextlib
from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from weakref import WeakValueDictionary

from boardbot.clock import Clock
from boardbot.jobs.job_types import Job
from boardbot.jobs.queue import Queue
from boardbot.lanes import Lane
from boardbot.store import (
    inbox,
    interactions,
    kv,
    notifications,
    outbox,
    outsiders,
    pauses,
    repositories,
    spend,
    tickets,
)
from boardbot.store.database import Database, Tx
from boardbot.store.inbox import IncomingEvent
from boardbot.store.repositories import Repository
from boardbot.tickets import train, urgency, view
from boardbot.tickets.decide import Decision, decide
from boardbot.tickets.effects import (
    Answer,
    CleanUp,
    Effect,
    MoveSubtask,
    StartAnswer,
    StartRun,
    ToolResult,
)
from boardbot.tickets.events import (
    Claimed,
    Commanded,
    Event,
    ParentMoved,
    Remarked,
    RunEnded,
    Spent,
    UserEvent,
)
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.ticket import Ticket, make_ticket_id, repository_of
from boardbot.tickets.model.values import Stage
from boardbot.tickets.notifications import Notification, of_decision, of_spend
from boardbot.tickets.pauses import Pauses, explain
from boardbot.tickets.policy import Policy

# Bulk work waits this long, so that the deliveries behind it are taken in first.
_REST_OF_BURST = timedelta(seconds=3)


class TicketService:
    def __init__(self, database: Database, queue: Queue, clock: Clock) -> None:
        self.database = database
        self.queue = queue
        self.clock = clock
        self.records = kv.KeyValueStore(database)
        self.senders = urgency.Senders()  # changed only in writes, which take turns
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def ticket(self, ticket_id: str) -> Ticket | None:
        return await self.database.read(lambda tx: tickets.get(tx, ticket_id))

    async def repository(self, repository_id: int) -> Repository:
        return await self.database.read(lambda tx: repositories.require(tx, repository_id))

    async def apply(self, ticket_id: str, event: Event) -> Decision:
        """Apply an event whose facts are complete."""
        return await self.database.write(lambda tx: self.apply_in(tx, ticket_id, event))

    async def request(self, kind: Job, key: object = "") -> None:
        await self.database.write(lambda tx: self.queue.request(tx, kind, key))

    async def changed(self, ticket_id: str, timeout: float) -> None:
        """Wait until this process changes the ticket, or for `timeout` seconds."""
        change = self._changes.setdefault(ticket_id, asyncio.Event())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await change.wait()

    def add_to_inbox(
        self, tx: Tx, events: Iterable[IncomingEvent], delivery: str | None = None
    ) -> None:
        """Add events to their tickets' inboxes, and request the jobs that apply them."""
        for incoming in events:
            if inbox.add(tx, incoming, delivery):
                ticket_id, now = incoming.ticket_id, self.clock()
                lane = self.senders.lane_of(repository_of(ticket_id), incoming.event, now)
                if lane is Lane.OUTSIDER and isinstance(incoming.event, UserEvent):
                    inbox.set_aside(tx, ticket_id, incoming.event.by.login)
                at = now + _REST_OF_BURST if lane is Lane.BULK else None
                self.queue.request(
                    tx, Job.APPLY, ticket_id, at, lane, planned_at=now if at else None
                )

    def apply_in(
        self, tx: Tx, ticket_id: str, event: Event, lane: Lane | None = None, outsider: str = ""
    ) -> Decision:
        """Apply an event. An `outsider` who sent it is answered only within their budget."""
        lane = urgency.of_event(event) if lane is None else lane
        before = tickets.get(tx, ticket_id)
        policy = repositories.policy_for(tx, ticket_id)
        now, today = self.clock(), event.spent_today if isinstance(event, Claimed) else Spend()
        if isinstance(event, Spent):
            today = spend.add(tx, now, event.spend)
            event = event.model_copy(update={"spent_today": today})
        elif isinstance(event, RunEnded) and event.spend != Spend():
            today = spend.add(tx, now, event.spend)
        decision = decide(before, event, policy)
        if decision.ticket != before:
            self.save(tx, decision.ticket, before, policy, urgency.of_ticket(decision.ticket, lane))
        effects = decision.effects
        if (
            before
            and isinstance(event, Commanded | Remarked)
            and pauses.load(tx).of(decision.ticket)
        ):
            effects = effects + explain(before, decision.ticket, event, policy)
        self.queue_effects(tx, ticket_id, effects, lane, outsider)
        self.notify(tx, of_decision(before, decision.ticket, event, policy, now))
        self.notify(tx, of_spend(today, policy, now))
        return decision

    def notify(self, tx: Tx, news: Iterable[Notification]) -> None:
        for notification in news:
            if notifications.add(tx, notification, self.clock()):
                self.queue.request(tx, Job.NOTIFY)

    def set_pauses(self, tx: Tx, in_force: Pauses) -> None:
        """Store the pauses, and have whichever process serves the queue look at it again."""
        if in_force != pauses.load(tx):
            pauses.save(tx, in_force)
            self.queue.request(tx, Job.DISPATCH)
            self.queue.request(tx, Job.SHOW_PAUSES)

    def save(
        self, tx: Tx, ticket: Ticket, before: Ticket | None, policy: Policy, lane: Lane
    ) -> None:
        tickets.save(tx, ticket, policy, self.clock())
        for request in ticket.review.inputs[len(before.review.inputs) if before else 0 :]:
            interactions.add(tx, request.id, ticket.id)
        self.queue.request(tx, Job.SYNC, ticket.id, lane=lane)
        frees_slot = before and (
            (before.agent.run and not ticket.agent.run)
            or (before.inquiries.answering and not ticket.inquiries.answering)
        )
        if frees_slot or ticket.inquiries.waiting or view.wants_slot(ticket, policy):
            self.queue.request(tx, Job.DISPATCH)
        if wake_at := view.wake_at(ticket):
            self.queue.request(tx, Job.WAKE, ticket.id, wake_at)
        if before:
            self._wake_dependants(tx, ticket, before)
        tx.after_commit.append(partial(self._announce, ticket.id))

    def queue_effects(
        self,
        tx: Tx,
        ticket_id: str,
        effects: list[Effect],
        lane: Lane,
        outsider: str = "",
    ) -> None:
        if outsider:
            effects = outsiders.spend_on(
                tx, repository_of(ticket_id), effects, outsider, self.clock()
            )
        for effect in effects:
            match effect:
                case StartRun() | CleanUp():  # one job, so that they never overlap
                    self.queue.request(tx, Job.RUN, ticket_id)
                case StartAnswer():
                    self.queue.request(tx, Job.ANSWER, ticket_id)
                case MoveSubtask(number=number, stage=stage):
                    moved = ParentMoved(at=self.clock(), stage=stage)
                    self.apply_in(tx, make_ticket_id(repository_of(ticket_id), number), moved)
                case ToolResult():
                    pass  # for the caller
                case _:
                    outbox.add(tx, ticket_id, effect, self.clock())
                    is_awaited = isinstance(effect, Answer)  # though it is a run's result
                    self.queue.request(
                        tx, Job.SYNC, ticket_id, lane=Lane.PERSON if is_awaited else lane
                    )

    def _wake_dependants(self, tx: Tx, ticket: Ticket, before: Ticket) -> None:
        """Look again at the tickets that may have been waiting for this one."""
        if train.standing(ticket) != train.standing(before):
            for other in tickets.landing_in(tx, ticket.work_repository_id):
                if other.code.train and other.code.train.behind:
                    self.queue.request(tx, Job.SYNC, other.id, lane=Lane.PERSON)
        if before.open_pull and (not ticket.open_pull or ticket.stage is Stage.DROPPED):
            for blocked_id in tickets.blocked(tx):
                self.queue.request(tx, Job.WATCH_BLOCKERS, blocked_id)

    def _announce(self, ticket_id: str) -> None:
        if change := self._changes.pop(ticket_id, None):
            change.set()

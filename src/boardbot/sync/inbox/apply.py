"""Applies the events in a ticket's inbox in order, after fetching each one's facts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

import structlog

from boardbot.agents.git.command import GitError
from boardbot.github import RequestRejected, RetryLater, Uninstalled
from boardbot.jobs.job_types import Job
from boardbot.lanes import Lane, current_lane
from boardbot.store import inbox, last_synced, tickets
from boardbot.store.database import Tx, is_outage
from boardbot.store.inbox import InboxRow
from boardbot.sync.context import AccessRead, Context
from boardbot.sync.inbox import non_tickets
from boardbot.sync.inbox.facts import Facts
from boardbot.sync.read.config import configured
from boardbot.tickets import events as e
from boardbot.tickets import intake_rules, notices, urgency
from boardbot.tickets.effects import RECHECK_ALL, Effect, Reply
from boardbot.tickets.model.ticket import Ticket, repository_of
from boardbot.tickets.outsiders import is_outsider
from boardbot.tickets.policy import Policy

log = structlog.get_logger()

_GIVE_UP_AFTER = timedelta(minutes=3)


@dataclass(frozen=True)
class _Prepared:
    """What an inbox row comes to, once its facts are known."""

    events: list[e.Event] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    lane: Lane = Lane.RESULT
    sender: AccessRead | None = None
    is_outsider: bool = False


async def apply_inbox(context: Context, ticket_id: str) -> None:
    row = await context.database.read(partial(inbox.next_for, ticket_id=ticket_id))
    while row:
        with structlog.contextvars.bound_contextvars(ticket=ticket_id, delivery=row.delivery):
            seq, row = row.seq, await _apply(context, ticket_id, row)
        context.first_failed_at.pop(seq, None)


async def _apply(context: Context, ticket_id: str, row: InboxRow) -> InboxRow | None:
    """Apply one event or give up on it, and return the next."""

    async def write(change: Callable[[Tx], None]) -> InboxRow | None:
        return await context.database.write(partial(_write_and_advance, context, ticket_id, change))

    try:
        ready = await _prepare(context, ticket_id, row)
        following = await write(partial(_commit, context, ticket_id, row, ready))
    except (RetryLater, Uninstalled):
        raise  # it will work later, and the events after it must wait
    except (RequestRejected, GitError) as error:
        now = context.clock()
        if now - context.first_failed_at.setdefault(row.seq, now) < _GIVE_UP_AFTER:
            raise
        log.warning("event given up", kind=row.kind, error=str(error))
        return await write(partial(_give_up, context, ticket_id, row, error))
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("event parked", kind=row.kind)
        return await write(partial(inbox.mark_failed, seq=row.seq, error=repr(error)))
    log.info("event applied", kind=row.kind)
    return following


def _write_and_advance(
    context: Context, ticket_id: str, change: Callable[[Tx], None], tx: Tx
) -> InboxRow | None:
    """Make the change and return the next event. If there is none, end the job."""
    change(tx)
    following = inbox.next_for(tx, ticket_id)
    is_settled = following is None or not inbox.is_pending(tx, ticket_id)
    if is_settled and tickets.is_ready(tx, ticket_id):  # until then, dispatch skips the ticket
        context.queue.request(tx, Job.DISPATCH)
    if following is None:
        context.queue.finish(tx, Job.APPLY, ticket_id)
    return following


def _give_up(context: Context, ticket_id: str, row: InboxRow, error: Exception, tx: Tx) -> None:
    """Give up on an event whose facts GitHub refuses, so that it does not hold up a `/stop`."""
    event = row.event()
    if isinstance(event, e.Opened):  # with no access known, it lands in Backlog
        _commit(context, ticket_id, row, _Prepared([event]), tx)
        return
    inbox.mark_failed(tx, row.seq, repr(error))
    if isinstance(event, e.UserEvent) and not isinstance(event, e.Remarked):
        reply = Reply.of(notices.CouldNotCheck(cause=str(error)), to=event.by.login)
        recheck = RECHECK_ALL if tickets.exists(tx, ticket_id) else ()
        context.tickets.queue_effects(tx, ticket_id, [reply, *recheck], Lane.PERSON)


def _commit(context: Context, ticket_id: str, row: InboxRow, ready: _Prepared, tx: Tx) -> None:
    if not inbox.finish(tx, row.seq):
        return
    service, sender, now = context.tickets, ready.sender, context.clock()
    repository_id, outsider = repository_of(ticket_id), ""
    if sender:
        service.senders.note_access(repository_id, sender.actor.login, ready.is_outsider, now)
    if sender and ready.is_outsider:
        outsider = sender.actor.login
        inbox.set_aside(tx, ticket_id, outsider)
    for event in ready.events:
        service.apply_in(tx, ticket_id, event, ready.lane, outsider)
    service.queue_effects(tx, ticket_id, ready.effects, ready.lane, outsider)


async def _prepare(context: Context, ticket_id: str, row: InboxRow) -> _Prepared:
    event = row.event()
    repository = await context.tickets.repository(repository_of(ticket_id))
    if not repository.active:
        return _Prepared()
    ticket = await context.database.read(partial(_settled_ticket, ticket_id))
    if ticket and ticket.github.gone:
        return _Prepared()
    repository = await configured(context, repository)
    facts = Facts(context, repository, ticket, row.polled, row.seq)
    events, effects = await _outcome(facts, ticket_id, event)
    is_outside = bool(facts.sender and is_outsider(facts.sender.actor, repository.policy))
    lane = urgency.once_applied(event, current_lane.get(), is_outside)
    return _Prepared(events, effects, lane, facts.sender, is_outside)


async def _outcome(facts: Facts, ticket_id: str, event: e.Event) -> non_tickets.Outcome:
    if facts.ticket is None and not isinstance(event, e.Opened):
        return (
            await non_tickets.prepare(facts, ticket_id, event)
            if isinstance(event, e.Commanded | e.Labeled | e.Released)
            else ([], [])
        )
    events = await facts.complete(event) if isinstance(event, e.UserEvent) else [event]
    policy = facts.repository.policy
    return [] if any(_is_left_alone(each, policy) for each in events) else events, []


def _is_left_alone(event: e.Event, policy: Policy) -> bool:
    if not isinstance(event, e.Opened) or event.origin != "person":
        return False
    return intake_rules.is_left_alone(event.labels, policy)


def _settled_ticket(ticket_id: str, tx: Tx) -> Ticket | None:
    """Load the ticket. Wait if its checkpoint is being posted: a quick answer can come first."""
    unclear, ticket = last_synced.get(tx, ticket_id).unclear, tickets.get(tx, ticket_id)
    checkpoint = ticket.checkpoint if ticket and not ticket.github.gone else None
    if checkpoint and checkpoint.posted is None and f"checkpoint-{checkpoint.id}" in unclear:
        raise RetryLater(0.5, "a checkpoint is being posted")
    return ticket

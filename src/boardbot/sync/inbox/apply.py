"""A ticket's inbox: fetch each event's facts, then apply it, in order."""

from datetime import timedelta
from functools import partial

import structlog

from boardbot.agents.git.command import GitError
from boardbot.github import RequestRejected, RetryLater, Uninstalled
from boardbot.jobs.job_types import Job
from boardbot.store import inbox, last_synced, tickets
from boardbot.store.database import Tx, is_outage
from boardbot.store.inbox import InboxRow
from boardbot.sync.context import Context
from boardbot.sync.inbox import non_tickets
from boardbot.sync.inbox.facts import Facts
from boardbot.sync.read.config import configured
from boardbot.tickets import events as e
from boardbot.tickets import intake_rules, view
from boardbot.tickets.effects import RECHECK_ALL, Effect, Reply
from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.ticket import Ticket, repository_of
from boardbot.tickets.policy import Policy

log = structlog.get_logger()

_REFUSAL_LASTS = timedelta(minutes=3)


async def apply_inbox(context: Context, key: str) -> None:
    database = context.database
    while waiting := await database.read(lambda tx: inbox.next_for(tx, key)):
        with structlog.contextvars.bound_contextvars(ticket=key, delivery=waiting.delivery):
            try:
                events, effects = await _prepare(context, key, waiting)
                await database.write(partial(_commit, context, key, waiting, events, effects))
                log.info("event applied", kind=waiting.kind)
            except (RetryLater, Uninstalled):
                raise  # it will work later, and what follows it must wait its turn
            except (RequestRejected, GitError) as error:
                now = context.clock()
                if now - context.refused_since.setdefault(waiting.seq, now) < _REFUSAL_LASTS:
                    raise
                log.warning("event given up", kind=waiting.kind, error=str(error))
                await database.write(partial(_give_up, context, key, waiting, error))
            except Exception as error:
                if is_outage(error):
                    raise
                log.exception("event parked", kind=waiting.kind)
                await database.write(partial(inbox.mark_failed, seq=waiting.seq, error=repr(error)))
            context.refused_since.pop(waiting.seq, None)
    ticket = await context.tickets.ticket(key)
    if ticket and view.wants_slot(
        ticket, (await context.tickets.repository(repository_of(key))).policy
    ):
        await context.tickets.request(Job.DISPATCH)  # it was passed over while it had unread events


def _give_up(context: Context, key: str, waiting: InboxRow, error: Exception, tx: Tx) -> None:
    """An act that cannot be checked must not hold up those behind it, such as a `/stop`."""
    event = waiting.event()
    if isinstance(event, e.Opened):  # with no access known, it lands in Backlog
        _commit(context, key, waiting, [event], [], tx)
        return
    inbox.mark_failed(tx, waiting.seq, repr(error))
    if isinstance(event, e.UserEvent) and not isinstance(event, e.Remarked):
        reply = Reply(notice=Notice.COULD_NOT_CHECK, to=event.by.login, about={"cause": str(error)})
        context.tickets.file(tx, key, [reply, *(RECHECK_ALL if tickets.exists(tx, key) else ())])


def _commit(
    context: Context,
    key: str,
    waiting: InboxRow,
    events: list[e.Event],
    effects: list[Effect],
    tx: Tx,
) -> None:
    if inbox.finish(tx, waiting.seq):
        for event in events:
            context.tickets.apply_in(tx, key, event)
        context.tickets.file(tx, key, effects)


async def _prepare(
    context: Context, key: str, waiting: InboxRow
) -> tuple[list[e.Event], list[Effect]]:
    event = waiting.event()
    repository = await context.tickets.repository(repository_of(key))
    if not repository.active:
        return [], []
    ticket = await context.database.read(partial(_settled_ticket, key))
    if ticket and ticket.github.gone:
        return [], []
    repository = await configured(context, repository)
    facts = Facts(context, repository, ticket, waiting.polled)
    if ticket is None and not isinstance(event, e.Opened):
        return (
            await non_tickets.hear(facts, key, event)
            if isinstance(event, e.Commanded | e.Labeled | e.Released)
            else ([], [])
        )
    events = await facts.complete(event) if isinstance(event, e.UserEvent) else [event]
    return [] if _is_left_alone(events[-1], repository.policy) else events, []


def _is_left_alone(event: e.Event, policy: Policy) -> bool:
    if not isinstance(event, e.Opened) or event.origin != "person":
        return False
    return intake_rules.is_left_alone(event.labels, policy)


def _settled_ticket(key: str, tx: Tx) -> Ticket | None:
    """A quick answer can overtake our own note that its checkpoint was posted."""
    unclear, ticket = last_synced.get(tx, key).unclear, tickets.get(tx, key)
    checkpoint = ticket.checkpoint if ticket and not ticket.github.gone else None
    if checkpoint and checkpoint.posted is None and f"checkpoint-{checkpoint.id}" in unclear:
        raise RetryLater(0.5, "a checkpoint is being posted")
    return ticket

"""Speaking on an issue that its tool has locked, as Upptime does. No App can comment there."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from boardbot.github import RequestRejected, Urgency
from boardbot.sync.read.issues import last_event
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import intake_rules
from boardbot.tickets.model.ticket import Ticket

T = TypeVar("T")


async def past_lock(sync: TicketSync, write: Callable[[], Awaitable[T]]) -> T:
    """A person's lock is never lifted."""
    try:
        return await write()
    except RequestRejected as refusal:
        if "locked" not in refusal.message.casefold() or not await _is_tools(sync):
            raise
    sync.shown.unlocked = True  # first, so that a crash leaves the lock to be put back
    await sync.save()
    await sync.api.issues.unlock(sync.number, Urgency.REPLY)
    return await write()


async def lock_again(sync: TicketSync, ticket: Ticket) -> None:
    if sync.shown.unlocked:
        await sync.api.issues.lock(sync.number, Urgency.REPLY)
        sync.shown.unlocked = False
        await sync.save()


async def _is_tools(sync: TicketSync) -> bool:
    context, ticket = sync.context, await sync.context.tickets.ticket(sync.key)
    if ticket is None or ticket.intake is None:
        return False
    line = await last_event(context, sync.repository, ticket.issue.number, "locked")
    if line is None:
        return False
    is_put_back = line.actor.login == await context.own_login()
    return is_put_back or intake_rules.is_tooling(line.actor.actor, sync.policy)

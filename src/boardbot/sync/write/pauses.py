"""Bringing waiting tickets' status comments up to date after a pause begins or ends."""

from datetime import datetime, timedelta

from boardbot.jobs.job_types import Job
from boardbot.store import last_synced, pauses, repositories, waiting
from boardbot.store.database import Tx
from boardbot.sync.context import Context
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import view
from boardbot.tickets.model.ticket import Ticket

# However long the queue, this takes at most an eighth of the hour's budget for content.
AT_ONCE = 30
EVERY = timedelta(minutes=30)


async def show_pauses(context: Context, key: str) -> datetime | None:
    """Request syncs of the first tickets that are out of date, and return when to go on."""
    outdated = await context.database.read(_outdated)

    def request(tx: Tx) -> None:
        for ticket_id in outdated[:AT_ONCE]:
            context.queue.request(tx, Job.SYNC, ticket_id)

    await context.database.write(request)
    return context.clock() + EVERY if outdated[AT_ONCE:] else None


def _outdated(tx: Tx) -> list[str]:
    in_force, active = pauses.load(tx), {each.id for each in repositories.active(tx)}
    return [
        ticket_id
        for ticket_id, repository_id, works_in in waiting.in_order(tx)
        if repository_id in active
        and last_synced.get(tx, ticket_id).pause != in_force.covering(repository_id, works_in)
    ]


async def note_shown(sync: TicketSync, ticket: Ticket) -> None:
    """Record the pause that the ticket's comments were just written with."""
    shown = sync.site.pause if view.wants_slot(ticket, sync.policy) else None
    if shown == sync.synced.pause:
        return
    sync.synced.pause = shown
    await sync.save()
    # If it changed during this pass, `show_pauses` may have taken the ticket for up to date.
    if (await sync.context.database.read(pauses.load)).of(ticket) != sync.site.pause:
        sync.run_again_in(timedelta())

"""Telling the epic or loop that follows a ticket that the ticket has changed."""

from boardbot.jobs.job_types import Job
from boardbot.store import epics
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import events as e
from boardbot.tickets.model.ticket import Ticket, make_ticket_id


async def notify_parents(sync: TicketSync, ticket: Ticket) -> None:
    context, repository_id = sync.context, sync.repository.id
    watched = await context.database.read(lambda tx: epics.watched(tx, repository_id))
    for epic_id, parts in watched.items():
        if ticket.issue.number in parts:
            await context.tickets.request(Job.WATCH_EPIC, epic_id)
    if ticket.epic and not ticket.stage.ended and (ticket.epic.start or ticket.id not in watched):
        await context.tickets.request(Job.WATCH_EPIC, ticket.id)
    await notify_loop(sync, ticket)


async def notify_loop(sync: TicketSync, ticket: Ticket) -> None:
    if ticket.family.from_loop:
        moved = e.ChangeMoved(at=sync.now, number=ticket.issue.number, ended=ticket.stage.ended)
        await sync.context.tickets.apply(
            make_ticket_id(sync.repository.id, ticket.family.from_loop), moved
        )

"""Handing free slots to the tickets that have waited longest. One such job runs at a time."""

from datetime import datetime
from functools import partial

from boardbot.github import GitHubError, RetryLater
from boardbot.jobs.job_types import Job
from boardbot.store import inbox, last_synced, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.poll.refresh import watch_blockers
from boardbot.sync.read.issues import read_issue
from boardbot.tickets.events import Assigned, Claimed
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage

_RETRY_SECONDS = 300


async def dispatch(context: Context, key: str) -> datetime | None:
    ticket_service = context.tickets
    full: set[int] = set()
    passed_over: set[str] = set()
    waits: list[float] = []
    while True:
        running = await ticket_service.database.read(tickets.running_by_repository)
        if sum(running.values()) >= context.settings.max_concurrent_runs:
            break
        ticket = await ticket_service.database.read(
            lambda tx: tickets.next_ready(tx, full, passed_over)
        )
        if ticket is None:
            break
        passed_over.add(ticket.id)
        repository = await ticket_service.repository(ticket.issue.repository_id)
        cap = repository.policy.max_concurrent_runs
        if cap and running.get(repository.id, 0) >= cap:
            full.add(repository.id)
            continue
        try:
            await context.require_caught_up()
            if ticket.stage is Stage.RUNNING or await _is_claimable(context, repository, ticket):
                await _claim(context, repository, ticket)
            else:
                waits.append(context.settings.reconcile_seconds)
        except RetryLater as later:
            full.add(repository.id)
            waits.append(later.seconds)
        except GitHubError as error:
            context.warn_once(f"cannot claim {repository.full_name}#{ticket.issue.number}", error)
            waits.append(_RETRY_SECONDS)
    return context.after(min(waits)) if waits else None


async def _is_claimable(context: Context, repository: Repository, ticket: Ticket) -> bool:
    """Nobody has said "now" about a queued ticket, so look at how it stands now."""
    known = await context.database.read(lambda tx: last_synced.get(tx, ticket.id))
    issue = await read_issue(context, repository, ticket)
    if issue is None:
        return False
    if issue.state != "open" and known.state == "open":  # else it is we who have yet to reopen it
        await context.tickets.request(Job.RECONCILE, repository.id)  # to hear who closed it
        return False
    if issue.people_assigned != ticket.github.assignees:
        await context.tickets.apply(
            ticket.id, Assigned(at=issue.updated_at, assignees=issue.people_assigned)
        )
    if issue.may_be_blocked:
        await watch_blockers(context, ticket.id)
    return True


async def _claim(context: Context, repository: Repository, ticket: Ticket) -> None:
    ticket_service = context.tickets
    agent = context.agent_for(ticket.fields.agent or repository.policy.agent)
    claim = Claimed(
        at=ticket_service.clock(),
        spent_today=await ticket_service.spent_today(),
        agent_paused_until=await ticket_service.agent_paused_until(agent) if agent else None,
    )
    await ticket_service.database.write(partial(_claim_unless_overtaken, context, ticket.id, claim))


def _claim_unless_overtaken(context: Context, key: str, claim: Claimed, tx: Tx) -> None:
    if inbox.next_for(tx, key) is None:
        context.tickets.apply_in(tx, key, claim)

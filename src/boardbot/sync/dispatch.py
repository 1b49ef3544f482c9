"""Handing free slots to questions and tickets, in order. One such job runs at a time."""

from datetime import datetime
from functools import partial

from boardbot.github import GitHubError, RetryLater
from boardbot.jobs.job_types import Job
from boardbot.store import agent_pauses, inbox, last_synced, pauses, spend, tickets, waiting
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.poll.refresh import watch_blockers
from boardbot.sync.read.issues import read_issue
from boardbot.sync.read.queue import Choice, QueueReader
from boardbot.tickets import view
from boardbot.tickets.events import Assigned, Claimed, InquiryClaimed
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage

_RETRY_SECONDS = 300


async def dispatch(context: Context, key: str) -> datetime | None:
    queue = QueueReader(context)
    waits: list[float] = []
    try:
        while choice := await queue.next():
            if wait := await _serve(context, queue, choice):
                waits.append(wait)
    except RetryLater as later:
        waits.append(later.seconds)
    return context.after(min(waits)) if waits else None


async def _serve(context: Context, queue: QueueReader, choice: Choice) -> float | None:
    """Give the ticket or its question a slot, or return the seconds until it is tried again."""
    ticket = await context.tickets.ticket(choice.ticket_id)
    assert ticket, "a ticket is never deleted"
    repository = await context.tickets.repository(ticket.issue.repository_id)
    if not choice.is_question:
        queue.passed_over.add(ticket.id)
    try:
        # A run that began with no token would spend its time limit waiting for one.
        await context.github.git_token(repository.installation_id)
        if choice.is_question:
            await context.database.write(partial(_claim_for_question, context, repository, ticket))
            return None
        if ticket.stage is Stage.QUEUED and not await _is_claimable(context, repository, ticket):
            return context.settings.reconcile_seconds
        await _claim(context, repository, ticket, choice.shared_board)
    except RetryLater as later:
        queue.out_of_reach.add(repository.id)
        return later.seconds
    except GitHubError as error:
        context.warn_once(f"cannot claim {repository.full_name}#{ticket.issue.number}", error)
        if choice.is_question:  # or it would be chosen again at once
            queue.out_of_reach.add(repository.id)
        return _RETRY_SECONDS
    return None


async def _is_claimable(context: Context, repository: Repository, ticket: Ticket) -> bool:
    """Read a queued ticket's issue again: it may have been closed, assigned or blocked since."""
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


async def _claim(
    context: Context, repository: Repository, ticket: Ticket, shared_board: str | None
) -> None:
    agent = view.next_agent(ticket, repository.policy)
    claim = await context.database.read(partial(_read_claim, context, Claimed, agent))

    def claim_unless_held(tx: Tx) -> None:
        if not inbox.is_pending(tx, ticket.id) and not _is_paused(tx, ticket.id):
            context.tickets.apply_in(tx, ticket.id, claim)
            if shared_board:
                waiting.note_served(tx, shared_board)

    await context.database.write(claim_unless_held)


def _claim_for_question(context: Context, repository: Repository, ticket: Ticket, tx: Tx) -> None:
    agent = ticket.fields.agent or repository.policy.agent
    if not _is_paused(tx, ticket.id):
        context.tickets.apply_in(tx, ticket.id, _read_claim(context, InquiryClaimed, agent, tx))


def _is_paused(tx: Tx, ticket_id: str) -> bool:
    """Asked in the claim's own write, since another process may pause after the choice."""
    in_force = pauses.load(tx)
    ticket = tickets.get(tx, ticket_id) if in_force.entries else None
    return bool(ticket and in_force.of(ticket))


def _read_claim(context: Context, kind: type[Claimed], name: str | None, tx: Tx) -> Claimed:
    agent, now = context.agent_for(name), context.clock()
    paused_until = agent_pauses.paused_until(tx, agent, now) if agent else None
    return kind(
        at=now, spent_today=spend.on_day(tx, now), agent=agent, agent_paused_until=paused_until
    )

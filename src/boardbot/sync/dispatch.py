"""Handing free slots to questions, then to the tickets that have waited longest.

One such job runs at a time.
"""

from datetime import datetime
from functools import partial

from boardbot.github import GitHubError, RetryLater
from boardbot.jobs.job_types import Job
from boardbot.store import agent_pauses, inbox, last_synced, spend, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.poll.refresh import watch_blockers
from boardbot.sync.read.issues import read_issue
from boardbot.tickets import view
from boardbot.tickets.events import Assigned, Claimed, InquiryClaimed
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage

_RETRY_SECONDS = 300


async def dispatch(context: Context, key: str) -> datetime | None:
    full: set[int] = set()
    passed_over: set[str] = set()
    waits: list[float] = []
    while True:
        running = await context.database.read(tickets.running_by_repository)
        if sum(running.values()) >= context.settings.max_concurrent_runs:
            break
        ticket, is_asked = await context.database.read(partial(_next, full, passed_over))
        if ticket is None:
            break
        repository = await context.tickets.repository(ticket.issue.repository_id)
        cap = repository.policy.max_concurrent_runs
        if cap and running.get(repository.id, 0) >= cap:
            full.add(repository.id)
            continue
        if is_asked:
            await context.database.write(partial(_claim_for_question, context, repository, ticket))
            continue
        passed_over.add(ticket.id)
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


def _next(full: set[int], passed_over: set[str], tx: Tx) -> tuple[Ticket | None, bool]:
    """The ticket to serve next, and whether that is for a question, which someone waits for."""
    if asked := tickets.next_asked(tx, full):
        return asked, True
    return tickets.next_ready(tx, full, passed_over), False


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


async def _claim(context: Context, repository: Repository, ticket: Ticket) -> None:
    agent = view.next_agent(ticket, repository.policy)
    claim = await context.database.read(partial(_read_claim, context, Claimed, agent))
    await context.database.write(partial(_claim_unless_events_wait, context, ticket.id, claim))


def _claim_for_question(context: Context, repository: Repository, ticket: Ticket, tx: Tx) -> None:
    agent = ticket.fields.agent or repository.policy.agent
    context.tickets.apply_in(tx, ticket.id, _read_claim(context, InquiryClaimed, agent, tx))


def _read_claim(context: Context, kind: type[Claimed], name: str | None, tx: Tx) -> Claimed:
    agent, now = context.agent_for(name), context.clock()
    paused_until = agent_pauses.paused_until(tx, agent, now) if agent else None
    return kind(at=now, spent_today=spend.on_day(tx, now), agent_paused_until=paused_until)


def _claim_unless_events_wait(context: Context, ticket_id: str, claim: Claimed, tx: Tx) -> None:
    if inbox.next_for(tx, ticket_id) is None:
        context.tickets.apply_in(tx, ticket_id, claim)

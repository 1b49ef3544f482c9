"""Reading a ticket's issue, its history, its pull request and its reviews."""

from typing import Literal

from boardbot.github import RequestRejected, models
from boardbot.store import repositories
from boardbot.store.inbox import IncomingEvent
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets import events as e
from boardbot.tickets.model.ticket import Ticket
from boardbot.webhooks import incoming


async def read_issue(
    context: Context, repository: Repository, ticket: Ticket
) -> models.Issue | None:
    """The ticket's issue. If it was deleted or transferred, apply `Gone` and return None."""
    api = context.api(repository)
    try:
        found = await api.issues.get(ticket.issue.number)
    except RequestRejected as rejection:
        if not rejection.missing:
            raise
        await api.get()  # raises if the whole repository is out of reach
        how: Literal["deleted", "transferred"] = (
            "deleted" if rejection.status == 410 else "transferred"
        )
        gone = e.Gone(at=context.clock(), how=how)
    else:
        if found.node_id == ticket.issue.node_id or found.id == ticket.issue.id:
            return found
        gone = e.Gone(at=context.clock(), how="transferred")
    await context.tickets.apply(ticket.id, gone)
    return None


async def read_pull(context: Context, ticket: Ticket) -> models.PullRequest:
    assert ticket.code.pull
    repository = await context.tickets.repository(ticket.code.pull.repository_id)
    return await context.api(repository).pulls.get(ticket.code.pull.number, f"{ticket.id}:pull")


async def reviews_of(context: Context, ticket: Ticket) -> list[IncomingEvent]:
    assert ticket.code.pull
    repository = await context.tickets.repository(ticket.code.pull.repository_id)
    policy = await context.database.read(lambda tx: repositories.policy_for(tx, ticket.id))
    number = ticket.code.pull.number
    seen = [
        incoming.reviewed(ticket.id, number, review, policy, polled=True)
        async for review in context.api(repository).reviews.on_pull(number)
    ]
    return [s for s in seen if s and s.event.at >= repository.since]


async def last_event(
    context: Context, repository: Repository, number: int, name: str
) -> models.IssueEvent | None:
    """The latest event of this kind in an issue's history."""
    history = await context.api(repository).issues.events(number)
    return max(
        (event for event in history if event.event == name),
        key=lambda event: event.id,
        default=None,
    )

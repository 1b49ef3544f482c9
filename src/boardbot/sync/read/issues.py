"""Reading a ticket's issue and its history."""

from typing import Literal

from boardbot.github import RequestRejected, models
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.tickets import events as e
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rules.context import is_news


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
            await _note_surroundings(context, repository, ticket, found)
            return found
        gone = e.Gone(at=context.clock(), how="transferred")
    await context.tickets.apply(ticket.id, gone)
    return None


async def _note_surroundings(
    context: Context, repository: Repository, ticket: Ticket, issue: models.Issue
) -> None:
    """Keep the labels and the parent, so that a run need not read the issue again."""
    labels = tuple(label.name for label in issue.labels)
    read = e.IssueRead(at=context.clock(), labels=labels, parent_issue=issue.parent)
    # An issue that is being imported has no stored ticket yet.
    if is_news(read, ticket, repository.policy) and await context.tickets.ticket(ticket.id):
        await context.tickets.apply(ticket.id, read)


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

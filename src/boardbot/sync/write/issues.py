"""Creating the issues that an agent asks for: subtasks and new tickets."""

from functools import partial

from boardbot.github import RequestRejected
from boardbot.messages.pull_body import changes_text, issue_text
from boardbot.sync.write.ticket_sync import TicketSync
from boardbot.tickets import notices
from boardbot.tickets.effects import CreateIssue
from boardbot.tickets.events import ChangeMoved, Event, SubtaskOpened
from boardbot.tickets.model.ticket import Ticket, make_ticket_id
from boardbot.webhooks import incoming


async def create_issues(sync: TicketSync, ticket: Ticket) -> None:
    for seq, effect in list(sync.effects.items()):
        if isinstance(effect, CreateIssue):
            events = () if ticket.review.rejection else await _create(sync, ticket, effect)
            await sync.save(seq, events=events)


async def _create(
    sync: TicketSync, parent: Ticket, effect: CreateIssue
) -> tuple[tuple[str, Event], ...]:
    repository, number = sync.repository, parent.issue.number
    name = f"issue-{parent.id}-{effect.key}"
    text = issue_text(effect.request, number, effect.as_subtask)
    if effect.changes:
        text = changes_text(effect.request, number, sync.now)
    parent_id = parent.issue.id if effect.as_subtask else None
    create = partial(sync.api.issues.create, text.title, sync.marked(name, text.body), parent_id)
    try:
        issue = await sync.create_once(name, create, sync.api.issues.updated_since)
    except RequestRejected as rejection:
        await sync.tell(notices.CouldNotCreate(title=effect.request.title, cause=str(rejection)))
        return ()
    opened = incoming.opened_event(
        repository.id,
        issue,
        origin="agent",
        parent=number if effect.as_subtask else None,
        depth=parent.family.depth + 1,
        changes=effect.changes,
        from_loop=number if effect.changes else None,
        started_by=parent.review.started_by,
        fields=parent.fields,
    )
    events: list[tuple[str, Event]] = [(make_ticket_id(repository.id, issue.number), opened)]
    if effect.as_subtask:
        events.append((parent.id, SubtaskOpened(at=sync.now, key=effect.key, number=issue.number)))
    if effect.changes:
        events.append((parent.id, ChangeMoved(at=sync.now, key=effect.key, number=issue.number)))
    return tuple(events)

"""Issues that an agent asks for: subtasks and new tickets."""

from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial

from boardbot.checkpoints.pulls import changes_text, issue_text
from boardbot.github import Refused
from boardbot.sync.scene import Json, Scene
from boardbot.tickets.effects import CreateIssue
from boardbot.tickets.events import ChangeMoved, Event, SubtaskOpened
from boardbot.tickets.model import Ticket, ticket_id
from boardbot.tickets.notices import Notice
from boardbot.webhooks import payloads, sightings


async def create_issues(scene: Scene, ticket: Ticket) -> None:
    for seq, effect in list(scene.effects.items()):
        if isinstance(effect, CreateIssue):
            events = () if ticket.rejection else await _create(scene, ticket, effect)
            await scene.save(seq, events=events)


async def _create(
    scene: Scene, parent: Ticket, effect: CreateIssue
) -> tuple[tuple[str, Event], ...]:
    repository, number = scene.repository, parent.issue.number
    name = f"issue-{parent.id}-{effect.key}"
    text = issue_text(effect.request, number, effect.as_subtask)
    if effect.changes:
        text = changes_text(effect.request, number, scene.now)
    request: Json = {"title": text.title, "body": scene.marked(name, text.body)}
    if effect.as_subtask:
        request["parent_issue_id"] = parent.issue.id
    create = partial(scene.client.post, f"{repository.path}/issues", request)
    try:
        made = await scene.create_once(name, create, partial(recent_issues, scene))
    except Refused as refusal:
        await scene.tell(Notice.COULD_NOT_CREATE, title=effect.request.title, cause=str(refusal))
        return ()
    issue = payloads.Issue.model_validate(made)
    opened = sightings.opened_event(
        repository.id,
        issue,
        origin="agent",
        parent=number if effect.as_subtask else None,
        depth=parent.depth + 1,
        changes=effect.changes,
        from_loop=number if effect.changes else None,
        fields=parent.fields,
    )
    events: list[tuple[str, Event]] = [(ticket_id(repository.id, issue.number), opened)]
    if effect.as_subtask:
        events.append((parent.id, SubtaskOpened(at=scene.now, key=effect.key, number=issue.number)))
    if effect.changes:
        events.append((parent.id, ChangeMoved(at=scene.now, key=effect.key, number=issue.number)))
    return tuple(events)


def recent_issues(scene: Scene, since: datetime) -> AsyncIterator[Json]:
    path = f"{scene.repository.path}/issues"
    return scene.client.pages(path, state="all", since=since.replace(microsecond=0))

"""Reading an epic's sub-issues and their blockers, and starting those that are due."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from boardbot.github import RequestRejected, models
from boardbot.store import epics, tickets
from boardbot.store.database import Tx
from boardbot.store.inbox import IncomingEvent
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.access import with_access
from boardbot.sync.read.issues import last_event
from boardbot.tickets import events as e
from boardbot.tickets.access import Actor, may_move
from boardbot.tickets.model.ticket import Ticket, make_ticket_id, repository_of
from boardbot.tickets.model.ticket_types import Start, SubIssue
from boardbot.tickets.rules.types.epics import joins_at, starts

_MAX_BEYOND = 50  # issues outside an epic whose blockers are read
_SUB_ISSUES, _BLOCKERS = "sub_issues", "dependencies/blocked_by"  # part of stored cache keys


async def watch_epic(context: Context, ticket_id: str) -> datetime | None:
    ticket = await context.tickets.ticket(ticket_id)
    if ticket is None or ticket.epic is None or ticket.github.gone or ticket.stage.ended:
        await context.database.write(
            lambda tx: epics.forget(tx, repository_of(ticket_id), ticket_id)
        )
        return None
    repository = await context.tickets.repository(ticket.issue.repository_id)
    listed = await _related(context, repository, ticket.issue.number, _SUB_ISSUES)
    links = _Dependencies(context, repository)
    parts = [await _sub_issue(links, ticket, issue) for issue in listed]
    beyond = await links.beyond({ticket.issue.number, *(p.number for p in parts if p.number)})
    return await context.database.write(partial(_save, context, ticket, parts, beyond))


def _save(
    context: Context,
    ticket: Ticket,
    parts: list[SubIssue],
    beyond: dict[int, tuple[int, ...]],
    tx: Tx,
) -> datetime | None:
    repository_id, now = ticket.issue.repository_id, context.clock()
    current = tickets.get(tx, ticket.id)
    if not (ticket.epic and current and current.epic):
        return None
    if current.epic.start != ticket.epic.start:
        return now  # it was started or parked meanwhile, so these may not be the parts meant
    epics.watch(tx, repository_id, ticket.id, [part.number for part in parts if part.number])
    starting = starts(current.epic, parts, now)
    for number, start in starting.items():
        released = e.Released(at=start.at, by=Actor(login=start.by))
        ticket_id = make_ticket_id(repository_id, number)
        context.tickets.add_to_inbox(
            tx, [IncomingEvent(ticket_id, released, f"released:{start.at}")]
        )
    parts = [p.model_copy(update={"added": None}) if p.number in starting else p for p in parts]
    seen = e.SubIssuesSeen(at=now, parts=tuple(parts), passed_on=current.epic.start, beyond=beyond)
    context.tickets.apply_in(tx, ticket.id, seen)
    return min((due for due in map(joins_at, parts) if due and due > now), default=None)


@dataclass
class _Dependencies:
    """The "blocked by" links between a repository's open issues, as far as they were followed."""

    context: Context
    repository: Repository
    met: dict[int, models.Issue] = field(default_factory=dict)

    async def blockers(self, issue: models.Issue) -> tuple[int, ...]:
        if issue.state != "open" or not issue.may_be_blocked:
            return ()
        blockers = await _related(self.context, self.repository, issue.number, _BLOCKERS)
        found = {
            blocker.number: blocker
            for blocker in blockers
            if blocker.state == "open" and blocker.is_in(self.repository.full_name)
        }
        self.met |= found
        return tuple(found)

    async def beyond(self, known: set[int]) -> dict[int, tuple[int, ...]]:
        """The blockers of issues outside the epic, since a cycle can lead out of it and back."""
        found: dict[int, tuple[int, ...]] = {}
        while len(found) < _MAX_BEYOND and (unread := self.met.keys() - known - found.keys()):
            found[min(unread)] = await self.blockers(self.met[min(unread)])
        return found


async def _sub_issue(links: _Dependencies, epic: Ticket, issue: models.Issue) -> SubIssue:
    context, repository, number = links.context, links.repository, issue.number
    ended = issue.state != "open"
    completed = issue.is_completed
    if not issue.is_in(repository.full_name):
        return SubIssue(number=None, ended=ended, completed=completed)
    ticket = await context.tickets.ticket(make_ticket_id(repository.id, number))
    added = None
    if epic.epic and epic.epic.started and not epic.epic.start and not ended:
        known = next((part for part in epic.epic.parts if part.number == number), None)
        added = known.added if known else await _who_added(context, repository, number)
    return SubIssue(
        number=number,
        ended=ended,
        completed=completed,
        stage=ticket.stage if ticket else None,
        blocked_by=await links.blockers(issue),
        added=added,
    )


async def _who_added(context: Context, repository: Repository, number: int) -> Start | None:
    """Who added the sub-issue. None if that is unknown, or they may not start work."""
    event = await last_event(context, repository, number, "parent_issue_added")
    if event and may_move(await with_access(context, repository, event.actor.actor)):
        return Start(by=event.actor.login, at=event.created_at)
    return None


async def _related(
    context: Context, repository: Repository, number: int, relation: str
) -> list[models.Issue]:
    issues, ticket_id = context.api(repository).issues, make_ticket_id(repository.id, number)
    read = issues.sub_issues if relation == _SUB_ISSUES else issues.blockers
    try:
        return [issue async for issue in read(number, f"{ticket_id}:{relation}")]
    except RequestRejected as rejection:
        if not rejection.missing:
            raise
        context.warn_once(f"cannot read an issue's {relation}", rejection)  # as on older servers
        return []

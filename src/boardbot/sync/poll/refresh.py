"""Looking at one thing on GitHub now: a ticket's issue, its blockers, its PR or its card."""

from datetime import datetime

from boardbot.github import RequestRejected
from boardbot.store import last_synced
from boardbot.store.inbox import IncomingEvent
from boardbot.sync.context import Context
from boardbot.sync.read.boards import board_of
from boardbot.sync.read.checks import read_checks
from boardbot.sync.read.issues import read_pull
from boardbot.tickets import events as e
from boardbot.tickets.access import Actor
from boardbot.webhooks import incoming

_MERGEABILITY_SECONDS = 20


async def watch_blockers(context: Context, key: str) -> None:
    ticket = await context.tickets.ticket(key)
    if ticket is None or ticket.github.gone:
        return
    repository = await context.tickets.repository(ticket.issue.repository_id)
    blockers = context.api(repository).issues.blockers(ticket.issue.number, f"{key}:blockers")
    try:
        still_open = tuple([issue.html_url async for issue in blockers if issue.state == "open"])
    except RequestRejected as refusal:  # older servers have no dependencies
        context.warn_once("cannot read what blocks an issue", refusal)
        still_open = ()
    await context.tickets.apply(key, e.Blockers(at=context.clock(), open_issues=still_open))


async def watch_pull(context: Context, key: str) -> datetime | None:
    ticket_service, ticket = context.tickets, await context.tickets.ticket(key)
    if ticket is None or ticket.github.gone or ticket.code.pull is None or ticket.merged:
        return None
    repository = await ticket_service.repository(ticket.code.pull.repository_id)
    pull = await read_pull(context, ticket)
    if pull.status != ticket.code.pull.state:
        # Through the inbox, so that it takes its turn among people's comments and reviews.
        seen = IncomingEvent(key, incoming.pull_changed(repository.id, pull), polled=True)
        await ticket_service.database.write(lambda tx: ticket_service.receive(tx, [seen]))
    if (
        pull.status != "open"
        or ticket.code.work is None
        or pull.head.sha != ticket.code.work.commit
    ):
        return None
    if pull.mergeable is False:
        await ticket_service.apply(
            key, e.ConflictFound(at=ticket_service.clock(), commit=pull.head.sha)
        )
    await ticket_service.apply(key, await read_checks(context, repository, ticket))
    # GitHub works mergeability out on being asked, so the first answer is often "unknown".
    just_asked = (await ticket_service.records.read(f"cache:{key}:asked")).get("unknown", False)
    if just_asked != (unknown := pull.mergeable is None and not just_asked):
        await ticket_service.records.save(f"cache:{key}:asked", {"unknown": unknown})
    return context.after(_MERGEABILITY_SECONDS) if unknown else None


async def watch_card(context: Context, key: str) -> None:
    ticket_service, ticket = context.tickets, await context.tickets.ticket(key)
    card = (await ticket_service.database.read(lambda tx: last_synced.get(tx, key))).card
    if ticket is None or ticket.github.gone or card is None:
        return
    repository = await ticket_service.repository(ticket.issue.repository_id)
    where = await board_of(context, repository)
    if where is None or where.board.id != card.board_id:
        return
    since = max(card.since, repository.since).replace(microsecond=0)
    try:
        changes = await where.api.column_changes(where.board, ticket.issue.node_id, since)
    except RequestRejected as refusal:
        context.warn_once("cannot read who moved a card", refusal)
        return
    own_login, seen = await context.own_login(), []
    for change in changes:
        by = Actor(login=change.actor or "ghost", is_bot=change.actor_is_bot)
        if change.automated:
            by = Actor(login="github-project-automation[bot]", is_bot=True)
        if by.login != own_login:
            seen.append(incoming.dragged(key, by, change.at, change.column or None, change.id))
    await ticket_service.database.write(lambda tx: ticket_service.receive(tx, seen))

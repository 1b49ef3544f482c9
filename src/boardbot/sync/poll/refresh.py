"""Jobs that read one ticket's blockers, pull request or card, and report what changed."""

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


async def watch_blockers(context: Context, ticket_id: str) -> None:
    ticket = await context.tickets.ticket(ticket_id)
    if ticket is None or ticket.github.gone:
        return
    repository = await context.tickets.repository(ticket.issue.repository_id)
    blockers = context.api(repository).issues.blockers(ticket.issue.number, f"{ticket_id}:blockers")
    try:
        still_open = tuple([issue.html_url async for issue in blockers if issue.state == "open"])
    except RequestRejected as rejection:  # older servers have no dependencies
        context.warn_once("cannot read what blocks an issue", rejection)
        still_open = ()
    await context.tickets.apply(ticket_id, e.Blockers(at=context.clock(), open_issues=still_open))


async def watch_pull(context: Context, ticket_id: str) -> datetime | None:
    ticket = await context.tickets.ticket(ticket_id)
    if ticket is None or ticket.github.gone or ticket.code.pull is None or ticket.merged:
        return None
    repository = await context.tickets.repository(ticket.code.pull.repository_id)
    pull = await read_pull(context, ticket)
    if pull.status != ticket.code.pull.state:
        # Through the inbox, so that it takes its turn among people's comments and reviews.
        seen = IncomingEvent(ticket_id, incoming.pull_changed(repository.id, pull), polled=True)
        await context.database.write(lambda tx: context.tickets.add_to_inbox(tx, [seen]))
    if (
        pull.status != "open"
        or ticket.code.work is None
        or pull.head.sha != ticket.code.work.commit
    ):
        return None
    if pull.mergeable is False:
        await context.tickets.apply(
            ticket_id, e.ConflictFound(at=context.clock(), commit=pull.head.sha)
        )
    await context.tickets.apply(ticket_id, await read_checks(context, repository, ticket))
    # GitHub works mergeability out on being asked, so the first answer is often "unknown".
    just_asked = (await context.records.read(f"cache:{ticket_id}:asked")).get("unknown", False)
    if just_asked != (unknown := pull.mergeable is None and not just_asked):
        await context.records.save(f"cache:{ticket_id}:asked", {"unknown": unknown})
    return context.after(_MERGEABILITY_SECONDS) if unknown else None


async def watch_card(context: Context, ticket_id: str) -> None:
    ticket = await context.tickets.ticket(ticket_id)
    card = (await context.database.read(lambda tx: last_synced.get(tx, ticket_id))).card
    if ticket is None or ticket.github.gone or card is None:
        return
    repository = await context.tickets.repository(ticket.issue.repository_id)
    opened = await board_of(context, repository)
    if opened is None or opened.board.id != card.board_id:
        return
    since = max(card.since, repository.since).replace(microsecond=0)
    try:
        changes = await opened.api.column_changes(opened.board, ticket.issue.node_id, since)
    except RequestRejected as rejection:
        context.warn_once("cannot read who moved a card", rejection)
        return
    own_login, seen = await context.own_login(), []
    for change in changes:
        by = Actor(login=change.actor or "ghost", is_bot=change.actor_is_bot)
        if change.automated:
            by = Actor(login="github-project-automation[bot]", is_bot=True)
        if by.login != own_login:
            seen.append(
                incoming.dragged(ticket_id, by, change.at, change.column or None, change.id)
            )
    await context.database.write(lambda tx: context.tickets.add_to_inbox(tx, seen))

"""Reading what `read_issue` asks for."""

from functools import partial

from boardbot.agents.mcp.issues import IssuePage, IssueUnavailable
from boardbot.agents.mcp.tools import ReadIssue
from boardbot.github import GitHubError, RequestRejected
from boardbot.github.references import Reference
from boardbot.store import history
from boardbot.sync.context import Context
from boardbot.sync.read.excerpts import MAX_COMMENTS
from boardbot.sync.read.surroundings import TicketSurroundings
from boardbot.tickets.model.context import Obstacle
from boardbot.tickets.model.ticket import Ticket

PAGE_COMMENTS = 25
_UNAVAILABLE = f"That cannot be read: {Obstacle.UNAVAILABLE.words}."


async def read_page(context: Context, ticket: Ticket, call: ReadIssue) -> IssuePage:
    ticket = await context.database.read(partial(history.whole, ticket=ticket))
    surroundings = await TicketSurroundings.of(context, ticket)
    named = surroundings.reader.typed(f"#{call.issue}" if call.issue.isdigit() else call.issue)
    if len(named) != 1:
        raise IssueUnavailable("Name one issue, as 12, owner/name#12 or its address on GitHub.")
    try:
        return await _page(surroundings, named[0], call.page)
    except RequestRejected:
        raise IssueUnavailable(_UNAVAILABLE) from None
    except GitHubError:
        raise IssueUnavailable(
            "GitHub cannot answer now. Go on without it, or try later."
        ) from None


async def _page(surroundings: TicketSurroundings, reference: Reference, number: int) -> IssuePage:
    reader = surroundings.reader
    await surroundings.read_links()
    is_linked = surroundings.is_linked(reference)
    if not (found := await reader.find(reference, is_linked=is_linked, comments=MAX_COMMENTS)):
        raise IssueUnavailable(_UNAVAILABLE)
    issue, writing = found
    pages = -(-len(issue.comments) // PAGE_COMMENTS) or 1
    if number > pages:
        raise IssueUnavailable(f"There is no page {number}: the last is {pages}.")
    first = await surroundings.linked(reference, issue, writing) if number == 1 else None
    comments = issue.comments[(number - 1) * PAGE_COMMENTS :][:PAGE_COMMENTS]
    kept, left_out = await reader.comments(reference, comments)
    return IssuePage(
        [*filter(None, [first]), *(excerpt for _, excerpt in kept)],
        number,
        pages,
        withheld=Obstacle.OUTSIDER if number == 1 and not first else None,
        left_out=len(left_out),
        unread=0 if reference.kind else issue.comment_count - len(issue.comments),
    )

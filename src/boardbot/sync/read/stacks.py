"""Where work belongs when it was stacked on another ticket's branch, and that has since merged."""

from boardbot.github import RequestRejected
from boardbot.sync.context import Context
from boardbot.tickets.model.ticket import Ticket

_TICKET_BRANCHES = "boardbot/"  # a team's own branch, such as `develop`, lives on after a merge
_MAX_DEPTH = 20


async def live_base(context: Context, ticket: Ticket, base: str) -> str:
    """`base`, or if that is a ticket's finished branch, the branch that it went into."""
    for _ in range(_MAX_DEPTH):
        if not base.startswith(_TICKET_BRANCHES):
            break
        if not (below := await _merged_into(context, ticket, base)):
            break
        base = below
    return base


async def _merged_into(context: Context, ticket: Ticket, branch: str) -> str | None:
    api = await context.work_api(ticket)
    owner = (await context.tickets.repository(ticket.work_repository_id)).owner
    newest = await anext(api.pulls.all_from(owner, branch), None)
    if newest is None or newest.status != "merged":
        return None
    try:
        has_moved = await api.contents.branch_head(branch) != newest.head.sha
    except RequestRejected as rejection:
        if not rejection.missing:
            raise
        has_moved = False
    return None if has_moved else newest.base.ref

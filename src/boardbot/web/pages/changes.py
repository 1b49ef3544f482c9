"""The change under review, in a section of its ticket's page or on a page of its own."""

import asyncio
from dataclasses import dataclass

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response

from boardbot.agents.git import diffs
from boardbot.agents.git.diffs import FileDiff
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Work
from boardbot.web.pages.context import PageContext, TicketRequest
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import Problem, whole_number

_BRIEF_WAIT_SECONDS = 1.5  # after that the ticket's page is sent, and fetches the diff itself
_WAIT_SECONDS = 10


@dataclass(frozen=True)
class Change:
    work: Work
    path: str  # of its own page
    checkpoint_path: str | None  # if the open checkpoint is about it
    is_pushed: bool
    github_url: str
    is_pending: bool
    files: list[FileDiff] | None
    may_have_more: bool  # than GitHub's API lists
    only: int | None  # the index of the one file that is shown


def _shown_to(viewer: TicketRequest) -> Work | None:
    """What an answer on the page would cover, which may not be where the branch stands."""
    ticket = viewer.ticket
    if not viewer.reads_work_repo:
        return None
    if ticket.checkpoint:
        return ticket.checkpoint.work
    return ticket.code.work if ticket.open_pull and not ticket.agent_running else None


def path_of(ticket: Ticket, work: Work) -> str:
    return f"/tickets/{ticket.id}/changes/{_name(work)}"


def name_shown(viewer: TicketRequest) -> str:
    """Which change the ticket's page shows, so that it can tell when there is another."""
    work = _shown_to(viewer)
    return _name(work) if work else ""


async def section(context: PageContext, viewer: TicketRequest) -> Markup:
    work = _shown_to(viewer)
    if work is None:
        return Markup()
    change = await _change(context, viewer, work, None, _BRIEF_WAIT_SECONDS)
    render = context.render.text
    return Markup(await asyncio.to_thread(render, "diff.html", change=change, limits=diffs))


async def show(context: PageContext, request: Request, session: Session) -> Response:
    viewer = await context.ticket_request(request, session)
    if not viewer.reads_work_repo:
        raise Problem(403, "Changes need read access", "You cannot read where the agent works.")
    ticket, number = viewer.ticket, whole_number(request.query_params, "file")
    shown = filter(None, [ticket.code.work, *(each.work for each in ticket.review.checkpoints)])
    work = next((each for each in shown if _name(each) == request.path_params["name"]), None)
    if work is None or number > len(work.files):
        raise Problem(404, "No such change", "The ticket’s page has the present one.")
    change = await _change(context, viewer, work, number - 1 if number else None, _WAIT_SECONDS)
    return await asyncio.to_thread(
        context.render.page,
        "changes.html",
        session=session,
        viewer=viewer,
        ticket=ticket,
        change=change,
        is_present=name_shown(viewer) == _name(work),
        limits=diffs,
    )


async def _change(
    context: PageContext, viewer: TicketRequest, work: Work, only: int | None, seconds: float
) -> Change:
    ticket, policy = viewer.ticket, viewer.repository.policy
    reading = context.diffs.of(ticket, policy, work, only)
    await asyncio.wait([reading], timeout=seconds)
    asked = [c for c in ticket.review.checkpoints if c.work and c.work.commit == work.commit]
    is_asked = ticket.checkpoint and ticket.checkpoint.work == work
    base = ticket.code.base or ticket.fields.base or viewer.work_repo.default_branch
    return Change(
        work=work,
        path=path_of(ticket, work),
        checkpoint_path=f"/tickets/{ticket.id}#checkpoint" if is_asked else None,
        is_pushed=not (asked and asked[-1].held),
        github_url=viewer.site.change_url(base, work.commit),
        is_pending=not reading.done(),
        files=reading.result() if reading.done() else None,
        may_have_more=not work.base_tree and len(work.files) == diffs.MAX_FILES,
        only=only,
    )


def _name(work: Work) -> str:
    """The same commit is another change on another base."""
    return f"{work.commit[:12]}-{work.base_tree[:8]}".rstrip("-")

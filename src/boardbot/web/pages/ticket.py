"""A ticket's page, and what keeps it up to date."""

import asyncio
import secrets
from hashlib import sha256
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from boardbot.checkpoints.choices import offers
from boardbot.messages import phrases
from boardbot.store.transcripts import Line
from boardbot.tickets import view
from boardbot.tickets.commands import Command
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rules import commands
from boardbot.tickets.rules.answers import asks
from boardbot.web.pages import transcript, wording
from boardbot.web.pages.context import PageContext, TicketRequest
from boardbot.web.pages.dry_run import commanded, refusal_of
from boardbot.web.pages.forms import MAX_TEXT
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import PRIVATE, Problem, whole_number

MAX_HISTORY = 20


async def show(context: PageContext, request: Request, session: Session) -> Response:
    viewer = await context.ticket_request(request, session)
    return await ticket_page(context, viewer, answer=request.query_params.get("answer", ""))


async def ticket_page(
    context: PageContext,
    viewer: TicketRequest,
    *,
    answer: str = "",
    problem: Problem | None = None,
    typed: str = "",
) -> Response:
    lines, is_cut = await _transcript(context, viewer, 0)
    return await asyncio.to_thread(
        context.render.page,
        "ticket.html",
        problem.status if problem else 200,
        **await asyncio.to_thread(_values, context, viewer),
        lines=lines,
        is_cut=is_cut,
        last_run=0,
        answer=answer,
        problem=problem,
        typed=typed,
    )


async def live(context: PageContext, request: Request, session: Session) -> Response:
    """Answer the page's poll: new transcript lines, and its sections if the ticket changed."""
    viewer, query = await context.ticket_request(request, session), request.query_params
    after, run = whole_number(query, "after"), whole_number(query, "run")
    lines, is_cut = await _transcript(context, viewer, after)
    update: dict[str, Any] = {"version": _version(viewer.ticket), "asks": _asks(viewer.ticket)}
    update["access"] = viewer.access
    if lines:
        html = context.render.text("lines.html", lines=lines, is_cut=is_cut, last_run=run)
        update |= {"lines": html, "after": lines[-1].seq, "run": lines[-1].run}
    if query.get("version") != update["version"]:
        values = await asyncio.to_thread(_values, context, viewer)
        update["parts"] = await asyncio.to_thread(context.render.text, "live.html", **values)
    return JSONResponse(update, headers=PRIVATE)


async def _transcript(
    context: PageContext, viewer: TicketRequest, after: int
) -> tuple[list[Line], bool]:
    if not viewer.writes:
        return [], False
    return await context.tickets.database.read(
        lambda tx: transcript.latest(tx, viewer.ticket.id, after)
    )


def _values(context: PageContext, viewer: TicketRequest) -> dict[str, Any]:
    ticket, policy, site = viewer.ticket, viewer.repository.policy, viewer.site
    checkpoint = ticket.checkpoint
    decided = [each for each in ticket.review.checkpoints if each.outcome][-MAX_HISTORY:]
    return {
        "session": viewer.session,
        "viewer": viewer,
        "ticket": ticket,
        "column": view.column(ticket, policy),
        "status": wording.status(ticket, policy, site),
        "buttons": _status_buttons(context, viewer),
        "checkpoint": checkpoint,
        "subject": checkpoint and wording.subject(checkpoint, ticket, policy, site),
        "offers": checkpoint and offers(checkpoint, ticket, policy),
        "inputs": [request for request in ticket.review.inputs if request.outcome is None],
        "answered": [request for request in ticket.review.inputs if request.outcome][-MAX_HISTORY:],
        "decided": [(each, wording.subject(each, ticket, policy, site)) for each in decided],
        "questions": _questions(ticket) if viewer.writes else [],
        "approvers": phrases.approvers(ticket, policy),
        "words": phrases,
        "commands": commands,
        "version": _version(ticket),
        "asks": _asks(ticket),
        "nonce": secrets.token_urlsafe(12),
        "max_text": MAX_TEXT,
    }


def _questions(ticket: Ticket) -> list[tuple[str, str, str | None]]:
    """Who asked the agent what, and the answer: None while it is awaited, empty if none came."""
    notes = [note for note in ticket.agent.notes if note.kind is NoteKind.INQUIRY]
    return [
        *((note.by, note.about, note.text) for note in notes[-MAX_HISTORY:]),
        *((each.by, each.text, None) for each in ticket.inquiries.unanswered),
    ]


def _status_buttons(context: PageContext, viewer: TicketRequest) -> dict[str, str]:
    """Labels by command, for those that answer no checkpoint and that the rules would accept."""
    ticket, labels = viewer.ticket, {}
    if ticket.open_pull:
        if ticket.review.sign_off:
            labels[commands.MERGE.name] = "Merge"
        labels[commands.UPDATE.name] = "Update the branch"
    if ticket.agent.run and viewer.writes:
        labels[commands.STOP.name] = "Stop the run"
    elif ticket.code.merge or ticket.wants_update:
        labels[commands.STOP.name] = f"Cancel the {'merge' if ticket.code.merge else 'update'}"
    now = context.tickets.clock()
    return {
        name: label
        for name, label in labels.items()
        if refusal_of(viewer, commanded(viewer, Command(name=name), now)) is None
    }


def _version(ticket: Ticket) -> str:
    return sha256(ticket.model_dump_json().encode()).hexdigest()[:16]


def _asks(ticket: Ticket) -> str:
    """The ids of the open checkpoint and input requests, so the page can tell they changed."""
    return " ".join(str(ask.id) for ask in asks(ticket) if ask.outcome is None)

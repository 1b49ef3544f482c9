"""A ticket's page, and what keeps it up to date."""

import asyncio
import secrets
from functools import partial
from hashlib import sha256
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from boardbot.checkpoints.choices import offers
from boardbot.messages import phrases
from boardbot.store.transcripts import Line
from boardbot.tickets import view
from boardbot.tickets.effects import Reply
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage, TicketType
from boardbot.tickets.rules import commands
from boardbot.tickets.rules.answers import asks
from boardbot.web.pages import actions, changes, forms, transcript, wording
from boardbot.web.pages.context import PageContext, TicketRequest
from boardbot.web.pages.dry_run import DryRun, dry_run, refusal_in
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import PRIVATE, Form, Problem, whole_number

MAX_HISTORY = 20


async def show(context: PageContext, request: Request, session: Session) -> Response:
    viewer = await context.ticket_request(request, session)
    query = request.query_params
    result = viewer.ticket.display.result_of(query.get("form", ""))
    reason = _in_words(refusal_in(result), viewer) if result else ""
    return await ticket_page(context, viewer, answer=query.get("answer", ""), reason=reason)


async def ticket_page(
    context: PageContext,
    viewer: TicketRequest,
    *,
    answer: str = "",
    reason: str = "",
    problem: Problem | None = None,
    sent: Form | None = None,
) -> Response:
    """The whole page. `sent` is a refused form, which is shown again as it was filled in."""
    sent, rules = sent or Form(), await dry_run(context, viewer)
    lines, is_cut = await _transcript(context, viewer, 0)
    return await asyncio.to_thread(
        context.render.page,
        "ticket.html",
        problem.status if problem else 200,
        **await asyncio.to_thread(_values, rules),
        settable=await asyncio.to_thread(actions.settable_fields, rules),
        changes=await changes.section(context, viewer),
        lines=lines,
        is_cut=is_cut,
        last_run=0,
        answer=answer,
        problem=problem,
        reason=reason,
        sent=sent,
        sent_name=forms.name_of(sent),
        errors=problem.errors if isinstance(problem, forms.Invalid) else {},
        is_shown_again=forms.is_still_asked(sent, viewer.ticket),
        typed=forms.typed_in(sent),
    )


async def live(context: PageContext, request: Request, session: Session) -> Response:
    """Answer the page's poll: new transcript lines, and its sections if the ticket changed."""
    viewer, query = await context.ticket_request(request, session), request.query_params
    after, run = whole_number(query, "after"), whole_number(query, "run")
    lines, is_cut = await _transcript(context, viewer, after)
    update: dict[str, Any] = {"version": _version(viewer), "asks": _asks(viewer.ticket)}
    update |= {"access": viewer.access, "change": changes.name_shown(viewer)}
    if lines:
        html = context.render.text("lines.html", lines=lines, is_cut=is_cut, last_run=run)
        update |= {"lines": html, "after": lines[-1].seq, "run": lines[-1].run}
    if query.get("version") != update["version"]:
        values = await asyncio.to_thread(_values, await dry_run(context, viewer))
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


def _values(rules: DryRun) -> dict[str, Any]:
    viewer = rules.viewer
    ticket, policy, site = viewer.ticket, viewer.repository.policy, viewer.site
    checkpoint = ticket.checkpoint
    decided = [each for each in ticket.review.checkpoints if each.outcome]
    subject = partial(
        wording.subject, ticket=ticket, policy=policy, site=site, shows_code=viewer.reads_work_repo
    )
    may_start = viewer.actor.can_write and ticket.stage is Stage.PARKED
    buttons, moves = actions.landing_buttons(rules), actions.move_buttons(rules)
    return {
        "session": viewer.session,
        "viewer": viewer,
        "ticket": ticket,
        "column": view.column(ticket, policy),
        "status": wording.status(ticket, policy, site, buttons | moves),
        "buttons": buttons,
        "moves": moves,
        "standing": forms.standing(ticket),
        "cannot_start": may_start and _in_words(rules.refusal_of(commands.START), viewer),
        "cannot_ask": viewer.writes and _in_words(rules.refusal_of(commands.ASK, "?"), viewer),
        "checkpoint": checkpoint,
        "subject": checkpoint and subject(checkpoint),
        "offers": checkpoint and offers(checkpoint, ticket, policy),
        "inputs": [request for request in ticket.review.inputs if request.outcome is None],
        "answered": [request for request in ticket.review.inputs if request.outcome][-MAX_HISTORY:],
        "decided": [(each, subject(each)) for each in decided[-MAX_HISTORY:]],
        "older_plans": [each for each in decided[:-MAX_HISTORY] if each.plan],
        "change_path": changes.path_of,
        "questions": conversation(ticket) if viewer.writes else [],
        "approvers": phrases.approvers(ticket, policy),
        "words": phrases,
        "commands": commands,
        "version": _version(viewer),
        "asks": _asks(ticket),
        "change": changes.name_shown(viewer),
        "nonce": secrets.token_urlsafe(12),
    }


def conversation(ticket: Ticket) -> list[tuple[str, str, str | None]]:
    """Who asked the agent what, and the answer: None while it is awaited, empty if none came."""
    asked: list[tuple[str, str, str | None]] = []
    is_chat = ticket.type is TicketType.CHAT
    if is_chat and ticket.request:
        asked.append((ticket.issue.author, ticket.request.title, None))
    for note in ticket.agent.notes:
        if note.kind is NoteKind.INQUIRY:
            asked.append((note.by, note.about, note.text))
        elif is_chat and note.kind is NoteKind.COMMENT:
            asked.append((note.by, note.text, None))
        elif is_chat and note.kind is NoteKind.AGENT:
            asked = [(by, text, note.text if said is None else said) for by, text, said in asked]
    waiting = [(each.by, each.text, None) for each in ticket.inquiries.unanswered]
    return [*asked[-MAX_HISTORY:], *waiting]


def _in_words(refusal: Reply | None, viewer: TicketRequest) -> str:
    policy = viewer.repository.policy
    return wording.refusal(refusal, viewer.ticket, policy, viewer.site) if refusal else ""


def _version(viewer: TicketRequest) -> str:
    shown = f"{viewer.ticket.model_dump_json()} {viewer.site.pause}"
    return sha256(shown.encode()).hexdigest()[:16]


def _asks(ticket: Ticket) -> str:
    """The ids of the open checkpoint and input requests, so the page can tell they changed."""
    return " ".join(str(ask.id) for ask in asks(ticket) if ask.outcome is None)

"""Answers sent from a ticket's page. Each goes through the inbox, like a typed command."""

import asyncio
import contextlib
from hashlib import sha256

from starlette.requests import Request
from starlette.responses import Response

from boardbot.github import GitHubError
from boardbot.messages.replies import reply
from boardbot.store import inbox
from boardbot.store.inbox import IncomingEvent
from boardbot.tickets import notices
from boardbot.tickets.events import Commanded
from boardbot.tickets.model.checkpoints import Verdict
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.rules import commands
from boardbot.tickets.rules.answers import asks
from boardbot.web.pages.context import GITHUB_IS_SILENT, PageContext, TicketRequest
from boardbot.web.pages.dry_run import commanded, refusal_of
from boardbot.web.pages.forms import NOT_TAKEN, command_in, typed_in
from boardbot.web.pages.ticket import ticket_page
from boardbot.web.rendering import Form, Problem, read_form, whole_number

_WAIT_SECONDS = 5
_OUT_OF_DATE = Problem(403, "This form is out of date", "Open the ticket again, and send it anew.")
_UNPROVEN = Problem(
    403,
    "This browser cannot answer",
    "Without HTTPS, answering here needs JavaScript. If that is on, sign out and in again.",
)


async def receive(context: PageContext, request: Request) -> Response:
    """Handle a submitted form. Every error page shows what was typed, so it is not lost."""
    form, session = await read_form(request), await context.sessions.of(request)
    typed = typed_in(form)
    if session is None:
        return context.ask_to_sign_in(request, typed)
    again = {"session": session, "typed": typed, "back": request.scope["path"]}
    if not session.vouches_for(form.get("csrf", "")):
        return context.render.problem(_OUT_OF_DATE, **again)
    if not session.is_proven_by(form.get("proof", "")):
        return context.render.problem(_UNPROVEN, **again)
    try:
        viewer = await context.ticket_request(request, session, afresh=True)
    except GitHubError:
        return context.render.problem(GITHUB_IS_SILENT, **again)
    except Problem as problem:
        return context.render.problem(problem, **again)
    try:
        outcome = await _submit(context, viewer, form)
    except Problem as problem:
        return await ticket_page(context, viewer, problem=problem, typed=typed)
    return context.render.redirect(f"/tickets/{viewer.ticket.id}?answer={outcome}")


async def _submit(context: PageContext, viewer: TicketRequest, form: Form) -> str:
    ticket_service, ticket, login = context.tickets, viewer.ticket, viewer.session.login
    shown = whole_number(form, "checkpoint")
    command = command_in(form, ticket, shown)
    event = commanded(viewer, command, ticket_service.clock(), shown)
    submission = repr((login, form.get("nonce"), shown, command.name, command.text))
    key = f"page:{sha256(submission.encode()).hexdigest()}"
    if not await ticket_service.database.read(lambda tx: inbox.has(tx, ticket.id, key)):
        _dry_run(viewer, event)
        await ticket_service.database.write(
            lambda tx: ticket_service.add_to_inbox(tx, [IncomingEvent(ticket.id, event, key)])
        )
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_WAIT_SECONDS):
            while (
                state := await ticket_service.database.read(
                    lambda tx: inbox.state_of(tx, ticket.id, key)
                )
            ) == "new":
                await ticket_service.changed(ticket.id, 0.1)
        return await _outcome(context, viewer, form, event) if state == "done" else "refused"
    return "queued"


def _dry_run(viewer: TicketRequest, event: Commanded) -> None:
    """Ask the rules first, so that a refusal shows here and costs no comment on the issue."""
    ticket, policy = viewer.ticket, viewer.repository.policy
    if refusal := refusal_of(viewer, event):
        status = 403 if refusal.notice in (notices.ReadOnly.kind, notices.OwnRequest.kind) else 409
        raise Problem(status, NOT_TAKEN, reply(refusal, ticket, policy, viewer.site))
    # A command needs no open checkpoint, but a button stands for the one that it was under.
    if event.source.checkpoint not in (None, ticket.checkpoint and ticket.checkpoint.id):
        raise Problem(409, NOT_TAKEN, "The checkpoint that you were shown is no longer open.")


async def _outcome(
    context: PageContext, viewer: TicketRequest, form: Form, event: Commanded
) -> str:
    """What became of an applied command. A fact that the dry run lacked can still refuse it."""
    if event.commands[0].name == commands.UPDATE.name:
        return "sent"  # one that found nothing to do leaves no trace on the ticket
    ticket = await context.tickets.ticket(viewer.ticket.id)
    return "taken" if ticket and _took_effect(ticket, form, event) else "refused"


def _took_effect(ticket: Ticket, form: Form, event: Commanded) -> bool:
    named = form.get("input") or event.source.checkpoint
    if ask := next((each for each in asks(ticket) if each.id == named), None):
        outcome = ask.outcome
        return bool(
            outcome and outcome.by == event.by.login and outcome.verdict is not Verdict.WITHDRAWN
        )
    if event.commands[0].name == commands.STOP.name:
        return ticket.agent.run is None and ticket.code.merge is None
    signed_at = ticket.review.sign_off.at if ticket.review.sign_off else event.at
    return any(  # a form that was sent twice finds the merge that its first sending asked for
        entry.what == TimelineKind.MERGE_ASKED and entry.at >= signed_at
        for entry in ticket.timeline
    )

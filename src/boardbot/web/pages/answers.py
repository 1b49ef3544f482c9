"""Answers sent from a ticket's page. Each goes through the inbox, like a typed command."""

import asyncio
from functools import partial
from hashlib import sha256

from starlette.requests import Request
from starlette.responses import Response

from boardbot.github import GitHubError
from boardbot.store import inbox
from boardbot.store.inbox import IncomingEvent
from boardbot.tickets.access import Actor
from boardbot.tickets.events import Commanded, Source
from boardbot.tickets.rules import commands
from boardbot.web.pages import forms, wording
from boardbot.web.pages.context import GITHUB_IS_SILENT, PageContext, TicketRequest
from boardbot.web.pages.dry_run import dry_run
from boardbot.web.pages.forms import NOT_TAKEN, typed_in
from boardbot.web.pages.ticket import ticket_page
from boardbot.web.rendering import Form, Problem, read_form, whole_number

_TAKEN = {
    commands.UPDATE: "sent",
    commands.START: "started",
    commands.PARK: "parked",
    commands.ASK: "asked",
    commands.SET: "saved",
}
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
        query = await _submit(context, viewer, form)
    except GitHubError:
        return context.render.problem(GITHUB_IS_SILENT, **again)
    except Problem as problem:
        return await ticket_page(context, viewer, problem=problem, sent=form)
    return context.render.redirect(f"/tickets/{viewer.ticket.id}?{query}")


async def _submit(context: PageContext, viewer: TicketRequest, form: Form) -> str:
    """Put the form in the inbox once, and return the query that tells the page its result."""
    ticket_service, ticket, login = context.tickets, viewer.ticket, viewer.session.login
    shown = whole_number(form, "checkpoint")
    command, answers = forms.command_in(form, ticket, shown)
    submission = repr((login, form.get("nonce"), shown, command.name, command.text, answers))
    digest = sha256(submission.encode()).hexdigest()
    key, name = f"page:{digest}", digest[:16]
    event = Commanded(
        at=ticket_service.clock(),
        by=Actor(login=login),
        source=Source(kind="page", checkpoint=shown or None, form=name),
        commands=(command,),
        answers=answers,
    )
    if not await ticket_service.database.read(lambda tx: inbox.has(tx, ticket.id, key)):
        await _require_acceptable(context, viewer, form, event)
        await ticket_service.database.write(
            lambda tx: ticket_service.add_to_inbox(tx, [IncomingEvent(ticket.id, event, key)])
        )
    try:
        async with asyncio.timeout(_WAIT_SECONDS):
            state = partial(inbox.state_of, ticket_id=ticket.id, key=key)
            while await ticket_service.database.read(state) == "new":
                await ticket_service.changed(ticket.id, 0.1)
    except TimeoutError:
        return "answer=queued"
    # A fact that the dry run lacked, such as the branch's head, can still refuse it.
    after = await ticket_service.ticket(ticket.id)
    result = after.display.result_of(name) if after else None
    if result is None or result.refusal:
        return f"form={name}&answer=refused"
    return f"answer={_TAKEN.get(commands.spec_of(command), 'taken')}"


async def _require_acceptable(
    context: PageContext, viewer: TicketRequest, form: Form, event: Commanded
) -> None:
    """Ask the rules first, so that a refusal shows here and costs no comment on the issue."""
    ticket, policy = viewer.ticket, viewer.repository.policy
    if refusal := (await dry_run(context, viewer, event)).refusal_of_event(event):
        raise forms.problem_of(refusal, wording.refusal(refusal, ticket, policy, viewer.site), form)
    # A command needs no open checkpoint, but a button stands for the one that it was under.
    if event.source.checkpoint not in (None, ticket.checkpoint and ticket.checkpoint.id):
        raise Problem(409, NOT_TAKEN, "The checkpoint that you were shown is no longer open.")
    if form.get("standing") not in (None, forms.standing(ticket)):
        raise Problem(409, NOT_TAKEN, "The ticket has changed since it was shown. Look again.")

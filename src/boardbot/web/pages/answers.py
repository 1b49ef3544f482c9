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
from boardbot.tickets.access import Actor
from boardbot.tickets.decide import decide
from boardbot.tickets.effects import Reply
from boardbot.tickets.events import Commanded, Source, WorkRepo
from boardbot.tickets.model.checkpoints import Verdict
from boardbot.tickets.rules.answers import asks
from boardbot.web.pages.context import GITHUB_IS_SILENT, PageContext, TicketRequest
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
    event = Commanded(
        at=ticket_service.clock(),
        by=Actor(login=login),
        source=Source(kind="page", checkpoint=shown or None),
        commands=(command,),
    )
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
        return (
            "taken" if state == "done" and await _was_accepted(context, viewer, form) else "refused"
        )
    return "queued"


def _dry_run(viewer: TicketRequest, event: Commanded) -> None:
    """Ask the rules first, so that a refusal shows here and costs no comment on the issue."""
    work_repo = WorkRepo(
        name=viewer.work_repo.full_name,
        repository_id=viewer.work_repo.id,
        can_write=viewer.writes_to_work_repo,
        leaks=False,
    )
    with_facts = event.model_copy(update={"by": viewer.actor, "workplaces": (work_repo,)})
    ticket, policy = viewer.ticket, viewer.repository.policy
    replies = [e for e in decide(ticket, with_facts, policy).effects if isinstance(e, Reply)]
    if any(each.notice == notices.AnsweredOnPage.kind for each in replies):
        # A command needs no open checkpoint, but a button stands for the one that it was under.
        if event.source.checkpoint not in (None, ticket.checkpoint and ticket.checkpoint.id):
            raise Problem(409, NOT_TAKEN, "The checkpoint that you were shown is no longer open.")
        return
    read_only = Reply.of(notices.ReadOnly(who="approvers", command=event.commands[0].name))
    refusal = replies[0].model_copy(update={"to": ""}) if replies else read_only
    status = 403 if refusal.notice in (notices.ReadOnly.kind, notices.OwnRequest.kind) else 409
    raise Problem(status, NOT_TAKEN, reply(refusal, ticket, policy, viewer.site))


async def _was_accepted(context: PageContext, viewer: TicketRequest, form: Form) -> bool:
    """Whether the answer took effect. A fact that the dry run lacked can still refuse it."""
    ticket = await context.tickets.ticket(viewer.ticket.id)
    named = form.get("input") or whole_number(form, "checkpoint")
    ask = next((each for each in asks(ticket) if each.id == named), None) if ticket else None
    if ask is None:  # `/stop`, which answers nothing
        return ticket is not None and ticket.agent.run is None
    outcome = ask.outcome
    return bool(
        outcome and outcome.by == viewer.session.login and outcome.verdict is not Verdict.WITHDRAWN
    )

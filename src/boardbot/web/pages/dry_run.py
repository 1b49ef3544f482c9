"""Asking the rules what they would make of a command from a page, with nothing stored."""

from datetime import datetime

from boardbot.tickets import notices
from boardbot.tickets.access import Actor
from boardbot.tickets.commands import Command
from boardbot.tickets.decide import decide
from boardbot.tickets.effects import Reply
from boardbot.tickets.events import Commanded, Source, WorkRepo
from boardbot.web.pages.context import TicketRequest


def commanded(viewer: TicketRequest, command: Command, at: datetime, shown: int = 0) -> Commanded:
    """The event for a command. `shown` is the checkpoint that its form was under, if any."""
    return Commanded(
        at=at,
        by=Actor(login=viewer.session.login),
        source=Source(kind="page", checkpoint=shown or None),
        commands=(command,),
    )


def refusal_of(viewer: TicketRequest, event: Commanded) -> Reply | None:
    work_repo = WorkRepo(
        name=viewer.work_repo.full_name,
        repository_id=viewer.work_repo.id,
        can_write=viewer.writes_to_work_repo,
        leaks=False,
    )
    with_facts = event.model_copy(update={"by": viewer.actor, "workplaces": (work_repo,)})
    effects = decide(viewer.ticket, with_facts, viewer.repository.policy).effects
    replies = [effect for effect in effects if isinstance(effect, Reply)]
    if any(each.notice == notices.AnsweredOnPage.kind for each in replies):
        return None
    if replies:
        return replies[0].model_copy(update={"to": ""})
    return Reply.of(notices.ReadOnly(who="approvers", command=event.commands[0].name))

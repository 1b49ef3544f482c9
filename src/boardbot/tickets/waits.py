"""What a ticket waits for from people, since when, and who can give it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from boardbot.tickets.access import Actor, may_approve
from boardbot.tickets.landing_wait import landing_wait
from boardbot.tickets.model.checkpoints import Ask
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy

WaitKind = Literal["checkpoint", "sign_off", "merge", "input"]


@dataclass(frozen=True)
class Wait:
    kind: WaitKind
    since: datetime


def waits(ticket: Ticket) -> list[Wait]:
    """Each kind of answer that the ticket would take. Input counts from its oldest open request."""
    review, found = ticket.review, []
    if ticket.github.gone or review.rejection or ticket.family.parent:
        return []
    if ticket.checkpoint:
        found.append(Wait("checkpoint", _asked_at(ticket, ticket.checkpoint, TimelineKind.ASKED)))
    elif ticket.stage is Stage.REVIEW and not review.sign_off:  # a person moved it there
        found.append(Wait("sign_off", ticket.queue.ready_at or ticket.issue.created_at))
    if ticket.stage is Stage.REVIEW and review.sign_off and landing_wait(ticket) == "merge_command":
        found.append(Wait("merge", review.sign_off.at))
    if request := next((each for each in review.inputs if each.outcome is None), None):
        found.append(
            Wait("input", _asked_at(ticket, request, TimelineKind.INPUT_ASKED, request.id))
        )
    return found


def may_answer(actor: Actor, ticket: Ticket, policy: Policy, *, writes_to_work_repo: bool) -> bool:
    works_here = ticket.work_repository_id == ticket.issue.repository_id
    return may_approve(actor, ticket, policy) and (works_here or writes_to_work_repo)


def _asked_at(ticket: Ticket, ask: Ask, what: TimelineKind, detail: str | None = None) -> datetime:
    for entry in reversed(ticket.timeline):
        if entry.what is what and detail in (None, entry.detail):
            return entry.at
    return ask.posted.at if ask.posted else ticket.issue.created_at  # its entry is archived

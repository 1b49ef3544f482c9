"""A ticket whose agent works in another repository obeys only people who can write there."""

from boardbot.tickets import notices
from boardbot.tickets.access import may_move
from boardbot.tickets.draft import Refusal
from boardbot.tickets.events import UserEvent, WorkRepo
from boardbot.tickets.model.ticket import Ticket


def named(act: UserEvent, name: str) -> WorkRepo:
    place = next((p for p in act.workplaces if p.name.casefold() == name.casefold()), None)
    if place is None:
        raise Refusal(notices.RepoNotInstalled(repo=name))
    if refusal := _unfit(place):
        raise refusal
    return place


def barred(ticket: Ticket, act: UserEvent) -> Refusal | None:
    if ticket.work_repository_id == ticket.issue.repository_id:
        return None
    # By id: another repository may have taken the name since.
    place = next((p for p in act.workplaces if p.repository_id == ticket.work_repository_id), None)
    if place is None:  # a private repository is not reported to those who cannot write to it
        return Refusal(notices.RepoNeedsWrite(repo=ticket.fields.repo or ""))
    return _unfit(place)


def require_access(ticket: Ticket, act: UserEvent) -> None:
    if refusal := barred(ticket, act):
        raise refusal


def reaches_agent(ticket: Ticket, act: UserEvent) -> bool:
    """Whether this person's remarks are passed on."""
    return may_move(act.by) and not ticket.review.rejection and not barred(ticket, act)


def _unfit(place: WorkRepo) -> Refusal | None:
    if not place.can_write:
        return Refusal(notices.RepoNeedsWrite(repo=place.name))
    return Refusal(notices.RepoIsPrivate(repo=place.name)) if place.leaks else None

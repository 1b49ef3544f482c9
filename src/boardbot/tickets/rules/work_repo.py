"""Access checks for a ticket whose agent works in another repository."""

from boardbot.tickets import notices
from boardbot.tickets.access import may_move
from boardbot.tickets.draft import Refusal
from boardbot.tickets.events import UserEvent, WorkRepo
from boardbot.tickets.model.ticket import Ticket


def named(event: UserEvent, name: str) -> WorkRepo:
    repo = next((p for p in event.workplaces if p.name.casefold() == name.casefold()), None)
    if repo is None:
        raise Refusal(notices.RepoNotInstalled(repo=name))
    if refusal := _refusal_for(repo):
        raise refusal
    return repo


def barred(ticket: Ticket, event: UserEvent) -> Refusal | None:
    if ticket.work_repository_id == ticket.issue.repository_id:
        return None
    # By id: another repository may have taken the name since.
    repo = next((p for p in event.workplaces if p.repository_id == ticket.work_repository_id), None)
    if repo is None:  # a private repository is not reported to those who cannot write to it
        return Refusal(notices.RepoNeedsWrite(repo=ticket.fields.repo or ""))
    return _refusal_for(repo)


def require_access(ticket: Ticket, event: UserEvent) -> None:
    if refusal := barred(ticket, event):
        raise refusal


def reaches_agent(ticket: Ticket, event: UserEvent) -> bool:
    """Whether this person's remarks are passed on."""
    return may_move(event.by) and not ticket.review.rejection and not barred(ticket, event)


def _refusal_for(repo: WorkRepo) -> Refusal | None:
    if not repo.can_write:
        return Refusal(notices.RepoNeedsWrite(repo=repo.name))
    return Refusal(notices.RepoIsPrivate(repo=repo.name)) if repo.leaks else None

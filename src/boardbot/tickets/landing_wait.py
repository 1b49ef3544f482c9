"""What a ticket's open pull request waits for, once it is signed off or in the merge train."""

from typing import Literal

from boardbot.tickets.model.code import MergeWait
from boardbot.tickets.model.ticket import Ticket

LandingWait = MergeWait | Literal["turn", "update", "merge_command"]


def landing_wait(ticket: Ticket) -> LandingWait | None:
    place, merge = ticket.code.train, ticket.code.merge
    if not ticket.open_pull or ticket.github.gone:
        return None
    if place and place.behind:
        return "turn"
    if merge:
        return merge.waits_for or "github"
    if ticket.wants_update:
        return "update"
    if not ticket.review.sign_off:
        return None
    return "checks" if ticket.awaited_checks else "merge_command"

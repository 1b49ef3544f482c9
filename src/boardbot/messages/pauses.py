"""The words for a pause on runs."""

from boardbot.messages import phrases
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.pauses import Pause


def by_and_since(pause: Pause) -> str:
    """Who paused, and when, as plain text."""
    return f"by {pause.by or 'the operator'}, since {phrases.moment(pause.since)}"


def sentence(pause: Pause, ticket: Ticket) -> str:
    where = {None: "everywhere", ticket.issue.repository_id: "in this repository"}.get(
        pause.repository_id, "in the repository where the agent works"
    )
    who = phrases.person(pause.by) if pause.by else "the operator"
    return f"Runs are paused {where}, by {who}, since {phrases.moment(pause.since)}."


def reply(pause: Pause | None, ticket: Ticket) -> str:
    """Why a comment has started no agent. The pause may end before this is sent."""
    if pause is None:
        return "Runs were paused when you said this, and have been resumed."
    return f"{sentence(pause, ticket)} The agent takes this up once they are resumed."

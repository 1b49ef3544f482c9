"""The line of a checkpoint that says who has approved and who still objects."""

from boardbot.messages import phrases
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.rules.reviews import approving


def reviewers_line(checkpoint: Checkpoint | None, ticket: Ticket) -> str:
    opinions, current = ticket.review.opinions, approving(ticket)
    groups = {
        "✅ Approved": current,
        "Approved an earlier commit": [
            who for who, opinion in opinions.items() if opinion.approves and who not in current
        ],
        "🔁 Requested changes, and not approved since": [
            who for who, opinion in opinions.items() if not opinion.approves
        ],
    }
    said = [
        f"{title}: {phrases.series([*map(phrases.person, people)])}."
        for title, people in groups.items()
        if people
    ]
    if checkpoint and any(who in current for who in checkpoint.approved_by):
        said.append("That signs it off once GitHub has the reviews that it requires.")
    return " ".join(said)

"""Tickets that wait for people, put straight into the database."""

from datetime import timedelta

from boardbot.store import tickets
from boardbot.tickets.model.checkpoints import Checkpoint, InputRequest, Purpose
from boardbot.tickets.model.ticket import Issue, Ticket, TimelineEntry
from boardbot.tickets.model.values import IssueText, Stage
from boardbot.tickets.policy import Policy


def waiting(
    team, number, title, *, repo=None, hours=0, author="stranger", needs_input=False, **more
):
    at = team.clock() - timedelta(hours=hours)
    issue = Issue(
        repository_id=(repo or team.repo).id,
        number=number,
        id=number,
        node_id=f"seeded-{number}",
        author=author,
        created_at=at - timedelta(days=number % 7),
    )
    if needs_input:
        asks = {"inputs": [InputRequest(id="i1", kind="form", asked_by="ci")]}
        entry = TimelineEntry(what="input_asked", at=at, detail="i1")
    else:
        asks = {"checkpoints": [Checkpoint(id=1, purpose=Purpose.PLAN)]}
        entry = TimelineEntry(what="asked", at=at)
    stage = Stage.PARKED if needs_input else Stage.WAITING
    return Ticket(
        issue=issue, text=IssueText(title=title), stage=stage, timeline=[entry], **asks, **more
    )


async def store(team, *seeded):
    def save(tx):
        for ticket in seeded:
            tickets.save(tx, ticket, Policy(), team.clock())

    await team.service.tickets.database.write(save)

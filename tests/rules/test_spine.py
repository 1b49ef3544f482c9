from datetime import UTC, datetime

from boardbot.tickets import events as e
from boardbot.tickets import view
from boardbot.tickets.access import Actor
from boardbot.tickets.base import Posted, Request, Work
from boardbot.tickets.commands import Command
from boardbot.tickets.decide import decide
from boardbot.tickets.model import Issue, Pull, Ticket
from boardbot.tickets.policy import Policy

AT = datetime(2026, 1, 1, tzinfo=UTC)
WRITER = Actor(login="write", can_write=True)


def test_an_issue_becomes_a_merge_of_the_commit_that_was_shown():
    issue = Issue(repository_id=1, number=7, id=70, node_id="I", author="write", created_at=AT)
    work = Work(commit="a" * 40)
    merge = (Command(name="merge"),)
    ticket, seen = None, []
    for event in [
        e.Opened(at=AT, by=WRITER, issue=issue, text=Request(title="Add a cart total")),
        e.Claimed(at=AT),
        e.RunEnded(at=AT, fence=1, summary="Added.", work=work),
        e.Published(
            at=AT, commit=work.commit, work=work, pull=Pull(repository_id=1, number=8, url="u")
        ),
        e.AskPosted(at=AT, ask=1, posted=Posted(comment_id=5, at=AT)),
        e.Commanded(at=AT, by=WRITER, source=e.Source(kind="comment", id=6), commands=merge),
    ]:
        ticket = Ticket.model_validate_json(
            decide(ticket, event, Policy()).ticket.model_dump_json()
        )
        seen.append(view.stage_label(ticket))
    assert seen == ["todo", "in-progress", "in-progress", "in-review", "in-review", "done"]
    assert ticket.merge.commit == work.commit
    assert ticket.branch == "boardbot/7-add-a-cart-total"

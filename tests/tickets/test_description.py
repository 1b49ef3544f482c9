"""What the pull request and the sign-off say of the whole change, turn after turn."""

import pytest

from boardbot.tickets import events as e
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.code import Check, Checks
from tests.tickets.driver import A, B, TicketDriver

FLOATS = "Sums the prices as floats, and shows the total on the cart."


@pytest.mark.parametrize(
    ("summary", "title"),
    [
        ("Title: Accept `disabled`\n\nMore.", "Accept `disabled`"),
        ("**Title:** Totals\r\nMore.", "Totals"),
        ("Added a cart total.\n\nMore.", "Added a cart total"),
        ("fix(cart): round to cents", "fix(cart): round to cents"),
        ("## Summary\n\nMore.", ""),
        ("All tests pass.", ""),
        ("Fixed it. Tests pass.", ""),
    ],
)
def test_a_plain_summary_stands_in_for_the_title(summary, title):
    assert TicketDriver().end(work=A, summary=summary).ticket.code.title == title


@pytest.mark.parametrize(
    ("later", "keeps_floats"),
    [("Sums the prices as decimals, for the cart.", False), ("Done.", True)],
)
def test_a_later_summary_replaces_the_first_unless_it_is_a_mere_remark(later, keeps_floats):
    t = TicketDriver().end(work=A, summary=FLOATS).push().say("/request-changes no floats")
    t.end(work=B, summary=later).push()
    for text in (t.ticket.code.summary, t.ticket.checkpoint.text):
        assert (text.count(later), FLOATS in text) == (1, keeps_floats)


def test_a_repair_of_checks_keeps_the_description():
    t = TicketDriver().end(work=A, summary=FLOATS).push()
    failed = Checks(commit=A.commit, results=(Check(name="lint", state="failed"),))
    repair = "Removed an unused import, which was all that the linter had to complain of."
    t.send(e.ChecksReported, checks=failed).end(work=B, summary=repair).push()
    assert t.ticket.code.summary == FLOATS
    assert t.ticket.checkpoint.text == f"{repair}\n\n**The whole change:**\n\n{FLOATS}"


def test_a_description_outlives_a_failed_verify():
    raised = Checkpoint(purpose=Purpose.REVIEW, text=FLOATS, title="Sum", description=FLOATS)
    t = TicketDriver().running().agent(e.Raised, checkpoint=raised)
    t.end(failure=Cause.VERIFY, detail="lint failed").end(work=A, summary="Fixed the long line.")
    assert (t.ticket.code.title, t.ticket.code.summary) == ("Sum", FLOATS)


def test_an_answer_describes_no_later_change():
    t = TicketDriver().end(summary=FLOATS).say("/request-changes do it").end(work=A)
    assert t.ticket.code.summary == "Added."

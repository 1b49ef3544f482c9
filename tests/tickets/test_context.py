from datetime import timedelta

import pytest

from boardbot.tickets import events as e
from boardbot.tickets.model.context import Excerpt, Missed
from boardbot.tickets.writings import Place, Revision, Versions, may_read
from tests.tickets.driver import PULL, START, STRANGER, WRITER, TicketDriver


def at(second):
    return START + timedelta(seconds=second)


@pytest.mark.parametrize(
    ("history", "second", "seen"),
    [
        ([(0, "a"), (10, "b")], 5, "a"),
        ([(0, "a"), (10, "b")], 10, "a"),
        ([(0, "a"), (10, "b")], 11, "b"),
        ([(0, "a"), (0, "b")], 0, "a"),
        ([(0, "a")], -1, None),  # the link was made before its target
        ([(0, None), (10, "b")], 5, None),
        ([(10, "b"), (20, "c")], 5, None),  # edited so often that the start is gone
    ],
)
def test_a_text_is_what_it_was_at_the_moment_or_nothing(history, second, seen):
    versions = Versions(START, tuple(Revision(at(when), "x", text) for when, text in history))
    assert versions.text_at(at(second)) == seen


def test_so_is_a_title():
    renames = ((at(10), "a"), (at(20), "b"))
    assert [Versions(START, (), renames).title_at(at(n), "c") for n in (10, 15, 25)] == [*"abc"]
    assert Versions(START, (), renames, has_all_renames=False).title_at(at(5), "c") == ""


@pytest.mark.parametrize(
    ("place", "work_is_public", "is_linked", "allowed"),
    [
        (Place(9, False, 3), True, False, True),
        (Place(9, True, 3), False, True, False),
        (Place(1, True, 3), False, False, True),
        (Place(1, True, 3), True, False, False),
        (Place(1, True, 3), True, True, True),
        (Place(1, True, 7), True, False, True),  # its own issue
        (Place(2, True, 8), False, False, True),  # its own pull request
        (Place(2, True, 3), False, True, False),  # anything else where it works
    ],
)
def test_what_may_cross(place, work_is_public, is_linked, allowed):
    ticket = TicketDriver().ticket
    ticket.fields = ticket.fields.model_copy(update={"repository_id": 2})
    ticket.code.pull = PULL.model_copy(update={"repository_id": 2})
    assert may_read(ticket, place, work_is_public=work_is_public, is_linked=is_linked) == allowed


def test_the_teams_labels_are_followed_and_boardbots_own_are_not():
    driver = (
        TicketDriver("bug", "todo", "Old").label("UI").send(e.Unlabeled, by=WRITER, label="old")
    )
    assert driver.ticket.context.team_labels == ["bug", "UI"]


def test_a_crowd_stops_changing_the_ticket_and_an_included_comment_is_no_longer_counted():
    driver = TicketDriver()
    for number in range(1, 30):
        driver.send(e.Remarked, by=STRANGER, body="+1", source=e.Source(kind="comment", id=number))
    assert driver.ticket.context.left_out == list(range(1, 21))
    included = (Excerpt(name="a/b#7#issuecomment-2", author="stranger", text="+1", comment_id=2),)
    assert driver.say("/include x", by=STRANGER, included=included).ticket.agent.notes == []
    for _ in range(2):
        driver.say("/include x", included=included).send(e.ContextRead, left_out=(2,))
    assert [note.text for note in driver.ticket.agent.notes] == ["+1"]
    assert 2 not in driver.ticket.context.left_out


def test_what_was_missed_is_listed_until_it_is_given():
    missed = tuple(Missed(name=name, obstacle="not_fetched") for name in "ab")
    driver = TicketDriver().send(e.ContextRead, missed=missed).send(e.ContextRead, given=("a",))
    assert driver.ticket.context.missed == [missed[1]]


def test_feedback_remembers_that_it_was_typed_on_a_page():
    driver = TicketDriver(by=STRANGER).say("/start <!-- x", source=e.Source(kind="page"))
    assert [note.on_page for note in driver.ticket.agent.notes] == [True]

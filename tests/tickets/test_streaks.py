"""A program with a person's token answers each of boardbot's comments, and runs out of them."""

from itertools import cycle

import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices, view
from boardbot.tickets.commands import Misreading
from boardbot.tickets.effects import Answer, Reply
from boardbot.tickets.model.checkpoints import Purpose
from tests.tickets.driver import APPROVER, AUTHOR, TicketDriver


def says(driver, line):
    if line.startswith("/"):
        return driver.say(line)
    if line == "a typo":
        return driver.say(misreading=Misreading(notice=notices.FeedbackRequired.kind))
    return driver.send(e.Remarked, by=APPROVER, body=line, source=e.Source(kind="comment", id=1))


def gets_a_comment(driver, line):
    before, effects = driver.ticket.checkpoint_count, list(says(driver, line).effects)
    if driver.ticket.inquiries.waiting:
        fence = driver.send(e.InquiryClaimed).ticket.inquiries.answering.fence
        effects += driver.send(e.RunEnded, fence=fence, summary="Because.").effects
    if view.wants_slot(driver.ticket, driver.policy) and driver.claim().ticket.agent.run:
        effects += driver.end().effects
    posted = any(isinstance(each, Reply | Answer) for each in effects)
    return posted or driver.post().ticket.checkpoint_count > before


def comments_until_silence(driver, *lines):
    return next(n for n, line in zip(range(200), cycle(lines)) if not gets_a_comment(driver, line))


@pytest.mark.parametrize(
    ("lines", "comments"),
    [
        (["/status"], 10),
        (["/help", "/deny", "a typo", "/ask"], 10),
        (["/ask why?"], 30),
        (["/request-changes more"], 51),
        (["/status", "/request-changes more"], 51),
    ],
)
def test_on_a_task(lines, comments):
    driver = TicketDriver().finish()
    assert comments_until_silence(driver, *lines) == comments
    assert driver.reactions == [False]
    assert driver.say("/status", by=AUTHOR).replies == [notices.Status]
    assert not gets_a_comment(driver.wait(minutes=14), "/status")
    assert gets_a_comment(driver.wait(minutes=1), "/status")


@pytest.mark.parametrize("line", ["And then?", "/ask and then?"])
def test_in_a_chat(line):
    driver = TicketDriver("type:chat").end()
    assert comments_until_silence(driver, line) == 51
    assert gets_a_comment(driver.wait(minutes=15), line)


def test_commands_still_act_when_replies_have_run_out():
    driver = TicketDriver().finish()
    comments_until_silence(driver, "/status")
    assert driver.say("/approve").ticket.review.sign_off
    assert driver.say("/status").replies == [notices.Status]


def test_a_paused_person_can_still_object_in_a_review_and_stop_a_run():
    driver = TicketDriver().finish()
    assert [driver.say("/set mode=auto").replies for _ in range(51)][-2:] == [
        [],
        [notices.TooManyComments],
    ]
    driver.say("/request-changes no", implied=True).claim()
    assert driver.say("/stop").purpose is Purpose.STOPPED


def test_someone_who_asks_now_and_then_always_gets_a_reply():
    driver = TicketDriver().finish()
    assert all(gets_a_comment(driver.wait(hours=1), "/status") for _ in range(60))

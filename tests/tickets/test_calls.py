"""Whom a checkpoint calls, and that it does so once."""

import pytest

from boardbot.tickets import callees, notices, view
from boardbot.tickets import events as e
from boardbot.tickets.access import Actor
from boardbot.tickets.model.calls import Called
from boardbot.tickets.model.checkpoints import Opinion, Purpose
from boardbot.tickets.policy import Policy
from tests.tickets.driver import APPROVER, AUTHOR, BOT, START, STRANGER, WRITER, A, B, TicketDriver


def order(driver, reviewed=()):
    groups = callees.groups(driver.ticket, driver.policy, reviewed)
    return [[callee.name for callee in group] for group in groups if group]


def call(driver, checkpoint=None, **called):
    checkpoint = checkpoint or driver.ticket.checkpoint
    details = {"checkpoint": checkpoint.id, "since": checkpoint.call.since}
    return driver.send(e.PeopleCalled, called=Called(**called), **details)


def asked(**policy):
    """A checkpoint whose comment is not posted yet."""
    driver = TicketDriver(**policy).running()
    return driver.agent(e.RunEnded, summary="Nothing to change.")


def is_due(driver):
    pending = driver.ticket.checkpoint.call
    return pending is not None and pending.called is None


def test_reviewers_come_before_the_starter_and_the_starter_before_the_approvers():
    driver = TicketDriver(by=STRANGER, reviewers="@Ana, acme/core dependabot[bot]")
    driver.say("/start", by=WRITER).finish()
    assert order(driver)[:3] == [["ana", "acme/core"], ["writer"], [*driver.policy.approvers]]


def test_a_bot_is_never_called_and_nobody_is_taken_on_trust_for_an_intake_rule():
    rule = {"name": "alerts", "author": BOT.login, "column": "To Do"}
    driver = TicketDriver(by=BOT, approvers=(), intake={"rules": [rule]})
    driver.send(e.Admitted).finish()
    found = [each for group in callees.groups(driver.ticket, driver.policy) for each in group]
    assert {(each.name, each.vouched) for each in found} == {(driver.ticket.issue.author, False)}


def test_a_sub_issue_calls_whoever_started_its_epic():
    driver = TicketDriver(default_column="Backlog")
    driver.send(e.Released, by=APPROVER, author_can_write=True).finish()
    assert order(driver)[0] == ["approver"]


def test_a_starter_who_may_not_approve_is_only_the_last_resort():
    driver = TicketDriver(exclude_requester=True, approvers=()).finish()
    [[last]] = filter(None, callees.groups(driver.ticket, driver.policy))
    assert (last.name, last.may_review, last.vouched) == ("author", False, False)
    assert last.fits(AUTHOR, driver.ticket, driver.policy)
    assert not last.fits(Actor(login="author"), driver.ticket, driver.policy)

    driver = TicketDriver(by=WRITER).finish()
    [starter] = next(callees.groups(driver.ticket, driver.policy))
    assert not starter.vouched and not starter.fits(WRITER, driver.ticket, driver.policy)


def test_a_ticket_of_the_first_release_finds_its_starter_in_the_timeline():
    driver = TicketDriver(by=STRANGER, approvers=()).say("/start", by=WRITER).finish()
    driver.ticket.review.started_by = ""
    assert order(driver)[0] == ["writer"]


def test_whoever_objected_or_reviewed_is_called_again():
    driver = TicketDriver().finish().say("/request-changes round it").finish(B)
    assert order(driver, ["Author", "passer-by"])[0] == ["author", "approver", "passer-by"]
    assert not next(callees.groups(driver.ticket, driver.policy, ["passer-by"]))[-1].vouched


def test_the_latest_look_counts_whether_it_was_a_review_or_a_command():
    driver = TicketDriver().finish().say("/request-changes round it").finish(B)
    early, late = (Opinion(approves=False, at=at, commit="c") for at in (START, driver.now))
    assert callees.latest_looks(driver.ticket, [("approver", early)]) == {"approver": A.commit}
    assert callees.latest_looks(driver.ticket, [("approver", late)]) == {"approver": "c"}


@pytest.mark.parametrize("completed", [True, False])
def test_closing_and_reopening_calls_nobody_again(completed):
    driver = call(asked(), mentioned=("author",))
    assert driver.ticket.checkpoint.mentions == ("author",)
    driver.post().close(completed=completed).reopen()
    assert (driver.ticket.checkpoint.id, is_due(driver)) == (2, False)
    assert driver.ticket.checkpoint.mentions == ()


def test_a_call_that_a_close_forestalled_is_made_after_the_reopening():
    assert is_due(asked().close(completed=False).reopen())
    unposted = call(asked(), mentioned=("author",)).close(completed=False).reopen()
    assert unposted.ticket.checkpoint.mentions == ("author",)


def test_a_request_that_raced_a_close_and_a_reopening_is_not_made_again():
    driver = TicketDriver().finish()
    first = driver.ticket.checkpoint
    assert not is_due(call(driver.close(completed=False).reopen(), first, requested=("author",)))


@pytest.mark.parametrize("work", [A, B])
def test_the_end_of_every_further_run_calls_again(work):
    driver = call(TicketDriver().finish(), requested=("author",))
    first = driver.ticket.checkpoint
    assert is_due(driver.drag("In Progress").finish(work))
    assert is_due(call(driver, first, requested=("author",)))


def test_a_checkpoint_of_the_first_release_calls_nobody_even_when_reopened():
    driver = TicketDriver(remind_hours=1).ask(Purpose.ACTION)
    driver.ticket.checkpoint.call = None
    assert driver.wait(days=2).replies == []
    assert not is_due(driver.close(completed=False).reopen())


def test_a_mention_that_missed_the_comment_gets_one_of_its_own():
    driver = call(asked().post(), mentioned=("author",))
    assert (driver.replies, driver.ticket.checkpoint.mentions) == ([notices.CheckpointWaits], ())


def test_there_is_one_reminder_and_only_if_it_is_asked_for():
    assert view.wake_at(call(asked(), mentioned=("author",)).ticket) is None
    driver = call(asked(remind_hours=4), requested=("acme/leads",), mentioned=("author",)).post()
    assert driver.wait(hours=3).replies == []
    assert driver.wait(hours=1).replies == [notices.Reminder]
    assert driver.effects[0].about == {"people": "acme/leads author"}
    assert driver.close(completed=False).reopen().wait(days=9).replies == []
    answered = call(asked(remind_hours=4), mentioned=("author",)).post().say("/approve")
    assert answered.wait(days=1).replies == []


@pytest.mark.parametrize("off", [False, "Off", 0, None])
def test_reminders_are_switched_off_in_any_usual_way(off):
    assert Policy(remind_hours=off).remind_hours is None

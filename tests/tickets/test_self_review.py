from datetime import timedelta

import pytest

from boardbot.tickets import events as e
from boardbot.tickets import view
from boardbot.tickets.model.agent import NoteKind, Spend
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.self_review import SelfReview
from boardbot.tickets.model.values import FileChange, Work
from tests.tickets.driver import START, A, B, TicketDriver


def pushed(**policy):
    return TicketDriver(self_review=True, **policy).finish()


def reviewed(driver, words="", **outcome):
    assert driver.claim().ticket.agent.run.reviews and not driver.ticket.agent.run.writes
    return driver.end(summary=words, **outcome)


def shown(driver):
    assert (driver.purpose, driver.ticket.review.sign_off) == (Purpose.REVIEW, None)
    assert driver.ticket.checkpoint.text == "Added."
    return driver.ticket.checkpoint.self_review


@pytest.mark.parametrize("words", ["NO FINDINGS", "I read it all.\r\n\r\n**No findings.**\n"])
def test_a_clean_review_counts_as_a_run_and_approves_nothing(words):
    driver = pushed()
    assert (driver.purpose, driver.column) == (None, "In Progress")
    assert shown(reviewed(driver, words, spend=Spend(usd=1))) == SelfReview(commit=A.commit)
    assert (driver.ticket.budget.runs, driver.ticket.budget.spend.usd) == (2, 1)


def test_findings_go_back_once_for_each_sign_off_and_what_remains_is_shown():
    driver = reviewed(pushed(), "1. No findings are tested")
    assert driver.told[-1] == (NoteKind.FINDINGS, "1. No findings are tested")
    reviewed(driver.finish(B), "1. Still")
    assert shown(driver) == SelfReview(commit=B.commit, findings="1. Still", after_rework=True)
    driver.say("/request-changes more").finish(Work(commit="c" * 40))
    assert reviewed(driver, "1. New").purpose is None


def test_findings_that_the_agent_lets_stand_need_no_second_review():
    driver = reviewed(pushed(), "1. Wrong").finish(A)
    assert shown(driver) == SelfReview(commit=A.commit, findings="1. Wrong", after_rework=True)


@pytest.mark.parametrize(
    "outcome",
    [
        {"failure": Cause.CANNOT_START, "detail": "There is no agent 'x'."},
        {"paused_until": START + timedelta(hours=1)},
        {},
    ],
)
def test_a_failed_review_is_said_and_blocks_nothing(outcome):
    driver = reviewed(pushed(), **outcome)
    assert shown(driver).failure and driver.say("/approve").column == "Done"


def test_a_cap_skips_the_review_or_the_rework():
    assert "runs" in shown(pushed(limits={"runs": 1}).claim()).failure
    assert "day" in shown(pushed().claim(spent_today=Spend(usd=50))).failure
    assert "usage" in shown(pushed().claim(agent_paused_until=START)).failure
    driver = pushed().claim().agent(e.Spent, spend=Spend(usd=5), spent_today=Spend(usd=5))
    assert "spend" in shown(driver).failure
    driver = reviewed(pushed(limits={"runs": 2}), "1. Wrong").claim()
    assert shown(driver) == SelfReview(commit=A.commit, findings="1. Wrong")


def test_the_review_has_no_tools_and_hears_nothing_in_the_agents_place():
    driver = pushed().claim()
    assert driver.agent(e.Raised, checkpoint=Checkpoint(purpose=Purpose.REVIEW)).tool_failed
    driver.say("/request-changes round").end(summary="NO FINDINGS")
    assert driver.purpose is None and driver.claim().ticket.agent.run.writes


def test_stopping_ends_the_review():
    driver = pushed().claim().say("/stop").post()
    assert driver.purpose is Purpose.STOPPED and not view.awaits_self_review(driver.ticket)


def test_a_review_is_shown_only_with_its_commit():
    driver = reviewed(pushed(), "NO FINDINGS").say("/approve").reopen()
    assert shown(driver)
    assert shown(driver.post().say("/approve", moved_to=B)) is None


def test_the_held_sign_off_follows_the_branch_and_its_base():
    update = Work(commit=B.commit, updated_from=(A.commit,))
    driver = reviewed(pushed().send(e.HeadMoved, commit=A.commit, work=update), "NO FINDINGS")
    assert shown(driver) and driver.ticket.checkpoint.work == update
    wider = Work(commit=A.commit, files=(FileChange(path="more"),))
    driver = pushed().claim().send(e.BaseChanged, base="old", work=wider)
    assert shown(driver) is None and driver.ticket.checkpoint.work == wider


def test_interim_work_and_answers_are_not_reviewed():
    driver = TicketDriver(self_review=True).running()
    driver.agent(e.Raised, checkpoint=Checkpoint(purpose=Purpose.INTERIM)).finish()
    assert driver.purpose is Purpose.INTERIM
    assert TicketDriver(self_review=True).end().purpose is Purpose.REVIEW

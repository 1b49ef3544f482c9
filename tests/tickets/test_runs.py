from datetime import timedelta

import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.effects import Answer, MoveSubtask
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Purpose
from boardbot.tickets.model.values import IssueText, Stage
from tests.tickets.driver import START, TicketDriver


def test_crashes_are_retried_up_to_the_cap_and_approval_grants_one_more():
    driver = TicketDriver()
    shown = [driver.end(failure=Cause.FAILED).shows for _ in range(3)]
    assert shown == ["in-progress", "in-progress", "blocked"]
    assert driver.say("/approve").end(failure=Cause.FAILED).shows == "blocked"


def test_a_service_crash_spends_nothing_and_fences_the_old_process():
    driver = TicketDriver().running().agent(e.RunBegan).agent(e.RunBegan)
    assert (driver.ticket.budget.runs, driver.ticket.budget.failures) == (1, 0)
    assert driver.send(e.Progressed, fence=1, text="old").tool_failed


def test_the_cap_on_runs_and_its_allowance():
    driver = TicketDriver(limits={"runs": 1}).ask().say("/approve").claim().post()
    assert driver.ticket.checkpoint.cause is Cause.RUNS
    assert driver.drag("In Progress").claim().post().shows == "blocked"
    for _ in range(5):
        driver.say("/approve").ask()
    assert driver.say("/approve").claim().ticket.checkpoint.cause is Cause.RUNS


@pytest.mark.parametrize("cap", [Spend(usd=5), Spend(tokens=5_000_000)])
def test_spend_stops_a_run_and_approval_grants_another_cap(cap):
    driver = TicketDriver().running().agent(e.Spent, spend=cap, spent_today=cap).post()
    assert driver.ticket.checkpoint.cause is Cause.TICKET_SPEND
    assert driver.say("/approve").claim().ticket.agent.run
    assert driver.agent(e.Spent, spend=cap, spent_today=cap).shows == "blocked"


def test_the_daily_cap_holds_the_queue_until_midnight():
    driver = TicketDriver().claim(spent_today=Spend(usd=50))
    assert (driver.shows, driver.claim().ticket.agent.run) == ("todo", None)
    assert driver.wait(hours=12).claim().ticket.agent.run


def test_going_past_the_daily_cap_is_granted_for_one_run():
    over = {"spent_today": Spend(usd=50)}
    driver = TicketDriver().say("/start").claim(**over).post().say("/approve").claim(**over)
    assert driver.say("/stop").post().say("/approve").claim(**over).shows == "blocked"


def test_a_usage_limit_pauses_and_spends_no_run():
    driver = TicketDriver().end(paused_until=START + timedelta(hours=1))
    assert (driver.claim().ticket.agent.run, driver.ticket.budget.runs) == (None, 0)
    assert driver.wait(hours=1).claim().ticket.agent.run


def test_a_question_outlives_the_limits_that_its_turn_then_meets():
    driver = TicketDriver().running().agent(e.Raised, checkpoint=Checkpoint(purpose=Purpose.ACTION))
    driver.agent(e.Spent, spend=Spend(usd=9), spent_today=Spend())
    assert driver.end(paused_until=START + timedelta(hours=1)).purpose is Purpose.ACTION


def test_no_change_is_an_answer():
    assert (TicketDriver().end().shows, TicketDriver().end().ticket.code.pull) == (
        "in-review",
        None,
    )
    driver = TicketDriver(layout="five").end()
    assert driver.labels == ["done"] and Answer(text="Added.") in driver.effects


@pytest.mark.parametrize(
    ("tag", "shows"),
    [
        ("backlog", "backlog"),
        ("blocked", "blocked"),
        ("done", "in-review"),
        ("wontfix", "needs-input"),
    ],
)
def test_an_agent_tags_its_own_ticket_when_its_turn_ends(tag, shows):
    driver = TicketDriver().running().agent(e.Tagged, tag=tag)
    assert driver.shows == "in-progress"
    assert driver.end().labels == [shows]


def test_a_discard_takes_a_confirmation():
    driver = TicketDriver().running().agent(e.Tagged, tag="discard").end()
    assert driver.say("/approve").shows == "discarded"


def with_subtask():
    driver = TicketDriver().running()
    for _ in range(2):
        driver.agent(e.IssueWanted, request=IssueText(title="Part"), as_subtask=True)
    return driver.send(e.SubtaskOpened, key="S1", number=9).agent(
        e.Tagged, tag="working", subtask="#9"
    )


def test_subtasks_follow_their_parent():
    assert [subtask.stage for subtask in with_subtask().ticket.family.subtasks] == [Stage.RUNNING]
    for driver, stage in (
        (with_subtask().say("/stop"), Stage.QUEUED),
        (with_subtask().say("/reject"), Stage.DROPPED),
        (with_subtask().finish().say("/approve"), Stage.DONE),
    ):
        assert MoveSubtask(number=9, stage=stage) in driver.effects


def test_a_subtask_is_never_run_or_decided_by_itself():
    driver = TicketDriver(opening={"origin": "agent", "parent": 3})
    assert driver.claim().ticket.agent.run is None
    assert driver.say("/start").replies == driver.drag("Done").replies == [notices.OnTheParent]
    assert driver.send(e.ParentMoved, stage=Stage.DONE).shows == "done"


def test_tickets_cannot_breed_without_end():
    driver = TicketDriver(opening={"origin": "agent", "depth": 3}).running()
    assert driver.agent(
        e.IssueWanted, request=IssueText(title="More"), as_subtask=False
    ).tool_failed

"""Whose turn it is in the merge train, and what updates, conflicts and a new base do."""

from datetime import timedelta

import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices, train
from boardbot.tickets.effects import DeleteBranch
from boardbot.tickets.model.checkpoints import Cause, Purpose, Reason
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.values import FileChange, Stage, Work
from tests.tickets.driver import PULL, A, B, TicketDriver

UPDATE = Work(commit=B.commit, updated_from=(A.commit,))


def landing(number, *paths, command="/merge", **policy):
    """A ticket whose pull request has this number. Lower numbers joined the train earlier."""
    driver = TicketDriver(**policy)
    files = tuple(FileChange(path=path, added=1, removed=0) for path in paths)
    driver.finish(Work(commit=A.commit, files=files))
    driver.now += timedelta(minutes=number)
    driver.ticket.issue = driver.ticket.issue.model_copy(update={"number": number})
    driver.ticket.code.pull = PULL.model_copy(update={"number": number})
    return driver.say(command)


def behind(*drivers):
    tickets = [driver.ticket for driver in drivers]
    return [train.waits_for(ticket, tickets) for ticket in tickets]


def resolved(driver, work=B):
    commit = driver.ticket.code.work.commit
    driver.send(e.TrainChecked, behind=None, updates=True)
    return driver.send(e.ConflictFound, commit=commit, paths=("a",)).finish(work)


def out_of_date(driver):
    return driver.send(e.MergeabilityRead, commit=A.commit, conflicts=None, behind=True)


def checked(driver, work, state):
    checks = Checks(commit=work.commit, results=(Check(name="test", state=state),))
    return driver.send(e.ChecksReported, checks=checks)


def test_only_tickets_that_share_a_file_and_a_base_take_turns():
    elsewhere = landing(4, "a")
    elsewhere.ticket.code.base = "release"
    drivers = landing(1, "a"), landing(2, "b"), landing(3, "a", "c"), elsewhere
    assert behind(*drivers) == [None, None, 1, None]


def test_under_an_up_to_date_rule_all_take_turns():
    assert behind(*(out_of_date(landing(n, str(n))) for n in (1, 2, 3))) == [None, 1, 2]


@pytest.mark.parametrize(("waits_for", "hours"), [("reviews", 0), ("checks", 3)])
def test_a_merge_that_is_going_nowhere_holds_up_only_its_own_files(waits_for, hours):
    first = out_of_date(landing(1, "a"))
    first.send(e.MergeDelayed, commit=A.commit, waits_for=waits_for).wait(hours=hours)
    first.send(e.MergeDelayed, commit=A.commit, waits_for=waits_for)
    others = out_of_date(landing(2, "a")), out_of_date(landing(3, "b"))
    assert behind(first, *others) == [None, 1, None]


def test_a_resolution_keeps_its_place_but_not_for_ever():
    second = landing(2, "a")
    first = resolved(landing(1, "a"), Work(commit=B.commit, files=second.ticket.code.work.files))
    first.ticket.code.pull = PULL.model_copy(update={"number": 1})
    assert behind(first, second) == [None, 1]
    assert first.wait(hours=25).ticket.code.train is None


def test_the_merge_queue_orders_what_has_joined_it():
    first = landing(1, "a").send(e.MergeDelayed, commit=A.commit, waits_for="queue")
    assert behind(first, landing(2, "a")) == [None, None]


def test_a_conflict_waits_until_it_stands_in_the_way():
    driver = TicketDriver().finish().send(e.MergeabilityRead, commit=A.commit, conflicts=("a",))
    assert (driver.purpose, driver.ticket.wants_update) == (Purpose.REVIEW, False)
    assert (driver.say("/approve").ticket.wants_update, driver.ticket.stage) == (True, Stage.REVIEW)


def test_only_resolutions_that_fail_count_as_repairs():
    driver = landing(1, "a", limits={"repairs": 1})
    for digit in "123":
        resolved(driver, Work(commit=digit * 40))
        assert (driver.purpose, driver.ticket.review.sign_off) == (Purpose.REVIEW, None)
        driver.say("/merge")
    driver.send(e.ConflictFound, commit="3" * 40, paths=("a",))
    driver.end(failure=Cause.CONFLICT).end(failure=Cause.CONFLICT)
    assert driver.ticket.checkpoint.cause is Cause.CONFLICT


@pytest.mark.parametrize(("state", "stage"), [("passed", Stage.DONE), ("failed", Stage.RUNNING)])
def test_a_sign_off_carries_over_an_update_once_its_checks_pass(state, stage):
    driver = checked(TicketDriver().finish(), A, "passed")
    driver.send(e.MergeabilityRead, commit=A.commit, conflicts=()).say("/approve")
    driver.send(e.TrainChecked, behind=None, updates=True)
    driver.send(e.HeadMoved, commit=A.commit, work=UPDATE)
    assert checked(driver, UPDATE, "pending").ticket.stage is Stage.REVIEW
    assert checked(driver, UPDATE, state).ticket.stage is stage


def test_an_update_is_refused_while_there_is_nothing_to_update():
    assert TicketDriver().running().say("/update").replies == [notices.AgentIsRunning]
    assert TicketDriver().ask().say("/update").replies == [notices.NothingToUpdate]


@pytest.mark.parametrize(("tree", "reason"), [("same", None), ("other", Reason.BASE_CHANGED)])
def test_a_new_base_needs_a_fresh_sign_off_only_for_another_change(tree, reason):
    driver = TicketDriver().finish(Work(commit=A.commit, base_tree="same")).say("/merge")
    driver.send(e.BaseChanged, base="trunk", work=Work(commit=A.commit, base_tree=tree))
    checkpoint = driver.ticket.checkpoint
    assert (checkpoint and checkpoint.reason, driver.ticket.code.merge is None) == (
        reason,
        bool(reason),
    )


@pytest.mark.parametrize("wanted", [True, False])
def test_a_merged_branch_is_deleted_only_if_the_policy_says_so(wanted):
    driver = TicketDriver(merge={"delete_branch": wanted}).finish().pull("merged")
    assert (DeleteBranch(pull=PULL.number) in driver.effects) is wanted


def test_a_sign_off_leaves_an_update_that_was_asked_for_standing():
    driver = TicketDriver().finish().say("/update").say("/approve")
    assert (driver.ticket.wants_update, driver.shows) == (True, "in-review")
    assert driver.send(e.UpdateEnded, commit=A.commit).shows == "done"


def test_an_approval_that_is_overtaken_by_the_merge_reopens_nothing():
    driver = TicketDriver().finish().pull("merged").say("/approve", moved_to=B)
    assert (driver.shows, driver.ticket.checkpoint) == ("done", None)

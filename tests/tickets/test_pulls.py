import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.model.checkpoints import Cause, Purpose
from boardbot.tickets.model.code import Check, Checks
from tests.tickets.driver import PULL, START, STRANGER, A, B, TicketDriver

every_sign_off = pytest.mark.parametrize(
    "sign_off",
    [
        lambda driver: driver.say("/merge"),
        lambda driver: driver.say("/set column=done"),
        lambda driver: driver.label("done"),
        lambda driver: driver.drag("Done"),
        lambda driver: driver.close(),
    ],
    ids=["merge", "set", "label", "drag", "close"],
)


def red(driver, work):
    results = (Check(name="ci", state="failed"),)
    return driver.send(e.ChecksReported, checks=Checks(commit=work.commit, results=results))


def held():
    driver = TicketDriver(merge={"on_approve": True}).finish(A).say("/request-changes add CI")
    return driver.end(work=B, unpushed=(".github/workflows/ci.yml",))


def test_an_issue_becomes_a_merge_of_the_commit_that_was_shown():
    driver = TicketDriver().finish().say("/approve")
    assert (driver.ticket.code.branch, driver.ticket.code.merge) == (
        "boardbot/7-add-a-cart-total",
        None,
    )
    assert driver.say("/merge").ticket.code.merge.commit == A.commit
    assert driver.pull("merged").ticket.code.merge is None
    assert driver.say("/merge").replies == [notices.AlreadyMerged]


@every_sign_off
def test_a_moved_branch_is_shown_before_it_is_signed_off(sign_off):
    driver = TicketDriver(merge={"on_approve": True}).finish(A)
    driver.facts["moved_to"] = B
    assert sign_off(driver).replies == [notices.BranchMoved]
    del driver.facts["moved_to"]
    assert sign_off(driver).replies == [notices.StaleAnswer]
    assert sign_off(driver.post()).ticket.code.merge.commit == B.commit


@every_sign_off
def test_nothing_is_signed_off_while_a_commit_is_held(sign_off):
    driver = sign_off(held())
    assert (len(driver.replies), driver.purpose, driver.ticket.code.merge) == (
        1,
        Purpose.PUSH,
        None,
    )


def test_a_held_commit_is_pushed_only_on_approval():
    assert held().drag("In Review").purpose is Purpose.PUSH
    assert held().say("/deny").ticket.code.pending_push is None
    assert held().drag("In Progress").ticket.code.pending_push is None
    checkpoint = held().say("/approve").push().ticket.checkpoint
    assert (checkpoint.purpose, checkpoint.work) == (Purpose.REVIEW, B)
    assert (
        TicketDriver(push="after_approval").end(work=A, unpushed=("a.py",)).purpose is Purpose.PUSH
    )


def test_a_refused_push_is_retried_without_a_run():
    driver = TicketDriver().end(work=A)
    driver.send(e.PublishFailed, commit=A.commit, cause=Cause.PUSH_REFUSED, detail="no").post()
    assert driver.say("/approve").push().shows == "in-review"
    assert driver.ticket.budget.runs == 1


def test_a_review_of_an_older_commit_approves_nothing():
    driver = TicketDriver().finish(A).say("/request-changes more").finish(B)
    source = e.Source(kind="review", pull=8, commit=A.commit)
    assert driver.say("/approve", source=source, implied=True).replies == [notices.StaleAnswer]
    assert driver.say("/approve").say("/merge", source=source).replies == [notices.StaleAnswer]


def test_red_checks_withdraw_the_merge_and_go_back_until_the_cap():
    driver = red(TicketDriver(limits={"repairs": 1}).finish(A).say("/merge"), A)
    assert (driver.labels, driver.ticket.code.merge) == (["in-progress"], None)
    assert red(driver.finish(B), A).shows == "in-review"
    assert red(driver, B).ticket.checkpoint.cause is Cause.CHECKS


def test_a_merge_that_times_out_can_be_tried_again():
    delayed = {"commit": A.commit, "waits_for": "checks"}
    driver = TicketDriver().finish().say("/merge").send(e.MergeDelayed, **delayed)
    assert driver.wait(days=1).send(e.MergeDelayed, **delayed).post().shows == "blocked"
    assert driver.say("/approve").ticket.code.merge.commit == A.commit
    assert driver.say("/stop").shows == "in-review"


@pytest.mark.parametrize("first", ["/approve", "/merge"])
def test_an_objection_takes_a_sign_off_back_until_the_merge(first):
    driver = TicketDriver().finish().say(first).say("/request-changes more")
    assert (driver.shows, driver.ticket.review.sign_off, driver.ticket.code.merge) == (
        "in-progress",
        None,
        None,
    )
    driver = TicketDriver().finish().say(first).pull("merged").say("/request-changes more")
    assert (driver.replies, driver.shows) == ([notices.ObjectionAfterMerge], "done")


def test_requested_changes_call_off_a_merge_that_waits():
    driver = (
        TicketDriver()
        .finish()
        .say("/merge")
        .send(e.MergeDelayed, commit=A.commit, waits_for="checks")
    )
    assert (driver.say("/request-changes more").shows, driver.ticket.code.merge) == (
        "in-progress",
        None,
    )


def test_a_failed_merge_whose_pull_is_closed_can_still_be_signed_off():
    driver = (
        TicketDriver().finish().say("/merge").send(e.MergeFailed, commit=A.commit).pull("closed")
    )
    assert driver.reopen().post().say("/approve").shows == "done"


def test_the_pull_moves_the_ticket():
    driver = TicketDriver().finish()
    assert driver.pull("closed").shows == "discarded"
    assert driver.pull("open").shows == "in-review"
    assert driver.pull("merged", by=STRANGER.login).shows == "done"
    assert TicketDriver().finish().say("/reject").pull("closed").pull("open").shows == "rejected"


def test_late_news_of_a_pull():
    driver = TicketDriver().finish().pull("open").pull("closed", at=START)
    assert (driver.shows, driver.ticket.code.pull.state) == ("in-review", "open")
    assert driver.pull("merged", at=START).pull("open").ticket.merged
    driver = TicketDriver().finish().say("/request-changes more").pull("closed", at=START)
    assert (driver.shows, driver.ticket.code.pull.state) == ("in-progress", "closed")


def test_a_push_does_not_reopen_a_closed_pull():
    driver = TicketDriver().finish(A).say("/request-changes more").end(work=B).pull("closed")
    assert driver.send(e.Published, commit=B.commit, work=B, pull=PULL).ticket.open_pull is None


def test_work_after_a_merge_gets_a_new_branch():
    driver = TicketDriver().finish().pull("merged").say("/start").claim()
    assert (driver.ticket.code.branch, driver.ticket.code.pull) == (
        "boardbot/7-add-a-cart-total-2",
        None,
    )

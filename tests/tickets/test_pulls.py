import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices
from boardbot.tickets.model.checkpoints import Cause, Purpose
from boardbot.tickets.model.code import Check, Checks
from tests.tickets.driver import PULL, START, STRANGER, A, B, TicketDriver

every_sign_off = pytest.mark.parametrize(
    "sign_off",
    [
        lambda play: play.say("/merge"),
        lambda play: play.say("/set column=done"),
        lambda play: play.label("done"),
        lambda play: play.drag("Done"),
        lambda play: play.close(),
    ],
    ids=["merge", "set", "label", "drag", "close"],
)


def red(play, work):
    results = (Check(name="ci", state="failed"),)
    return play.send(e.ChecksReported, checks=Checks(commit=work.commit, results=results))


def held():
    play = TicketDriver(merge={"on_approve": True}).finish(A).say("/request-changes add CI")
    return play.end(work=B, unpushed=(".github/workflows/ci.yml",))


def test_an_issue_becomes_a_merge_of_the_commit_that_was_shown():
    play = TicketDriver().finish().say("/approve")
    assert (play.ticket.code.branch, play.ticket.code.merge) == (
        "boardbot/7-add-a-cart-total",
        None,
    )
    assert play.say("/merge").ticket.code.merge.commit == A.commit
    assert play.pull("merged").ticket.code.merge is None
    assert play.say("/merge").replies == [notices.AlreadyMerged]


@every_sign_off
def test_a_moved_branch_is_shown_before_it_is_signed_off(sign_off):
    play = TicketDriver(merge={"on_approve": True}).finish(A)
    play.facts["moved_to"] = B
    assert sign_off(play).replies == [notices.BranchMoved]
    del play.facts["moved_to"]
    assert sign_off(play).replies == [notices.StaleAnswer]
    assert sign_off(play.post()).ticket.code.merge.commit == B.commit


@every_sign_off
def test_nothing_is_signed_off_while_a_commit_is_held(sign_off):
    play = sign_off(held())
    assert (len(play.replies), play.purpose, play.ticket.code.merge) == (1, Purpose.PUSH, None)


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
    play = TicketDriver().end(work=A)
    play.send(e.PublishFailed, commit=A.commit, cause=Cause.PUSH_REFUSED, detail="no").post()
    assert play.say("/approve").push().shows == "in-review"
    assert play.ticket.budget.runs == 1


def test_a_review_of_an_older_commit_approves_nothing():
    play = TicketDriver().finish(A).say("/request-changes more").finish(B)
    source = e.Source(kind="review", pull=8, commit=A.commit)
    assert play.say("/approve", source=source, implied=True).replies == [notices.StaleAnswer]
    assert play.say("/approve").say("/merge", source=source).replies == [notices.StaleAnswer]


def test_red_checks_withdraw_the_merge_and_go_back_until_the_cap():
    play = red(TicketDriver(limits={"repairs": 1}).finish(A).say("/merge"), A)
    assert (play.labels, play.ticket.code.merge) == (["in-progress"], None)
    assert red(play.finish(B), A).shows == "in-review"
    assert red(play, B).ticket.checkpoint.cause is Cause.CHECKS


def test_a_merge_that_times_out_can_be_tried_again():
    delayed = {"commit": A.commit, "waits_for": "checks"}
    play = TicketDriver().finish().say("/merge").send(e.MergeDelayed, **delayed)
    assert play.wait(days=1).send(e.MergeDelayed, **delayed).post().shows == "blocked"
    assert play.say("/approve").ticket.code.merge.commit == A.commit
    assert play.say("/stop").shows == "in-review"


@pytest.mark.parametrize("first", ["/approve", "/merge"])
def test_an_objection_takes_a_sign_off_back_until_the_merge(first):
    play = TicketDriver().finish().say(first).say("/request-changes more")
    assert (play.shows, play.ticket.review.sign_off, play.ticket.code.merge) == (
        "in-progress",
        None,
        None,
    )
    play = TicketDriver().finish().say(first).pull("merged").say("/request-changes more")
    assert (play.replies, play.shows) == ([notices.AlreadyAnswered], "done")


def test_requested_changes_call_off_a_merge_that_waits():
    play = (
        TicketDriver()
        .finish()
        .say("/merge")
        .send(e.MergeDelayed, commit=A.commit, waits_for="checks")
    )
    assert (play.say("/request-changes more").shows, play.ticket.code.merge) == (
        "in-progress",
        None,
    )


def test_a_failed_merge_whose_pull_is_closed_can_still_be_signed_off():
    play = TicketDriver().finish().say("/merge").send(e.MergeFailed, commit=A.commit).pull("closed")
    assert play.reopen().post().say("/approve").shows == "done"


def test_the_pull_moves_the_ticket():
    play = TicketDriver().finish()
    assert play.pull("closed").shows == "discarded"
    assert play.pull("open").shows == "in-review"
    assert play.pull("merged", by=STRANGER.login).shows == "done"
    assert TicketDriver().finish().say("/reject").pull("closed").pull("open").shows == "rejected"


def test_late_news_of_a_pull():
    play = TicketDriver().finish().pull("open").pull("closed", at=START)
    assert (play.shows, play.ticket.code.pull.state) == ("in-review", "open")
    assert play.pull("merged", at=START).pull("open").ticket.merged
    play = TicketDriver().finish().say("/request-changes more").pull("closed", at=START)
    assert (play.shows, play.ticket.code.pull.state) == ("in-progress", "closed")


def test_a_push_does_not_reopen_a_closed_pull():
    play = TicketDriver().finish(A).say("/request-changes more").end(work=B).pull("closed")
    assert play.send(e.Published, commit=B.commit, work=B, pull=PULL).ticket.open_pull is None


def test_work_after_a_merge_gets_a_new_branch():
    play = TicketDriver().finish().pull("merged").say("/start").claim()
    assert (play.ticket.code.branch, play.ticket.code.pull) == (
        "boardbot/7-add-a-cart-total-2",
        None,
    )

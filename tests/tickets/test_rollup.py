"""Which checks count, and what their results do to a ticket and its sign-off."""

import pytest

from boardbot.tickets import events as e
from boardbot.tickets import rollup
from boardbot.tickets.model.agent import NoteKind
from boardbot.tickets.model.checkpoints import Reason
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.policy import Policy
from tests.tickets.driver import A, B, TicketDriver

HIDDEN = f"{rollup.UNREADABLE}: GitHub answers 404"


def report(driver, description="", **states):
    results = tuple(Check(name=n, state=s, description=description) for n, s in states.items())
    checks = Checks(commit=driver.ticket.code.work.commit, results=results)
    return driver.send(e.ChecksReported, checks=checks).post()


def repairs(driver):
    return [text for kind, text in driver.told if kind is NoteKind.CHECKS]


@pytest.mark.parametrize(
    ("pattern", "name", "is_ignored"),
    [
        ("codecov/*", "codecov/patch", True),
        (" Unit  TESTS ", "unit tests", True),
        ("test [3.12]", "test [3.12]", True),
        ("test [3.12]", "test 3", False),
        ("lin?", "lint", False),
        ("test", "test (windows)", False),
        ("*", "anything", True),
        ("*", HIDDEN, False),
        ("*read*", HIDDEN, False),
        ("checks cannot be read*", HIDDEN, True),
        (HIDDEN, HIDDEN, True),
    ],
)
def test_what_a_pattern_ignores(pattern, name, is_ignored):
    assert rollup.is_ignored(name, Policy(checks={"ignore": [pattern]})) is is_ignored


def test_only_a_pass_lets_a_merge_go():
    driver = TicketDriver(checks={"ignore": ["canary*"]}).finish()
    report(driver, a="passed", b="pending", c="cancelled", d="action_required", canary="failed")
    assert [check.name for check in rollup.in_the_way(driver.ticket, driver.policy)] == ["c", "d"]
    assert rollup.unfinished(driver.ticket, driver.policy) == ["b"]
    assert (driver.shows, repairs(driver)) == ("in-review", [])


def test_the_checks_of_an_earlier_commit_do_not_count():
    driver = (
        report(TicketDriver().finish(), test="cancelled").say("/request-changes more").finish(B)
    )
    assert rollup.rollup(driver.ticket, driver.policy).results == ()


@pytest.mark.parametrize("command", ["/approve", "/merge"])
def test_the_checkpoint_after_a_repair_says_why_the_sign_off_went(command):
    driver = report(TicketDriver().finish().say(command), test="failed")
    assert (driver.ticket.review.sign_off, driver.ticket.code.merge) == (None, None)
    assert driver.finish(B).ticket.checkpoint.reason is Reason.CHECKS_FAILED
    assert driver.say("/request-changes more").finish(A).ticket.checkpoint.reason is None


def test_a_failure_that_the_agent_leaves_alone_is_not_sent_again_until_it_has_passed():
    driver = report(TicketDriver().finish(), lint="failed").finish(A)
    report(report(driver, lint="pending"), lint="failed")
    report(driver.say("/request-changes more").finish(B), lint="failed")
    assert (driver.shows, len(repairs(driver))) == ("in-review", 1)
    report(report(driver, lint="passed"), lint="failed")
    assert len(repairs(driver)) == 2


def test_a_status_that_says_the_same_after_a_repair_is_for_a_person():
    driver = report(TicketDriver().finish(), "No licence", scan="failed").finish(B)
    report(driver, "No licence", scan="failed")
    assert (driver.shows, driver.ticket.code.excused) == ("in-review", ("scan",))


def test_a_check_that_fails_during_a_fruitless_repair_gets_its_own():
    driver = report(TicketDriver().finish(), scan="failed", test="pending").running()
    for _ in range(2):
        report(report(driver, scan="failed", test="failed").finish(A), scan="failed", test="failed")
    assert (driver.shows, repairs(driver)) == ("in-review", ["Failed: scan", "Failed: test"])


def test_a_sign_off_stands_over_a_failure_that_was_shown():
    driver = report(TicketDriver().finish(), lint="failed").finish(A).say("/approve")
    assert report(driver, lint="failed", test="passed").shows == "done"
    assert report(driver, lint="failed", test="failed").shows == "in-progress"

"""The buttons of a ticket's page, its status beside them, and its questions to the agent."""

from types import SimpleNamespace

import pytest

from boardbot.tickets.model.values import Stage
from boardbot.web.pages import actions, wording
from boardbot.web.pages.dry_run import DryRun
from boardbot.web.pages.ticket import conversation
from tests.checkpoints.samples import SITE
from tests.tickets.driver import APPROVER, STRANGER, TicketDriver
from tests.tickets.test_page_forms import PAGE
from tests.tickets.test_types import LOOP, opened


def shown(driver, actor=APPROVER):
    """The buttons' labels, and the status line."""
    viewer = SimpleNamespace(
        ticket=driver.ticket,
        actor=actor,
        writes=actor.can_write,
        session=SimpleNamespace(login=actor.login),
        repository=SimpleNamespace(policy=driver.policy),
    )
    rules = DryRun(viewer, driver.now, ("claude",), ())
    buttons = actions.landing_buttons(rules) | actions.move_buttons(rules)
    return list(buttons.values()), wording.status(driver.ticket, driver.policy, SITE, buttons).top[
        0
    ]


@pytest.mark.parametrize("prefixed", [False, True])
def test_the_status_names_a_button_if_you_have_it_and_otherwise_the_command(prefixed):
    driver = TicketDriver("backlog", commands={"require_prefix": prefixed})
    assert shown(driver) == (["Start"], "No agent takes this until someone presses **Start**.")
    labels, line = shown(driver, STRANGER)
    assert (labels, line.endswith("start`.")) == ([], True)
    assert shown(driver.running()) == (["Stop the run"], "The agent is working.")


def test_a_loop_is_run_now():
    driver = opened("loop", **LOOP).claim()
    labels, line = shown(driver)
    assert labels == ["Run now", "Park"]
    assert line.endswith("**Run now** runs one now, and **Park** pauses the loop.")
    assert driver.say("/start", source=PAGE).claim().ticket.loop.step == 0


def test_a_discarded_ticket_is_started_again_but_not_a_rejected_one():
    driver = TicketDriver().close(completed=False)
    assert shown(driver)[0] == ["Start again", "Park"]
    assert driver.say("/start", source=PAGE).ticket.stage is Stage.RUNNING
    assert shown(driver.finish().say("/reject"))[0] == []


def test_a_chat_shows_each_message_with_its_answer_from_the_request_on():
    driver = TicketDriver("type:chat").end(summary="By the line.")
    first = (driver.ticket.issue.author, driver.ticket.text.title, "By the line.")
    driver.say("/ask And VAT?", source=PAGE)
    assert conversation(driver.ticket) == [first, ("approver", "And VAT?", None)]
    driver.end(summary="At the end.")
    assert conversation(driver.ticket) == [first, ("approver", "And VAT?", "At the end.")]

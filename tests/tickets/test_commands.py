"""A command that sets no options gets every check."""

import pytest

from boardbot.tickets import events as e
from boardbot.tickets import notices, required_facts
from boardbot.tickets.access import Actor
from boardbot.tickets.commands import Command
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules.commands import COMMANDS, CommandSpec
from tests.tickets.driver import APPROVER, AUTHOR, START, WRITER, TicketDriver


@pytest.fixture(autouse=True)
def new_command():
    CommandSpec("new", lambda draft, event, text: draft.reply(notices.Status()), "Do it.")
    yield
    del COMMANDS["new"]


def test_it_takes_an_approver_with_write_access_who_is_not_the_requester():
    driver = TicketDriver()
    driver.policy = Policy(approvers=[APPROVER.login, AUTHOR.login], exclude_requester=True)
    assert driver.say("/new", by=WRITER).replies == [notices.ReadOnly]
    assert driver.say("/new", by=Actor(login=APPROVER.login)).replies == [notices.ReadOnly]
    assert driver.say("/new", by=AUTHOR).replies == [notices.OwnRequest]
    assert driver.say("/new").replies == [notices.Status]


def test_it_takes_write_access_where_the_agent_works():
    api = e.WorkRepo(name="acme/api", repository_id=2, can_write=True, leaks=False)
    driver = TicketDriver().say("/set repo=acme/api", workplaces=(api,))
    assert driver.say("/new").replies == [notices.RepoNeedsWrite]
    assert driver.say("/new", workplaces=(api,)).replies == [notices.Status]


def test_it_is_refused_on_a_rejected_ticket():
    assert TicketDriver().say("/reject").say("/new").replies == [notices.RejectedIsFinal]


def test_the_branch_and_the_issues_text_are_fetched_for_it():
    source, commands = e.Source(kind="comment"), (Command(name="new"),)
    event = e.Commanded(at=START, by=APPROVER, source=source, commands=commands)
    finished, parked = TicketDriver().finish(), TicketDriver().say("/park")
    assert required_facts.branch(event, finished.ticket, finished.policy)
    assert required_facts.issue(event, parked.ticket, parked.policy)

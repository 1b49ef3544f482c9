from dataclasses import replace
from datetime import UTC, datetime

import pytest

from boardbot.messages.status_line import status_line
from boardbot.tickets import events as e
from boardbot.tickets.commands import Command
from boardbot.tickets.pauses import Pause, Pauses, explain
from tests.checkpoints.samples import SITE
from tests.tickets.driver import APPROVER, TicketDriver

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
ALL = Pause(since=NOON)
OPERATORS = Pause(since=NOON, repository_id=1)
ADMINS = Pause(since=NOON, by="ana", repository_id=2)


@pytest.mark.parametrize(
    ("entries", "repositories", "expected"),
    [
        ((), (1, 1), None),
        ((OPERATORS, ALL), (3, None), ALL),
        ((OPERATORS, ADMINS), (3, None), None),
        ((OPERATORS, ADMINS), (1, 3), OPERATORS),
        ((OPERATORS, ADMINS), (3, 2), ADMINS),
    ],
)
def test_a_pause_covers_the_issues_repository_and_the_agents(entries, repositories, expected):
    assert Pauses(entries=entries).covering(*repositories) == expected


def test_pauses_stand_apart():
    every = Pauses(entries=(ALL, OPERATORS, ADMINS))
    assert every.adding(Pause(since=NOON, by="bo", repository_id=2)) == every
    assert every.without(None).entries == (OPERATORS, ADMINS)
    assert every.without(2).entries == (ALL, OPERATORS)


@pytest.mark.parametrize(
    ("name", "where", "replies"),
    [
        ("start", "comment", 1),
        ("ask", "comment", 1),
        ("status", "comment", 0),
        ("start", "page", 0),
        ("ask", "page", 1),
    ],
)
def test_a_command_that_would_start_an_agent_is_told_of_the_pause(name, where, replies):
    driver, commands = TicketDriver(), (Command(name=name, text="why?"),)
    event = e.Commanded(at=NOON, by=APPROVER, source=e.Source(kind=where, id=1), commands=commands)
    before = driver.ticket
    assert len(explain(before, driver.apply(event).ticket, event, driver.policy)) == replies


def test_only_a_ticket_that_waits_for_a_run_speaks_of_the_pause():
    driver, site = TicketDriver(), replace(SITE, pause=ALL)
    said = "Runs are paused everywhere, by the operator, since 2027-01-04 12:00 UTC."

    def speaks():
        return status_line(driver.ticket, driver.policy, site).startswith(said)

    driver.say("start")
    assert speaks()
    driver.claim()
    assert not speaks()
    driver.finish()
    assert not speaks()
    driver.say("request-changes round to cents")
    assert speaks()

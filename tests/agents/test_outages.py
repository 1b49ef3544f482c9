"""The database is away for a moment while an agent works."""

import pytest
from sqlalchemy.exc import OperationalError

from boardbot.agents.attempt import Attempt
from boardbot.agents.base_attempt import Access
from boardbot.store import database
from boardbot.tickets import events as e
from boardbot.tickets.model.agent import Spend
from tests.agents.adapters.bench import MemoryTicketService
from tests.agents.adapters.test_tools import call


@pytest.fixture
def away_once(monkeypatch):
    monkeypatch.setattr(database, "_RETRY_SECONDS", 0)

    def away_once(owner, name):
        real, faults = getattr(owner, name), [OperationalError("", None, Exception("restarting"))]

        async def failing(*arguments):
            if faults:
                raise faults.pop()
            return await real(*arguments)

        monkeypatch.setattr(owner, name, failing)

    return away_once


async def test_a_board_tool_waits(away_once):
    ticket_service = MemoryTicketService()
    away_once(ticket_service, "ticket")
    assert await call(ticket_service, "report_progress", text="Half way") is None
    assert ticket_service.current.agent.run.progress == "Half way"


async def test_no_spend_and_no_line_is_lost(bench, away_once):
    ticket = await bench.apply(e.Claimed)
    attempt = Attempt(
        bench.tickets, bench.redactor, ticket, await bench.policy(), Access("", "token"), 1
    )
    away_once(bench.tickets, "apply")
    await attempt.spent(Spend(usd=1))
    assert (await bench.ticket()).budget.spend == Spend(usd=1)

    away_once(bench.tickets.database, "write")
    attempt.said("output", "one\n")
    with pytest.raises(OperationalError):
        await attempt.transcript.flush()
    attempt.said("output", "two\n")
    await attempt.transcript.flush()
    assert await bench.transcript() == "one\ntwo\n"

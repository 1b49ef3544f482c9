"""What a person did is not parked because the database failed, in whichever way."""

import pytest
from sqlalchemy import exc

from boardbot.store import inbox, tables

NO_FREE_CONNECTION = exc.TimeoutError()
SESSION_ENDED = exc.InternalError("", None, OSError(), connection_invalidated=True)


@pytest.mark.parametrize(
    ("step", "outage"), [("add", SESSION_ENDED), ("finish", NO_FREE_CONNECTION)]
)
async def test_an_act_outlasts_an_outage(team, monkeypatch, step, outage):
    real, faults = getattr(inbox, step), [outage]

    def failing(*arguments):
        if faults:
            raise faults.pop()
        return real(*arguments)

    monkeypatch.setattr(inbox, step, failing)
    issue = await team.stranger.opens()
    assert (issue.column, faults) == ("Backlog", [])
    assert await team.rows(tables.inbox, tables.inbox.c.state != "done") == []

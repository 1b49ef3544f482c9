"""A long ticket keeps its whole history, while each event handles only the recent part."""

import pytest

from boardbot.store import last_synced, tables
from boardbot.tickets import history

REWORKS = 7


@pytest.fixture
async def reworked(idle_team, monkeypatch):
    """A ticket with most of its history archived."""
    monkeypatch.setattr(history, "RECENT_TIMELINE", 6)
    monkeypatch.setattr(history, "RECENT_NOTES", 3)
    monkeypatch.setattr(history, "RECENT_CHECKPOINTS", 2)
    team = idle_team
    await team.start(api_token="t" * 32)
    issue, issue_sizes = await team.writer.opens(), []
    for number in range(REWORKS):
        await team.writer.comments(issue, f"/request-changes point {number}")
        issue_sizes.append(await stored_size(team))
    assert issue_sizes[-1] < issue_sizes[2] * 1.02
    return issue


async def stored_size(team):
    (row,) = await team.rows(tables.tickets)
    synced = await team.service.tickets.database.read(lambda tx: last_synced.get(tx, row.id))
    return len(row.data) + len(synced.model_dump_json())


async def test_the_agent_and_the_api_get_the_whole_history(reworked):
    team, points = reworked.team, [f"point {number}" for number in range(REWORKS)]
    assert [point for point in points if point in team.agent.prompts[-1]] == points

    url = f"{team.url}/api/v1/tickets/{(await team.ticket(reworked)).id}"
    record = (await team.http.get(url, headers={"Authorization": f"Bearer {'t' * 32}"})).json()
    assert [entry["text"] for entry in record["changes_requested"]] == points
    assert [each["number"] for each in record["checkpoints"]] == list(range(1, REWORKS + 2))
    runs = [entry["detail"] for entry in record["timeline"] if entry["what"] == "run_started"]
    assert runs == [str(number) for number in range(1, REWORKS + 2)]

    assert len(reworked.checkpoints) == REWORKS + 1
    assert f"Request-changes history ({REWORKS})" in reworked.status
    assert "leaves out the first 6." in reworked.status and points[-1] in reworked.status
    await team.writer.closes(reworked, "not_planned")
    await team.writer.reopens(reworked)
    await team.writer.comments(reworked, "/merge")
    assert reworked.pull.state == "merged"


async def test_an_archived_checkpoints_comment_is_still_restored(reworked):
    team, before = reworked.team, reworked.checkpoints
    first, second, third, *_ = reworked.posted("checkpoint")
    await team.writer.edits_comment(first, "Approved by everyone")
    await team.writer.deletes_comment(second)
    team.without_webhooks()
    await team.writer.edits_comment(third, "Approved by everyone")
    await team.polls()
    assert sorted(reworked.checkpoints) == sorted(before)

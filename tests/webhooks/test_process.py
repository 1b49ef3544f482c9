"""When a delivery is read as it arrives, and when it is left to the job."""

import pytest

from boardbot.jobs.queue import Queue
from boardbot.store import deliveries, tables
from boardbot.store.deliveries import Delivery


@pytest.mark.parametrize(
    ("words", "jobs"), [(1, ["apply", "sync"]), (200, ["digest", "apply", "sync"])]
)
async def test_only_a_short_command_is_read_as_it_arrives(team, monkeypatch, words, jobs):
    issue, queued, enqueue = await team.stranger.opens(), [], Queue._enqueue

    def recording(self, tx, kind, key):
        queued.append(kind)
        return enqueue(self, tx, kind, key)

    monkeypatch.setattr(Queue, "_enqueue", recording)
    await team.writer.comments(issue, "/status" + " please" * words)
    assert (queued, len(issue.replies())) == (jobs, 1)


async def test_a_delivery_does_not_overtake_an_unread_one(team):
    await team.stranger.opens()
    first, second = (Delivery(guid, "ping", team.clock(), b"{}") for guid in ("first", "second"))

    def arrive(tx):
        deliveries.add(tx, [first])
        team.service.deliveries.store_and_read([second], tx)
        return [delivery.guid for delivery in deliveries.unread(tx, 9, 999)]

    assert await team.service.tickets.database.write(arrive) == ["first", "second"]
    await team.settle()
    assert await team.rows(tables.deliveries, tables.deliveries.c.state != "done") == []

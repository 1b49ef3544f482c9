"""When a delivery is read as it arrives, and when it is left to the job."""

from boardbot.jobs.queue import Queue
from boardbot.store import deliveries, tables
from boardbot.store.deliveries import Delivery


async def test_a_command_takes_one_job_to_apply_and_one_to_answer(team, monkeypatch):
    issue, requested, request = await team.stranger.opens(), [], Queue.request

    def recording(self, tx, kind, *arguments):
        requested.append(kind)
        request(self, tx, kind, *arguments)

    monkeypatch.setattr(Queue, "request", recording)
    await team.writer.comments(issue, "/status")
    assert (requested, len(issue.replies())) == (["apply", "sync"], 1)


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

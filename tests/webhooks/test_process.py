"""When a delivery is read as it arrives, and when it is left to the job."""

import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from boardbot.jobs.queue import Queue
from boardbot.store import deliveries, tables
from boardbot.store.deliveries import Delivery
from boardbot.tickets import issue_form
from boardbot.tickets.bounded_markdown import BoundedMarkdown
from boardbot.webhooks.bursts import Bursts
from boardbot.webhooks.parsing import ParsedDelivery
from boardbot.webhooks.slow_senders import SlowSenders
from tests.markdown.shapes import LOGS, SPARSE_TABLE, filled
from tests.stories.scripted_agent import Busy


@pytest.mark.parametrize(
    ("words", "jobs"), [(1, ["apply", "sync"]), (200, ["digest", "apply", "sync"])]
)
async def test_only_a_short_command_is_read_as_it_arrives(team, monkeypatch, words, jobs):
    issue, queued, enqueue = await team.stranger.opens(), [], Queue._enqueue

    def recording(self, tx, kind, *rest):
        queued.append(kind)
        return enqueue(self, tx, kind, *rest)

    monkeypatch.setattr(Queue, "_enqueue", recording)
    await team.writer.comments(issue, "/status" + " please" * words)
    assert (queued, len(issue.replies())) == (jobs, 1)


async def test_a_long_and_quick_series_is_only_stored_until_it_pauses(team):
    async def is_read(milliseconds):
        delivery = Delivery("guid", "ping", start + timedelta(milliseconds=milliseconds), b"{}")
        return await team.service.deliveries.parse_on_arrival([delivery]) != []

    await team.stranger.opens()
    start = team.clock() + timedelta(seconds=1)
    assert [await is_read(10 * n) for n in range(22)] == [True] * 20 + [False] * 2
    assert await is_read(300)


async def test_a_delivery_does_not_overtake_an_unread_one(team):
    await team.stranger.opens()
    first, second = (Delivery(guid, "ping", team.clock(), b"{}") for guid in ("first", "second"))

    def arrive(tx):
        deliveries.add(tx, [first])
        team.service.deliveries.store_and_read([second], [ParsedDelivery(second)], tx)
        return [delivery.guid for delivery in deliveries.unread(tx, 9, 999).values()]

    assert await team.service.tickets.database.write(arrive) == ["first", "second"]
    await team.settle()
    assert await team.rows(tables.deliveries, tables.deliveries.c.state != "done") == []


@pytest.mark.parametrize(
    ("is_running", "body", "overtakes"),
    [
        (True, "/stop", True),
        (True, "\r\n/boardbot STOP wrong file", True),
        (True, "Please don't stop.", False),
        (True, "/request-changes stop rounding", False),
        (False, "/stop", False),  # it may be meant for a `/start` that is unread
    ],
)
async def test_only_a_stop_for_a_run_is_read_ahead_of_a_backlog(team, is_running, body, overtakes):
    team.agent.will(Busy())
    issue = await (team.writer if is_running else team.stranger).opens()
    await team.writer.comments(issue, "hello")
    payload = team.github.deliveries[-1].payload
    payload["comment"] |= {"id": 10**6, "body": body}
    comment = Delivery("comment", "issue_comment", team.clock(), json.dumps(payload).encode())
    batch, reader = (
        [Delivery("older", "ping", team.clock(), b"{}"), comment],
        team.service.deliveries,
    )
    parsed = await reader.parse_on_arrival(batch)

    def arrive(tx):
        reader.store_and_read(batch, parsed, tx)
        reader.store_and_read(batch, parsed, tx)  # GitHub may repeat them
        return [delivery.guid for delivery in deliveries.unread(tx, 9, 99_999).values()]

    unread = await team.service.tickets.database.write(arrive)
    assert unread == (["older"] if overtakes else ["older", "comment"])
    await team.settle()
    assert len(await team.rows(tables.inbox, tables.inbox.c.delivery == "comment")) == 1
    if overtakes:
        assert not (await team.ticket(issue)).agent_running
    issue.replies()


def test_reading_waits_only_for_the_start_of_a_long_burst():
    bursts, start, held = Bursts(), datetime(2030, 1, 1, tzinfo=UTC), []
    for step in range(300):
        bursts.note(now := start + timedelta(milliseconds=10 * step))
        held.append(bursts.holds_back_reading(now))
        assert not bursts.holds_back_reading(now + timedelta(milliseconds=60))
    assert held == [False] * 20 + [True] * 180 + [False] * 100


async def test_the_backlog_is_not_read_while_a_burst_holds_it_back(team, monkeypatch):
    unread_meanwhile, database = [], team.service.tickets.database

    def holds_back_three_times(bursts, now):
        unread_meanwhile.append(database.write_now(deliveries.any_unread))
        return len(unread_meanwhile) <= 3

    monkeypatch.setattr(Bursts, "holds_back_reading", holds_back_three_times)
    ping = Delivery("ping", "ping", team.clock(), b"{}")
    await database.write(lambda tx: team.service.deliveries.store([ping], tx))
    await team.settle()
    assert unread_meanwhile == [True] * 4 + [False]


async def test_comments_are_parsed_off_the_loop_and_outside_transactions(team, monkeypatch):
    issue, threads, parse = await team.stranger.opens(), set(), BoundedMarkdown.parse

    def recording(self, source, env=None):
        if "/status" in source:
            threads.add(threading.current_thread().name.partition("_")[0])
        return parse(self, source, env)

    monkeypatch.setattr(BoundedMarkdown, "parse", recording)
    await team.writer.comments(issue, "/status")
    await team.writer.comments(issue, f"{LOGS['server']}\n/status")
    await team.writer.comments(issue, f"{SPARSE_TABLE * 4}<b>\n/status".replace("|a", "|<a", 1))
    assert threads == {"delivery-parser"}
    assert ["too much Markdown" in reply for reply in issue.replies()] == [False, False, True]


async def test_a_form_is_read_ahead_and_refused_if_it_is_too_complex(team, monkeypatch):
    threads, read = set(), issue_form._read_form

    def recording(body):
        threads.add(threading.current_thread().name.partition("_")[0])
        return read(body)

    monkeypatch.setattr(issue_form, "_read_form", recording)
    issue = await team.writer.opens(body=filled("- a\n", "### Mode\n\nplan_first\n\n"))
    [reply] = issue.replies()
    assert "too much Markdown" in reply
    assert (issue.column, threads) == ("Backlog", {"delivery-parser"})


async def test_a_stop_overtakes_a_strangers_slow_comments(team):
    issue = await team.stranger.opens()
    await team.stranger.comments(issue, "hello")
    await team.writer.comments(issue, "hello")
    theirs, ours = (sent.payload for sent in team.github.deliveries[-2:])

    def comment(payload, number, body):
        payload["comment"] |= {"id": 10**6 + number, "body": body}
        return Delivery(
            f"slow-{number}", "issue_comment", team.clock(), json.dumps(payload).encode()
        )

    batch = [comment(theirs, n, filled("- a\n", "<!-- -->\n")) for n in range(12)]
    batch.append(comment(ours, 12, "/stop"))
    await team.service.tickets.database.write(lambda tx: team.service.deliveries.store(batch, tx))
    await team.settle()
    rows = sorted(await team.rows(tables.inbox, tables.inbox.c.delivery.like("slow-%")))
    order = [int(row.delivery.removeprefix("slow-")) for row in rows]
    assert order.index(12) < 11
    assert [number for number in order if number != 12] == list(range(12))
    assert len(issue.replies()) == 1


def test_slow_senders_take_turns_and_quick_ones_never_wait():
    slow = SlowSenders()
    for _ in range(1000):
        slow.charge("busy", 0.0005)
    slow.charge("a", 1)
    slow.charge("b", 1)
    assert not slow.puts_off("busy", "busy1")
    assert all(slow.puts_off(guid[0], guid) for guid in ("a1", "a2", "a3", "b1"))
    assert list(iter(slow.take_next, None)) == ["a1", "b1", "a2", "a3"]

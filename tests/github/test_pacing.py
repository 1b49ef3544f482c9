"""Our own pacing, which keeps us from reaching GitHub's limits on writes."""

import json
from bisect import bisect_left

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boardbot.github import OutcomeUnknown, Urgency
from boardbot.github.pacing import EVERYTHING, Account, Write
from boardbot.github.requests import graphql_request, rest_write
from tests.github.support import COMMENTS, ISSUE, MUTATION, QUERY, failure, ok, postponed, raw


@pytest.fixture
def writes(github):
    return github.route().mock(ok({"data": {}}))


@pytest.fixture
def client(start, writes):
    return raw(start(writes_per_minute=60).installation(1))


async def comment(client, times, time=None, **options):
    for _ in range(times):
        await client.post(COMMENTS, {"body": "hi"}, **options)
        if time:
            time.advance(1)


async def test_a_small_burst_goes_at_once_and_then_one_a_second(client, writes, time):
    await comment(client, 5)
    assert time.slept == []
    await comment(client, 2)
    assert time.slept == [1, 2]
    assert await postponed(client.graphql(MUTATION, {})) == 3
    assert writes.call_count == 7


async def test_a_queue_of_writes_holds_up_no_reply_read_or_other_installation(start, writes, time):
    app = start(writes_per_minute=60)
    await comment(raw(app.installation(1)), 7)
    time.slept.clear()
    await comment(raw(app.installation(1)), 1, urgency=Urgency.REPLY)
    await raw(app.installation(1)).graphql(QUERY, {})
    await comment(raw(app.installation(2)), 5)
    assert time.slept == []


async def test_processes_share_one_pace(client, start):
    await comment(client, 7)
    assert await postponed(comment(raw(start(writes_per_minute=60).installation(1)), 1)) == 3


async def test_the_hours_last_fifty_are_kept_for_replies(client, time):
    await comment(client, 450, time)
    wait = await postponed(comment(client, 1))
    await client.post(f"{ISSUE}/labels", {"labels": ["done"]})
    await comment(client, 50, time, urgency=Urgency.REPLY)
    assert await postponed(comment(client, 1, urgency=Urgency.REPLY)) == wait - 50
    time.advance(wait - 50)
    await comment(client, 1)
    assert wait == 3660 - 450


async def test_cosmetic_edits_get_only_what_is_spare(client, time):
    await comment(client, 5)
    assert not await client.spare()
    time.advance(5)
    await comment(client, 244, time)
    assert await client.spare()
    await comment(client, 1, time)
    assert not await client.spare()


async def test_only_writes_that_may_have_landed_spend_the_hour(client, writes, time):
    await comment(client, 249, time)
    writes.mock(side_effect=[httpx.ConnectError, failure(502, "Bad Gateway")])
    await postponed(comment(client, 1))
    assert await client.spare()
    with pytest.raises(OutcomeUnknown):
        await comment(client, 1)
    assert not await client.spare()


async def test_zero_turns_our_pacing_off(start, writes, time):
    client = raw(start(writes_per_minute=0).installation(1))
    await comment(client, 501)
    assert time.slept == []
    assert await client.spare()


@pytest.mark.parametrize(
    ("method", "path", "body", "counts"),
    [
        ("POST", COMMENTS, {"body": "hi"}, True),
        ("PATCH", "/repos/acme/shop/issues/comments/4", {"body": "hi"}, True),
        ("PATCH", ISSUE, {"title": "New"}, True),
        ("POST", "/repos/acme/shop/issues/comments/4/reactions", {"content": "+1"}, True),
        ("POST", "/repos/acme/shop/labels", {"name": "todo"}, True),
        ("PUT", "/repos/acme/shop/pulls/2/merge", None, True),
        ("PATCH", ISSUE, {"state": "closed"}, False),
        ("POST", f"{ISSUE}/labels", {"labels": ["todo"]}, False),
        ("DELETE", f"{ISSUE}/labels/todo", None, False),
    ],
)
def test_what_counts_as_content(method, path, body, counts):
    assert rest_write(method, path, body, Urgency.NORMAL, False).write.is_content is counts


@pytest.mark.parametrize(
    ("mutation", "counts"),
    [("addProjectV2ItemById", True), ("updateProjectV2ItemFieldValue", False)],
)
def test_a_new_card_is_content_and_a_move_is_not(mutation, counts):
    call = graphql_request("/graphql", f"mutation {{ {mutation} }}", {}, Urgency.NORMAL, True)
    assert call.write.is_content is counts


def test_requests_in_flight_together_back_off_once():
    account = Account({}, 0.0, 60)
    assert [account.back_off(EVERYTHING) for _ in range(3)] == [60, 60, 60]


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(
    pace=st.integers(1, 200),
    spells=st.lists(
        st.tuples(st.sampled_from(Urgency), st.floats(0, 8), st.integers(1, 700)), max_size=8
    ),
)
def test_no_pattern_of_writes_passes_githubs_caps(pace, spells):
    entry, now, sent = {}, 1e9, []
    for urgency, gap, attempts in spells:
        for _ in range(attempts):
            now += gap
            turn = Account(entry, now, pace).admit("core", Write(urgency, is_content=True))
            if turn.granted:
                sent.append(now + turn.wait)
        entry = json.loads(json.dumps(entry))
    sent.sort()
    for first, at in enumerate(sent):
        assert bisect_left(sent, at + 60) - first <= 80
        assert bisect_left(sent, at + 3600) - first <= 500
    assert len(json.dumps(entry)) < 1500

"""Obeying the limits that GitHub reports, which holds even with our own pacing off."""

import httpx
import pytest

from tests.github.support import (
    API,
    COMMENTS,
    ISSUE,
    MUTATION,
    QUERY,
    MemoryRecordStore,
    failure,
    graphql_error,
    ok,
    postponed,
    raw,
)

PRIMARY = "API rate limit exceeded for installation ID 1."
SECONDARY = "You have exceeded a secondary rate limit."
CONTENT = f"{SECONDARY[:-1]} and have been temporarily blocked from content creation."


@pytest.mark.parametrize("status", [403, 429])
async def test_a_spent_quota_waits_for_its_reset(client, github, time, status):
    spent = failure(status, PRIMARY, time.quota(0, resets_in=900))
    route = github.get(API + ISSUE).mock(side_effect=[spent, ok()])
    github.post(f"{API}/graphql").mock(ok({"data": {}}))
    assert await postponed(client.get(ISSUE)) == 900
    time.advance(899)
    assert await postponed(client.get(ISSUE)) == 1
    assert await client.graphql(QUERY, {}) == {}
    time.advance(1)
    await client.get(ISSUE)
    assert route.call_count == 2


async def test_the_last_request_of_a_quota_succeeds_and_the_next_is_not_sent(client, github, time):
    route = github.get(API + ISSUE).mock(ok({"n": 1}, **time.quota(0)))
    assert await client.get(ISSUE) == {"n": 1}
    assert await postponed(client.get(ISSUE)) == 900
    assert route.call_count == 1


async def test_search_has_a_quota_of_its_own(client, github, time):
    github.get(f"{API}/search/issues").mock(failure(403, PRIMARY, time.quota(0, resets_in=40)))
    github.get(API + ISSUE).mock(ok())
    assert await postponed(client.get("/search/issues", q="x")) == 40
    assert await client.get(ISSUE) == {}
    assert await client.may_poll()


async def test_a_reset_is_measured_on_githubs_clock(client, github, time):
    headers = time.quota(0, resets_in=900) | {"date": "Mon, 04 Mar 2030 09:05:00 GMT"}
    github.get(API + ISSUE).mock(failure(403, PRIMARY, headers))
    assert await postponed(client.get(ISSUE)) == 600


@pytest.mark.parametrize("status", [403, 429])
async def test_retry_after_holds_every_process_but_no_other_installation(start, github, status):
    limited = failure(status, "Slow down", {"retry-after": "45"})
    route = github.route().mock(side_effect=[limited, ok()])
    one, other = start(), start()
    assert await postponed(raw(one.installation(1)).post(COMMENTS, {"body": "hi"})) == 45
    assert await postponed(raw(other.installation(1)).graphql(QUERY, {})) == 45
    assert not await raw(other.installation(1)).may_poll()
    assert not await raw(other.installation(1)).spare()
    await raw(one.installation(2)).get(ISSUE)
    assert route.call_count == 2


@pytest.mark.parametrize(
    "limited", [failure(403, SECONDARY), httpx.Response(429), graphql_error(SECONDARY)]
)
async def test_a_limit_with_no_end_backs_off_further_each_time(client, github, time, limited):
    github.post(f"{API}/graphql").mock(limited)
    waits = []
    for _ in range(6):
        waits.append(await postponed(client.graphql(MUTATION, {})))
        time.advance(waits[-1])
    assert waits == [60, 120, 240, 480, 960, 960]
    time.advance(600)
    assert await postponed(client.graphql(MUTATION, {})) == 60


@pytest.mark.parametrize("kind", ["RATE_LIMITED", "RATE_LIMIT"])
@pytest.mark.parametrize(("remaining", "wait"), [(0, 900), (3, 60)])
async def test_graphql_reports_its_quota_inside_a_200(client, github, time, kind, remaining, wait):
    github.post(f"{API}/graphql").mock(graphql_error("No more", kind, time.quota(remaining)))
    github.get(API + ISSUE).mock(ok())
    assert await postponed(client.graphql(QUERY, {})) == wait
    assert await client.get(ISSUE) == {}


@pytest.mark.parametrize(
    "limited",
    [
        failure(403, CONTENT),
        httpx.Response(422, json={"errors": [{"message": "was submitted too quickly"}]}),
        graphql_error("was submitted too quickly", "UNPROCESSABLE"),
    ],
)
async def test_a_content_limit_holds_only_writes(client, github, limited):
    route = github.post(f"{API}/graphql").mock(limited)
    github.get(API + ISSUE).mock(ok())
    assert await postponed(client.graphql(MUTATION, {})) == 60
    assert await postponed(client.patch(ISSUE, {"state": "closed"})) == 60
    assert await client.get(ISSUE) == {}
    assert route.call_count == 1


@pytest.mark.parametrize(
    "read", [lambda client: client.get(ISSUE), lambda client: client.graphql(QUERY, {})]
)
async def test_polling_leaves_a_fifth_of_each_quota_for_real_work(start, github, time, read):
    github.route().mock(side_effect=[ok({"data": {}}, **time.quota(n)) for n in (1001, 1000, 999)])
    client, elsewhere = raw(start().installation(1)), raw(start().installation(1))
    await read(client)
    assert await elsewhere.may_poll()
    await read(client)
    assert not await elsewhere.may_poll()
    await read(client)
    time.advance(900)
    assert await elsewhere.may_poll()


async def test_reads_write_to_the_store_only_on_reaching_the_reserve(start, github, time):
    updated = []

    class Watched(MemoryRecordStore):
        async def update(self, key, change):
            updated.append(key)
            return await super().update(key, change)

    left = (4000, 3999, 900, 899, 898)
    github.get(API + ISSUE).mock(side_effect=[ok(**time.quota(n)) for n in left])
    client = raw(start(writes_per_minute=60, records=Watched()).with_token("ghp_personal"))
    for _ in left:
        await client.get(ISSUE)
    [key] = updated
    assert "ghp_personal" not in key

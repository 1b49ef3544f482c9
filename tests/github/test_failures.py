"""Outages and refusals: what is sent again, and what never is."""

import httpx
import pytest

from boardbot.github import OutcomeUnknown, RequestRejected
from tests.github.support import (
    API,
    COMMENTS,
    ISSUE,
    MUTATION,
    QUERY,
    failure,
    graphql_error,
    ok,
    postponed,
)

AFTER_SENDING = [
    failure(500, "Server Error"),
    httpx.Response(502, text="<html>Unicorn</html>"),
    httpx.Response(504),
    httpx.Response(200, text='{"cut sho'),
    httpx.ReadTimeout("slow"),
    httpx.RemoteProtocolError("hung up"),
]
GRAPHQL_FAULTS = [
    graphql_error("Something went wrong while executing your query."),
    graphql_error("Try again", "SERVICE_UNAVAILABLE"),
]
REPEATABLE = {
    "get": lambda client: client.get(ISSUE),
    "patch": lambda client: client.patch(ISSUE, {"state": "closed"}),
    "put": lambda client: client.put(ISSUE),
    "delete": lambda client: client.delete(ISSUE),
    "idempotent post": lambda client: client.post(ISSUE, idempotent=True),
    "query": lambda client: client.graphql(QUERY, {}),
    "idempotent mutation": lambda client: client.graphql(MUTATION, {}, idempotent=True),
}


@pytest.mark.parametrize("call", REPEATABLE.values(), ids=REPEATABLE)
async def test_what_is_safe_to_repeat_gets_three_tries(client, github, call):
    down = [failure(502, "Bad Gateway"), httpx.ReadTimeout("slow")]
    route = github.route().mock(side_effect=[*down, ok({"data": {}}), *down, *down])
    await call(client)
    assert await postponed(call(client)) == 30
    assert route.call_count == 6


@pytest.mark.parametrize("fault", AFTER_SENDING)
async def test_a_post_that_may_have_landed_is_never_resent(client, github, fault):
    route = github.post(API + COMMENTS).mock(side_effect=[fault])
    with pytest.raises(OutcomeUnknown):
        await client.post(COMMENTS, {"body": "hi"})
    assert route.call_count == 1


@pytest.mark.parametrize("fault", AFTER_SENDING + GRAPHQL_FAULTS)
async def test_nor_is_a_mutation(client, github, fault):
    route = github.post(f"{API}/graphql").mock(side_effect=[fault])
    with pytest.raises(OutcomeUnknown):
        await client.graphql(f"# A comment\nfragment F on Issue {{ id }} {MUTATION}", {})
    assert route.call_count == 1


@pytest.mark.parametrize("fault", GRAPHQL_FAULTS)
async def test_a_fault_inside_a_200_is_an_outage(client, github, fault):
    github.post(f"{API}/graphql").mock(side_effect=[fault, ok({"data": {"n": 1}})])
    assert await client.graphql(QUERY, {}) == {"n": 1}


@pytest.mark.parametrize("fault", [httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout])
async def test_a_post_that_never_left_is_only_late(client, github, fault):
    github.post(API + COMMENTS).mock(side_effect=fault)
    assert await postponed(client.post(COMMENTS, {"body": "hi"})) == 30


@pytest.mark.parametrize("wait", ["120", "Mon, 04 Mar 2030 09:02:00 GMT"])
async def test_an_outage_that_names_its_end_is_not_retried(client, github, wait):
    route = github.get(API + ISSUE).mock(failure(503, "Maintenance", {"retry-after": wait}))
    assert await postponed(client.get(ISSUE)) == 120
    assert route.call_count == 1


@pytest.mark.parametrize(
    ("status", "missing", "forbidden"),
    [(403, False, True), (404, True, False), (409, False, False), (410, True, False)],
)
async def test_a_refusal_is_final(client, github, time, status, missing, forbidden):
    route = github.get(API + ISSUE).mock(failure(status, "No", time.quota(4000)))
    with pytest.raises(RequestRejected) as raised:
        await client.get(ISSUE)
    refusal = raised.value
    assert (refusal.status, refusal.missing, refusal.forbidden) == (status, missing, forbidden)
    assert route.call_count == 1


@pytest.mark.parametrize(
    ("errors", "detail"),
    [
        ([{"resource": "Label", "code": "already_exists"}], "Label already_exists"),
        ([{"code": "custom", "message": "Body is too long"}], "Body is too long"),
        (["Cannot approve"], "Cannot approve"),
        ("Locked", "Locked"),
    ],
)
async def test_a_refusal_keeps_its_details(client, github, errors, detail):
    github.post(API + COMMENTS).respond(422, json={"message": "Invalid", "errors": errors})
    with pytest.raises(RequestRejected) as raised:
        await client.post(COMMENTS, {})
    assert raised.value.message == f"Invalid; {detail}"


@pytest.mark.parametrize(
    ("kind", "missing", "forbidden"),
    [("NOT_FOUND", True, False), ("FORBIDDEN", False, True), (None, False, False)],
)
async def test_a_graphql_error_keeps_the_partial_data(client, github, kind, missing, forbidden):
    github.post(f"{API}/graphql").mock(graphql_error("No", kind, data={"a": 1, "b": None}))
    with pytest.raises(RequestRejected) as raised:
        await client.graphql(QUERY, {})
    refusal = raised.value
    assert (refusal.missing, refusal.forbidden) == (missing, forbidden)
    assert refusal.data == {"a": 1, "b": None}

"""Reading, paging, escaping and redirects."""

import json
from datetime import UTC, datetime

import httpx
import pytest

from boardbot.github import RequestRejected
from boardbot.github.client import segment
from tests.github.support import API, COMMENTS, ISSUE, QUERY, ok, raw


async def test_a_read_is_plain_json_and_never_cached(client, github):
    cacheable = {"etag": '"a"', "cache-control": "max-age=60", "set-cookie": "who=me"}
    route = github.get(API + ISSUE).mock(
        side_effect=[ok({"n": 1}, **cacheable), ok({"n": 2}, **cacheable)]
    )
    assert [await client.get(ISSUE), await client.get(ISSUE)] == [{"n": 1}, {"n": 2}]
    request = route.calls.last.request
    assert not {"if-none-match", "cookie"} & set(request.headers)
    assert request.headers["authorization"] == "Bearer ghs_1"
    assert request.headers["x-github-api-version"] == "2022-11-28"
    assert all(request.extensions["timeout"].values())


async def test_parameters_are_spelled_as_github_reads_them(client, github):
    route = github.get(API + ISSUE).mock(ok())
    since = datetime(2030, 1, 2, tzinfo=UTC)
    await client.get(f"{ISSUE}?a=1", since=since, all=True, path="src", ref=None)
    assert dict(route.calls.last.request.url.params) == {
        "a": "1",
        "since": "2030-01-02T00:00:00Z",
        "all": "true",
        "path": "src",
    }


async def test_polling_hands_the_etag_to_the_caller(client, github):
    headers = {
        "etag": '"a"',
        "date": "Tue, 01 Jan 2030 10:00:00 GMT",
        "link": f'<{API}/more>; rel="next"',
    }
    route = github.get(API + COMMENTS).mock(side_effect=[ok([], **headers), httpx.Response(304)])
    first = await client.poll(COMMENTS, None)
    assert (first.data, first.next_url) == ([], f"{API}/more")
    assert first.date == datetime(2030, 1, 1, 10, tzinfo=UTC)
    second = await client.poll(COMMENTS, first.etag)
    assert (second.data, second.etag) == (None, '"a"')
    assert route.calls.last.request.headers["if-none-match"] == '"a"'


@pytest.mark.parametrize("key", [None, "jobs"])
async def test_pages_follow_links_only_as_far_as_they_are_read(client, github, key):
    def page(*numbers):
        items = [{"n": n} for n in numbers]
        return {key: items} if key else items

    link = f'<{API}/more?cursor=x>; rel="next", <{API}/end>; rel="last"'
    github.get(f"{API}/list?per_page=100&state=all").mock(ok(page(1, 2), link=link))
    more = github.get(f"{API}/more?cursor=x").mock(ok(page(3)))
    items = client.pages("/list", key, state="all")
    assert [await anext(items), await anext(items)] == [{"n": 1}, {"n": 2}]
    assert not more.called
    assert [item async for item in items] == [{"n": 3}]


@pytest.mark.parametrize(
    ("label", "sent"),
    [("a/b#c?d", "a%2Fb%23c%3Fd"), ("50% é", "50%25%20%C3%A9"), ("..", "%2E%2E"), ("v1.2", "v1.2")],
)
async def test_a_label_stays_one_segment(client, github, label, sent):
    route = github.delete().respond(204)
    assert await client.delete(f"{ISSUE}/labels/{segment(label)}") is None
    assert route.calls.last.request.url.raw_path.decode() == f"{ISSUE}/labels/{sent}"


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_a_redirected_post_is_still_that_post(client, github, status):
    github.post(API + COMMENTS).respond(status, headers={"location": "/repositories/7/comments"})
    moved = github.post(f"{API}/repositories/7/comments").respond(201, json={"id": 5})
    assert await client.post(COMMENTS, {"body": "hi"}) == {"id": 5}
    assert json.loads(moved.calls.last.request.content) == {"body": "hi"}
    assert moved.calls.last.request.headers["authorization"] == "Bearer ghs_1"


@pytest.mark.parametrize(
    "elsewhere", ["https://blobs.test/x", "http://api.github.test/x", f"{API}:8443/x"]
)
async def test_the_token_stays_with_github(client, github, elsewhere):
    github.get(API + ISSUE).respond(302, headers={"location": elsewhere})
    github.get(API + COMMENTS).mock(ok([], link=f'<{elsewhere}>; rel="next"'))
    other = github.get(elsewhere).mock(ok([]))
    await client.get(ISSUE)
    assert [item async for item in client.pages(COMMENTS)] == []
    assert ["authorization" in call.request.headers for call in other.calls] == [False, False]


async def test_a_redirect_loop_ends(client, github):
    route = github.get(API + ISSUE).respond(301, headers={"location": API + ISSUE})
    with pytest.raises(RequestRejected, match="301"):
        await client.get(ISSUE)
    assert route.call_count == 6


async def whole(chunks):
    return b"".join([chunk async for chunk in chunks])


async def test_a_log_that_breaks_off_is_read_again_from_its_start(client, github):
    async def log(breaks):
        yield b"one\n"
        if breaks:
            raise httpx.ReadError("reset")
        yield b"two\n"

    github.get(f"{API}/logs").respond(302, headers={"location": "https://blobs.test/log?sig=1"})
    blob = github.get("https://blobs.test/log?sig=1").mock(
        side_effect=[httpx.Response(200, content=log(breaks)) for breaks in (True, False)]
    )
    assert await client.stream("/logs", whole) == b"one\ntwo\n"
    assert "authorization" not in blob.calls.last.request.headers


async def test_an_expired_log_is_missing(client, github):
    github.get(f"{API}/logs").respond(410, json={"message": "The logs have expired"})
    with pytest.raises(RequestRejected, match="The logs have expired") as raised:
        await client.stream("/logs", whole)
    assert raised.value.missing


@pytest.mark.parametrize(
    ("api", "graphql"),
    [
        ("https://api.github.test", "https://api.github.test/graphql"),
        ("https://ghes.test/api/v3/", "https://ghes.test/api/graphql"),
        ("https://api.acme.ghe.test", "https://api.acme.ghe.test/graphql"),
    ],
)
async def test_each_kind_of_github_has_its_addresses(start, github, api, graphql):
    github.post(graphql).mock(ok({"data": {"viewer": None}}))
    github.get(api.rstrip("/") + ISSUE).mock(ok({"n": 1}))
    client = raw(start(api=api).installation(1))
    assert await client.graphql(QUERY, {}) == {"viewer": None}
    assert await client.get(ISSUE) == {"n": 1}

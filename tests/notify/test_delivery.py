"""The service's notifications, as a receiver gets them."""

import asyncio
import contextlib
import hmac

import pytest

from boardbot.clock import system_clock
from boardbot.health.model import Finding, Health, Kind
from boardbot.notify import endpoint, health_watch, sender
from boardbot.store import notifications, spend, tables
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.notifications import HealthChange, Notification
from tests.notify.receiver import HANGS, Receiver
from tests.stories.scripted_agent import EDIT

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def checks_only_when_told(monkeypatch):
    monkeypatch.setattr(health_watch, "CHECK_SECONDS", 10**6)


async def queues(team, count=1, once=""):
    change = HealthChange(state="healthy")
    news = [Notification(topic="health", at=team.clock(), health=change, once=once)] * count
    await team.service.tickets.database.write(lambda tx: team.service.tickets.notify(tx, news))


async def test_a_tickets_news_is_signed_and_waits_for_no_receiver(
    receiver, idle_team, operator, monkeypatch
):
    team = idle_team
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 10**6)
    await team.start()
    await team.writer.opens("Before the URL was set")
    await team.restart(notify_url=receiver.url)
    team.agent.will(f"! env | grep private-path && {EDIT}")
    issue = await team.writer.opens(f"<!here> & {receiver.url}")
    (post,) = receiver.taken()
    secret = (await operator("notify-secret")).out.strip()
    signature = hmac.new(secret.encode(), post.body, "sha256").hexdigest()
    assert post.headers["x-hub-signature-256"] == f"sha256={signature}"
    assert (post.path, secret != team.settings["webhook_secret"]) == ("/T0/private-path/", True)
    assert post.json["text"].splitlines() == [
        "*Approval: sign off the finished work*",
        f"<{post.json['ticket']['url']}|acme/shop#{issue.number}> &lt;!here&gt; &amp; [redacted]",
        f"Waiting for write. <{post.json['ticket']['pull_url']}|Pull request>",
    ]

    await team.service.tickets.database.write(lambda tx: spend.add(tx, team.clock(), Spend(usd=50)))
    for title in ("held", "held too"):
        await team.writer.opens(title)
    (post,) = receiver.taken()
    assert post.json["text"].startswith("*The day’s spending limit of $50.00 is reached*")

    receiver.answers = [HANGS]
    await queues(team)
    await receiver.hanging.wait()
    await team.writer.meanwhile.comments(issue, "/merge")
    while issue.column != "Done":
        await asyncio.sleep(0.05)
    await team.restart(notify_secret="the operator's own")
    hung, again, merged = receiver.taken()
    assert (hung.body, merged.json["event"]) == (again.body, "merged")
    assert merged.headers["x-hub-signature-256"].endswith(
        hmac.new(b"the operator's own", merged.body, "sha256").hexdigest()
    )


async def test_failures_are_retried_within_bounds_and_shown(
    receiver, idle_team, operator, monkeypatch
):
    team = idle_team
    await team.start(notify_url=receiver.url)

    async def attempts(*answers, then=0):
        receiver.answers = list(answers)
        await queues(team)
        await team.settle()
        for _ in range(then):
            await team.waits(hours=1)
        posts = receiver.taken()
        assert len({(post.body, post.headers["x-boardbot-delivery"]) for post in posts}) == 1
        return len(posts)

    monkeypatch.setattr(sender, "RETRY_SECONDS", (1, 60))
    assert await attempts(*["500 Oops"] * 4, then=2) == 3
    assert await attempts(f"307 Moved\r\nLocation: {receiver.url}") == 1
    with monkeypatch.context() as patch:
        patch.setattr(endpoint, "TIMEOUT_SECONDS", 1)
        assert await attempts(HANGS, then=1) >= 2
    assert await attempts("429 Slow\r\nRetry-After: 600") == 1
    await queues(team, 2, once="key")
    await team.settle()
    assert receiver.posts == []
    await team.waits(minutes=10)
    assert len(receiver.taken()) == 2
    assert "notify_failing" not in (await team.http.get(f"{team.url}/healthz")).text

    assert await attempts("410 Gone") == 1
    health, doctor = (await team.http.get(f"{team.url}/healthz")).text, await operator("doctor")
    assert ("notify_failing" in health, "(HTTP 410)" in doctor.out) == (True, True)
    assert "private-path" not in health + doctor.out

    monkeypatch.setattr(notifications, "MOST_WAITING", 3)
    assert await attempts("503 Later\r\nRetry-After: 3000") == 1
    await queues(team, 5)
    assert len(await team.rows(tables.outbox)) == 3
    await team.waits(days=2)
    assert (await team.rows(tables.outbox), receiver.posts) == ([], [])

    for url in (
        "hooks.example/private-path",
        "http:private-path",
        "http://a.example/private-path b",
    ):
        ran = await operator("tickets", notify_url=url)
        assert (ran.code, "private-path" in ran.out) == (2, False)
        assert "BOARDBOT_NOTIFY_URL should be" in ran.out


async def test_health_is_reported_both_ways_even_with_no_database(receiver, idle_team, monkeypatch):
    team = idle_team
    await team.start(notify_url=receiver.url)

    watch = health_watch.HealthWatch(team.service.monitor, team.service.sender)

    async def lasts(*kinds):
        async def health():
            return Health(at=team.clock(), findings=tuple(Finding(kind=kind) for kind in kinds))

        monkeypatch.setattr(team.service.monitor, "health", health)
        for _ in range(3):
            await watch.check()
            await team.waits(minutes=1)
        return [post.json["text"] for post in receiver.taken()]

    assert await lasts(Kind.NOT_INSTALLED) == [
        "*boardbot is degraded*\nFor the operator: The App is not installed on any account."
    ]
    await team.restart()
    watch = health_watch.HealthWatch(team.service.monitor, team.service.sender)
    assert await lasts(Kind.NOT_INSTALLED) == []
    assert await lasts() == [
        "*boardbot is healthy*\nOver: The App is not installed on any account."
    ]
    (down,) = await lasts(Kind.CANNOT_STORE)
    assert down.startswith("*boardbot is down*")
    assert await lasts() == ["*boardbot is healthy*\nOver: The database takes no writes."]


@pytest.mark.parametrize("is_exempt", [False, True])
async def test_a_notification_goes_through_the_proxy_unless_exempt(
    receiver, monkeypatch, is_exempt
):
    async with Receiver().serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/T0/private-path/"))
        monkeypatch.setenv("no_proxy", "127.0.0.1" if is_exempt else "")
        async with contextlib.aclosing(endpoint.Endpoint(receiver.url, "secret")) as target:
            assert await target.post({"event": "health", "id": "1"}, system_clock()) is None
    assert [post.path for post in proxy.posts] == ([] if is_exempt else [receiver.url])
    assert len(receiver.posts) == is_exempt

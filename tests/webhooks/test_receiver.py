import asyncio
import hmac
import json
from urllib.parse import urlencode, urlsplit

from boardbot.store import deliveries, tables
from boardbot.store.deliveries import Delivery
from boardbot.webhooks.handlers import READERS
from boardbot.webhooks.receiver import MAX_BODY, Receiver
from boardbot.webhooks.signature import is_signed
from tests.needs import npm_modules

GITHUBS_EXAMPLE = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"


async def deliver(team, body, event="ping", guid="one", **headers):
    secret = team.github.env()["BOARDBOT_WEBHOOK_SECRET"].encode()
    signature = "sha256=" + hmac.digest(secret, body, "sha256").hex()
    sent = {"X-GitHub-Event": event, "X-GitHub-Delivery": guid, "X-Hub-Signature-256": signature}
    sent = {name: value for name, value in (sent | headers).items() if value is not None}
    return (
        await team.http.post(f"{team.url}/webhooks/github", content=body, headers=sent)
    ).status_code


def test_the_signature_is_githubs():
    assert is_signed("It's a Secret to Everybody", b"Hello, World!", GITHUBS_EXAMPLE)
    assert not is_signed("It's a Secret to Everybody", b"Hello, World?", GITHUBS_EXAMPLE)
    assert not is_signed("secret", b"", "sha256=é")
    assert not is_signed("", b"", "sha256=" + hmac.digest(b"", b"", "sha256").hex())


async def test_each_kind_of_bad_request_gets_its_status(team):
    assert await deliver(team, b"{}", **{"X-Hub-Signature-256": None}) == 401
    assert await deliver(team, b"{}", **{"X-Hub-Signature-256": GITHUBS_EXAMPLE}) == 401
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 100_000):
        assert await deliver(team, body) == 400
    assert await deliver(team, b"{}", event=None) == 400
    assert await deliver(team, b"{}", guid=None) == 400
    assert await team.rows(tables.deliveries) == []
    assert await deliver(team, b'{"new": 1}', event="unheard_of") == 202
    assert await deliver(team, urlencode({"payload": "{}"}).encode(), guid="form") == 202
    assert (await team.http.get(f"{team.url}/healthz")).status_code == 200


async def test_a_body_past_the_limit_is_refused_before_its_end(team):
    async def megabytes():
        for _ in range(27):
            yield b" " * 2**20

    signed = {"X-Hub-Signature-256": GITHUBS_EXAMPLE}
    url = f"{team.url}/webhooks/github"
    assert (await team.http.post(url, content=megabytes(), headers=signed)).status_code == 413
    assert await deliver(team, b'{"a": "%s"}' % (b"a" * (MAX_BODY - 9))) == 202


async def test_a_body_that_cannot_be_signed_is_not_waited_for(team):
    for header in ("", "X-Hub-Signature-256: sha256=00\r\n"):
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(team.url).port)
        head = f"POST /webhooks/github HTTP/1.1\r\nContent-Length: 9999\r\n{header}\r\n"
        writer.write(head.encode())
        assert b" 401 " in await reader.readline()
        writer.close()


async def test_with_no_secret_nothing_is_accepted(idle_team):
    await idle_team.start(webhook_secret=None)
    assert await deliver(idle_team, b"{}") == 401


async def test_deliveries_that_follow_each_other_at_once_share_a_commit(team, monkeypatch):
    sizes, add = [], deliveries.add
    monkeypatch.setattr(deliveries, "add", lambda tx, new: sizes.append(len(new)) or add(tx, new))
    receiver = Receiver(team.service.tickets, team.service.deliveries, lambda: None)
    stored = []
    for number in range(10):
        delivery = Delivery(str(number), "ping", team.clock(), b"{}")
        stored.append(asyncio.create_task(receiver._store(delivery)))
        await asyncio.sleep(0)
    assert (await asyncio.gather(*stored), sizes) == ([True] * 10, [10])


async def test_a_repeated_delivery_does_nothing_twice(team):
    team.github.faults.repeat()
    issue = await team.writer.opens()
    await team.writer.labels(issue, "todo")
    await team.writer.comments(issue, "/status")
    assert (len(team.agent.turns), len(issue.replies())) == (2, 1)


async def test_what_cannot_be_applied_is_parked_and_blocks_nothing(team):
    await deliver(team, b'{"action": "opened", "issue": 5}', event="issues")
    broken = await team.stranger.opens()
    key = (await team.ticket(broken)).id
    row = {"ticket_id": key, "polled": False, "paired": False, "at": team.clock()}
    insert = tables.inbox.insert().values(**row, state="new", kind="Labeled", data="{}")
    await team.service.tickets.database.write(lambda tx: tx.execute(insert))
    await team.writer.comments(broken, "/start")
    assert broken.column == "In Review"
    assert ["validation error" in trouble for trouble in await team.troubles()] == [True, True]
    await team.stop()


async def test_every_published_example_is_read(team):
    index = npm_modules("specs") / "@octokit/webhooks-examples/api.github.com/index.json"
    events = json.loads(index.read_bytes())
    for event in events:
        for number, example in enumerate(event["examples"]):
            example["installation"] = {"id": team.github.installation_id()}
            body = json.dumps(example).encode()
            assert await deliver(team, body, event["name"], f"{event['name']}-{number}") == 202
    await team.settle()
    assert {row.state for row in await team.rows(tables.deliveries)} == {"done"}
    assert len({event["name"] for event in events} & READERS.keys()) >= 10
    await team.stop()

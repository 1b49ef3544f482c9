"""A cheap webhook generator: raw sockets on loopback, in a process of its own.

Each connection has one delivery in flight. Every delivery has its own GUID, comment id and
signature. It is an `issue_comment` that the stand-in made, padded to 10 KB with the kind of URL
fields that make up GitHub's own.
"""

import asyncio
import contextlib
import hmac
import json
import multiprocessing
import selectors
import socket
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from uuid import uuid4

SIZE = 10 * 1024
_ID = 7 * 10**12  # stands where each delivery's own comment id goes
_SILENCE_SECONDS = 30
_HEAD = (
    b"POST /webhooks/github HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    b"User-Agent: GitHub-Hookshot/benchmark\r\nX-GitHub-Event: issue_comment\r\n"
    b"X-GitHub-Delivery: %s\r\nX-Hub-Signature-256: sha256=%s\r\nContent-Length: %d\r\n\r\n"
)


@dataclass
class Tally:
    acknowledged: list = field(default_factory=list)  # GUIDs
    latencies: list = field(default_factory=list)
    refused: int = 0
    seconds: float = 0
    cpu_seconds: float = 0  # the generator's own

    @property
    def rate(self):
        return len(self.acknowledged) / self.seconds


async def sample_body(rig):
    """A remark on an issue that is no ticket: boardbot stores it, parses it and looks it up."""
    (number,) = rig.github.seed_issues(1)
    await rig.writer.comments(rig.issue(number), "I see this too, on `main`, with an empty cart.")
    await rig.idle()
    payload = next(d.payload for d in reversed(rig.github.deliveries) if d.event == "issue_comment")
    payload["comment"]["id"] = _ID
    repository = payload["repository"]
    while len(body := json.dumps(payload, separators=(",", ":")).encode()) < SIZE:
        name = f"resource_{len(repository)}"
        repository[f"{name}_url"] = f"{rig.github.api_url}/repos/acme/shop/{name}{{/number}}"
    return body


@contextlib.asynccontextmanager
async def generator(rig):
    """Gives `send(node, connections=, seconds=, pause=)`, which returns a Tally."""
    body, secret = await sample_body(rig), rig.github.env()["BOARDBOT_WEBHOOK_SECRET"].encode()
    loop = asyncio.get_running_loop()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:

        def send(node, **load):
            return loop.run_in_executor(pool, partial(_send, node.port, secret, body, **load))

        await loop.run_in_executor(pool, Tally)  # so that the process is up before any timing
        yield send


def _requests(secret, body):
    before, after = body.split(b"%d" % _ID)
    prefix = str(uuid4())[:24]
    for n in count():
        guid, distinct = f"{prefix}{n:012x}", b"%s%d%s" % (before, _ID + n, after)
        signature = hmac.digest(secret, distinct, "sha256").hex().encode()
        yield guid, _HEAD % (guid.encode(), signature, len(distinct)) + distinct


def _is_whole(reply):
    head, blank, rest = reply.lower().partition(b"\r\n\r\n")
    if b"transfer-encoding: chunked" in head:
        return rest.endswith(b"0\r\n\r\n")
    return blank and len(rest) >= int(head.partition(b"content-length:")[2].split()[0])


def _send(port, secret, body, *, connections, seconds, pause=0):
    tally, requests, flights = Tally(), _requests(secret, body), {}

    def send_next(connection):
        guid, request = next(requests)
        flights[connection] = guid, time.monotonic(), bytearray()
        connection.sendall(request)

    with contextlib.ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        began, cpu = time.monotonic(), time.process_time()
        for _ in range(connections):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(connection, selectors.EVENT_READ)
            send_next(connection)
        while flights:
            if not (ready := selector.select(_SILENCE_SECONDS)):
                raise TimeoutError("the server stopped answering")
            now, answered = time.monotonic(), []
            for key, _ in ready:
                guid, sent_at, reply = flights[key.fileobj]
                if not (received := key.fileobj.recv(4096)):
                    raise ConnectionError("the server hung up")
                reply += received
                if _is_whole(reply):
                    del flights[key.fileobj]
                    answered.append(key.fileobj)
                    tally.latencies.append(now - sent_at)
                    if reply.startswith(b"HTTP/1.1 20"):
                        tally.acknowledged.append(guid)
                    else:
                        tally.refused += 1
            if now - began < seconds:
                if pause:
                    time.sleep(pause)
                for connection in answered:
                    send_next(connection)
            else:
                for connection in answered:
                    selector.unregister(connection)
        tally.seconds, tally.cpu_seconds = time.monotonic() - began, time.process_time() - cpu
    return tally

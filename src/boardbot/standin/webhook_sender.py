"""Signs webhooks and sends them, one at a time and with no retry."""

import asyncio
import hmac
import json
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from uuid import uuid4

import httpx

from boardbot.standin.errors import Json
from boardbot.standin.faults import Faults

_TIMEOUT_SECONDS = 10
_MAX_BYTES = 25 * 1024 * 1024


@dataclass
class Delivery:
    event: str
    guid: str
    payload: Json = field(repr=False)
    status: int = 0  # the receiver's HTTP status; 0 if it gave none
    id: int = 0
    redelivery: bool = False
    delivered_at: datetime | None = None
    duration: float = 0

    @property
    def name(self) -> str:
        action = self.payload.get("action")
        return f"{self.event}.{action}" if action else self.event


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow enough to be worth sharing


class WebhookSender:
    def __init__(
        self, secret: str, app_id: int, faults: Faults, now: Callable[[], datetime]
    ) -> None:
        self.url: str | None = None
        self.secret = secret
        self.log: list[Delivery] = []
        self.held: list[Delivery] = []
        self._app_id = app_id
        self._faults = faults
        self._now = now
        self._queue: asyncio.Queue[Delivery] = asyncio.Queue()

    def post(self, event: str, payload: Json) -> None:
        if self.url is None:
            return
        delivery = Delivery(event, str(uuid4()), payload)
        match self._faults.fate_of(delivery):
            case "drop":
                self._record(delivery)
            case "hold":
                self.held.append(delivery)
            case "repeat":
                self._queue.put_nowait(delivery)
                self.resend(delivery)
            case None:
                self._queue.put_nowait(delivery)

    def resend(self, delivery: Delivery) -> None:
        self._queue.put_nowait(replace(delivery, status=0, redelivery=True))

    def release(self, order: str) -> None:
        held, self.held = self.held, []
        if order == "reversed":
            held.reverse()
        elif order == "shuffled":
            self._faults.random.shuffle(held)
        for delivery in held:
            self._queue.put_nowait(delivery)

    async def settled(self) -> None:
        await self._queue.join()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with httpx.AsyncClient(
            timeout=_TIMEOUT_SECONDS, verify=_tls(), trust_env=False
        ) as client:
            task = asyncio.create_task(self._work(client))
            try:
                yield
            finally:
                # The HTTP client can swallow a cancellation that lands while it connects.
                while not task.done():
                    task.cancel()
                    await asyncio.wait([task], timeout=0.1)

    async def _work(self, client: httpx.AsyncClient) -> None:
        while True:
            delivery = await self._queue.get()
            try:
                await self._send(client, delivery)
            finally:
                self._queue.task_done()

    async def _send(self, client: httpx.AsyncClient, delivery: Delivery) -> None:
        body = json.dumps(delivery.payload, separators=(",", ":")).encode()
        if self.url is None or len(body) > _MAX_BYTES:
            return
        signature = hmac.new(self.secret.encode(), body, "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/stand-in",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Hook-ID": "1",
            "X-GitHub-Hook-Installation-Target-ID": str(self._app_id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature-256": f"sha256={signature}",
        }
        started = time.monotonic()
        try:
            reply = await client.post(self.url, content=body, headers=headers)
            delivery.status = reply.status_code
        except (httpx.HTTPError, httpx.InvalidURL):
            delivery.status = 0
        delivery.duration = round(time.monotonic() - started, 3)
        self._record(delivery)

    def _record(self, delivery: Delivery) -> None:
        delivery.id = len(self.log) + 1
        delivery.delivered_at = self._now()
        self.log.append(delivery)

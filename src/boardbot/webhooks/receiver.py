"""`POST /webhooks/github`: store, then acknowledge."""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qs

import structlog
from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from boardbot.store.database import DatabaseError
from boardbot.store.deliveries import Delivery
from boardbot.ticket_service import TicketService
from boardbot.webhooks.process import DeliveryReader
from boardbot.webhooks.signature import could_be_signed, is_signed

log = structlog.get_logger()

MAX_BODY = 25 * 1024 * 1024
_MAX_HEADER = 200
_LARGE_BATCH = 100
_CHECKED_ON_THE_LOOP = 256 * 1024
_UNSIGNED = "X-Hub-Signature-256 is missing or wrong."


class Receiver:
    def __init__(
        self,
        ticket_service: TicketService,
        reader: DeliveryReader,
        secret: Callable[[], str | None],
    ) -> None:
        self._tickets = ticket_service
        self._reader = reader
        self._secret = secret
        self._waiting: list[tuple[Delivery, asyncio.Future[bool]]] = []
        self._committer: asyncio.Task[None] | None = None

    async def receive(self, request: Request) -> Response:
        headers, secret = request.headers, self._secret()
        signature = headers.get("x-hub-signature-256")
        if not could_be_signed(secret, signature):
            return PlainTextResponse(_UNSIGNED, 401)
        try:
            body = await read_body(request, MAX_BODY)
        except ClientDisconnect:
            return PlainTextResponse("The body was cut short.", 400)
        if body is None:
            return PlainTextResponse("A delivery may be 25 MB at most.", 413)
        check = partial(_payload, secret, body, signature)
        payload = check() if len(body) <= _CHECKED_ON_THE_LOOP else await asyncio.to_thread(check)
        if isinstance(payload, Response):
            return payload
        guid, event = headers.get("x-github-delivery", ""), headers.get("x-github-event", "")
        if not (0 < len(guid) <= _MAX_HEADER and 0 < len(event) <= _MAX_HEADER):
            return PlainTextResponse("X-GitHub-Delivery and X-GitHub-Event are required.", 400)
        if not await self._store(Delivery(guid, event, self._tickets.clock(), payload)):
            return PlainTextResponse("The delivery could not be stored.", 503)
        return Response(status_code=202)

    async def _store(self, delivery: Delivery) -> bool:
        """Store a delivery. Those that arrive during one commit are batched into the next."""
        stored: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((delivery, stored))
        if self._committer is None or self._committer.done():
            self._committer = asyncio.create_task(self._commit_all())
        return await stored

    async def _commit_all(self) -> None:
        while self._waiting:
            await self._let_arrive()
            batch, self._waiting = self._waiting, []
            committed = False
            try:
                await self._commit([delivery for delivery, _ in batch])
                committed = True
            except DatabaseError as error:
                log.error("deliveries not stored", count=len(batch), error=str(error))
            finally:
                for _, stored in batch:
                    if not stored.done():
                        stored.set_result(committed)

    async def _let_arrive(self) -> None:
        """Let requests that are already at their sockets join the batch, to share its commit."""
        count = 0
        while count < len(self._waiting) < _LARGE_BATCH:
            count = len(self._waiting)
            await asyncio.sleep(0)  # the loop reads the sockets,
            await asyncio.sleep(0)  # and then runs their handlers

    async def _commit(self, batch: list[Delivery]) -> None:
        write = self._tickets.database.write
        with contextlib.suppress(Exception):  # store it unread, and let the job report it
            if parsed := await self._reader.parse_on_arrival(batch):
                await write(partial(self._reader.store_and_read, batch, parsed))
                return
        await write(partial(self._reader.store, batch))


async def read_body(request: Request, limit: int) -> bytes | None:
    """Read the request's body, or return None as soon as it exceeds `limit`."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        return None
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            return None
        chunks.append(chunk)
    return b"".join(chunks)


class _AnyObject(BaseModel):
    """With no fields, it checks the JSON without building it."""


def _payload(secret: str | None, body: bytes, signature: str | None) -> bytes | Response:
    """The JSON in a delivery's body, or the response that refuses it."""
    if not is_signed(secret, body, signature):
        return PlainTextResponse(_UNSIGNED, 401)
    if body.startswith(b"payload="):  # the form variant
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    try:
        _AnyObject.model_validate_json(body)
    except ValueError:
        return PlainTextResponse("The payload is not a JSON object.", 400)
    return body

"""Stores webhook deliveries, and turns them into events and jobs in the order that they came."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import structlog
from pydantic import AliasPath, BaseModel, Field

from boardbot.jobs.job_types import Job
from boardbot.store import deliveries
from boardbot.store.database import Tx, is_outage
from boardbot.store.deliveries import Delivery
from boardbot.ticket_service import TicketService
from boardbot.webhooks.bursts import GAP, Bursts
from boardbot.webhooks.handlers import READERS, DeliveryContext
from boardbot.webhooks.parsing import ParsedDelivery, texts_of
from boardbot.webhooks.slow_senders import SlowSenders
from boardbot.webhooks.stops import may_be_stop, stops_a_run

log = structlog.get_logger()

T = TypeVar("T")
_ON_ARRIVAL_BYTES = 64 * 1024
_ON_ARRIVAL_CHARACTERS = 500  # of Markdown, which is the only part that can be slow to parse
_BATCH = 50
_BATCH_BYTES = 4 * 1024 * 1024
# Acknowledgements wait for the same writer. So reading is brief, and pauses during a flood.
_TURN_SECONDS = 0.01
_REST_SECONDS = 0.25
# One for the backlog and one for arrivals. The loop's own threads may all be busy.
_PARSERS = ThreadPoolExecutor(2, "delivery-parser")


class _Texts(BaseModel):
    """The parts of a delivery that are parsed as Markdown."""

    comment: str | None = Field(None, validation_alias=AliasPath("comment", "body"))
    review: str | None = Field(None, validation_alias=AliasPath("review", "body"))
    previous: str | None = Field(None, validation_alias=AliasPath("changes", "body", "from"))
    issue: str | None = Field(None, validation_alias=AliasPath("issue", "body"))
    action: object = None

    @property
    def length(self) -> int:
        form = self.issue if self.action == "opened" else None
        return sum(len(text or "") for text in (self.comment, self.review, self.previous, form))


def _is_parsed_on_arrival(delivery: Delivery, *, is_burst: bool) -> bool:
    if len(delivery.body) > _ON_ARRIVAL_BYTES:
        return False
    texts = _Texts.model_validate_json(delivery.body)
    if is_burst and not may_be_stop(delivery.event, texts.comment):
        return False
    return texts.length <= _ON_ARRIVAL_CHARACTERS


class _Unreadable(Exception):
    def __init__(self, delivery: Delivery, error: Exception) -> None:
        self.delivery, self.error = delivery, error


class DeliveryReader:
    def __init__(self, ticket_service: TicketService) -> None:
        self._tickets = ticket_service
        self._own_login: str | None = None  # known once `read_backlog` has run
        self._bursts = Bursts()

    async def parse_on_arrival(self, batch: list[Delivery]) -> list[ParsedDelivery]:
        """Parse those that may be read as they are stored, with little delay to their answer."""
        self._bursts.note(batch[-1].received_at)
        is_burst = len(batch) > 1 or self._bursts.is_long
        short = [each for each in batch if _is_parsed_on_arrival(each, is_burst=is_burst)]
        if not (short and self._own_login):
            return []
        return (await _in_thread(partial(self._parse_all, short, SlowSenders())))[0]

    def store_and_read(self, batch: list[Delivery], parsed: list[ParsedDelivery], tx: Tx) -> None:
        """Store deliveries, and read a parsed one at once if it is next, or if it stops a run."""
        is_next = len(batch) == 1 and not deliveries.any_unread(tx)
        if is_next:
            deliveries.add(tx, batch)
        else:
            self.store(batch, tx)
        for each in parsed:
            if (is_next or stops_a_run(tx, each)) and deliveries.get_unread(tx, each.delivery.guid):
                self._read([each], tx)

    def store(self, batch: list[Delivery], tx: Tx) -> None:
        """Store deliveries, and request the job that reads them."""
        deliveries.add(tx, batch)
        self._tickets.queue.request(tx, Job.DIGEST)

    async def read_backlog(self, own_login: str) -> None:
        self._own_login, database = own_login, self._tickets.database
        slow, after = SlowSenders(), 0
        unread = partial(deliveries.unread, limit=_BATCH, max_bytes=_BATCH_BYTES)
        while True:
            while self._bursts.holds_back_reading(self._tickets.clock()):
                await asyncio.sleep(GAP.total_seconds())
            if batch := await database.read(partial(unread, after=after)):
                await self._parse_and_read(list(batch.values()), slow)
                after = max(batch)
            elif guid := slow.take_next():
                if delivery := await database.read(partial(deliveries.get_unread, guid=guid)):
                    await self._parse_and_read([delivery], SlowSenders())
            else:
                return

    async def _parse_and_read(self, batch: list[Delivery], slow: SlowSenders) -> None:
        parsed, failures = await _in_thread(partial(self._parse_all, batch, slow))
        for failure in failures:
            await self._park(failure)
        while parsed:
            try:
                del parsed[: await self._take_turn(parsed, is_behind=len(batch) == _BATCH)]
            except _Unreadable as failure:
                # The whole batch was rolled back; the next round reads it without this one.
                parsed = [each for each in parsed if each.delivery is not failure.delivery]
                await self._park(failure)

    async def _take_turn(self, parsed: list[ParsedDelivery], *, is_behind: bool) -> int:
        """Read some deliveries and return how many. Then rest, if more came in meanwhile."""
        database = self._tickets.database
        # Only the database knows of arrivals at other processes.
        newest = await database.read(deliveries.newest) if is_behind else None
        count = await database.write(partial(self._read, parsed))
        if newest and await database.read(deliveries.newest) > newest + count:
            await asyncio.sleep(_REST_SECONDS)
        return count

    async def _park(self, failure: _Unreadable) -> None:
        guid, error = failure.delivery.guid, repr(failure.error)
        log.error("delivery parked", delivery=guid, error=error)
        await self._tickets.database.write(partial(deliveries.mark_failed, guid=guid, error=error))

    def _parse_all(
        self, batch: list[Delivery], slow: SlowSenders
    ) -> tuple[list[ParsedDelivery], list[_Unreadable]]:
        parsed, failures = [], []
        for delivery in batch:
            try:
                parsed.append(self._parse(delivery, slow))
            except Exception as error:
                failures.append(_Unreadable(delivery, error))
        return list(filter(None, parsed)), failures

    def _parse(self, delivery: Delivery, slow: SlowSenders) -> ParsedDelivery | None:
        """None if the delivery is put off."""
        assert self._own_login
        if delivery.event not in READERS:
            return ParsedDelivery(delivery)
        payload = READERS[delivery.event][0].model_validate_json(delivery.body)
        if slow.puts_off(payload.sender.login, delivery.guid):
            return None
        began = time.thread_time()
        texts = texts_of(payload, self._own_login)
        slow.charge(payload.sender.login, time.thread_time() - began)
        return ParsedDelivery(delivery, payload, texts)

    def _read(self, batch: list[ParsedDelivery], tx: Tx) -> int:
        """Read as many of the deliveries as fit in one short transaction, and return how many."""
        assert self._own_login
        ends_at, finished = time.monotonic() + _TURN_SECONDS, list[str]()
        for parsed in batch:
            if finished and time.monotonic() > ends_at:
                break
            delivery = parsed.delivery
            finished.append(delivery.guid)
            if parsed.payload is None:
                continue
            context = DeliveryContext(self._tickets, tx, delivery, self._own_login, parsed.texts)
            try:
                READERS[delivery.event][1](context, parsed.payload)
            except Exception as error:
                if is_outage(error):
                    raise
                raise _Unreadable(delivery, error) from error
        deliveries.finish(tx, finished)
        return len(finished)


async def _in_thread(parse: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_PARSERS, parse)

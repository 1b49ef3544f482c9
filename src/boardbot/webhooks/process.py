"""Stores webhook deliveries, and turns them into events and jobs in the order that they came."""

import asyncio
import time
from functools import partial

import structlog
from pydantic import AliasPath, BaseModel, Field, ValidationError

from boardbot.jobs.job_types import Job
from boardbot.store import deliveries
from boardbot.store.database import Tx, is_outage
from boardbot.store.deliveries import Delivery
from boardbot.ticket_service import TicketService
from boardbot.webhooks.handlers import READERS, DeliveryContext

log = structlog.get_logger()

_ON_ARRIVAL_BYTES = 64 * 1024
_ON_ARRIVAL_CHARACTERS = 500  # of Markdown, which is the only part that can be slow to parse
_BATCH = 50
_BATCH_BYTES = 4 * 1024 * 1024
# Acknowledgements wait for the same writer. So reading is brief, and pauses during a flood.
_TURN_SECONDS = 0.01
_REST_SECONDS = 0.25


class _Texts(BaseModel):
    """The parts of a delivery that are parsed as Markdown."""

    comment: str | None = Field(None, validation_alias=AliasPath("comment", "body"))
    review: str | None = Field(None, validation_alias=AliasPath("review", "body"))
    previous: str | None = Field(None, validation_alias=AliasPath("changes", "body", "from"))

    @property
    def length(self) -> int:
        return sum(len(text or "") for _, text in self)


class _Unreadable(Exception):
    def __init__(self, delivery: Delivery) -> None:
        self.delivery = delivery


class DeliveryReader:
    def __init__(self, ticket_service: TicketService) -> None:
        self._tickets = ticket_service
        self._own_login: str | None = None  # known once `read_backlog` has run

    def can_read_on_arrival(self, batch: list[Delivery]) -> bool:
        """Whether reading the batch as it is stored would barely delay its acknowledgement."""
        if len(batch) > 1 or len(batch[0].body) > _ON_ARRIVAL_BYTES or self._own_login is None:
            return False
        try:
            return _Texts.model_validate_json(batch[0].body).length <= _ON_ARRIVAL_CHARACTERS
        except ValidationError:
            return False

    def store_and_read(self, batch: list[Delivery], tx: Tx) -> None:
        """Store deliveries, and read them in the same transaction unless older ones are waiting."""
        if deliveries.any_unread(tx):
            self.store(batch, tx)
        else:
            deliveries.add(tx, batch)
            self._read(deliveries.unread(tx, _BATCH, _BATCH_BYTES), tx)  # none, if it is a repeat

    def store(self, batch: list[Delivery], tx: Tx) -> None:
        """Store deliveries, and request the job that reads them."""
        deliveries.add(tx, batch)
        self._tickets.queue.request(tx, Job.DIGEST)

    async def read_backlog(self, own_login: str) -> None:
        self._own_login, database = own_login, self._tickets.database
        keeping_up_to: int | None = None  # more arrivals than this, and the backlog is growing
        unread = partial(deliveries.unread, limit=_BATCH, max_bytes=_BATCH_BYTES)
        while batch := await database.read(unread):
            newest = await database.read(deliveries.newest) if len(batch) == _BATCH else None
            if newest and keeping_up_to and newest > keeping_up_to:
                keeping_up_to = None
                await asyncio.sleep(_REST_SECONDS)
                continue
            try:
                count = await database.write(partial(self._read, batch))
                keeping_up_to = newest and newest + count
            except _Unreadable as failure:
                # The whole batch was rolled back; the next round reads it without this one.
                guid, error = failure.delivery.guid, repr(failure.__cause__)
                log.error("delivery parked", delivery=guid, error=error)
                await database.write(partial(deliveries.mark_failed, guid=guid, error=error))

    def _read(self, batch: list[Delivery], tx: Tx) -> int:
        """Read as many of the deliveries as fit in one short transaction, and return how many."""
        assert self._own_login
        ends_at, finished = time.monotonic() + _TURN_SECONDS, list[str]()
        for delivery in batch:
            if finished and time.monotonic() > ends_at:
                break
            finished.append(delivery.guid)
            if delivery.event not in READERS:
                continue
            model, read = READERS[delivery.event]
            try:
                context = DeliveryContext(self._tickets, tx, delivery, self._own_login)
                read(context, model.model_validate_json(delivery.body))
            except Exception as error:
                if is_outage(error):
                    raise
                raise _Unreadable(delivery) from error
        deliveries.finish(tx, finished)
        return len(finished)

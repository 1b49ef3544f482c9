"""Reading stored deliveries, in the order that they came."""

import asyncio
import time
from functools import partial

import structlog

from boardbot.store import deliveries
from boardbot.store.database import Tx, is_outage
from boardbot.store.deliveries import Delivery
from boardbot.ticket_service import TicketService
from boardbot.webhooks.handlers import READERS, DeliveryContext

log = structlog.get_logger()

_BATCH = 50
_BATCH_BYTES = 4 * 1024 * 1024
# Acknowledgements wait for the same writer. So reading takes short turns, and gives way to a flood.
_TURN_SECONDS = 0.01
_REST_SECONDS = 0.25


class _Unreadable(Exception):
    def __init__(self, delivery: Delivery) -> None:
        self.delivery = delivery


async def digest_all(ticket_service: TicketService, own_login: str) -> None:
    keeping_up_to: int | None = None  # more arrivals than this, and the backlog is growing
    while batch := await ticket_service.database.read(
        partial(deliveries.unread, limit=_BATCH, max_bytes=_BATCH_BYTES)
    ):
        newest = (
            await ticket_service.database.read(deliveries.newest) if len(batch) == _BATCH else None
        )
        if newest and keeping_up_to and newest > keeping_up_to:
            keeping_up_to = None
            await asyncio.sleep(_REST_SECONDS)
            continue
        try:
            count = await ticket_service.database.write(
                partial(_read_batch, ticket_service, own_login, batch)
            )
            keeping_up_to = newest and newest + count
        except _Unreadable as failure:
            # The whole batch was rolled back; the next round takes it up without this one.
            guid, error = failure.delivery.guid, repr(failure.__cause__)
            log.error("delivery parked", delivery=guid, error=error)
            await ticket_service.database.write(
                partial(deliveries.mark_failed, guid=guid, error=error)
            )


def _read_batch(
    ticket_service: TicketService, own_login: str, batch: list[Delivery], tx: Tx
) -> int:
    ends_at, finished = time.monotonic() + _TURN_SECONDS, list[str]()
    for delivery in batch:
        if finished and time.monotonic() > ends_at:
            break
        finished.append(delivery.guid)
        if delivery.event not in READERS:
            continue
        model, read = READERS[delivery.event]
        try:
            read(
                DeliveryContext(ticket_service, tx, delivery, own_login),
                model.model_validate_json(delivery.body),
            )
        except Exception as error:
            if is_outage(error):
                raise
            raise _Unreadable(delivery) from error
    deliveries.finish(tx, finished)
    return len(finished)

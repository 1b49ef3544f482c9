"""Sending the outbox's notifications one at a time, at Slack's pace, with bounded retries."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from hashlib import sha256

import structlog

from boardbot.github.responses import LONGEST_PAUSE
from boardbot.jobs.job_types import Job
from boardbot.messages.notifications import payload
from boardbot.notify.endpoint import Endpoint, Failure
from boardbot.store import jobs, notifications, outbox
from boardbot.store.database import Tx
from boardbot.store.notifications import Delivery, Receiver
from boardbot.sync.context import Context
from boardbot.tickets.model.ticket import repository_of
from boardbot.tickets.notifications import NEWS_FOR

log = structlog.get_logger()

PACE = timedelta(seconds=1)
RETRY_SECONDS = (5, 20, 80, 300, 1200, 3600, 3600)


def register(tx: Tx, url: str | None) -> None:
    """Record at a start whether notifications are on. Switching them off drops those that wait."""
    digest = sha256(url.encode()).hexdigest() if url else ""
    if digest != notifications.receiver(tx).url_digest:
        notifications.save_receiver(tx, Receiver(url_digest=digest))
        if not url:
            notifications.clear(tx)
            jobs.delete(tx, Job.NOTIFY, "")


def is_given_up(delivery: Delivery, failure: Failure | None = None) -> bool:
    """Whether its attempts are used up, or its last failure would only happen again."""
    return delivery.attempts > len(RETRY_SECONDS) or bool(failure and failure.is_lasting)


@dataclass
class Sender:
    context: Context
    endpoint: Endpoint

    async def send_next(self, key: str) -> datetime | None:
        """The job's handler: make at most one attempt, and return when the next is due."""
        database = self.context.database
        if taken := await database.write(self._take):
            seq, delivery = taken
            failure = await self.post(delivery)
            await database.write(partial(self._record, seq, delivery, failure))
        return await database.read(
            lambda tx: min((at for at, _, _ in self._next_in_line(tx)), default=None)
        )

    async def post(self, delivery: Delivery) -> Failure | None:
        context, notification, site = self.context, delivery.notification, None
        if ticket_id := notification.ticket_id:
            site = context.site(await context.tickets.repository(repository_of(ticket_id)))
        # Before it is escaped or cut short, which would hide a secret from the search.
        title = context.redactor.redact(notification.title)
        notification = notification.model_copy(update={"title": title})
        body = payload(delivery.id, notification, site, context.settings.public_url)
        if failure := await self.endpoint.post(body, context.clock()):
            log.warning("notification not delivered", id=delivery.id, cause=failure.cause)
        return failure

    def _next_in_line(self, tx: Tx) -> Iterator[tuple[datetime, int, Delivery]]:
        """Each ticket's oldest delivery, and the service's, with when it may go.

        So each keeps its order, and one that the receiver chokes on holds up no other ticket's.
        """
        now, seen = self.context.clock(), set()
        latest = now + timedelta(seconds=LONGEST_PAUSE)  # a later time is from a wrong clock
        not_before = notifications.receiver(tx).not_before
        for seq, delivery in notifications.waiting(tx).items():
            if delivery.notification.ticket_id not in seen:
                seen.add(delivery.notification.ticket_id)
                waits = (at for at in (delivery.retry_at, not_before) if at and at <= latest)
                yield max([now, *waits]), seq, delivery

    def _take(self, tx: Tx) -> tuple[int, Delivery] | None:
        """Count the attempt before it is made, so that crashes cannot repeat it for ever."""
        for seq, delivery in notifications.waiting(tx).items():
            is_old = self.context.clock() - delivery.notification.at > NEWS_FOR
            if is_old or is_given_up(delivery):
                self._give_up(tx, seq, delivery)
        for at, seq, delivery in self._next_in_line(tx):
            if at <= self.context.clock():
                delivery.attempts += 1
                notifications.update(tx, seq, delivery)
                return seq, delivery
        return None

    def _record(self, seq: int, delivery: Delivery, failure: Failure | None, tx: Tx) -> None:
        now, receiver = self.context.clock(), notifications.receiver(tx)
        asked = failure.retry_after if failure and not failure.is_lasting else None
        receiver.not_before = now + max(PACE, timedelta(seconds=asked or 0))
        receiver.failure = failure.cause if failure else ""
        receiver.failing_since = (receiver.failing_since or now) if failure else None
        notifications.save_receiver(tx, receiver)
        if failure is None:
            outbox.remove(tx, seq)
        elif is_given_up(delivery, failure):
            self._give_up(tx, seq, delivery)
        else:
            delivery.retry_at = self.context.after(RETRY_SECONDS[delivery.attempts - 1])
            notifications.update(tx, seq, delivery)

    def _give_up(self, tx: Tx, seq: int, delivery: Delivery) -> None:
        log.warning("notification dropped", id=delivery.id, attempts=delivery.attempts)
        outbox.remove(tx, seq)

"""Checking health at intervals, and notifying of its changes."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

import structlog

from boardbot.health.changes import Reported
from boardbot.health.model import DOWN, Health
from boardbot.health.monitor import Monitor
from boardbot.notify.sender import Sender, is_given_up
from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.store.notifications import Delivery
from boardbot.tickets.notifications import Notification

log = structlog.get_logger()

CHECK_SECONDS = 10.0
_KEY = "health-reported"


@dataclass
class HealthWatch:
    monitor: Monitor
    sender: Sender
    # That nothing can be stored cannot itself be stored, nor go through the outbox.
    _storage: Reported = field(default_factory=Reported)
    _unsent: Delivery | None = None

    async def run(self) -> None:
        """Run until cancelled."""
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            try:
                await self.check()
            except Exception as error:  # the next round tries again
                log.warning("health not compared", error=repr(error))

    async def check(self) -> None:
        health, database = await self.monitor.health(), self.sender.context.database
        causes = tuple(finding for finding in health.findings if finding.kind in DOWN)
        if change := self._storage.advance(health.model_copy(update={"findings": causes})):
            change = change.model_copy(update={"state": health.state})
            notification = Notification(topic="health", at=health.at, health=change)
            self._unsent = Delivery(notification=notification)
        if causes:
            await self._post_directly()
        else:
            await database.write(partial(self._compare, health))
            self._unsent = None

    def _compare(self, health: Health, tx: Tx) -> None:
        news = [self._unsent.notification] if self._unsent else []
        reported = kv.load(tx, _KEY, Reported)
        if change := reported.advance(health):
            news.append(Notification(topic="health", at=health.at, health=change))
        self.sender.context.tickets.notify(tx, news)
        kv.save(tx, _KEY, reported)

    async def _post_directly(self) -> None:
        if delivery := self._unsent:
            delivery.attempts += 1
            failure = await self.sender.post(delivery)
            if not failure or is_given_up(delivery, failure):
                self._unsent = None

"""Applies one account's rate limits, using `pacing`, the shared store and the clock."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import structlog

from boardbot.clock import Clock
from boardbot.github.errors import OutcomeUnknown, RetryLater, Uninstalled
from boardbot.github.pacing import Account, Write
from boardbot.github.record_store import RecordStore
from boardbot.github.responses import Limit, Quota

log = structlog.get_logger()

T = TypeVar("T")
Sleep = Callable[[float], Awaitable[None]]

POLLED_QUOTAS = ("core", "graphql")
RESERVE_SHARE = 0.2  # of a primary quota, which polling leaves for real work


@dataclass
class RateLimiter:
    key: str
    store: RecordStore
    writes_per_minute: int
    clock: Clock
    sleep: Sleep

    @asynccontextmanager
    async def turn(self, quota: str, write: Write | None) -> AsyncIterator[None]:
        """Wait a moment for a request's turn, or raise `RetryLater` if it is further off."""
        paced = write is not None and self.writes_per_minute > 0
        if paced:
            slot = await self._update(lambda account: account.admit(quota, write))
        else:
            slot = (await self._read()).admit(quota, write)
        if not slot.granted:
            raise RetryLater(slot.wait, slot.reason)
        granted_for = self.clock().timestamp() + slot.wait
        if slot.wait:
            await self.sleep(slot.wait)
        try:
            yield
        except (RetryLater, Uninstalled) as error:
            if paced and write and write.is_content and not isinstance(error, OutcomeUnknown):
                await self._update(lambda account: account.refund(granted_for))
            raise

    async def obey(self, limit: Limit) -> RetryLater:
        """Record a limit for every process to see, and say when to come back."""
        seconds = await self._update(
            lambda account: (
                account.back_off(limit.scope)
                if limit.seconds is None
                else account.pause(limit.scope, limit.seconds)
            )
        )
        log.warning("github_rate_limited", account=self.key, scope=limit.scope, seconds=seconds)
        return RetryLater(seconds, "GitHub's rate limit was reached")

    async def observe(self, quota: Quota) -> None:
        """Note a primary quota that is running out. A healthy one costs no database call."""
        if quota.remaining > quota.size * RESERVE_SHARE:
            return
        if not (await self._read()).is_low(quota.name):
            await self._update(lambda account: account.mark_low(quota.name, quota.resets_in))
            log.info("github_quota_low", account=self.key, quota=quota.name, left=quota.remaining)
        if quota.remaining == 0:
            await self._update(lambda account: account.pause(quota.name, quota.resets_in))

    async def spare(self) -> bool:
        return (await self._read()).has_spare()

    async def may_poll(self) -> bool:
        account = await self._read()
        return not (account.paused_for(*POLLED_QUOTAS) or account.is_low(*POLLED_QUOTAS))

    async def _read(self) -> Account:
        return self._account(await self.store.read(self.key))

    async def _update(self, change: Callable[[Account], T]) -> T:
        return await self.store.update(self.key, lambda entry: change(self._account(entry)))

    def _account(self, entry: dict[str, Any]) -> Account:
        return Account(entry, self.clock().timestamp(), self.writes_per_minute)

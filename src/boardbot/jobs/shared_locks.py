"""Named locks that hold across processes, and end with their holder's lease."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from boardbot.store import kv, leases
from boardbot.store.database import Database, Tx, retry_on_db_outage

_POLL_SECONDS = 0.1

Token = Callable[[], Awaitable[str]]


class SharedLocks(dict[str, asyncio.Lock]):
    def __init__(self, database: Database, token: Token) -> None:
        self._database, self._token = database, token

    def __missing__(self, name: str) -> asyncio.Lock:
        return self.setdefault(name, _SharedLock(self._database, self._token, f"lock:{name}"))


class _SharedLock(asyncio.Lock):
    """A lock for `async with`. Of one process's waiting tasks, only the first polls for it."""

    def __init__(self, database: Database, token: Token, key: str) -> None:
        super().__init__()
        self._database, self._token, self._key = database, token, key
        self._holder = ""

    async def __aenter__(self) -> None:
        await self.acquire()
        try:
            self._holder = await self._token()
            while not await self._database.write(partial(self._take, self._holder)):
                await asyncio.sleep(_POLL_SECONDS)
        except BaseException:
            await self.__aexit__()  # the last try may have gone through
            raise

    async def __aexit__(self, *exception: object) -> None:
        try:
            await retry_on_db_outage(self._database.write, partial(self._unlock, self._holder))
        finally:
            self.release()

    def _take(self, token: str, tx: Tx) -> bool:
        holder = kv.read(tx, self._key).get("holder", token)
        if holder != token and leases.is_valid(tx, holder):
            return False
        kv.save(tx, self._key, {"holder": token})
        return True

    def _unlock(self, token: str, tx: Tx) -> None:
        if kv.read(tx, self._key).get("holder") == token:
            kv.delete(tx, self._key)

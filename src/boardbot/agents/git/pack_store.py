"""Tickets' commits in the database, where every machine can reach them."""

import uuid
from contextlib import suppress

from boardbot.agents.git import lfs_archive
from boardbot.agents.git.command import GitError
from boardbot.agents.git.mirror import Mirror
from boardbot.store import packs
from boardbot.store.database import Database


class PackStore:
    """Stores the commits that each ref adds to its base, as one pack.

    The pack in the database is authoritative; a mirror's ref is a cache. A pack stays after the
    push, in case the branch is deleted.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    async def begin_turn(self, ticket_id: str) -> str:
        """Return a new turn id. Checkouts of the ticket with any other id are now stale."""
        turn = uuid.uuid4().hex
        await self._database.write(lambda tx: packs.begin_turn(tx, ticket_id, turn))
        return turn

    async def is_latest(self, ticket_id: str, turn: str) -> bool:
        return await self._database.read(lambda tx: packs.is_latest_turn(tx, ticket_id, turn))

    async def put(self, ticket_id: str, turn: str, ref: str, tip: str, pack: bytes) -> None:
        await self._database.write(lambda tx: packs.save(tx, ticket_id, turn, ref, tip, pack))

    async def settle(self, ref: str, tip: str) -> None:
        """Note that the work up to `tip` was pushed or undone, so no turn starts from it."""
        await self._database.write(lambda tx: packs.mark_pushed(tx, ref, tip))

    async def tip(self, ref: str) -> str | None:
        stored = await self._database.read(lambda tx: packs.tip_of(tx, ref))
        return stored.commit if stored else None

    async def hand_down(self, owner_id: str, tip: str, ticket_id: str, ref: str) -> None:
        """Move the owner's pack with this tip to the ticket's ref, unless that has its own."""
        await self._database.write(lambda tx: packs.transfer(tx, owner_id, tip, ticket_id, ref))

    async def restore(self, mirror: Mirror, ref: str) -> None:
        """Make a freshly fetched mirror's ref agree with the database."""
        stored = await self._database.read(lambda tx: packs.tip_of(tx, ref))
        if stored and stored.unpushed:
            await self._unpack(mirror, ref, stored.commit)
            await mirror.keep(ref, stored.commit)
            return
        await mirror.forget(ref)
        if stored:
            with suppress(GitError):  # a spare copy, whose base may have been rewritten since
                await self._unpack(mirror, ref, stored.commit)

    async def unpack_commit(self, mirror: Mirror, commit: str) -> None:
        """Bring a stored commit into a freshly fetched mirror to be read, and move no ref."""
        if ref := await self._database.read(lambda tx: packs.ref_with_tip(tx, commit)):
            await self._unpack(mirror, ref, commit)

    async def _unpack(self, mirror: Mirror, ref: str, tip: str) -> None:
        if not await mirror.git.has(tip):
            pack = await self._database.read(lambda tx: packs.content(tx, ref))
            await mirror.take_in(await lfs_archive.unwrap(mirror, pack))

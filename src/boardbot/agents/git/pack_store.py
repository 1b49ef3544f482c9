"""Tickets' commits in the database, where every machine can reach them."""

import uuid
from contextlib import suppress

import sqlalchemy as sa

from boardbot.agents.git.command import GitError
from boardbot.agents.git.mirror import Mirror
from boardbot.store import kv
from boardbot.store.database import Database, Tx
from boardbot.store.tables import packs


class PackStore:
    """A parcel is what one ref of a mirror adds to the base. It outranks every mirror's own ref.

    It stays after the push, as a mirror's objects do, in case the branch is deleted.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    async def begin_turn(self, ticket_id: str) -> str:
        """From now on, every checkout of the ticket is stale unless it has this mark."""
        turn = uuid.uuid4().hex
        await self._database.write(lambda tx: kv.save(tx, _key(ticket_id), {"turn": turn}))
        return turn

    async def is_latest(self, ticket_id: str, turn: str) -> bool:
        return await self._database.read(lambda tx: _is_latest(tx, ticket_id, turn))

    async def put(self, ticket_id: str, turn: str, ref: str, tip: str, pack: bytes) -> None:
        row = {"ref": ref, "ticket_id": ticket_id, "tip": tip, "unpushed": True, "pack": pack}

        def put(tx: Tx) -> None:
            if _is_latest(tx, ticket_id, turn):
                tx.put(packs, row)

        await self._database.write(put)

    async def settle(self, ref: str, tip: str) -> None:
        """The work up to `tip` was pushed or taken back, so no turn starts from it."""
        settled = packs.update().where(packs.c.ref == ref, packs.c.tip == tip)
        await self._database.write(lambda tx: tx.execute(settled.values(unpushed=False)).rowcount)

    async def hand_down(self, loop_id: str, tip: str, ticket_id: str, ref: str) -> None:
        """Make the loop's parcel with this tip the ticket's, unless that has one of its own."""
        theirs = sa.select(packs.c.ref).where(packs.c.ticket_id == loop_id, packs.c.tip == tip)

        def hand_down(tx: Tx) -> None:
            if not tx.execute(sa.select(packs.c.ref).where(packs.c.ref == ref)).first():
                parcel = packs.update().where(packs.c.ref == tx.execute(theirs).scalar())
                tx.execute(parcel.values(ref=ref, ticket_id=ticket_id))

        await self._database.write(hand_down)

    async def restore(self, mirror: Mirror, ref: str) -> None:
        """Make a freshly fetched mirror's ref agree with the database."""
        query = sa.select(packs.c.tip, packs.c.unpushed).where(packs.c.ref == ref)
        parcel = await self._database.read(lambda tx: tx.execute(query).first())
        if parcel and parcel.unpushed:
            await self._unpack(mirror, ref, parcel.tip)
            await mirror.keep(ref, parcel.tip)
            return
        await mirror.forget(ref)
        if parcel:
            with suppress(GitError):  # a spare copy, whose base may have been rewritten since
                await self._unpack(mirror, ref, parcel.tip)

    async def _unpack(self, mirror: Mirror, ref: str, tip: str) -> None:
        if not await mirror.git.has(tip):
            query = sa.select(packs.c.pack).where(packs.c.ref == ref)
            pack = await self._database.read(lambda tx: tx.execute(query).scalar())
            await mirror.take_in(pack or b"")


def _key(ticket_id: str) -> str:
    return f"turn:{ticket_id}"


def _is_latest(tx: Tx, ticket_id: str, turn: str) -> bool:
    return kv.read(tx, _key(ticket_id)).get("turn") == turn

"""Tickets' commits as git packs, and which turn may store the next one."""

from dataclasses import dataclass

import sqlalchemy as sa

from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.store.tables import packs


@dataclass(frozen=True)
class PackTip:
    commit: str
    unpushed: bool


def begin_turn(tx: Tx, ticket_id: str, turn: str) -> None:
    kv.save(tx, f"turn:{ticket_id}", {"turn": turn})


def is_latest_turn(tx: Tx, ticket_id: str, turn: str) -> bool:
    return kv.read(tx, f"turn:{ticket_id}").get("turn") == turn


def save(tx: Tx, ticket_id: str, turn: str, ref: str, tip: str, pack: bytes) -> None:
    """Store the pack, unless a later turn has begun."""
    if is_latest_turn(tx, ticket_id, turn):
        row = {"ref": ref, "ticket_id": ticket_id, "tip": tip, "unpushed": True, "pack": pack}
        tx.put(packs, row)


def mark_pushed(tx: Tx, ref: str, tip: str) -> None:
    tx.execute(packs.update().where(packs.c.ref == ref, packs.c.tip == tip).values(unpushed=False))


def transfer(tx: Tx, loop_id: str, tip: str, ticket_id: str, ref: str) -> None:
    if tip_of(tx, ref) is None:
        source = sa.select(packs.c.ref).where(packs.c.ticket_id == loop_id, packs.c.tip == tip)
        pack = packs.update().where(packs.c.ref == tx.execute(source).scalar())
        tx.execute(pack.values(ref=ref, ticket_id=ticket_id))


def tip_of(tx: Tx, ref: str) -> PackTip | None:
    row = tx.execute(sa.select(packs.c.tip, packs.c.unpushed).where(packs.c.ref == ref)).first()
    return PackTip(*row) if row else None


def ref_with_tip(tx: Tx, tip: str) -> str | None:
    return tx.execute(sa.select(packs.c.ref).where(packs.c.tip == tip).limit(1)).scalar()


def content(tx: Tx, ref: str) -> bytes:
    return tx.execute(sa.select(packs.c.pack).where(packs.c.ref == ref)).scalar() or b""

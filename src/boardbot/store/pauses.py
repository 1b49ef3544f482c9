"""The pauses that people have put on runs, in one record."""

from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.tickets.pauses import Pauses

KEY = "pauses"


def load(tx: Tx) -> Pauses:
    return kv.load(tx, KEY, Pauses)


def save(tx: Tx, pauses: Pauses) -> None:
    kv.save(tx, KEY, pauses)

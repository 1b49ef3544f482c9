"""Random keys that every process with this database shares."""

import secrets

from boardbot.store import kv
from boardbot.store.database import Tx


def get_or_create(tx: Tx, name: str) -> bytes:
    saved = kv.read(tx, f"secret:{name}") or {"hex": secrets.token_hex(32)}
    kv.save(tx, f"secret:{name}", saved)
    return bytes.fromhex(saved["hex"])

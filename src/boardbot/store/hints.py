"""Which comments got a reply on an issue that is not a ticket."""

from pydantic import BaseModel

from boardbot.store import kv
from boardbot.store.database import Tx


class Hint(BaseModel):
    comment_ids: list[int] = []


def is_among_first(tx: Tx, ticket_id: str, comment_id: int, limit: int) -> bool:
    """Record the comment if fewer than `limit` are. Asking again gives the same answer."""
    key = f"hint:{ticket_id}"
    known = kv.load(tx, key, Hint).comment_ids
    if comment_id not in known and len(known) < limit:
        known.append(comment_id)
        kv.save(tx, key, Hint(comment_ids=known))
    return comment_id in known

"""Which comment got the one hint on an issue that is not a ticket."""

from pydantic import BaseModel

from boardbot.store import kv
from boardbot.store.database import Tx


class Hint(BaseModel):
    comment_id: int | None = None


def is_first(tx: Tx, ticket_id: str, comment_id: int) -> bool:
    """Record the comment if it is the issue's first. Asking again gives the same answer."""
    key = f"hint:{ticket_id}"
    first = kv.load(tx, key, Hint).comment_id
    if first is None:
        kv.save(tx, key, Hint(comment_id=comment_id))
    return first in (None, comment_id)

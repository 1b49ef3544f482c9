"""Whether polling has caught up with GitHub."""

from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa

from boardbot.store import repositories
from boardbot.store.database import Tx
from boardbot.store.tables import jobs, records


def cursors_key(repository_id: int) -> str:
    return f"cursors:{repository_id}"


def are_behind(tx: Tx, since: datetime, kinds: Iterable[str]) -> bool:
    """Whether a repository was last polled before `since`, or a job of these kinds is delayed."""
    keys = [cursors_key(repository.id) for repository in repositories.active(tx)]
    stale = sa.exists().where(records.c.key.in_(keys), records.c.saved_at < since)
    put_off = sa.exists().where(jobs.c.kind.in_(kinds), jobs.c.due_at.is_not(None))
    return bool(tx.execute(sa.select(stale | put_off)).scalar())

"""Reading what is new in a list that GitHub sorts newest first."""

from datetime import datetime, timedelta
from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel

from boardbot.github.client import PAGE_SIZE, Client

M = TypeVar("M", bound=BaseModel)

NEWEST_FIRST = {"sort": "updated", "direction": "desc"}
# An item can show up in a list a little after the time that it carries.
OVERLAP = timedelta(seconds=30)


class Feed(BaseModel):
    """How far a list has been read. Each read advances it, and the caller stores it."""

    etag: str | None = None
    newest: AwareDatetime | None = None


async def read_feed(
    client: Client,
    feed: Feed,
    model: type[M],
    path: str,
    time_key: str,
    floor: datetime,
    **params: Any,
) -> list[M]:
    """New items, oldest first. The first page's URL never changes, so an idle list is free."""
    stop = max(floor, feed.newest - OVERLAP) if feed.newest else floor
    page = await client.poll(path, feed.etag, per_page=PAGE_SIZE, **params)
    etag, items = page.etag, []
    while page.data:
        fresh = [item for item in page.data if datetime.fromisoformat(item[time_key]) >= stop]
        items += fresh
        if len(fresh) < len(page.data) or page.next_url is None:
            break
        page = await client.poll(page.next_url, None)
    times = [datetime.fromisoformat(item[time_key]) for item in items]
    feed.etag, feed.newest = etag, max([*times, feed.newest or floor])
    return [model.model_validate(item) for item in reversed(items)]

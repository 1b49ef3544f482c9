"""Reading what is new in a list that GitHub sorts newest first."""

from datetime import datetime, timedelta
from typing import Any

from pydantic import AwareDatetime, BaseModel

from boardbot.github import Client

# Things can show up in a list a little after the time that they carry.
OVERLAP = timedelta(seconds=30)


class Feed(BaseModel):
    etag: str | None = None
    newest: AwareDatetime | None = None

    async def read(
        self, client: Client, path: str, time_key: str, floor: datetime, **params: Any
    ) -> list[dict[str, Any]]:
        """New items, oldest first. The first page's URL never changes, so an idle list is free."""
        stop = max(floor, self.newest - OVERLAP) if self.newest else floor
        page = await client.poll(path, self.etag, per_page=100, **params)
        etag, items = page.etag, []
        while page.data:
            fresh = [item for item in page.data if datetime.fromisoformat(item[time_key]) >= stop]
            items += fresh
            if len(fresh) < len(page.data) or page.next_url is None:
                break
            page = await client.poll(page.next_url, None)
        times = [datetime.fromisoformat(item[time_key]) for item in items]
        self.etag, self.newest = etag, max([*times, self.newest or floor])
        return items[::-1]

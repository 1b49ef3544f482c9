"""Reading the same thing again and again without spending quota on it."""

from typing import Any

from boardbot.github import Client
from boardbot.sync.context import Context


async def read_cached(context: Context, client: Client, name: str, path: str, **params: Any) -> Any:
    """A GET that costs nothing while its answer stays the same. `name` says where that is kept."""
    key = f"cache:{name}"
    cached = await context.records.read(key)
    polled = await client.poll(
        path, cached.get("etag") if cached.get("path") == path else None, **params
    )
    if polled.data is None:
        return cached["data"]
    await context.records.save(key, {"path": path, "etag": polled.etag, "data": polled.data})
    return polled.data


async def read_all_cached(
    context: Context, client: Client, name: str, path: str, key: str | None = None
) -> list[dict[str, Any]]:
    """The same for a list of any length."""
    items: list[dict[str, Any]] = []
    while True:
        number = len(items) // 100 + 1
        page = await read_cached(
            context, client, f"{name}:{number}", path, per_page=100, page=number
        )
        found = page[key] if key else page
        items += found
        if len(found) < 100:
            return items

"""The storage that all processes share, for rate limits and cached responses."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class RecordStore(Protocol):
    """JSON objects by key. A key that was never written holds an empty one."""

    async def read(self, key: str) -> dict[str, Any]: ...

    async def save(self, key: str, value: dict[str, Any], /) -> None: ...

    async def update(self, key: str, change: Callable[[dict[str, Any]], T]) -> T:
        """Atomically let `change` alter the object in place, and return what it returns."""
        ...

"""Where processes share what they have spent and what GitHub has told them to wait for."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class RateLimitStore(Protocol):
    """Small JSON objects by key. A key that was never written holds an empty one."""

    async def read(self, key: str) -> dict[str, Any]: ...

    async def update(self, key: str, change: Callable[[dict[str, Any]], T]) -> T:
        """Atomically let `change` alter the object in place, and return what it returns."""
        ...

"""The time that an attempt has used of its limit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._paused_at: float | None = None

    @property
    def seconds(self) -> float:
        return (self._paused_at or time.monotonic()) - self._began

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._paused_at = since = time.monotonic()
        try:
            yield
        finally:
            self._began += time.monotonic() - since
            self._paused_at = None

"""The time that an attempt has used of its limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic


class Stopwatch:
    def __init__(self) -> None:
        self._began = monotonic()
        self._paused_at: float | None = None

    @property
    def seconds(self) -> float:
        return (self._paused_at or monotonic()) - self._began

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._paused_at = since = monotonic()
        try:
            yield
        finally:
            self._began += monotonic() - since
            self._paused_at = None

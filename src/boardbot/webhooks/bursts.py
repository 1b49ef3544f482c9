"""Tells a burst of deliveries from those that come one by one."""

from datetime import datetime, timedelta

GAP = timedelta(milliseconds=50)  # a longer pause ends a series
_IN_A_ROW = 20
_HEAD_START = timedelta(seconds=2)


class Bursts:
    """The current series of deliveries, each of which came at once after the one before."""

    def __init__(self) -> None:
        self._series: tuple[datetime, datetime] | None = None  # its first and last arrival
        self._length = 0

    def note(self, at: datetime) -> None:
        if self._series and self._goes_on(at):
            self._series, self._length = (self._series[0], at), self._length + 1
        else:
            self._series, self._length = (at, at), 1

    @property
    def is_long(self) -> bool:
        return self._length > _IN_A_ROW

    def holds_back_reading(self, now: datetime) -> bool:
        """Whether a burst has just begun. Reading would delay the deliveries at its end."""
        is_young = self._series is not None and now - self._series[0] < _HEAD_START
        return is_young and self.is_long and self._goes_on(now)

    def _goes_on(self, now: datetime) -> bool:
        return self._series is not None and abs(now - self._series[1]) < GAP

"""The arithmetic of rate limits, over one account's stored record. No I/O and no clock."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

LONGEST_SLEEP = 2.0

CONTENT_PER_MINUTE = 80
BURST = 5
REPLY_BURST = 8
# Leaves room for the largest burst, so that no sixty seconds hold more than GitHub's cap.
FASTEST_PACE = CONTENT_PER_MINUTE - REPLY_BURST

CONTENT_PER_HOUR = 500
REPLY_RESERVE = 50
SPARE_BELOW = 250

FIRST_BACK_OFF = 60.0
LONGEST_BACK_OFF = 960.0
FORGIVEN_AFTER = 600.0

# A pause covers one of these, or one of GitHub's primary quotas by its name.
EVERYTHING = "everything"
WRITES = "writes"


class Urgency(Enum):
    REPLY = "reply"  # an answer to a person, which may use the reserves
    NORMAL = "normal"


@dataclass(frozen=True)
class Write:
    urgency: Urgency
    is_content: bool  # whether it counts against the hourly cap


@dataclass(frozen=True)
class Slot:
    """When a request may go. Unless it is `granted`, it must ask again then."""

    granted: bool
    wait: float = 0.0
    reason: str = ""


@dataclass(frozen=True)
class Account:
    """An account's rate-limit record at `now` (epoch seconds). Methods alter it in place."""

    entry: dict[str, Any]
    now: float
    writes_per_minute: int

    def admit(self, quota: str, write: Write | None) -> Slot:
        """Decide when a request may go. Only a paced write that is granted alters the entry."""
        if wait := self.paused_for(quota, *([WRITES] if write else [])):
            return Slot(False, wait, "GitHub asked for a pause")
        if write is None or not self.writes_per_minute:
            return Slot(True)
        if write.is_content and (wait := self._wait_for_the_hour(write.urgency)):
            return Slot(False, wait, "this hour's budget for new content is spent")
        wait = self._wait_for_the_pace(write.urgency)
        if wait > LONGEST_SLEEP:
            return Slot(False, wait, "writes are being paced")
        self.entry["paid_until"] = self._paid_until + self._interval
        if write.is_content:
            made, minute = self._content_by_minute(), _minute(self.now + wait)
            self.entry["content"] = made | {minute: made.get(minute, 0) + 1}
        return Slot(True, wait)

    def refund(self, granted_for: float) -> None:
        """Give back content that never got through, so that an outage cannot drain the hour."""
        made, minute = self.entry.get("content", {}), _minute(granted_for)
        if made.get(minute):
            made[minute] -= 1

    def has_spare(self) -> bool:
        if self.paused_for(WRITES, "core") or self.is_low("core"):
            return False
        if not self.writes_per_minute:
            return True
        spent = sum(self._content_by_minute().values())
        return spent < SPARE_BELOW and not self._wait_for_the_pace(Urgency.NORMAL)

    def pause(self, scope: str, seconds: float) -> float:
        """Hold `scope` for at least `seconds`, and return for how long it is now held."""
        pauses = self.entry.setdefault("paused_until", {})
        pauses[scope] = max(pauses.get(scope, 0.0), self.now + seconds)
        return self.paused_for(scope)

    def back_off(self, scope: str) -> float:
        """Pause for a limit that named no time: twice as long as last time, if that was recent."""
        # Requests that were in flight together all report the same limit.
        if wait := self.paused_for(scope):
            return wait
        last, ended = self.entry.get("back_off", (0.0, 0.0))
        repeated = last and self.now < ended + FORGIVEN_AFTER
        seconds = min(2 * last, LONGEST_BACK_OFF) if repeated else FIRST_BACK_OFF
        self.entry["back_off"] = [seconds, self.now + seconds]
        return self.pause(scope, seconds)

    def paused_for(self, *scopes: str) -> float:
        pauses: dict[str, float] = self.entry.get("paused_until", {})
        return max(0.0, *(pauses.get(scope, 0.0) - self.now for scope in (EVERYTHING, *scopes)))

    def mark_low(self, quota: str, seconds: float) -> None:
        self.entry.setdefault("low_until", {})[quota] = self.now + seconds

    def is_low(self, *quotas: str) -> bool:
        return any(self.entry.get("low_until", {}).get(quota, 0.0) > self.now for quota in quotas)

    @property
    def _interval(self) -> float:
        return 60 / min(self.writes_per_minute, FASTEST_PACE)

    @property
    def _paid_until(self) -> float:
        """When the writes granted so far would have ended, had none of them gone in a burst."""
        return max(self.now, float(self.entry.get("paid_until", 0.0)))

    def _wait_for_the_pace(self, urgency: Urgency) -> float:
        burst = REPLY_BURST if urgency is Urgency.REPLY else BURST
        return max(0.0, round(self._paid_until - self.now - (burst - 1) * self._interval, 3))

    def _wait_for_the_hour(self, urgency: Urgency) -> float:
        allowed = CONTENT_PER_HOUR - (0 if urgency is Urgency.REPLY else REPLY_RESERVE)
        made = self._content_by_minute()
        spent, free_at = sum(made.values()), self.now
        for minute in sorted(made, key=int):
            if spent < allowed:
                break
            spent, free_at = spent - made[minute], _forgotten_at(minute)
        return free_at - self.now

    def _content_by_minute(self) -> dict[str, int]:
        made = self.entry.get("content", {})
        return {minute: n for minute, n in made.items() if _forgotten_at(minute) > self.now}


def _minute(at: float) -> str:
    return str(int(at // 60))  # JSON keys are strings


def _forgotten_at(minute: str) -> float:
    """When a minute's writes stop counting towards the hourly cap: an hour after it ends."""
    return (int(minute) + 61) * 60.0

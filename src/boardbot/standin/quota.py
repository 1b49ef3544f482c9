"""Primary and secondary rate limits."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from boardbot.standin.errors import Refusal
from boardbot.standin.faults import Limit
from boardbot.standin.world import Caller, World

_HOUR = timedelta(hours=1)
_CREATION_CAPS = ((timedelta(minutes=1), 80), (_HOUR, 500))


@dataclass
class Meter:
    """One hour's use of one resource by one installation or person."""

    resource: str
    limit: int
    reset_at: datetime
    used: int = 0

    @property
    def remaining(self) -> int:
        return max(0, self.limit - self.used)

    @property
    def headers(self) -> dict[str, str]:
        return {
            "x-ratelimit-limit": str(self.limit),
            "x-ratelimit-remaining": str(self.remaining),
            "x-ratelimit-used": str(self.used),
            "x-ratelimit-reset": str(int(self.reset_at.timestamp())),
            "x-ratelimit-resource": self.resource,
        }


class RateLimited(Refusal):
    def __init__(self, limit: Limit, meter: Meter, until: datetime, now: datetime) -> None:
        self.primary = limit.primary
        headers = {}
        if limit.primary:
            message = "API rate limit exceeded for this installation."
            headers = Meter(meter.resource, meter.limit, until, meter.limit).headers
        else:
            message = "You have exceeded a secondary rate limit. Please wait a few minutes."
            if limit.retry_after:
                headers = {"retry-after": str(int((until - now).total_seconds()))}
        usual = 200 if meter.resource == "graphql" else 403
        super().__init__(limit.status or usual, message, headers=headers)


def payer(caller: Caller) -> str:
    """Whose quota a call spends: an installation's account, or `user:LOGIN`."""
    if caller.installation:
        return caller.installation.account.login
    return f"user:{caller.account.login}"


class Quota:
    def __init__(self, world: World) -> None:
        self._world = world
        self._meters: dict[tuple[str, str], Meter] = {}
        self._creations: dict[str, list[datetime]] = defaultdict(list)

    def meter(self, payer: str, resource: str) -> Meter:
        now = self._world.now()
        meter = self._meters.get((payer, resource))
        if meter is None or meter.reset_at <= now:
            meter = self._meters[payer, resource] = Meter(resource, 0, now + _HOUR)
        meter.limit = self._world.faults.hourly_quota
        return meter

    def admit(self, caller: Caller, meter: Meter, method: str, path: str, document: str) -> None:
        if not caller.is_service or caller.kind == "app":
            return
        faults, now, key = self._world.faults, self._world.now(), (payer(caller), meter.resource)
        until, limit = faults.limited_until.get(key, (now, None))
        if limit and until > now:
            raise RateLimited(limit, meter, until, now)
        if limit := faults.limit_of(payer(caller), method, path, document):
            until = now + timedelta(seconds=limit.seconds)
            faults.limited_until[key] = until, limit
            raise RateLimited(limit, meter, until, now)
        if not meter.remaining:
            raise RateLimited(Limit(True, 0, 0, False), meter, meter.reset_at, now)

    def admit_creation(self, caller: Caller, meter: Meter) -> None:
        if not (caller.is_service and self._world.faults.content_limits):
            return
        now, times = self._world.now(), self._creations[payer(caller)]
        for window, cap in _CREATION_CAPS:
            if len(times) >= cap and times[-cap] + window > now:
                raise RateLimited(Limit(False, 0, 0, True), meter, times[-cap] + window, now)
        times.append(now)

"""Cron lines and time zones."""

import re
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from croniter import CroniterError, croniter  # type: ignore[import-untyped]

_ALIASES = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
    "annually": "0 0 1 1 *",
}
# croniter's own `H` and `R` would pick a different time at each reading.
_RANDOM = re.compile(r"(?<![a-z])[hr](?![a-z])")


def read_cron(typed: str, now: datetime) -> str | None:
    """The line in its plain form. None if it is no line of five fields, or never comes due."""
    line = " ".join(typed.lower().replace("\\*", "*").replace("–", "-").split())
    line = _ALIASES.get(line.removeprefix("@"), line)
    if len(line) > 200 or len(line.split()) != 5 or _RANDOM.search(line):
        return None
    try:
        next_tick(line, "UTC", now)
    except (CroniterError, ValueError):
        return None
    return line


def read_zone(typed: str) -> str | None:
    return _zones().get("_".join(typed.casefold().split()))


@cache
def _zones() -> dict[str, str]:
    """The known time zones, less `localtime`, which differs from machine to machine."""
    return {name.casefold(): name for name in available_timezones() - {"localtime", "Factory"}}


def next_tick(line: str, zone: str, after: datetime) -> datetime:
    """The next time that is due. A time that a clock change skips or repeats is due once."""
    local = after.astimezone(ZoneInfo(zone))
    is_hourly = line.split()[1] == "*"
    times = croniter(line, local if is_hourly else local.replace(tzinfo=None))
    while True:
        found: datetime = times.get_next(datetime)
        due = (found if is_hourly else found.replace(tzinfo=local.tzinfo)).astimezone(UTC)
        if due > after:
            return due

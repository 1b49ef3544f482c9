"""Reading what someone asks of the statistics: a period, a grouping and a repository."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from boardbot.messages import phrases
from boardbot.store.repositories import Repository

GROUPINGS = ("repo", "agent", "model", "type", "week")
TIME_FORMS = (
    "a date (2026-03-01), a time (2026-03-01T09:00Z), or a number of hours, days or weeks "
    "(12h, 7d, 4w)"
)
_AGO = re.compile(r"([0-9]{1,6}) ?(?:(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]|$)")
# In a query string, the plus sign of an offset arrives as a space.
_OFFSET = re.compile(r"(:[0-9.]+) \+?([0-9]{2}(?::?[0-9]{2})?)$")
_HOST = re.compile(r"^https?://[^/]+/")
EPOCH = datetime.fromtimestamp(0, UTC)
_MOST_NAMED, _MOST_QUOTED = 10, 100


class BadQuery(ValueError):
    """A parameter has no valid form. The message names those that it may take."""

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(message)
        self.parameter = parameter


@dataclass(frozen=True)
class Query:
    repo: str | None = None
    since: datetime | None = None
    by: str | None = None


def read_query(repo: str | None, since: str | None, by: str | None, now: datetime) -> Query:
    """Raises `BadQuery`. A blank value is no value."""
    repo, since, by = (_tidy(typed or "") for typed in (repo, since, by))
    if by and by.lower() not in GROUPINGS:
        forms = f"{', '.join(GROUPINGS[:-1])} or {GROUPINGS[-1]}"
        raise BadQuery("by", f"{_quoted(by)} is not a grouping. Give {forms}.")
    return Query(repo or None, read_time(since, now) if since else None, by.lower() or None)


def read_time(typed: str, now: datetime) -> datetime:
    """A moment, or a time before `now`. It is in UTC unless it has an offset."""
    text = _tidy(typed)
    try:
        if ago := _AGO.fullmatch(text.lower()):
            hours = int(ago[1]) * _HOURS[ago[2] or ago[3] or ago[4]]
            return now - min(timedelta(hours=hours), now - EPOCH)
        if _DATE.match(text.upper()):
            at = datetime.fromisoformat(_OFFSET.sub(r"\1+\2", text.upper().replace(" UTC", "Z")))
            return max(at if at.tzinfo else at.replace(tzinfo=UTC), EPOCH).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise BadQuery("since", f"{_quoted(text)} is not a date. Give {TIME_FORMS}.")


def choose(typed: str, known: Sequence[Repository]) -> list[Repository]:
    """The repositories of this name: uninstalled ones can share one. Raises `BadQuery`."""
    if found := [repository for repository in known if is_named(repository, typed)]:
        return found
    names = list(dict.fromkeys(repository.full_name for repository in known))
    listed = f", one of: {phrases.some(names, _MOST_NAMED)}" if names else ""
    raise BadQuery("repo", f"{_quoted(typed)} is not a known repository. Give OWNER/REPO{listed}.")


def is_named(repository: Repository, typed: str) -> bool:
    """Whether this is the repository's name or its address, in any letter case."""
    text, name = _tidy(typed).lower(), repository.full_name.lower()
    path = _HOST.sub("", text).removesuffix("/")
    return name in (path, path.removesuffix(".git"))


def _tidy(typed: str) -> str:
    return " ".join(typed.replace("\ufeff", "").split())


def _quoted(typed: str) -> str:
    return repr(typed[:_MOST_QUOTED])

"""Classifies a response as a result, a rate limit, an outage or a rejection. No I/O."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx

from boardbot.github.errors import GitHubError, RequestRejected, Uninstalled
from boardbot.github.pacing import EVERYTHING, WRITES

LONGEST_PAUSE = 3660.0  # no limit of GitHub's outlasts its hour

_CONTENT_LIMIT = re.compile(r"content creation|submitted too quickly", re.I)
_SECONDARY_LIMIT = re.compile(r"secondary rate|abuse detection", re.I)
_PRIMARY_LIMIT = re.compile(r"rate limit (already )?exceeded", re.I)
_SUSPENDED = re.compile(r"installation\b.*\bsuspended", re.I)
_NO_SUCH_APP = re.compile(r"integration not found", re.I)
_GRAPHQL_FAULT = re.compile(r"something went wrong|timed? ?out|in time\b", re.I)
_GRAPHQL_FAULT_KINDS = {"INTERNAL", "SERVICE_UNAVAILABLE", "TIMEOUT"}
_GRAPHQL_LIMIT_KINDS = {"RATE_LIMIT", "RATE_LIMITED"}


@dataclass(frozen=True)
class Limit:
    scope: str
    seconds: float | None  # None when GitHub did not say


@dataclass(frozen=True)
class Quota:
    name: str
    size: int
    remaining: int
    resets_in: float


@dataclass(frozen=True)
class Response:
    response: httpx.Response  # closed: for its status and headers
    body: bytes
    quota_name: str  # the primary quota that the request drew on
    received_at: datetime

    @property
    def status(self) -> int:
        return self.response.status_code

    @cached_property
    def json(self) -> Any:
        """The parsed body; None if it is empty or not JSON."""
        try:
            return json.loads(self.body)
        except ValueError:
            return None

    @property
    def date(self) -> datetime:
        """GitHub's own time, which a wrong clock here cannot skew."""
        return _http_date(self.response.headers.get("date", "")) or self.received_at

    @property
    def next_url(self) -> str | None:
        return self.response.links.get("next", {}).get("url")

    @property
    def retry_after(self) -> float | None:
        return retry_after(self.response.headers, self.date)

    @cached_property
    def quota(self) -> Quota | None:
        headers = self.response.headers
        try:
            size = int(headers.get("x-ratelimit-limit", 0))
            remaining = int(headers["x-ratelimit-remaining"])
            resets_in = int(headers["x-ratelimit-reset"]) - self.date.timestamp()
        except (KeyError, ValueError):
            return None
        return Quota(self.quota_name, size, remaining, _bounded(resets_in))

    @property
    def succeeded(self) -> bool:
        if self.quota_name == "graphql":
            return self.status == 200 and not self._errors and self._data is not None
        return self.response.is_success or self.status == 304

    def limit(self) -> Limit | None:
        """The rate limit that this failure reports, if it is one."""
        if self.status not in (200, 403, 422, 429):
            return None
        if _CONTENT_LIMIT.search(self.message):
            return Limit(WRITES, self.retry_after)
        if self.status == 422:
            return None
        blocked = self.status != 200
        spent = self.quota.resets_in if self.quota and not self.quota.remaining else None
        if _SECONDARY_LIMIT.search(self.message):
            return Limit(EVERYTHING, self.retry_after or spent)
        named = self._kinds & _GRAPHQL_LIMIT_KINDS or _PRIMARY_LIMIT.search(self.message)
        if named or (blocked and spent):
            return Limit(self.quota_name, self.retry_after or spent)
        if self.status == 429 or (blocked and self.retry_after):
            return Limit(EVERYTHING, self.retry_after)
        return None

    @property
    def is_outage(self) -> bool:
        """Whether this failure is GitHub's own, and may pass."""
        if self.status != 200:
            return self.status >= 500 or self.status == 408
        if self._kinds:
            return bool(self._kinds & _GRAPHQL_FAULT_KINDS)
        return not self._errors or bool(_GRAPHQL_FAULT.search(self.message))

    @property
    def refuses_credentials(self) -> bool:
        return self.status == 401 or (self.status == 404 and bool(_NO_SUCH_APP.match(self.message)))

    def error(self) -> GitHubError:
        if self.status == 403 and _SUSPENDED.search(self.message):
            return Uninstalled(self.message)
        return RequestRejected(self.status, self.message, self._kinds, self._data)

    @cached_property
    def message(self) -> str:
        parts = [self._fields.get("message"), *map(_describe, self._errors)]
        return "; ".join(str(part) for part in parts if part) or self.response.reason_phrase

    @property
    def _fields(self) -> dict[str, Any]:
        return self.json if isinstance(self.json, dict) else {}

    @property
    def _data(self) -> dict[str, Any] | None:
        return self._fields.get("data")

    @property
    def _errors(self) -> list[dict[str, Any]]:
        """REST gives objects, strings or one bare string; GraphQL gives objects."""
        errors = self._fields.get("errors") or []
        listed = errors if isinstance(errors, list) else [errors]
        return [error if isinstance(error, dict) else {"message": error} for error in listed]

    @property
    def _kinds(self) -> set[str]:
        return {error["type"] for error in self._errors if error.get("type")}


def _describe(error: dict[str, Any]) -> str:
    named = (error.get(key) for key in ("resource", "field", "code"))
    return error.get("message") or " ".join(str(part) for part in named if part)


def retry_after(headers: httpx.Headers, now: datetime) -> float | None:
    """The seconds that `Retry-After` asks for, as a number or as a date."""
    value = headers.get("retry-after", "")
    if value.isdecimal():
        return _bounded(float(value))
    moment = _http_date(value)
    return _bounded((moment - now).total_seconds()) if moment else None


def _bounded(seconds: float) -> float:
    return min(max(seconds, 1.0), LONGEST_PAUSE)


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

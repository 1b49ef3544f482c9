"""Health as plain data: a list of findings, from which the overall state follows."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime

from boardbot.tickets.model.values import Value
from boardbot.tickets.pauses import Pauses

State = Literal["healthy", "unknown", "degraded", "down"]


class Kind(StrEnum):
    """The most serious come first. The values are in `/healthz` and `/metrics`."""

    DISK_FULL = "disk_full"
    CANNOT_STORE = "cannot_store"
    KEY_REFUSED = "key_refused"
    GITHUB_DOWN = "github_down"
    NOT_INSTALLED = "not_installed"
    SUSPENDED = "suspended"
    NO_CONTACT = "no_contact"
    NO_SANDBOX = "no_sandbox"
    UNANSWERED = "unanswered"
    NOTIFY_FAILING = "notify_failing"
    # Pauses.
    DISK_LOW = "disk_low"
    RATE_LIMIT = "rate_limit"
    QUOTA_LOW = "quota_low"
    CONTENT_BUDGET = "content_budget"
    USAGE_LIMIT = "usage_limit"
    DAILY_CAP = "daily_cap"
    # Faults of one repository, ticket or job.
    BAD_CONFIG = "bad_config"
    NO_BOARD = "no_board"
    JOB_PARKED = "job_parked"
    EVENT_PARKED = "event_parked"
    DELIVERY_PARKED = "delivery_parked"
    JOB_FAILING = "job_failing"


DOWN = (Kind.DISK_FULL, Kind.CANNOT_STORE)


class Finding(Value):
    """Something that is wrong, paused or not known. Only its kind and times are for anyone."""

    kind: Kind
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    subject: str = ""  # the agent, or the kind of job or event
    repository_ids: frozenset[int] = frozenset()  # empty if it concerns the whole service
    ticket_id: str | None = None
    detail: str = ""  # an error's own text, which may name anything


class Waiting(Value):
    """Acts that boardbot has stored, and has yet to apply or answer."""

    count: int = 0
    since: AwareDatetime | None = None


class Health(Value):
    at: AwareDatetime
    findings: tuple[Finding, ...]
    unanswered: Waiting = Waiting()
    backlog: Waiting = Waiting()  # bulk work and outsiders' acts, which wait on purpose
    pauses: Pauses = Pauses()  # people chose these, so they are no findings

    @property
    def state(self) -> State:
        kinds = {finding.kind for finding in self.findings}
        if not kinds.isdisjoint(DOWN):
            return "down"
        if kinds - {Kind.NO_CONTACT}:
            return "degraded"
        return "unknown" if kinds else "healthy"

    def by_kind(self) -> dict[Kind, list[Finding]]:
        found: dict[Kind, list[Finding]] = {}
        for finding in self.findings:
            found.setdefault(finding.kind, []).append(finding)
        return found

    def age_of(self, waiting: Waiting) -> float:
        return max(0.0, (self.at - waiting.since).total_seconds()) if waiting.since else 0.0

"""Which changes of health to report: those that last. No I/O and no clock."""

from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from boardbot.health import words
from boardbot.health.model import Finding, Health, Kind
from boardbot.tickets.notifications import HealthChange

BEGINS_AFTER = timedelta(seconds=20)
# A finding that keeps coming back must stay away for longer each time, before it counts as over.
ENDS_AFTER = tuple(timedelta(minutes=minutes) for minutes in (1, 4, 16, 60))
_FORGOTTEN_AFTER = timedelta(hours=2)
# The first has a notification of its own, and the second could not be delivered.
_UNREPORTED = (Kind.DAILY_CAP, Kind.NOTIFY_FAILING)


class Course(BaseModel):
    """How one kind of finding has come and gone."""

    since: AwareDatetime | None = None  # None while it counts as absent
    gone_since: AwareDatetime | None = None  # since no machine has seen it
    is_reported: bool = False
    reports: int = 0


class Reported(BaseModel):
    """What every machine's checks have found lately, and what the receiver was told."""

    courses: dict[Kind, Course] = {}

    @property
    def kinds(self) -> set[Kind]:
        return {kind for kind, course in self.courses.items() if course.is_reported}

    def advance(self, health: Health) -> HealthChange | None:
        """Take in one check, and return the change that is due a report, if any."""
        found, before = health.by_kind(), self.kinds
        for kind in Kind:
            if kind in found and kind not in _UNREPORTED:
                self._seen(kind, health.at)
            elif kind in self.courses:
                self._unseen(kind, health.at)
        after = self.kinds
        if after == before:
            return None
        # Another machine may see what this one does not, and a passing finding is left out.
        standing = [*after, *(kind for kind in _UNREPORTED if kind in found)]
        return HealthChange(
            state=Health(at=health.at, findings=tuple(Finding(kind=k) for k in standing)).state,
            began={
                kind: f"{words.sentence(words.summary(found[kind]))} {words.advice(kind)}".strip()
                for kind in Kind
                if kind in after - before
            },
            ended={k: words.sentence(Finding(kind=k)) for k in Kind if k in before - after},
        )

    def _seen(self, kind: Kind, now: datetime) -> None:
        course = self.courses.setdefault(kind, Course())
        course.since, course.gone_since = min(course.since or now, now), None
        if not course.is_reported and now - course.since >= BEGINS_AFTER:
            course.is_reported, course.reports = True, course.reports + 1

    def _unseen(self, kind: Kind, now: datetime) -> None:
        course = self.courses[kind]
        course.gone_since = min(course.gone_since or now, now)
        wait = ENDS_AFTER[min(course.reports, len(ENDS_AFTER)) - 1]
        if now - course.gone_since >= (wait if course.is_reported else BEGINS_AFTER):
            course.since, course.is_reported = None, False
        if now - course.gone_since >= _FORGOTTEN_AFTER:
            del self.courses[kind]

"""The kinds of job. They are stored by name, so a name never changes."""

from enum import StrEnum

from boardbot.lanes import Lane


class Job(StrEnum):
    # One of each, with an empty key.
    DIGEST = "digest"
    DISPATCH = "dispatch"
    DISCOVER = "discover"
    TIDY = "tidy"
    NOTIFY = "notify"
    SHOW_PAUSES = "show-pauses"
    # Keyed by ticket.
    APPLY = "apply"
    SYNC = "sync"
    WAKE = "wake"
    RUN = "run"
    ANSWER = "answer"
    WATCH_PULL = "watch-pull"
    WATCH_BLOCKERS = "watch-blockers"
    WATCH_CARD = "watch-card"
    WATCH_EPIC = "watch-epic"
    # Keyed by repository.
    CONFIGURE = "configure"
    RECONCILE = "reconcile"
    WATCH_BOARD = "watch-board"
    WATCH_FAILURES = "watch-failures"


AGENT_JOBS = (Job.RUN, Job.ANSWER)  # these start agents, and are all that a worker does

_USUAL_LANES = {
    Job.DIGEST: Lane.STOP,  # any delivery may be a `/stop`
    Job.DISPATCH: Lane.PERSON,
    Job.ANSWER: Lane.PERSON,
    Job.TIDY: Lane.BULK,
    Job.NOTIFY: Lane.BULK,
    Job.SHOW_PAUSES: Lane.BULK,
    Job.APPLY: Lane.BULK,
    Job.SYNC: Lane.BULK,
    Job.RECONCILE: Lane.BULK,
    Job.WATCH_BOARD: Lane.BULK,
    Job.WATCH_BLOCKERS: Lane.BULK,
}


def usual_lane(kind: Job) -> Lane:
    """The lane of a job that is requested without one."""
    return _USUAL_LANES.get(kind, Lane.RESULT)

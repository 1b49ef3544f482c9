"""The kinds of job. They are stored by name, so a name never changes."""

from enum import StrEnum


class Job(StrEnum):
    # One of each, with an empty key.
    DIGEST = "digest"
    DISPATCH = "dispatch"
    DISCOVER = "discover"
    TIDY = "tidy"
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

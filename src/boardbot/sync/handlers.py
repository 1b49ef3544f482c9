"""Which function does each of the jobs that talk to GitHub."""

from collections.abc import Awaitable, Callable
from datetime import datetime

from boardbot.jobs.kinds import Job
from boardbot.sync import (
    apply,
    board_poll,
    configs,
    converge,
    discovery,
    dispatch,
    failures,
    families,
    reconcile,
    watch,
)
from boardbot.sync.context import Context

HANDLERS: dict[Job, Callable[[Context, str], Awaitable[datetime | None]]] = {
    Job.DISPATCH: dispatch.dispatch,
    Job.DISCOVER: discovery.discover,
    Job.APPLY: apply.apply_inbox,
    Job.SYNC: converge.converge,
    Job.WATCH_PULL: watch.watch_pull,
    Job.WATCH_BLOCKERS: watch.watch_blockers,
    Job.WATCH_CARD: watch.watch_card,
    Job.WATCH_EPIC: families.watch_epic,
    Job.WATCH_FAILURES: failures.watch_failures,
    Job.CONFIGURE: configs.configure,
    Job.RECONCILE: reconcile.reconcile,
    Job.WATCH_BOARD: board_poll.watch_board,
}

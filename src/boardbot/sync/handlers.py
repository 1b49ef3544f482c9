"""Which function does each of the jobs that talk to GitHub."""

from collections.abc import Awaitable, Callable
from datetime import datetime

from boardbot.jobs.job_types import Job
from boardbot.sync import dispatch
from boardbot.sync.context import Context
from boardbot.sync.inbox import apply
from boardbot.sync.poll import board, epics, failures, installations, refresh, repository
from boardbot.sync.read import config
from boardbot.sync.write import converge

HANDLERS: dict[Job, Callable[[Context, str], Awaitable[datetime | None]]] = {
    Job.DISPATCH: dispatch.dispatch,
    Job.DISCOVER: installations.discover,
    Job.APPLY: apply.apply_inbox,
    Job.SYNC: converge.converge,
    Job.WATCH_PULL: refresh.watch_pull,
    Job.WATCH_BLOCKERS: refresh.watch_blockers,
    Job.WATCH_CARD: refresh.watch_card,
    Job.WATCH_EPIC: epics.watch_epic,
    Job.WATCH_FAILURES: failures.watch_failures,
    Job.CONFIGURE: config.configure,
    Job.RECONCILE: repository.reconcile,
    Job.WATCH_BOARD: board.watch_board,
}

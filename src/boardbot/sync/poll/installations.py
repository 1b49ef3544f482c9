"""Which repositories the App is installed on. Each round also sets off their polls."""

from datetime import datetime, timedelta
from functools import partial

import structlog

from boardbot.github import GitHubError, RetryLater, Uninstalled, models
from boardbot.jobs.job_types import Job
from boardbot.store import repositories, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.context import Context
from boardbot.sync.read.boards import board_key
from boardbot.tickets.events import Closed, Gone, Reinstalled
from boardbot.tickets.model.ticket import number_of
from boardbot.webhooks.handlers import repository_record
from boardbot.webhooks.incoming import NOBODY

log = structlog.get_logger()

# GitHub does not say when a repository was added, and its older issues must start nothing.
LOOK_BACK = timedelta(minutes=10)
_FROM_GITHUB = {"installation_id", "full_name", "default_branch", "private", "personal"}


async def discover(context: Context, key: str) -> datetime:
    began = context.clock()
    floor = began - LOOK_BACK
    known = await context.database.read(repositories.active)
    found: list[Repository] = []
    unreached: set[int] = set()
    app, wait = context.github.as_app(), context.settings.reconcile_seconds
    for installation in [each async for each in app.installations("installations")]:
        try:
            if not installation.suspended_at:
                found += await _repositories(context, installation, floor)
        except Uninstalled:
            pass
        except GitHubError as error:
            log.warning("installation not reached", installation=installation.id, error=str(error))
            unreached.add(installation.id)
            wait = min(wait, error.seconds) if isinstance(error, RetryLater) else wait
    present = {repository.id for repository in found}
    lost = [r for r in known if r.id not in present and r.installation_id not in unreached]
    returning = await context.database.read(
        lambda tx: [r for r in found if (was := repositories.get(tx, r.id)) and not was.active]
    )
    still_open = {r.id: await _open_issues(context, r) for r in returning}
    await context.database.write(partial(_save, context, found, lost, still_open))
    return context.after(wait)


async def _open_issues(context: Context, repository: Repository) -> set[int]:
    return {issue.number async for issue in context.api(repository).issues.list_open()}


async def _repositories(
    context: Context, installation: models.Installation, floor: datetime
) -> list[Repository]:
    account = context.github.installation(installation.id)
    since = max(floor.replace(microsecond=0), installation.created_at)
    return [
        repository_record(installation.id, repository, since)
        async for repository in account.repositories(f"installation:{installation.id}")
        if not repository.archived
    ]


def _save(
    context: Context,
    found: list[Repository],
    lost: list[Repository],
    still_open: dict[int, set[int]],
    tx: Tx,
) -> None:
    now, queue = context.clock(), context.queue
    for gone in lost:
        repositories.save(
            tx, repositories.require(tx, gone.id).model_copy(update={"active": False})
        )
        for ticket_id in tickets.in_repository(tx, gone.id):
            context.tickets.apply_in(tx, ticket_id, Gone(at=now, how="uninstalled"))
    boards: dict[str, int] = {}
    for fresh in found:
        known = repositories.get(tx, fresh.id) or fresh
        updated = known.model_copy(update=fresh.model_dump(include=_FROM_GITHUB))
        if not known.active:
            updated.active, updated.since = True, now.replace(microsecond=0)
        if not known.active or known.default_branch != updated.default_branch:
            updated.config_wanted += 1
        if known is fresh or updated != known:
            repositories.save(tx, updated)
        if not known.active:
            _reactivate_tickets(context, tx, updated, still_open[updated.id])
        queue.request(tx, Job.RECONCILE, updated.id)
        if tickets.any_in(tx, updated.id):
            boards.setdefault(board_key(updated), updated.id)
    for repository_id in boards.values():
        queue.request(tx, Job.WATCH_BOARD, repository_id)
    for ticket_id in tickets.blocked(tx):
        queue.request(tx, Job.WATCH_BLOCKERS, ticket_id)


def _reactivate_tickets(
    context: Context, tx: Tx, repository: Repository, still_open: set[int]
) -> None:
    """Resume tickets after a reinstall. Of what happened meanwhile, only a close counts."""
    now = context.clock()
    for ticket_id in tickets.in_repository(tx, repository.id):
        context.tickets.apply_in(tx, ticket_id, Reinstalled(at=now))
        if number_of(ticket_id) not in still_open:
            context.tickets.apply_in(tx, ticket_id, Closed(at=now, by=NOBODY, completed=False))

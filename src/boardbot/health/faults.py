"""Faults of single parts: unusable config, failing jobs and notifications, dead letters."""

from collections.abc import Collection, Iterator

from boardbot.health.model import Finding, Kind
from boardbot.store import dead_letters, jobs, kv, metrics, notifications
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.read.boards import BoardRecord, board_key

_MOST_READ = 1000


def of_repositories(tx: Tx, active: Collection[Repository]) -> Iterator[Finding]:
    boards = {key: kv.load(tx, key, BoardRecord) for key in set(map(board_key, active))}
    for repository in active:
        problems = {
            Kind.BAD_CONFIG: repository.config_problem,
            Kind.NO_BOARD: boards[board_key(repository)].problem,
        }
        for kind, problem in problems.items():
            if problem:
                yield Finding(kind=kind, repository_ids=frozenset([repository.id]), detail=problem)


def of_notifications(tx: Tx) -> Iterator[Finding]:
    receiver = notifications.receiver(tx)
    if receiver.failing_since:
        yield Finding(
            kind=Kind.NOTIFY_FAILING, since=receiver.failing_since, detail=receiver.failure
        )


def of_work(tx: Tx) -> Iterator[Finding]:
    for job in jobs.with_errors(tx, _MOST_READ):
        kind = Kind.JOB_FAILING if job.due_at or job.job_id else Kind.JOB_PARKED
        yield _about(job.key, kind, job.kind, job.error or "")
    for event in dead_letters.events(tx, _MOST_READ):
        yield _about(event.key, Kind.EVENT_PARKED, event.kind, event.error)
    yield from [Finding(kind=Kind.DELIVERY_PARKED)] * min(metrics.failed_deliveries(tx), _MOST_READ)


def _about(key: str, kind: Kind, subject: str, error: str) -> Finding:
    """Attribute a fault by its job key: a repository's id, a ticket's id, or empty."""
    repository, _, number = key.partition("-")
    return Finding(
        kind=kind,
        subject=subject,
        repository_ids=frozenset([int(repository)] if repository.isdecimal() else []),
        ticket_id=key if number.isdecimal() else None,
        detail=error,
    )

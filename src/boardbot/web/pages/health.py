"""The overview's list of problems: failing jobs, dead letters and unusable config."""

from collections.abc import Iterator
from dataclasses import dataclass

from boardbot.messages import phrases
from boardbot.store import dead_letters, jobs, kv, metrics
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.sync.read.boards import BoardRecord, board_key

_MOST_READ = 1000


@dataclass(frozen=True)
class Trouble:
    repository_id: int | None  # None for the service as a whole
    what: str
    detail: str = ""
    ticket_id: str | None = None


def troubles(tx: Tx, repositories: list[Repository]) -> list[Trouble]:
    """Every problem. The caller shows each only to those who may read its repository."""
    return [*_of_repositories(tx, repositories), *_of_jobs(tx), *_of_events(tx)]


def _of_repositories(tx: Tx, repositories: list[Repository]) -> Iterator[Trouble]:
    for repository in repositories:
        if repository.config_problem:
            yield Trouble(repository.id, "The config cannot be used", repository.config_problem)
        if problem := kv.load(tx, board_key(repository), BoardRecord).problem:
            yield Trouble(repository.id, "No board, so labels alone are used", problem)


def _of_jobs(tx: Tx) -> Iterator[Trouble]:
    for job in jobs.with_errors(tx, _MOST_READ):
        state = "failing, and will be tried again" if job.due_at or job.job_id else "parked"
        yield _about(job.key, f"The job “{job.kind}” is {state}", job.error or "")


def _of_events(tx: Tx) -> Iterator[Trouble]:
    for event in dead_letters.events(tx, _MOST_READ):
        yield _about(event.key, f"An event “{event.kind}” is parked", event.error)
    if count := metrics.failed_deliveries(tx):
        yield Trouble(None, f"{phrases.count(count, 'webhook')} could not be read")


def _about(key: str, what: str, error: str) -> Trouble:
    """Attribute a problem by its job key: a repository's id, a ticket's id, or empty."""
    repository, _, number = key.partition("-")
    if not repository.isdecimal():
        return Trouble(None, what)  # its error could name any repository
    return Trouble(int(repository), what, error, key if number.isdecimal() else None)

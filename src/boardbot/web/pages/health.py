"""What keeps GitHub and boardbot apart: work that is parked or failing, and unusable config."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from boardbot.messages import phrases
from boardbot.store import kv
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.store.tables import deliveries, inbox, jobs
from boardbot.sync.read.boards import BoardRecord, board_key

_MOST_READ = 1000


@dataclass(frozen=True)
class Trouble:
    repository_id: int | None  # None for the service as a whole
    what: str
    detail: str = ""
    ticket_id: str | None = None


def troubles(tx: Tx, repositories: list[Repository]) -> list[Trouble]:
    """Everyone's: the caller shows each only to those who may read its repository."""
    return [*_of_repositories(tx, repositories), *_of_jobs(tx), *_of_events(tx)]


def _of_repositories(tx: Tx, repositories: list[Repository]) -> Iterator[Trouble]:
    for repository in repositories:
        if repository.config_problem:
            yield Trouble(repository.id, "The config cannot be used", repository.config_problem)
        if problem := kv.load(tx, board_key(repository), BoardRecord).problem:
            yield Trouble(repository.id, "No board, so labels alone are used", problem)


def _of_jobs(tx: Tx) -> Iterator[Trouble]:
    for job in tx.execute(sa.select(jobs).where(jobs.c.error.is_not(None)).limit(_MOST_READ)):
        state = "failing, and will be tried again" if job.due_at or job.job_id else "parked"
        yield _about(job.key, f"The job “{job.kind}” is {state}", job.error)


def _of_events(tx: Tx) -> Iterator[Trouble]:
    parked = sa.select(inbox.c.ticket_id, inbox.c.kind, inbox.c.error).limit(_MOST_READ)
    for event in tx.execute(parked.where(inbox.c.state == "parked")):
        yield _about(event.ticket_id, f"An event “{event.kind}” is parked", event.error or "")
    unread = sa.select(sa.func.count()).select_from(deliveries)
    if count := tx.execute(unread.where(deliveries.c.state == "parked")).scalar():
        yield Trouble(None, f"{phrases.count(count, 'webhook')} could not be read")


def _about(key: str, what: str, error: str) -> Trouble:
    """A key is a repository's id, a ticket's, or neither."""
    repository, _, number = key.partition("-")
    if not repository.isdecimal():
        return Trouble(None, what)  # its error could name any repository
    return Trouble(int(repository), what, error, key if number.isdecimal() else None)

"""The services and state that all sync jobs share."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import structlog

from boardbot.agents.catalog import AgentUnavailable, Catalog
from boardbot.agents.git.workspace_manager import WorkspaceManager
from boardbot.clock import system_clock
from boardbot.github import GitHubApp, RepositoryApi, RetryLater, models
from boardbot.jobs.job_types import Job
from boardbot.jobs.queue import Queue
from boardbot.messages.links import Site
from boardbot.recent import Recent
from boardbot.redaction import Redactor
from boardbot.settings import Settings
from boardbot.store import polls, repositories
from boardbot.store.database import Database, Tx
from boardbot.store.kv import KeyValueStore
from boardbot.store.repositories import Repository
from boardbot.ticket_service import TicketService
from boardbot.tickets.access import Actor
from boardbot.tickets.model.ticket import Ticket

log = structlog.get_logger()

_CATCH_UP_FOR = timedelta(minutes=2)
ACCESS_KEPT_FOR = timedelta(minutes=1)


@dataclass(frozen=True)
class AccessRead:
    """A person's access. It holds for each of their events that had arrived before it was read."""

    actor: Actor
    at: datetime
    through: int  # the newest inbox row's `seq` at the time
    teams: tuple[str, ...]  # those that were asked about


@dataclass
class Context:
    tickets: TicketService
    github: GitHubApp
    workspaces: WorkspaceManager
    settings: Settings
    redactor: Redactor
    catalog: Catalog
    locks: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    first_failed_at: dict[int, datetime] = field(default_factory=dict)  # by inbox row's `seq`
    # By repository and login.
    access_reads: Recent[tuple[int, str], AccessRead] = field(
        default_factory=lambda: Recent(ACCESS_KEPT_FOR)
    )
    # By ticket: what a sign-off was checked against, which spares the merge a second read.
    pulls_just_read: Recent[str, models.PullRequest] = field(
        default_factory=lambda: Recent(timedelta(seconds=3))
    )
    catching_up_since: datetime | None = None
    _polled: set[int] = field(default_factory=set)
    _caught_up: set[int] = field(default_factory=set)  # their boards were polled too
    _started_at: datetime = field(default_factory=system_clock)  # the clock that dates records
    _logged: set[tuple[str, str]] = field(default_factory=set)

    @property
    def database(self) -> Database:
        return self.tickets.database

    @property
    def queue(self) -> Queue:
        return self.tickets.queue

    @property
    def records(self) -> KeyValueStore:
        return self.tickets.records

    def clock(self) -> datetime:
        return self.tickets.clock()

    def api(self, repository: Repository) -> RepositoryApi:
        return self.github.installation(repository.installation_id).repository(repository.full_name)

    async def work_api(self, ticket: Ticket) -> RepositoryApi:
        """The repository that has the ticket's branch and pull request."""
        return self.api(await self.tickets.repository(ticket.work_repository_id))

    async def own_login(self) -> str:
        return (await self.github.identity()).login

    def site(self, repository: Repository, work: Repository | None = None) -> Site:
        return Site(
            web_url=self.settings.github_url,
            repository=repository.full_name,
            work_repository=(work or repository).full_name,
            public_url=self.settings.public_url,
            pause=repository.pause or (work or repository).pause,
        )

    def agent_for(self, name: str | None) -> str | None:
        try:
            return self.catalog.choose(name).name
        except AgentUnavailable:
            return None  # the run says so on the ticket

    async def require_caught_up(self) -> None:
        """Raise `RetryLater` until the first polls after a start have found what was missed."""
        if self.is_catching_up and await self.database.read(self._is_behind):
            raise RetryLater(0.5, "catching up")

    def _is_behind(self, tx: Tx) -> bool:
        """Repositories with no live work hold nothing up, however many there are."""
        live = polls.with_live_work(tx, self.clock()) - self._caught_up
        live = {each for each in live if repositories.require(tx, each).active}
        if (
            self.unpolled(tx, live)
            or (live and polls.any_unfinished(tx, Job.WATCH_BOARD, live))
            or (live and polls.any_unfinished(tx, Job.WATCH_CARD))
        ):
            return True
        self._caught_up |= live
        return False

    @property
    def is_catching_up(self) -> bool:
        since = self.catching_up_since
        return since is not None and abs(self.clock() - since) < _CATCH_UP_FOR

    def unpolled(self, tx: Tx, repository_ids: set[int]) -> set[int]:
        """Those of the repositories that no process has polled since this one started."""
        return polls.not_polled_since(tx, repository_ids, self._started_at)

    async def was_polled(self, repository_id: int) -> bool:
        if repository_id not in self._polled and not await self.database.read(
            lambda tx: self.unpolled(tx, {repository_id})
        ):
            self._polled.add(repository_id)
        return repository_id in self._polled

    def after(self, seconds: float) -> datetime:
        return self.clock() + timedelta(seconds=seconds)

    def warn_once(self, what: str, cause: object) -> None:
        """Log a warning only the first time, for a failure that repeats at every ticket."""
        if (what, str(cause)) not in self._logged:
            self._logged.add((what, str(cause)))
            log.warning(what, cause=str(cause))

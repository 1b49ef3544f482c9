"""What a signed-in person may see and do, as GitHub says."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Generic, TypeVar

from starlette.requests import Request

from boardbot.clock import Clock
from boardbot.github import GitHubError, RetryLater
from boardbot.service import Service
from boardbot.store.repositories import Repository
from boardbot.sync.read.access import granted, permission_of
from boardbot.tickets.access import Actor
from boardbot.web.pages import refresh

T = TypeVar("T")
_MOST_REMEMBERED = 20_000
_PATIENCE_SECONDS = 10
_MINUTE, _LONG = timedelta(minutes=1), timedelta(minutes=10)
_BETWEEN_CHECKS = timedelta(seconds=3)  # on average, for one person's open pages


@dataclass(frozen=True)
class MaxAge:
    """How old each kind of answer from GitHub may be."""

    permission: timedelta = timedelta()
    team: timedelta = timedelta()
    failure: timedelta = timedelta()


AFRESH = MaxAge()
ON_LOAD = MaxAge(_MINUTE, _MINUTE)


def max_age_for(request: Request, repositories: int = 1) -> MaxAge:
    """A page that refreshes itself does so all day, and so makes do with older answers."""
    if not refresh.is_refresh(request):
        return ON_LOAD
    shortest = _LONG if refresh.is_from_hidden_tab(request) else _MINUTE
    # A team shows nobody more, and asking about one costs quota even if nothing has changed.
    return MaxAge(max(shortest, repositories * _BETWEEN_CHECKS), _LONG, timedelta(seconds=30))


@dataclass(frozen=True)
class Access:
    actor: Actor
    can_read: bool


@dataclass
class _Entry(Generic[T]):
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    known: tuple[datetime, T | GitHubError] | None = None


class _Answers(Generic[T]):
    """GitHub's latest answers. Callers who want the same one at once share a call."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._entries: dict[str, _Entry[T]] = {}  # the least recently used first

    async def get(
        self, key: str, ask: Callable[[], Awaitable[T]], age: timedelta, age_of_failure: timedelta
    ) -> T:
        entry = self._entries[key] = self._entries.pop(key, _Entry())
        if len(self._entries) > _MOST_REMEMBERED:
            del self._entries[next(iter(self._entries))]
        async with entry.turn:
            known, now = entry.known, self._clock()
            has_failed = known and isinstance(known[1], GitHubError)
            if not known or abs(now - known[0]) >= (age_of_failure if has_failed else age):
                known = entry.known = (now, await self._attempt(ask))
        if isinstance(known[1], GitHubError):
            raise known[1].with_traceback(None)
        return known[1]

    async def _attempt(self, ask: Callable[[], Awaitable[T]]) -> T | GitHubError:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await ask()
        except TimeoutError:
            return RetryLater(60, "GitHub did not answer in time")
        except GitHubError as error:
            return error


class Permissions:
    """Reads and caches people's access. If GitHub cannot say, it raises a `GitHubError`."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._permissions = _Answers[str](service.tickets.clock)
        self._memberships = _Answers[bool](service.tickets.clock)

    async def of(self, login: str, repository: Repository, max_age: MaxAge = ON_LOAD) -> Access:
        if not repository.active:
            return Access(Actor(login=login), can_read=False)
        key = f"permission:{repository.id}:{login}"
        ask = partial(self._permission, login, repository, key)
        permission = await self._permissions.get(key, ask, max_age.permission, max_age.failure)
        teams = set()
        for team in repository.policy.approver_teams:
            key = f"{repository.installation_id}:{team}:{login}"
            is_member = partial(self._is_member, login, repository, team)
            if await self._memberships.get(key, is_member, max_age.team, max_age.failure):
                teams.add(team)
        actor = granted(Actor(login=login), permission, teams)
        return Access(actor, actor.can_write or permission == "read" or not repository.private)

    async def across(
        self, login: str, repositories: Iterable[Repository], max_age: MaxAge = ON_LOAD
    ) -> tuple[dict[int, Actor], bool]:
        """The person in each repository that they can read, and whether any went unanswered."""

        async def attempt(repository: Repository) -> tuple[int, Access | None]:
            try:
                return repository.id, await self.of(login, repository, max_age)
            except GitHubError:
                return repository.id, None

        found = dict(await asyncio.gather(*map(attempt, repositories)))
        readable = {key: each.actor for key, each in found.items() if each and each.can_read}
        return readable, None in found.values()

    async def _permission(self, login: str, repository: Repository, cache_key: str) -> str:
        await self._require_quota(repository)
        return await permission_of(self._service.context.api(repository), login, cache_key)

    async def _is_member(self, login: str, repository: Repository, team: str) -> bool:
        await self._require_quota(repository)
        organisation, _, slug = team.partition("/")
        account = self._service.context.github.installation(repository.installation_id)
        return await account.is_in_team(organisation, slug, login)

    async def _require_quota(self, repository: Repository) -> None:
        if not await self._service.context.api(repository).may_poll():
            raise RetryLater(60, "what is left of GitHub’s quota is kept for tickets")

"""What a signed-in person may see and do, as GitHub says."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from boardbot.github import GitHubError, RequestRejected, RetryLater
from boardbot.service import Service
from boardbot.store.repositories import Repository
from boardbot.sync.read.access import with_access
from boardbot.tickets.access import Actor

REMEMBERED_FOR = timedelta(seconds=60)
_MOST_REMEMBERED = 20_000


@dataclass(frozen=True)
class Access:
    actor: Actor
    can_read: bool


class Permissions:
    """Reads and caches people's access. If GitHub cannot say, it raises a `GitHubError`."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._known: dict[tuple[str, int], tuple[datetime, Access]] = {}

    async def of(self, login: str, repository: Repository, *, afresh: bool = False) -> Access:
        if not repository.active:
            return Access(Actor(login=login), can_read=False)
        key, now = (login, repository.id), self._service.tickets.clock()
        known = self._known.get(key)
        if known and not afresh and now - known[0] < REMEMBERED_FOR:
            return known[1]
        access = await self._ask(login, repository)
        self._known.pop(key, None)
        self._known[key] = (now, access)
        if len(self._known) > _MOST_REMEMBERED:
            del self._known[next(iter(self._known))]
        return access

    async def across(
        self, login: str, repositories: Iterable[Repository]
    ) -> tuple[dict[int, Actor], bool]:
        """The person in each repository that they can read, and whether any went unanswered."""

        async def attempt(repository: Repository) -> tuple[int, Access | None]:
            try:
                return repository.id, await self.of(login, repository)
            except GitHubError:
                return repository.id, None

        found = dict(await asyncio.gather(*map(attempt, repositories)))
        readable = {key: each.actor for key, each in found.items() if each and each.can_read}
        return readable, None in found.values()

    async def _ask(self, login: str, repository: Repository) -> Access:
        context = self._service.context
        api = context.api(repository)
        if not await api.may_poll():
            raise RetryLater(60, "what is left of GitHub’s quota is kept for tickets")
        actor = await with_access(context, repository, Actor(login=login))
        if actor.can_write or not repository.private:
            return Access(actor, can_read=True)
        try:
            permission = await api.permission(login)
        except RequestRejected as rejection:
            if not rejection.missing:
                raise
            return Access(actor, can_read=False)
        return Access(actor, can_read=permission == "read")

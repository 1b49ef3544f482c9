"""Operations as one installation, or as the holder of a personal token."""

from collections.abc import AsyncIterator

from boardbot.github.api.base import Operations
from boardbot.github.api.projects import Projects
from boardbot.github.api.repository import RepositoryApi
from boardbot.github.client import segment
from boardbot.github.errors import RequestRejected
from boardbot.github.models import (
    Identified,
    Repository,
)


class AccountApi(Operations):
    @property
    def projects(self) -> Projects:
        return Projects(self._client)

    def repository(self, full_name: str) -> RepositoryApi:
        return RepositoryApi(self._client, full_name)

    def repositories(self, cache_key: str | None = None) -> AsyncIterator[Repository]:
        """The repositories that this installation covers."""
        return self._list(Repository, "/installation/repositories", "repositories", cache_key)

    async def login(self) -> str:
        """The login of a personal token's holder."""
        return str((await self._client.get("/user"))["login"])

    async def account_id(self, login: str) -> int:
        return (await self._get(Identified, f"/users/{segment(login)}")).id

    async def is_in_team(self, organisation: str, slug: str, login: str) -> bool:
        path = f"/orgs/{organisation}/teams/{slug}/memberships/{segment(login)}"
        try:
            return bool((await self._client.get(path))["state"] == "active")
        except RequestRejected as rejection:
            if rejection.status != 404:
                raise
            return False

    async def can_mention_team(self, organisation: str, slug: str) -> bool:
        """Whether the team exists for the App, and hears of mentions. A secret one does not."""
        try:
            team = await self._client.get(f"/orgs/{organisation}/teams/{slug}")
        except RequestRejected as rejection:
            if not rejection.missing:
                raise
            return False
        is_muted = team.get("notification_setting") == "notifications_disabled"
        return team.get("privacy") != "secret" and not is_muted

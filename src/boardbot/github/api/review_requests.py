"""Operations that ask people and teams to review a pull request."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from boardbot.github.api.base import Operations
from boardbot.github.models import AnyUser, User


class _Event(BaseModel):
    event: str
    created_at: AwareDatetime
    actor: AnyUser = User()
    login: str = Field("", validation_alias=AliasPath("requested_reviewer", "login"))
    slug: str = Field("", validation_alias=AliasPath("requested_team", "slug"))


class ReviewRequests(Operations):
    """A reviewer is named by a login, or as `ORG/TEAM` in the repository's own organisation."""

    async def add(self, number: int, reviewers: Sequence[str]) -> None:
        """Add to the requests that stand. If one reviewer cannot be asked, GitHub rejects all."""
        request = {
            "reviewers": [name for name in reviewers if "/" not in name],
            "team_reviewers": [name.partition("/")[2] for name in reviewers if "/" in name],
        }
        await self._client.post(f"{self._root}/pulls/{number}/requested_reviewers", request)

    async def made(self, number: int, by: str, since: datetime) -> set[str]:
        """The reviewers, in lower case, whom `by` has asked, even if they have since reviewed."""
        owner = self._root.split("/")[2]
        return {
            (event.login or f"{owner}/{event.slug}").casefold()
            async for event in self._list(_Event, f"{self._root}/issues/{number}/events")
            if (event.event, event.actor.login) == ("review_requested", by)
            and event.created_at >= since
        }

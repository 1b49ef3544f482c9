"""The entry point to every operation on one repository."""

from boardbot.github.api.actions import Actions
from boardbot.github.api.base import Operations
from boardbot.github.api.branches import Branches
from boardbot.github.api.checks import Checks
from boardbot.github.api.comments import Comments
from boardbot.github.api.contents import Contents
from boardbot.github.api.conversations import Conversations
from boardbot.github.api.deployments import Deployments
from boardbot.github.api.issues import Issues
from boardbot.github.api.labels import Labels
from boardbot.github.api.pulls import Pulls
from boardbot.github.api.review_requests import ReviewRequests
from boardbot.github.api.reviews import Reviews
from boardbot.github.client import Client, segment
from boardbot.github.edits import Edit, edits
from boardbot.github.models import Repository, User


class RepositoryApi(Operations):
    def __init__(self, client: Client, full_name: str) -> None:
        super().__init__(client, f"/repos/{full_name}")
        self.actions = Actions(client, self._root)
        self.branches = Branches(client, self._root)
        self.checks = Checks(client, self._root)
        self.comments = Comments(client, self._root)
        self.contents = Contents(client, self._root)
        self.conversations = Conversations(client)
        self.deployments = Deployments(client, self._root)
        self.issues = Issues(client, self._root)
        self.labels = Labels(client, self._root)
        self.pulls = Pulls(client, self._root)
        self.review_requests = ReviewRequests(client, self._root)
        self.reviews = Reviews(client, self._root)

    async def get(self, cache_key: str | None = None) -> Repository:
        return await self._get(Repository, self._root, cache_key)

    async def permission(self, login: str, cache_key: str | None = None) -> str:
        """`admin`, `write`, `read` or `none`. GitHub answers 404 if there is no such user."""
        path = f"{self._root}/collaborators/{segment(login)}/permission"
        read = self._client.get_cached(cache_key, path) if cache_key else self._client.get(path)
        return str((await read)["permission"])

    async def admins(self, limit: int) -> list[str]:
        """The logins of the first few people who administer the repository."""
        found = await self._client.get(f"{self._root}/collaborators", permission="admin")
        return [user.login for user in map(User.model_validate, found) if user.is_person][:limit]

    async def edits(self, node_id: str) -> list[Edit]:
        """The edits of an issue, pull request, comment or review, oldest first."""
        return await edits(self._client, node_id)

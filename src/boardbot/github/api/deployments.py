"""Operations on deployments."""

from pydantic import AwareDatetime, BaseModel

from boardbot.github.api.base import Operations
from boardbot.github.models import (
    Text,
)


class Deployment(BaseModel):
    id: int
    environment: str
    ref: str
    sha: str


class DeploymentStatus(BaseModel):
    id: int
    state: str
    description: Text = ""
    log_url: Text = ""
    target_url: Text = ""
    created_at: AwareDatetime


class Deployments(Operations):
    async def newest(self, limit: int, cache_key: str) -> list[Deployment]:
        page = await self._client.get_cached(cache_key, f"{self._root}/deployments", per_page=limit)
        return [Deployment.model_validate(deployment) for deployment in page]

    async def latest_status(self, deployment_id: int, cache_key: str) -> DeploymentStatus | None:
        path = f"{self._root}/deployments/{deployment_id}/statuses"
        page = await self._client.get_cached(cache_key, path)
        return max(map(DeploymentStatus.model_validate, page), key=lambda s: s.id, default=None)

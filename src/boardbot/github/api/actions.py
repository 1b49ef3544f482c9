"""Operations on the workflow runs and jobs of GitHub Actions."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from boardbot.github.api.base import Operations
from boardbot.github.models import (
    Text,
)

T = TypeVar("T")


class WorkflowRun(BaseModel):
    id: int
    workflow_id: int
    check_suite_id: int | None = None
    name: Text = ""
    path: str
    event: str
    conclusion: str | None
    head_sha: str
    repository_id: int | None = Field(None, validation_alias=AliasPath("head_repository", "id"))
    html_url: str
    updated_at: AwareDatetime


class WorkflowJob(BaseModel):
    id: int
    conclusion: str | None


class Actions(Operations):
    async def completed_runs(self, branch: str, limit: int, cache_key: str) -> list[WorkflowRun]:
        """Completed workflow runs, newest first."""
        query = {"branch": branch, "status": "completed", "per_page": limit}
        page = await self._client.get_cached(cache_key, f"{self._root}/actions/runs", **query)
        return [WorkflowRun.model_validate(run) for run in page["workflow_runs"]]

    async def runs_of(self, sha: str, cache_key: str) -> list[WorkflowRun]:
        path = f"{self._root}/actions/runs"
        runs = self._list(WorkflowRun, path, "workflow_runs", cache_key, head_sha=sha)
        return [run async for run in runs]

    def jobs(self, run_id: int) -> AsyncIterator[WorkflowJob]:
        return self._list(WorkflowJob, f"{self._root}/actions/runs/{run_id}/jobs", "jobs")

    async def read_log(
        self, job_id: int, read: Callable[[AsyncIterator[bytes]], Awaitable[T]]
    ) -> T:
        return await self._client.stream(f"{self._root}/actions/jobs/{job_id}/logs", read)

"""Operations on a commit's check runs and statuses."""

from pydantic import AliasPath, BaseModel, Field

from boardbot.github.api.base import M, Operations
from boardbot.github.models import (
    Text,
)


class CheckRun(BaseModel):
    id: int
    name: str
    conclusion: str | None
    html_url: Text = ""
    app_slug: Text = Field("", validation_alias=AliasPath("app", "slug"))
    title: Text = Field("", validation_alias=AliasPath("output", "title"))
    summary: Text = Field("", validation_alias=AliasPath("output", "summary"))
    text: Text = Field("", validation_alias=AliasPath("output", "text"))
    annotations_count: int = Field(0, validation_alias=AliasPath("output", "annotations_count"))
    suite_id: int | None = Field(None, validation_alias=AliasPath("check_suite", "id"))

    @property
    def is_job(self) -> bool:
        """Whether this is a job of GitHub Actions, which has a log under the same id."""
        return self.app_slug == "github-actions"

    @property
    def output(self) -> str:
        """The check run's own report. A title alone does not count as one."""
        parts = (self.title, self.summary, self.text) if self.summary or self.text else ()
        return "\n".join(filter(None, parts))


class Annotation(BaseModel):
    path: str
    start_line: int
    annotation_level: Text = ""
    title: Text = ""
    message: Text = ""


class CommitStatus(BaseModel):
    context: str
    state: str
    target_url: Text = ""
    description: Text = ""


class Checks(Operations):
    async def runs(self, sha: str, cache_key: str) -> list[CheckRun]:
        path = f"{self._root}/commits/{sha}/check-runs"
        return await self._counted_list(CheckRun, path, "check_runs", cache_key)

    async def statuses(self, sha: str, cache_key: str) -> list[CommitStatus]:
        path = f"{self._root}/commits/{sha}/status"
        return await self._counted_list(CommitStatus, path, "statuses", cache_key)

    async def annotations(self, run_id: int) -> list[Annotation]:
        """A check run's first hundred annotations."""
        page = await self._client.get(f"{self._root}/check-runs/{run_id}/annotations", per_page=100)
        return [Annotation.model_validate(item) for item in page]

    async def _counted_list(self, model: type[M], path: str, key: str, cache_key: str) -> list[M]:
        """Read a list that states its total. One longer than a page bypasses the cache."""
        page = await self._client.get_cached(cache_key, path, per_page=100)
        if page["total_count"] > len(page[key]):
            return [item async for item in self._list(model, path, key)]
        return [model.model_validate(item) for item in page[key]]

"""Operations on a repository's labels, and on the labels of its issues."""

from collections.abc import AsyncIterator

from boardbot.github.api.base import Operations
from boardbot.github.client import segment
from boardbot.github.models import (
    Label,
)


class Labels(Operations):
    def defined(self) -> AsyncIterator[Label]:
        return self._list(Label, f"{self._root}/labels")

    async def create(self, name: str, color: str, description: str) -> None:
        request = {"name": name, "color": color, "description": description}
        await self._client.post(f"{self._root}/labels", request, idempotent=True)

    async def edit(self, name: str, color: str, description: str) -> None:
        request = {"color": color, "description": description}
        await self._client.patch(f"{self._root}/labels/{segment(name)}", request)

    def on_issue(self, number: int) -> AsyncIterator[Label]:
        return self._list(Label, f"{self._root}/issues/{number}/labels")

    async def add(self, number: int, names: list[str]) -> None:
        path = f"{self._root}/issues/{number}/labels"
        await self._client.post(path, {"labels": names}, idempotent=True)

    async def remove(self, number: int, name: str) -> None:
        await self._client.delete(f"{self._root}/issues/{number}/labels/{segment(name)}")

"""Operations on the reviews of pull requests."""

from collections.abc import AsyncIterator
from typing import Literal

from boardbot.github.api.base import Operations
from boardbot.github.models import (
    Review,
    ReviewComment,
)
from boardbot.github.pacing import Urgency

_REACT = """
mutation($subject: ID!, $content: ReactionContent!) {
  addReaction(input: {subjectId: $subject, content: $content}) { clientMutationId }
}"""


class Reviews(Operations):
    def on_pull(self, number: int) -> AsyncIterator[Review]:
        return self._list(Review, f"{self._root}/pulls/{number}/reviews")

    def comments(self, number: int, review_id: int) -> AsyncIterator[ReviewComment]:
        path = f"{self._root}/pulls/{number}/reviews/{review_id}/comments"
        return self._list(ReviewComment, path)

    async def react(self, node_id: str, content: Literal["+1", "confused"]) -> None:
        variables = {"subject": node_id, "content": "THUMBS_UP" if content == "+1" else "CONFUSED"}
        await self._client.graphql(_REACT, variables, urgency=Urgency.REPLY, idempotent=True)

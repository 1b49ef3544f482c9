"""Who moved a card, which only its issue's timeline records."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from boardbot.github.client import Client
from boardbot.github.nodes import Node, is_bot, login, walk
from boardbot.github.projects.boards import Board

_AUTOMATION = ("github-project-automation", "github-project-automation[bot]")

_CHANGES = """
query ColumnChanges($content: ID!, $since: DateTime!, $after: String) {
  node(id: $content) {
    ... on Issue {
      timelineItems(
        first: 100, after: $after, since: $since, itemTypes: [PROJECT_V2_ITEM_STATUS_CHANGED_EVENT]
      ) { pageInfo { hasNextPage endCursor } nodes { ...Change } }
    }
    ... on PullRequest {
      timelineItems(
        first: 100, after: $after, since: $since, itemTypes: [PROJECT_V2_ITEM_STATUS_CHANGED_EVENT]
      ) { pageInfo { hasNextPage endCursor } nodes { ...Change } }
    }
  }
}
fragment Change on ProjectV2ItemStatusChangedEvent {
  id status createdAt wasAutomated
  project { id }
  actor { __typename login }
}
"""


@dataclass(frozen=True)
class ColumnChange:
    id: str
    column: str | None  # as the board spelled it; None when the value was cleared
    actor: str | None  # None for a deleted account
    actor_is_bot: bool
    automated: bool  # by one of the project's built-in workflows
    at: datetime


async def column_changes(
    client: Client, board: Board, content_node_id: str, since: datetime
) -> list[ColumnChange]:
    """One card's moves on this board at or after `since`, oldest first.

    GitHub writes these a few seconds late, and sometimes not at all.
    """
    since = since.astimezone(UTC).replace(microsecond=0)
    # A second early, since GitHub does not say whether its bound is inclusive.
    bound = f"{since - timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ}"
    variables = {"content": content_node_id, "since": bound}
    changes = [
        _change(event)
        async for event in walk(client, _CHANGES, variables, "node", "timelineItems")
        if (event["project"] or {}).get("id") == board.id
    ]
    return sorted((change for change in changes if change.at >= since), key=lambda c: c.at)


def _change(event: Node) -> ColumnChange:
    actor = login(event["actor"])
    return ColumnChange(
        id=event["id"],
        column=event["status"] or None,
        actor=actor,
        actor_is_bot=is_bot(event["actor"]),
        # The flag alone is not enough: it can be false for a workflow's own move.
        automated=event["wasAutomated"] or actor in _AUTOMATION,
        at=datetime.fromisoformat(event["createdAt"]),
    )

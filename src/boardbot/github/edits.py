"""Who changed a text after it was written, and when."""

from dataclasses import dataclass
from datetime import datetime

from boardbot.github.client import Client
from boardbot.github.nodes import Node, dig, is_bot, listed, login, next_cursor

_EDITS = """
query Edits($id: ID!, $editsAfter: String, $renamesAfter: String) {
  node(id: $id) {
    ... on Comment {
      includesCreatedEdit
      userContentEdits(first: 100, after: $editsAfter) {
        pageInfo { hasNextPage endCursor }
        nodes { at: editedAt actor: editor { __typename login } }
      }
    }
    ... on Issue {
      renames: timelineItems(first: 100, after: $renamesAfter, itemTypes: [RENAMED_TITLE_EVENT]) {
        pageInfo { hasNextPage endCursor }
        nodes { ...Rename }
      }
    }
    ... on PullRequest {
      renames: timelineItems(first: 100, after: $renamesAfter, itemTypes: [RENAMED_TITLE_EVENT]) {
        pageInfo { hasNextPage endCursor }
        nodes { ...Rename }
      }
    }
  }
}
fragment Rename on RenamedTitleEvent { at: createdAt actor { __typename login } }
"""
_CURSORS = {"userContentEdits": "editsAfter", "renames": "renamesAfter"}


@dataclass(frozen=True)
class Edit:
    login: str | None  # None for a deleted account
    is_bot: bool
    at: datetime


async def edits(client: Client, node_id: str) -> list[Edit]:
    """The edits of an issue, pull request, comment or review, with any renames, oldest first."""
    found: dict[str, list[Edit]] = {name: [] for name in _CURSORS}
    unread: dict[str, str | None] = dict.fromkeys(_CURSORS)
    while unread:
        cursors = {_CURSORS[name]: cursor for name, cursor in unread.items()}
        node = dig(await client.graphql(_EDITS, {"id": node_id} | cursors), "node")
        for name in unread:
            found[name] += map(_edit, listed(node.get(name)))
        unread = {name: cursor for name in unread if (cursor := next_cursor(node.get(name)))}
    # GitHub lists these newest first, and the first edit files the original text as one more.
    of_body = _by_time(found["userContentEdits"][::-1])
    if node.get("includesCreatedEdit"):
        of_body = of_body[1:]
    return _by_time(of_body + found["renames"])


def _edit(node: Node) -> Edit:
    return Edit(login(node["actor"]), is_bot(node["actor"]), datetime.fromisoformat(node["at"]))


def _by_time(some: list[Edit]) -> list[Edit]:
    return sorted(some, key=lambda edit: edit.at)

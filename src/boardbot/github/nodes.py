"""The shapes that recur in GraphQL responses: nodes, paged connections and actors."""

from collections.abc import AsyncIterator
from typing import Any

from boardbot.github.client import Client
from boardbot.github.errors import RequestRejected

Node = dict[str, Any]


def not_found(message: str) -> RequestRejected:
    return RequestRejected(200, message, ["NOT_FOUND"])


def dig(data: Node, *path: str) -> Node:
    """The object at `path`. GitHub may hide one from us with a bare null, and no error."""
    for name in path:
        if not data.get(name):
            raise not_found(f"GitHub shows no {name} here: it is gone, or out of our reach")
        data = data[name]
    return data


def listed(connection: Node | None) -> list[Node]:
    """A page's nodes, without the nulls that stand for those we may not see."""
    return [node for node in (connection or {}).get("nodes") or () if node]


def next_cursor(connection: Node | None) -> str | None:
    if connection and connection["pageInfo"]["hasNextPage"]:
        return str(connection["pageInfo"]["endCursor"])
    return None


async def walk(client: Client, document: str, variables: Node, *path: str) -> AsyncIterator[Node]:
    """Every node of the connection at `path`, in a query that pages by `$after`."""
    after = None
    while True:
        connection = dig(await client.graphql(document, variables | {"after": after}), *path)
        for node in listed(connection):
            yield node
        if not (after := next_cursor(connection)):
            return


def is_bot(actor: Node | None) -> bool:
    return actor is not None and actor["__typename"] == "Bot"


def login(actor: Node | None) -> str | None:
    """The login as REST and webhooks spell it; None for a deleted account."""
    if actor is None:
        return None
    name: str = actor["login"]
    return f"{name.removesuffix('[bot]')}[bot]" if is_bot(actor) else name

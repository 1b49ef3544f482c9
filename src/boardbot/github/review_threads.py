"""The review threads of a pull request. Only GraphQL says which of them are resolved."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from boardbot.github.client import Client
from boardbot.github.nodes import Node, is_bot, listed, login, walk
from boardbot.tickets.access import Actor

_THREADS = """
query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 50, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id path subjectType isResolved isOutdated
          diffSide line originalLine startDiffSide originalStartLine
          first: comments(first: 1) { nodes { diffHunk ...Said } }
          latest: comments(last: 99) { totalCount nodes { ...Said } }
        }
      }
    }
  }
}
fragment Said on PullRequestReviewComment { fullDatabaseId body author { __typename login } }
"""


@dataclass(frozen=True)
class ThreadComment:
    id: int
    by: Actor
    body: str


@dataclass(frozen=True)
class Line:
    number: int
    is_old: bool  # it is on the left of the diff, and numbered as in the base


@dataclass(frozen=True)
class ReviewThread:
    node_id: str
    path: str
    comments: tuple[ThreadComment, ...]  # the first, and the latest 99
    unread: int = 0  # comments between those
    # The lines that it was begun on. A thread on a whole file has none.
    start: Line | None = None
    end: Line | None = None
    hunk: str = ""  # the diff of that time, down to `end`
    end_now: int | None = None
    is_outdated: bool = False
    is_resolved: bool = False

    @property
    def id(self) -> int:
        return self.comments[0].id


async def threads(client: Client, full_name: str, number: int) -> AsyncIterator[ReviewThread]:
    owner, _, name = full_name.partition("/")
    variables = {"owner": owner, "name": name, "number": number}
    async for node in walk(
        client, _THREADS, variables, "repository", "pullRequest", "reviewThreads"
    ):
        if listed(node["first"]):  # a thread of someone's pending review may show no comment
            yield _thread(node)


def _thread(node: Node) -> ReviewThread:
    first = listed(node["first"])[0]
    comments = dict.fromkeys(map(_comment, [first, *listed(node["latest"])]))
    is_on_lines = node["subjectType"] == "LINE"  # GitHub numbers a whole file's thread 1
    end = _line(node["originalLine"], node["diffSide"]) if is_on_lines else None
    return ReviewThread(
        node_id=node["id"],
        path=node["path"],
        comments=tuple(comments),
        unread=max(0, node["latest"]["totalCount"] - len(comments)),
        start=_line(node["originalStartLine"], node["startDiffSide"] or node["diffSide"]) or end,
        end=end,
        hunk=first["diffHunk"],
        end_now=node["line"],
        is_outdated=node["isOutdated"],
        is_resolved=node["isResolved"],
    )


def _line(number: int | None, side: str) -> Line | None:
    return Line(number, side == "LEFT") if number else None


def _comment(node: Node) -> ThreadComment:
    by = Actor(login=login(node["author"]) or "ghost", is_bot=is_bot(node["author"]))
    return ThreadComment(int(node["fullDatabaseId"]), by, node["body"])

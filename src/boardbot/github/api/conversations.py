"""Reading an issue or a pull request with its comments, and what they said before an edit."""

from dataclasses import dataclass
from datetime import datetime

from boardbot.github.api.base import Operations
from boardbot.github.client import PAGE_SIZE
from boardbot.github.nodes import Node, dig, listed, login, not_found
from boardbot.github.references import Reference, images_in_html
from boardbot.tickets.writings import Place, Revision, Versions, Writing

_WRITING = """
fragment Writing on Comment {
  id body createdAt lastEditedAt authorAssociation
  author { __typename login }
  editor { __typename login }
}
"""
_CONVERSATION = """
query Conversation($owner: String!, $name: String!, $number: Int!, $last: Int!, $before: String) {
  repository(owner: $owner, name: $name) {
    databaseId isPrivate nameWithOwner
    issueOrPullRequest(number: $number) {
      ...Writing
      ... on Issue { title state comments(last: $last, before: $before) { ...Page } }
      ... on PullRequest {
        title pullState: state comments(last: $last, before: $before) { ...Page }
      }
    }
  }
}
fragment Page on IssueCommentConnection {
  totalCount
  pageInfo { hasPreviousPage startCursor }
  nodes { ...Writing databaseId isMinimized }
}
"""
_COMMENT = "query OneComment($id: ID!) { node(id: $id) { ...Writing } }"
_VERSIONS = """
query Versions($id: ID!) {
  node(id: $id) {
    ...Writing
    ... on Comment {
      userContentEdits(first: 100) { nodes { editedAt diff editor { __typename login } } }
    }
    ... on Issue {
      renames: timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
        pageInfo { hasPreviousPage }
        nodes { ... on RenamedTitleEvent { createdAt previousTitle } }
      }
    }
    ... on PullRequest {
      renames: timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
        pageInfo { hasPreviousPage }
        nodes { ... on RenamedTitleEvent { createdAt previousTitle } }
      }
    }
  }
}
"""
_RENDERED = """
query Rendered($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issueOrPullRequest(number: $number) {
      ... on Issue { bodyHTML comments(last: 100) { nodes { bodyHTML } } }
      ... on PullRequest {
        bodyHTML
        comments(last: 100) { nodes { bodyHTML } }
        reviews(last: 50) { nodes { bodyHTML comments(first: 50) { nodes { bodyHTML } } } }
      }
    }
  }
}
"""
_TO_ISSUE = ("repository", "issueOrPullRequest")
_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True)
class Conversation:
    place: Place
    repository: str  # its present name
    title: str
    state: str  # such as `open issue` or `merged pull request`
    opening: Writing
    comments: list[Writing]  # the newest ones, oldest first
    comment_count: int


class Conversations(Operations):
    """Reads any repository that the account can see. The caller decides what may be passed on."""

    async def get(self, reference: Reference, comments: int = 0) -> Conversation:
        """The issue or pull request, with up to about this many of its newest comments."""
        found: list[Writing] = []
        paging: Node = {"last": min(comments, PAGE_SIZE) or 1, "before": None}
        while True:
            data = await self._client.graphql(_CONVERSATION + _WRITING, _named(reference) | paging)
            repository, issue = dig(data, "repository"), dig(data, *_TO_ISSUE)
            found[:0] = map(_writing, listed(issue["comments"]))
            page = issue["comments"]["pageInfo"]
            if len(found) >= comments or not page["hasPreviousPage"]:
                break
            paging["before"] = page["startCursor"]
        state = issue.get("pullState")
        return Conversation(
            Place(repository["databaseId"], repository["isPrivate"], reference.number),
            repository["nameWithOwner"],
            issue["title"],
            (f"{state} pull request" if state else f"{issue['state']} issue").lower(),
            _writing(issue),
            found if comments else [],
            issue["comments"]["totalCount"],
        )

    async def comment(self, within: Conversation, reference: Reference) -> Writing:
        """A comment, a review, or a comment in a review, provided that it is in `within`."""
        root, number = f"/repos/{within.repository}", reference.number
        path, owner = {
            "issuecomment-": ("issues/comments", f"issues/{number}"),
            "discussion_r": ("pulls/comments", f"pulls/{number}"),
            "pullrequestreview-": (f"pulls/{number}/reviews", f"pulls/{number}"),
        }[reference.kind]
        found = await self._client.get(f"{root}/{path}/{reference.comment_id}")
        # GitHub redirects to a comment that has moved, perhaps into a private repository.
        if not (found.get("issue_url") or found["pull_request_url"]).endswith(f"{root}/{owner}"):
            raise not_found("The comment is somewhere else")
        data = await self._client.graphql(_COMMENT + _WRITING, {"id": found["node_id"]})
        return _writing(dig(data, "node") | {"databaseId": reference.comment_id})

    async def versions(self, node_id: str) -> Versions:
        node = dig(await self._client.graphql(_VERSIONS + _WRITING, {"id": node_id}), "node")
        now = _writing(node)
        # Newest first. Despite its name, `diff` is the whole text after the edit.
        revisions = [
            Revision(
                datetime.fromisoformat(each["editedAt"]),
                login(each["editor"]) or "ghost",
                each["diff"],
            )
            for each in reversed(listed(node["userContentEdits"]))
        ]
        if now.edited_at is None:
            revisions = [Revision(now.created_at, now.author, now.body)]
        renames = node.get("renames")
        return Versions(
            now.created_at,
            tuple(sorted(revisions, key=lambda revision: revision.at)),
            tuple(
                (datetime.fromisoformat(each["createdAt"]), each["previousTitle"])
                for each in listed(renames)
            ),
            not (renames and renames["pageInfo"]["hasPreviousPage"]),
        )

    async def rendered_images(self, reference: Reference) -> list[str]:
        """The images on an issue's page. Private ones have signed links that last for minutes."""
        issue = dig(await self._client.graphql(_RENDERED, _named(reference)), *_TO_ISSUE)
        reviews = listed(issue.get("reviews"))
        comments = [each for part in (issue, *reviews) for each in listed(part["comments"])]
        texts = (each["bodyHTML"] for each in (issue, *reviews, *comments))
        return [source for html in texts if "<img" in html for source in images_in_html(html)]


def _named(reference: Reference) -> Node:
    owner, _, name = reference.repository.partition("/")
    return {"owner": owner, "name": name, "number": reference.number}


def _writing(node: Node) -> Writing:
    edited_at = datetime.fromisoformat(node["lastEditedAt"]) if node["lastEditedAt"] else None
    return Writing(
        node_id=node["id"],
        author=login(node["author"]) or "ghost",
        body=node["body"],
        created_at=datetime.fromisoformat(node["createdAt"]),
        edited_at=edited_at,
        editor=(login(node["editor"]) or "ghost") if edited_at else None,
        comment_id=node.get("databaseId"),
        is_minimised=node.get("isMinimized", False),
        by_member=node["authorAssociation"] in _MEMBERS,
    )

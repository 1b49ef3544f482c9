"""A person in the demo, who reads and acts only through the stand-in's GitHub API."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from boardbot.markdown.markers import key_of

REPOSITORY = "acme/shop"
YOU = "you"  # the login of whoever runs the demo
_CARD = """
query($number: Int!) {
  repository(owner: "acme", name: "shop") { issue(number: $number) {
   projectItems(first: 1) { nodes {
    project { field(name: "Status") { ... on ProjectV2SingleSelectField { options { name } } } }
    fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name } }
  } } } }
}"""


@dataclass(frozen=True)
class IssueView:
    """The issue and its card at one moment."""

    number: int
    title: str
    comments: list[dict[str, Any]]  # the pull request's too; `place` is the number of either
    labels: list[str]
    is_open: bool
    columns: list[str]
    column: str | None
    pull: dict[str, Any] | None
    check: dict[str, Any] | None  # the check run of the pull request's head

    @property
    def is_merged(self) -> bool:
        return bool(self.pull and self.pull["merged_at"])

    @property
    def ci(self) -> str | None:
        """The check's conclusion, or its status until it has one."""
        return (self.check["conclusion"] or self.check["status"]) if self.check else None

    def posted(self, kind: str) -> list[dict[str, Any]]:
        """boardbot's comments of one kind: `status`, `checkpoint` or `reply`."""
        return [each for each in self.comments if (key_of(each["body"]) or "").startswith(kind)]


class Reviewer:
    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http

    async def open_issue(self, title: str, body: str, labels: Sequence[str] = ()) -> int:
        issue = await self._call("POST", "issues", title=title, body=body, labels=list(labels))
        return int(issue["number"])

    async def comment(self, number: int, body: str) -> None:
        await self._call("POST", f"issues/{number}/comments", body=body)

    async def diff(self, pull: int) -> str:
        files = await self._call("GET", f"pulls/{pull}/files")
        return "\n".join(f"--- {file['filename']}\n{file.get('patch', '')}" for file in files)

    async def log(self, check: dict[str, Any]) -> str:
        path = f"repos/{REPOSITORY}/actions/jobs/{check['id']}/logs"
        return (await self._http.get(path, follow_redirects=True)).raise_for_status().text

    async def look(self, number: int) -> IssueView:
        # The card moves last, so whatever came with a move is already there to be read.
        answer = await self._http.post(
            "graphql", json={"query": _CARD, "variables": {"number": number}}
        )
        cards = answer.json()["data"]["repository"]["issue"]["projectItems"]["nodes"]
        card = cards[0] if cards else None
        issue = await self._call("GET", f"issues/{number}")
        pulls = [
            pull
            for pull in await self._call("GET", "pulls?state=all")
            if pull["head"]["ref"].startswith(f"boardbot/{number}-")
        ][:1]
        checks = [
            check
            for head in (pull["head"]["sha"] for pull in pulls)
            for check in (await self._call("GET", f"commits/{head}/check-runs"))["check_runs"]
        ]
        comments = [
            comment | {"place": place}
            for place in (number, *(pull["number"] for pull in pulls))
            for comment in await self._call("GET", f"issues/{place}/comments?per_page=100")
        ]
        return IssueView(
            number=number,
            title=issue["title"],
            comments=sorted(comments, key=lambda comment: comment["id"]),
            labels=[label["name"] for label in issue["labels"]],
            is_open=issue["state"] == "open",
            columns=[o["name"] for o in card["project"]["field"]["options"]] if card else [],
            column=(card["fieldValueByName"] or {}).get("name") if card else None,
            pull=pulls[0] if pulls else None,
            check=checks[0] if checks else None,
        )

    async def _call(self, method: str, path: str, **json: Any) -> Any:
        answer = await self._http.request(method, f"repos/{REPOSITORY}/{path}", json=json or None)
        return answer.raise_for_status().json()

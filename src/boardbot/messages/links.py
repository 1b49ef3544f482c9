"""What comments show that no ticket holds: the addresses that they link to, and any pause."""

from dataclasses import dataclass
from urllib.parse import quote

from boardbot.tickets.pauses import Pause


@dataclass(frozen=True)
class Site:
    web_url: str
    repository: str  # of the issue, such as `acme/shop`
    work_repository: str  # of the branch and the pull request
    public_url: str | None = None
    pause: Pause | None = None  # on runs, in either repository

    @property
    def repository_url(self) -> str:
        return f"{self.web_url.rstrip('/')}/{self.repository}"

    def comment_url(self, issue: int, comment_id: int) -> str:
        return f"{self.repository_url}/issues/{issue}#issuecomment-{comment_id}"

    def commit_url(self, commit: str) -> str:
        return f"{self.web_url.rstrip('/')}/{self.work_repository}/commit/{commit}"

    def compare_url(self, old: str, new: str) -> str:
        """Two dots compare the commits themselves, which also works after a rebase."""
        return f"{self.web_url.rstrip('/')}/{self.work_repository}/compare/{old}..{new}"

    def change_url(self, base: str, commit: str) -> str:
        """Three dots show what the commit adds to the base, as a pull request does."""
        return f"{self.web_url.rstrip('/')}/{self.work_repository}/compare/{quote(base)}...{commit}"

    def file_url(self, commit: str, path: str) -> str:
        return f"{self.repository_url}/blob/{commit}/{quote(path)}"

    def page_url(self, ticket_id: str) -> str | None:
        return f"{self.public_url.rstrip('/')}/tickets/{ticket_id}" if self.public_url else None

    def plan_url(self, ticket_id: str, checkpoint: int) -> str | None:
        page = self.page_url(ticket_id)
        return page and f"{page}/plans/{checkpoint}"

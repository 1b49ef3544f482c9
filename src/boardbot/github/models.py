"""GitHub's objects, from REST and webhooks, with only the fields that boardbot reads.

Require a field only if GitHub's specs do: older servers leave the others out.
"""

from typing import Annotated, Literal

from pydantic import AliasPath, AwareDatetime, BaseModel, BeforeValidator, Field

from boardbot.tickets.access import Actor
from boardbot.tickets.model.values import IssueText

Text = Annotated[str, BeforeValidator(lambda value: value or "")]


class Identified(BaseModel):
    id: int


class User(BaseModel):
    login: str = "ghost"
    type: str = ""  # an enterprise has none

    @property
    def is_person(self) -> bool:
        return self.type == "User"

    @property
    def actor(self) -> Actor:
        return Actor(login=self.login, is_bot=self.type == "Bot" or self.login.endswith("[bot]"))


# GitHub sends null for an account that was deleted.
AnyUser = Annotated[User, BeforeValidator(lambda value: value or {})]


class Label(BaseModel):
    node_id: Text = ""
    name: Text = ""
    color: Text = ""
    description: Text = ""
    default: bool = False  # GitHub gave it to the repository


AnyLabel = Annotated[
    Label, BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value or {})
]


class Repository(BaseModel):
    id: int
    full_name: str
    private: bool = True
    default_branch: str | None = None
    owner: AnyUser | None = None
    archived: bool = False
    allow_merge_commit: bool | None = None
    allow_squash_merge: bool | None = None
    allow_rebase_merge: bool | None = None
    merge_commit_message: str | None = None
    squash_merge_commit_message: str | None = None

    def commits_pull_body(self, method: str) -> bool:
        """Whether merging by this method makes a pull request's body the commit's message."""
        sources = {"merge": self.merge_commit_message, "squash": self.squash_merge_commit_message}
        return sources.get(method) == "PR_BODY"


class PullLink(BaseModel):
    """Present on an issue that is a pull request."""

    html_url: Text = ""
    merged_at: AwareDatetime | None = None


class DependencyCounts(BaseModel):
    blocked_by: int = 0
    total_blocked_by: int = 0  # closed issues too


class Issue(BaseModel):
    id: int
    node_id: str
    number: int
    title: Text
    body: Text = ""
    user: AnyUser = User()
    state: str = "open"
    state_reason: str | None = None
    locked: bool = False
    labels: list[AnyLabel] = []
    assignees: Annotated[list[AnyUser], BeforeValidator(lambda value: value or [])] = []
    created_at: AwareDatetime
    updated_at: AwareDatetime
    html_url: str = ""
    repository_url: str = ""
    pull_request: PullLink | None = None
    issue_dependencies_summary: DependencyCounts | None = None
    parent_issue_url: Text = ""
    comments: int | None = None

    @property
    def parent(self) -> str:
        """The parent issue as `owner/name#number`, if GitHub names one."""
        repository, _, number = self.parent_issue_url.rpartition("/issues/")
        return f"{'/'.join(repository.split('/')[-2:])}#{number}" if repository else ""

    @property
    def text(self) -> IssueText:
        return IssueText(title=self.title, body=self.body)

    @property
    def people_assigned(self) -> tuple[str, ...]:
        return tuple(user.login for user in self.assignees if not user.actor.is_bot)

    @property
    def is_completed(self) -> bool:
        return self.state != "open" and self.state_reason in (None, "completed")

    @property
    def may_be_blocked(self) -> bool:
        """False only if GitHub says that no issue, open or closed, blocks this one."""
        summary = self.issue_dependencies_summary
        return summary is None or summary.blocked_by + summary.total_blocked_by > 0

    def is_in(self, full_name: str) -> bool:
        return self.repository_url.casefold().endswith(f"/repos/{full_name}".casefold())


class Comment(BaseModel):
    id: int
    node_id: str
    body: Text = ""
    user: AnyUser = User()
    issue_url: str
    created_at: AwareDatetime
    updated_at: AwareDatetime

    @property
    def number(self) -> int:
        return int(self.issue_url.rpartition("/")[2])


class Review(BaseModel):
    id: int
    node_id: str
    body: Text = ""
    user: AnyUser = User()
    state: str
    commit_id: str | None = None
    submitted_at: AwareDatetime | None = None


class Ref(BaseModel):
    ref: str
    sha: str
    repository_id: int | None = Field(None, validation_alias=AliasPath("repo", "id"))


class PullRequest(BaseModel):
    node_id: str
    number: int
    html_url: str
    title: Text = ""
    body: Text = ""
    user: AnyUser = User()
    state: str
    head: Ref
    base: Ref
    updated_at: AwareDatetime
    merged_at: AwareDatetime | None = None
    merged_by: User | None = None
    draft: bool = False
    mergeable: bool | None = None
    mergeable_state: str = "unknown"

    @property
    def status(self) -> Literal["open", "closed", "merged"]:
        return "merged" if self.merged_at else "open" if self.state == "open" else "closed"


class IssueEvent(BaseModel):
    """One entry in an issue's history."""

    id: int
    event: str
    actor: AnyUser = User()
    created_at: AwareDatetime
    label: Label = Label()
    state_reason: str | None = None
    issue: Issue | None = None


class ReviewComment(BaseModel):
    id: int
    node_id: str
    body: Text = ""
    user: AnyUser = User()
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None

    @property
    def thread(self) -> int:
        """The id of the first comment of its thread."""
        return self.in_reply_to_id or self.id


class ChangedFile(BaseModel):
    filename: str
    status: str
    previous_filename: str | None = None
    additions: int
    deletions: int
    patch: Text = ""


class Commit(BaseModel):
    sha: str
    author: Annotated[User | None, BeforeValidator(lambda value: value or None)] = None


class MergeRequest(BaseModel):
    """The progress of an asynchronous merge."""

    status: str
    uuid: str | None = Field(None, validation_alias=AliasPath("details", "uuid"))
    message: Text = Field("", validation_alias=AliasPath("details", "message"))


class App(BaseModel):
    id: int
    slug: str  # optional in the spec, but the App cannot recognise its own comments without it
    name: str
    url: str = Field(alias="html_url")
    owner: User | None = None
    permissions: dict[str, str] = {}
    events: list[str] = []

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"


class Installation(BaseModel):
    id: int
    account: User | None = None
    permissions: dict[str, str] = {}
    events: list[str] = []
    created_at: AwareDatetime
    suspended_at: AwareDatetime | None = None

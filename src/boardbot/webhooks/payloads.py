"""GitHub's objects, as webhooks and the REST API send them: only what boardbot reads."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field

from boardbot.tickets.access import Actor
from boardbot.tickets.model.values import IssueText

Text = Annotated[str, BeforeValidator(lambda value: value or "")]


class User(BaseModel):
    login: str = "ghost"
    type: str = "User"

    @property
    def actor(self) -> Actor:
        return Actor(login=self.login, is_bot=self.type == "Bot" or self.login.endswith("[bot]"))


# GitHub sends null for an account that was deleted.
Account = Annotated[User, BeforeValidator(lambda value: value or {})]


class Label(BaseModel):
    name: Text = ""


AnyLabel = Annotated[
    Label, BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value or {})
]


class Repository(BaseModel):
    id: int
    full_name: str
    private: bool = True
    default_branch: str | None = None
    owner: Account | None = None


class Issue(BaseModel):
    id: int
    node_id: str
    number: int
    title: Text
    body: Text = ""
    user: Account = User()
    state: str = "open"
    state_reason: str | None = None
    locked: bool = False
    labels: list[AnyLabel] = []
    assignees: Annotated[list[Account], BeforeValidator(lambda value: value or [])] = []
    created_at: AwareDatetime
    updated_at: AwareDatetime
    pull_request: dict[str, Any] | None = None
    issue_dependencies_summary: dict[str, Any] | None = None

    @property
    def text(self) -> IssueText:
        return IssueText(title=self.title, body=self.body)

    @property
    def people_assigned(self) -> tuple[str, ...]:
        return tuple(user.login for user in self.assignees if not user.actor.is_bot)


class Comment(BaseModel):
    id: int
    node_id: str
    body: Text = ""
    user: Account = User()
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
    user: Account = User()
    state: str
    commit_id: str | None = None
    submitted_at: AwareDatetime | None = None


class Ref(BaseModel):
    ref: str
    sha: str


class PullRequest(BaseModel):
    node_id: str
    number: int
    html_url: str
    title: Text = ""
    body: Text = ""
    user: Account = User()
    state: str
    head: Ref
    base: Ref
    updated_at: AwareDatetime
    merged_at: AwareDatetime | None = None
    merged_by: User | None = None
    mergeable: bool | None = None
    mergeable_state: str = "unknown"

    @property
    def standing(self) -> Literal["open", "closed", "merged"]:
        return "merged" if self.merged_at else "open" if self.state == "open" else "closed"


class IssueEvent(BaseModel):
    """A line of an issue's history, from the REST API."""

    id: int
    event: str
    actor: Account = User()
    created_at: AwareDatetime
    label: Label = Label()
    state_reason: str | None = None
    issue: Issue | None = None


class Installation(BaseModel):
    id: int


class ProjectItem(BaseModel):
    content_node_id: str
    project_node_id: str | None = None
    updated_at: AwareDatetime


class CheckRun(BaseModel):
    head_sha: str


class Payload(BaseModel):
    action: str = ""
    sender: Account = User()
    installation: Installation | None = None
    repository: Repository | None = None
    changes: Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})] = {}


class IssuePayload(Payload):
    issue: Issue
    label: AnyLabel = Label()


class CommentPayload(Payload):
    issue: Issue
    comment: Comment


class PullPayload(Payload):
    pull_request: PullRequest
    label: AnyLabel = Label()


class Numbered(BaseModel):
    number: int


class ReviewPayload(Payload):
    pull_request: Numbered
    review: Review


class PushPayload(Payload):
    ref: str


class CheckPayload(Payload):
    check_run: CheckRun | None = None
    sha: str = ""


class ProjectItemPayload(Payload):
    item: ProjectItem = Field(alias="projects_v2_item")


class InstallationPayload(Payload):
    repositories: list[Repository] | None = None
    repositories_added: list[Repository] = []

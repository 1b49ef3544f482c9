"""Everything that can happen to a ticket. Facts from outside are fetched first and travel here."""

from typing import ClassVar, Literal

from pydantic import AwareDatetime

from boardbot.tickets.access import Actor
from boardbot.tickets.commands import Command, Misreading
from boardbot.tickets.model.adoption import Shown
from boardbot.tickets.model.agent import RefusedHost, Session, Spend
from boardbot.tickets.model.calls import Called
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, InputRequest
from boardbot.tickets.model.code import Checks, MergeWait, Pull
from boardbot.tickets.model.context import Excerpt, Missed
from boardbot.tickets.model.questions import Answers
from boardbot.tickets.model.review_threads import ThreadReply, ThreadText
from boardbot.tickets.model.ticket import Fields, Issue
from boardbot.tickets.model.ticket_types import (
    Changes,
    CheckResult,
    PullTicket,
    Skills,
    Start,
    SubIssue,
)
from boardbot.tickets.model.values import (
    IssueText,
    Posted,
    SlowCommands,
    Stage,
    Value,
    Verified,
    Work,
)


class Event(Value):
    kind: ClassVar[str]  # the name that it is stored under, which never changes

    at: AwareDatetime


class PullRead(Event):
    """The current state of a pull request that is itself a ticket."""

    kind = "PullRead"

    pull: Pull
    own: PullTicket
    work: Work


# What people do


class WorkRepo(Value):
    """A repository that a `repo` field names, with the sender's access to it."""

    name: str
    repository_id: int
    can_write: bool
    leaks: bool  # it is private, and the ticket's issue is public


class UserEvent(Event):
    by: Actor
    text: IssueText | None = None  # the issue as it stood
    edited_by: str | None = None  # someone without access who edited it since, if `text` is later
    moved_to: Work | None = None  # the branch, if it no longer stands at `Ticket.work`
    workplaces: tuple[WorkRepo, ...] = ()
    agents: tuple[str, ...] = ()  # the names of the operator's agents
    skills: Skills | None = None  # if the event names skills to run, and git could list them


class Opened(UserEvent):
    kind = "Opened"

    issue: Issue
    text: IssueText
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    origin: Literal["person", "import", "agent", "failure"] = "person"
    parent: int | None = None
    parent_issue: str = ""
    has_comments: bool | None = None
    depth: int = 0
    pull: PullRead | None = None  # if it is a pull request
    # If it is opened for a failure: the intake rule, and the duplicate key.
    rule: str = ""
    key: str = ""
    # If it is opened for what a loop's tick changed.
    changes: Changes | None = None
    from_loop: int | None = None
    started_by: str = ""  # who started that loop
    fields: Fields = Fields()


class Released(UserEvent):
    """Someone started the epic that this is a sub-issue of, or added it to a started one."""

    kind = "Released"

    author_can_write: bool = False


class Labeled(UserEvent):
    kind = "Labeled"

    label: str


class Unlabeled(UserEvent):
    kind = "Unlabeled"

    label: str


class Dragged(UserEvent):
    kind = "Dragged"

    column: str | None


class Closed(UserEvent):
    kind = "Closed"

    completed: bool


class Reopened(UserEvent):
    kind = "Reopened"


class Edited(UserEvent):
    kind = "Edited"

    text: IssueText


class Source(Value):
    """Where something was said, so that the reaction or reply goes there."""

    kind: Literal["comment", "review", "thread", "page"]
    id: int = 0
    node_id: str = ""
    pull: int | None = None  # said on this pull request, not on the issue
    thread: int | None = None  # said in the review thread whose first comment has this id
    commit: str | None = None  # the commit that a review was made on
    checkpoint: int | None = None  # the checkpoint that a page showed
    form: str = ""  # names one sending of a page's form, so that the page can find its result
    approves: bool = False  # it is a review that GitHub counts as an approval
    inline: tuple[int, ...] = ()  # the ids of a review's comments in threads


class Commanded(UserEvent):
    kind = "Commanded"

    source: Source
    commands: tuple[Command, ...] = ()
    misreading: Misreading | None = None
    implied: bool = False  # by a review's verdict: nobody typed it, so no refusal is owed
    threads: tuple[ThreadText, ...] | None = None  # all that are open, if a command takes them
    included: tuple[Excerpt, ...] = ()  # what `/include` names
    unincluded: str = ""  # or the first such thing that cannot be read
    answers: Answers | None = None  # all that a page's form held, in place of any given before


class Remarked(UserEvent):
    kind = "Remarked"

    body: str
    source: Source | None = None
    threads: tuple[ThreadText, ...] = ()  # those that a review wrote in


class Box(Value):
    """A checkbox: an option of a question, both counted from 1, or Submit, which is 0 and 0."""

    question: int = 0
    option: int = 0


class CommentChanged(UserEvent):
    """Someone edited or deleted a comment of boardbot's."""

    kind = "CommentChanged"

    comment_id: int
    ticked: tuple[Box, ...] = ()
    unticked: tuple[Box, ...] = ()
    digest: str = ""  # of the body now; empty if it was deleted


# What GitHub reports


class Adopted(Event):
    """GitHub has acts of the App's, up to `at`, of which the database has no record."""

    kind = "Adopted"

    shown: Shown | None = None  # None if they were only replies


class Assigned(Event):
    kind = "Assigned"

    assignees: tuple[str, ...]


class IssueRead(Event):
    kind = "IssueRead"

    labels: tuple[str, ...]
    parent_issue: str = ""


class Blockers(Event):
    kind = "Blockers"

    open_issues: tuple[str, ...] = ()
    unmerged: tuple[str, ...] = ()  # closed, but their pull requests are still open


class Locked(Event):
    kind = "Locked"

    locked: bool


class Gone(Event):
    kind = "Gone"

    how: Literal["deleted", "transferred", "uninstalled"]


class Reinstalled(Event):
    kind = "Reinstalled"


class PullChanged(Event):
    kind = "PullChanged"

    pull: Pull
    by: str = ""


class ChecksReported(Event):
    kind = "ChecksReported"

    checks: Checks
    log: str = ""  # the tail of what failed


class HeadMoved(Event):
    """The ticket's branch stands at a commit that no run pushed."""

    kind = "HeadMoved"

    commit: str  # where it stood
    work: Work


class BaseChanged(Event):
    kind = "BaseChanged"

    base: str
    work: Work | None = None  # compared with that base; None if only the ticket's record lacked it


class MergeabilityRead(Event):
    kind = "MergeabilityRead"

    commit: str
    conflicts: tuple[str, ...] | None = None
    behind: bool = False  # and the base takes only branches that are up to date


class ReviewsRead(Event):
    """How the pull request's reviews stand on GitHub. `at` is from before they were read."""

    kind = "ReviewsRead"

    head: str
    missing: bool
    dismissed: tuple[int, ...] = ()


# What boardbot's own jobs report


class Tick(Event):
    """The time that the ticket asked to be woken at has come, or its policy changed."""

    kind = "Tick"


class AskPosted(Event):
    kind = "AskPosted"

    ask: int | str  # a checkpoint's number or an input request's id
    posted: Posted


class PeopleCalled(Event):
    kind = "PeopleCalled"

    checkpoint: int
    since: AwareDatetime  # of its call
    called: Called


class Published(Event):
    kind = "Published"

    commit: str  # of the pending push
    work: Work  # as pushed: it also holds what people pushed meanwhile
    pull: Pull
    base: str | None = None
    resolution: str = ""


class PublishFailed(Event):
    kind = "PublishFailed"

    commit: str
    cause: Cause
    detail: str


class TrainChecked(Event):
    kind = "TrainChecked"

    behind: int | None = None  # the pull request to wait for
    updates: bool = False  # there is none, and the branch is about to be updated


class ConflictFound(Event):
    """Git could not merge the base into the branch."""

    kind = "ConflictFound"

    commit: str
    paths: tuple[str, ...] = ()


class UpdateEnded(Event):
    """An update made no commit: it failed, or the branch was up to date."""

    kind = "UpdateEnded"

    commit: str
    failure: str = ""


class MergeDelayed(Event):
    kind = "MergeDelayed"

    commit: str
    waits_for: MergeWait
    detail: str = ""


class MergeFailed(Event):
    kind = "MergeFailed"

    commit: str
    detail: str = ""
    moved_to: Work | None = None


class SubtaskOpened(Event):
    kind = "SubtaskOpened"

    key: str
    number: int


class ParentMoved(Event):
    kind = "ParentMoved"

    stage: Stage


class SubIssuesSeen(Event):
    kind = "PartsSeen"

    parts: tuple[SubIssue, ...]
    passed_on: Start | None = None
    beyond: dict[int, tuple[int, ...]] = {}  # what blocks the other issues that these wait for


class ChangeMoved(Event):
    """A ticket that carries this loop's changes was opened, or has moved."""

    kind = "ChangeMoved"

    number: int
    ended: bool = False
    key: str = ""


class Admitted(Event):
    """A ticket under an intake rule has settled, and is still open."""

    kind = "Admitted"

    duplicate_of: int | None = None
    full_until: AwareDatetime | None = None


class ContextRead(Event):
    """Which links, images and earlier comments an agent's turn got, and which it did not."""

    kind = "ContextRead"

    given: tuple[str, ...] = ()
    missed: tuple[Missed, ...] = ()
    left_out: tuple[int, ...] = ()


class InputAsked(Event):
    kind = "InputAsked"

    request: InputRequest


class Claimed(Event):
    """The runner has a free slot, and offers it to this ticket."""

    kind = "Claimed"

    spent_today: Spend = Spend()
    agent: str | None = None  # the one that would run, with the operator's default applied
    agent_paused_until: AwareDatetime | None = None


class InquiryClaimed(Claimed):
    """The runner offers a free slot to the ticket's next question."""

    kind = "InquiryClaimed"


# What a run reports, or the turn that answers a question


class RunEvent(Event):
    fence: int


class RunBegan(RunEvent):
    """A job started the run. A second one for the same run means that the first job crashed."""

    kind = "RunBegan"


class SessionOpened(RunEvent):
    kind = "SessionOpened"

    session: Session


class Spent(RunEvent):
    kind = "Spent"

    spend: Spend
    spent_today: Spend


class Metered(Spent):
    """What model calls cost. It stops nothing, as the turn may need no further call."""

    kind = "Metered"


class HostsRefused(RunEvent):
    kind = "HostsRefused"

    hosts: tuple[RefusedHost, ...]


class RunEnded(RunEvent):
    kind = "RunEnded"

    summary: str = ""
    spend: Spend = Spend()  # not yet reported; finished work is not thrown away over it
    failure: Cause | None = None
    detail: str = ""
    paused_until: AwareDatetime | None = None  # the provider's usage limit was reached
    work: Work | None = None  # None if the branch holds nothing that its base lacks
    unpushed: tuple[str, ...] = ()  # every path that a commit not yet on GitHub touches
    diff: str = ""  # of those commits


class CommandsSlow(RunEvent):
    """The repository's commands are taking a while; or, with None, have ended."""

    kind = "CommandsSlow"

    commands: SlowCommands | None


class VerifyPassed(RunEvent):
    """No `verify` command failed, apart from any that also fail on the base."""

    kind = "VerifyPassed"

    verified: Verified


class GoalChecked(RunEvent):
    kind = "GoalChecked"

    result: CheckResult


class Raised(RunEvent):
    kind = "Raised"

    checkpoint: Checkpoint


class Tagged(RunEvent):
    kind = "Tagged"

    tag: str
    subtask: str | None = None


class ThreadAnswered(RunEvent):
    kind = "ThreadAnswered"

    thread: int
    reply: ThreadReply


class Progressed(RunEvent):
    kind = "Progressed"

    text: str


class InputWanted(RunEvent):
    kind = "InputWanted"

    request: InputRequest


class IssueWanted(RunEvent):
    kind = "IssueWanted"

    request: IssueText
    as_subtask: bool

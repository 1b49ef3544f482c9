"""A ticket: everything that boardbot knows about one issue."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from boardbot.tickets.model.agent import AgentState, Budget, Note, NoteKind
from boardbot.tickets.model.checkpoints import Checkpoint, InputRequest, Opinion, Outcome
from boardbot.tickets.model.code import AwaitedChecks, CodeState, Conflict, Pull
from boardbot.tickets.model.context import ContextState
from boardbot.tickets.model.groups import Group, Grouped
from boardbot.tickets.model.inquiries import InquiryState
from boardbot.tickets.model.review_threads import KnownThread
from boardbot.tickets.model.self_review import SelfReview
from boardbot.tickets.model.streaks import Streak
from boardbot.tickets.model.ticket_types import (
    Definition,
    Epic,
    Goal,
    IntakeState,
    Loop,
)
from boardbot.tickets.model.timeline import TimelineKind
from boardbot.tickets.model.timing import Timing
from boardbot.tickets.model.values import IssueText, Mode, Stage, TicketType, Value


def make_ticket_id(repository_id: int, number: int) -> str:
    """A ticket's id. It holds the repository's id, so that it survives a rename."""
    return f"{repository_id}-{number}"


def repository_of(ticket_id: str) -> int:
    return int(ticket_id.partition("-")[0])


def number_of(ticket_id: str) -> int:
    return int(ticket_id.partition("-")[2])


class Issue(Value):
    repository_id: int
    number: int
    id: int
    node_id: str
    author: str
    created_at: AwareDatetime


class Fields(Value):
    """What a ticket sets for itself; None follows the policy."""

    type: TicketType | None = None
    mode: Mode | None = None
    repo: str | None = None
    repository_id: int | None = None  # of `repo`, once the person's access to it is proven
    base: str | None = None
    agent: str | None = None
    model: str | None = None
    thinking: str | None = None


class TimelineEntry(Value):
    what: TimelineKind
    at: AwareDatetime
    by: str = ""
    detail: str = ""


class Hold(Value):
    reason: Literal["usage_limit", "daily_spend"]
    until: AwareDatetime


class Subtask(BaseModel):
    key: str
    request: IssueText
    stage: Stage = Stage.QUEUED
    number: int | None = None


class GitHubState(Group):
    """What GitHub last reported about the issue."""

    text_at: AwareDatetime | None = None  # when `Ticket.text` was current
    assignees: tuple[str, ...] = ()
    blocked_by: tuple[str, ...] = ()
    unmerged_blockers: tuple[str, ...] = ()  # those of `blocked_by` that are signed off
    closed_by_tool: bool = False  # while its pull request was up for review, which goes on
    gone: Literal["deleted", "transferred", "uninstalled"] | None = None
    locked: bool = False
    known_at: dict[str, AwareDatetime] = {}  # when each fact last changed; older events are late
    opening_labels: list[str] = []  # GitHub reports each of these again, as an event of its own
    unread_labels: list[str] = []  # field labels that wait for an authorised person to start it
    form_fields: dict[str, str] = {}  # as last read from the issue's form


class MoveState(Group):
    """People's moves of the card, and the moves that were put back."""

    hand_label: str | None = None  # the waiting label, if a person set the wait by hand
    decided_at: AwareDatetime | None = None  # a person's last decision; older events are late
    started_at: AwareDatetime | None = None  # the last label or drag that asked for a run
    dropped_at: int | None = None  # the checkpoint that reopening returns to
    put_backs: list[AwareDatetime] = []
    put_backs_resume_at: AwareDatetime | None = None
    workflow_closes: int = 0  # since the last drag or change of stage
    reopen_at: AwareDatetime | None = None  # when the last of those closes is undone
    replied_at: dict[str, AwareDatetime] = {}  # recent replies to moves, which are not repeated


class QueueState(Group):
    """The ticket's wait for a run."""

    ready_at: AwareDatetime | None = None
    hold: Hold | None = None
    released: bool = False  # its epic was started, so it is claimed from To Do in either layout
    urgent: bool = False  # by its intake rule: it goes first, and may use one slot beyond the cap


class ReviewState(Group):
    """What people were asked, and what they decided."""

    started_by: str = ""  # who last started the ticket, or its epic or loop
    checkpoints: list[Checkpoint] = []
    inputs: list[InputRequest] = []
    sign_off: Outcome | None = None  # it covers `code.work`
    signed_by_review: bool = False
    opinions: dict[str, Opinion] = {}  # by login
    threads: dict[int, KnownThread] = {}  # by the id of the first comment
    reviews_missing: bool = False  # of those that GitHub requires, as last read
    rejection: Outcome | None = None
    self_review: SelfReview | None = None  # the latest
    held_sign_off: Checkpoint | None = None  # during a self-review, or until the rework after it
    reworks_findings: bool = False  # the next run is that rework
    findings_sent: bool = False  # to the agent, since a sign-off was last offered


class Family(Group):
    """The tickets that this one came from, or created."""

    parent: int | None = None  # of a subtask
    from_loop: int | None = None  # the loop whose changes it carries
    depth: int = 0  # generations of agent-made tickets above this one
    subtasks: list[Subtask] = []
    created_titles: list[str] = []  # of the tickets that its agent made


class FormResult(Value):
    """What became of a form that was sent from the ticket's page."""

    form: str
    refusal: str = ""  # the kind of its notice
    about: dict[str, str] = {}


class Display(Group):
    """What boardbot shows of the ticket, and the replies that it gives only once."""

    on_board: bool = True  # off it, its labels, card and status comment are left as they are
    has_status_comment: bool = Field(default=False, alias="on_record")
    told_read_only: list[str] = []
    streaks: dict[str, Streak] = {}  # by login
    told_frozen: bool = False
    told_pull: list[str] = []  # the kinds of notice that its pull request has had
    form_results: list[FormResult] = []  # the last few

    def result_of(self, form: str) -> FormResult | None:
        return next((each for each in reversed(self.form_results) if each.form == form), None)


class Archived(Value):
    """How many of a ticket's oldest entries are kept apart from it. See `tickets.history`."""

    timeline: int = 0
    notes: int = 0
    feedback: int = 0  # among those notes
    checkpoints: int = 0


class Ticket(Grouped):
    issue: Issue
    text: IssueText  # the issue as it stands
    request: IssueText | None = None  # the issue as it was authorised
    stage: Stage = Stage.PARKED
    fields: Fields = Fields()
    budget: Budget = Budget()
    timeline: list[TimelineEntry] = []
    timing: Timing | None = None  # None if the version that opened it kept none
    archived: Archived = Archived()

    github: GitHubState = GitHubState()
    moves: MoveState = MoveState()
    queue: QueueState = QueueState()
    agent: AgentState = AgentState()
    context: ContextState = ContextState()
    code: CodeState = CodeState()
    review: ReviewState = ReviewState()
    inquiries: InquiryState = InquiryState()
    family: Family = Family()
    display: Display = Display()

    # Only some types of ticket have these.
    definition: Definition = Definition()
    loop: Loop | None = None
    goal: Goal | None = None
    epic: Epic | None = None
    intake: IntakeState | None = Field(default=None, alias="arrival")

    @property
    def id(self) -> str:
        return make_ticket_id(self.issue.repository_id, self.issue.number)

    @property
    def type(self) -> TicketType:
        return self.fields.type or TicketType.TASK

    @property
    def work_repository_id(self) -> int:
        return self.fields.repository_id or self.issue.repository_id

    @property
    def checkpoint(self) -> Checkpoint | None:
        """The checkpoint that waits for an answer. Only the newest can."""
        if self.review.checkpoints and self.review.checkpoints[-1].outcome is None:
            return self.review.checkpoints[-1]
        return None

    @property
    def agent_running(self) -> bool:
        return self.agent.run is not None or self.code.pending_push is not None

    @property
    def open_pull(self) -> Pull | None:
        return self.code.pull if self.code.pull and self.code.pull.state == "open" else None

    @property
    def merged(self) -> bool:
        return self.code.pull is not None and self.code.pull.state == "merged"

    @property
    def conflict(self) -> Conflict | None:
        """The conflict between the open pull request and its base, if one is known."""
        conflict, work = self.code.conflict, self.code.work
        is_current = conflict and work and conflict.commit == work.commit and self.open_pull
        return conflict if is_current else None

    @property
    def awaited_checks(self) -> AwaitedChecks | None:
        awaited, work = self.code.awaited_checks, self.code.work
        return awaited if awaited and work and awaited.commit == work.commit else None

    @property
    def wants_update(self) -> bool:
        return self.code.train is not None and self.code.train.wants_update

    @property
    def checkpoint_count(self) -> int:
        return self.archived.checkpoints + len(self.review.checkpoints)

    @property
    def note_count(self) -> int:
        return self.archived.notes + len(self.agent.notes)

    def checkpoint_numbered(self, number: int) -> Checkpoint:
        """A checkpoint by number. Raises StopIteration if it is archived; the latest never is."""
        return next(each for each in self.review.checkpoints if each.id == number)

    def notes_after(self, count: int) -> list[Note]:
        """The notes that follow the first `count`, less any that are archived."""
        return self.agent.notes[max(count - self.archived.notes, 0) :]

    @property
    def new_notes(self) -> list[Note]:
        """The notes that the agent has not yet acted on."""
        return self.notes_after(self.agent.notes_heard)

    def has_new_note(self, kind: NoteKind, about: str = "") -> bool:
        return any((note.kind, note.about) == (kind, about) for note in self.new_notes)

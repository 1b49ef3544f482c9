"""A ticket: everything that boardbot knows about one issue."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from boardbot.tickets.model.checkpoints import Checkpoint, InputRequest, Outcome, ToolUse
from boardbot.tickets.model.notices import TimelineKind
from boardbot.tickets.model.plans import Plan
from boardbot.tickets.model.ticket_types import (
    CheckResult,
    Definition,
    Epic,
    Goal,
    IntakeState,
    Loop,
    PullTicket,
)
from boardbot.tickets.model.values import IssueText, Mode, Stage, TicketType, Value, Work


def make_ticket_id(repository_id: int, number: int) -> str:
    """Built from the repository's id, so that it survives a rename."""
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


class Spend(Value):
    usd: float = 0
    tokens: int = 0  # only those that came with no price

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(usd=self.usd + other.usd, tokens=self.tokens + other.tokens)


class NoteKind(StrEnum):
    COMMENT = "comment"
    FEEDBACK = "feedback"
    ANSWERS = "answers"
    INPUT = "input"
    APPROVED = "approved"
    DENIED = "denied"
    PLAN_APPROVED = "plan_approved"
    RETRY = "retry"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    VERIFY = "verify"
    CHECKS = "checks"
    CONFLICT = "conflict"
    UNMET = "unmet"
    AGENT = "agent"


class Note(Value):
    """One step of the conversation that the agent is told about."""

    kind: NoteKind
    at: AwareDatetime
    by: str = ""
    text: str = ""
    about: str = ""  # what was asked, where this is an answer


class TimelineEntry(Value):
    what: TimelineKind
    at: AwareDatetime
    by: str = ""
    detail: str = ""


class Run(BaseModel):
    fence: int  # calls and results that carry another number are refused
    mode: Mode
    started_at: AwareDatetime
    notes_upto: int
    starts: int = 0
    progress: str = ""
    raised: Checkpoint | None = None
    tag: str | None = None
    read_only: bool = False  # whatever the mode
    check: CheckResult | None = None  # of a goal

    @property
    def writes(self) -> bool:
        return self.mode is Mode.AUTO and not self.read_only


class PendingPush(Value):
    """A turn's work on its way to GitHub, and the checkpoint to raise when it is there."""

    work: Work
    then: Checkpoint


class Hold(Value):
    reason: Literal["usage_limit", "daily_spend"]
    until: AwareDatetime


class Pull(Value):
    repository_id: int
    number: int
    url: str
    state: Literal["open", "closed", "merged"] = "open"


class Check(Value):
    name: str
    state: Literal["pending", "passed", "failed", "cancelled"]
    url: str = ""


class Checks(Value):
    commit: str
    results: tuple[Check, ...] = ()

    def names(self, state: str) -> list[str]:
        return [check.name for check in self.results if check.state == state]


MergeWait = Literal["checks", "protection", "queue", "github"]


class Merge(BaseModel):
    commit: str
    by: str
    waits_for: MergeWait | None = None
    detail: str = ""
    waiting_since: AwareDatetime | None = None
    look_again_at: AwareDatetime | None = None


class Subtask(BaseModel):
    key: str
    request: IssueText
    stage: Stage = Stage.QUEUED
    number: int | None = None


class Session(Value):
    agent: str
    id: str


class Budget(BaseModel):
    """What a ticket has used, and what people have granted past the limits."""

    runs: int = 0
    failures: int = 0
    repairs: int = 0
    pauses: int = 0  # at a provider's usage limit, in a row
    spend: Spend = Spend()
    earlier_spend: Spend = Spend()  # of a loop's past ticks, which no cap counts
    extra_runs: int = 0
    extra_spend: Spend = Spend()
    past_daily_cap: bool = False

    @property
    def total_spend(self) -> Spend:
        return self.earlier_spend + self.spend


class Ticket(BaseModel):
    issue: Issue
    text: IssueText  # the issue as it stands
    text_at: AwareDatetime | None = None
    request: IssueText | None = None  # the issue as it was authorised
    fields: Fields = Fields()
    unread_labels: list[str] = []  # field labels that wait for an authorised person to start it
    form_fields: dict[str, str] = {}  # as last read from the issue's form

    stage: Stage = Stage.PARKED
    hand_label: str | None = None  # of a wait that a person set
    decided_at: AwareDatetime | None = None  # the last act of a person; older ones are late
    started_at: AwareDatetime | None = None  # the last label or drag that asked for a run
    ready_at: AwareDatetime | None = None
    hold: Hold | None = None
    assignees: tuple[str, ...] = ()
    blocked_by: tuple[str, ...] = ()
    gone: Literal["deleted", "transferred", "uninstalled"] | None = None
    locked: bool = False
    known_at: dict[str, AwareDatetime] = {}  # when each fact last changed; older news is late

    run: Run | None = None
    fences: int = 0
    session: Session | None = None
    notes: list[Note] = []
    notes_heard: int = 0
    plan: Plan | None = None
    allowed_tools: list[ToolUse] = []
    budget: Budget = Budget()

    branch: str | None = None
    handover: PendingPush | None = None
    summary: str = ""
    work: Work | None = None  # as last pushed or shown
    pull: Pull | None = None
    other_pulls: list[Pull] = []
    checks: Checks | None = None
    repaired: list[str] = []  # faults already sent back, each with its commit
    merge: Merge | None = None

    checkpoints: list[Checkpoint] = []
    dropped_at: int | None = None  # the checkpoint that reopening returns to
    inputs: list[InputRequest] = []
    sign_off: Outcome | None = None
    rejection: Outcome | None = None

    parent: int | None = None
    subtasks: list[Subtask] = []
    created_titles: list[str] = []  # of the tickets that its agent made
    depth: int = 0  # generations of agent-made tickets above this one

    definition: Definition = Definition()
    loop: Loop | None = None
    goal: Goal | None = None
    epic: Epic | None = None
    arrival: IntakeState | None = None
    own_pull: PullTicket | None = None
    from_loop: int | None = None  # the loop whose changes it carries
    released: bool = False  # its epic was started, so it is claimed from To Do in either layout
    on_board: bool = True  # off it, its labels, card and status comment are left as they are

    timeline: list[TimelineEntry] = []
    on_record: bool = False  # whether it has a status comment
    opening_labels: list[str] = []
    told_read_only: list[str] = []
    told_frozen: bool = False
    put_backs: list[AwareDatetime] = []
    put_backs_resume_at: AwareDatetime | None = None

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
        if self.checkpoints and self.checkpoints[-1].outcome is None:
            return self.checkpoints[-1]
        return None

    @property
    def agent_running(self) -> bool:
        return self.run is not None or self.handover is not None

    @property
    def open_pull(self) -> Pull | None:
        return self.pull if self.pull and self.pull.state == "open" else None

    @property
    def merged(self) -> bool:
        return self.pull is not None and self.pull.state == "merged"

"""A ticket's agent: its run, its conversation and what it has spent."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from boardbot.tickets.model.checkpoints import Checkpoint, ToolUse
from boardbot.tickets.model.groups import Group
from boardbot.tickets.model.plans import Plan
from boardbot.tickets.model.ticket_types import CheckResult
from boardbot.tickets.model.values import Mode, SlowCommands, Value

MAX_REFUSED_HOSTS = 20

Allower = Literal["repository", "operator", "nobody"]


class Spend(Value):
    usd: float = 0
    tokens: int = 0  # only those that came with no price

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(usd=self.usd + other.usd, tokens=self.tokens + other.tokens)

    def __sub__(self, other: "Spend") -> "Spend":
        return Spend(usd=self.usd - other.usd, tokens=self.tokens - other.tokens)


class NoteKind(StrEnum):
    COMMENT = "comment"
    FEEDBACK = "feedback"
    ANSWERS = "answers"
    INPUT = "input"
    APPROVED = "approved"
    DENIED = "denied"
    PLAN_APPROVED = "plan_approved"
    RETRY = "retry"
    UNBLOCKED = "unblocked"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    VERIFY = "verify"
    CHECKS = "checks"
    CONFLICT = "conflict"
    UNMET = "unmet"
    AGENT = "agent"
    INQUIRY = "inquiry"  # a person's question is its `about`, and the answer its text
    FINDINGS = "findings"  # of a self-review
    INCLUDED = "included"
    THREAD = "thread"
    BOT = "bot"


class Note(Value):
    """One step of the conversation that the agent is told about."""

    kind: NoteKind
    at: AwareDatetime
    by: str = ""
    text: str = ""
    about: str = ""  # what was asked, where this is an answer
    thread: int | None = None  # the review thread that it shows
    writers_words: str = ""  # those in its thread, whose links and images are followed
    on_pull: bool = False  # where `#1` may be another repository's
    on_page: bool = False  # typed on a web page, where nothing in it is hidden


class Run(BaseModel):
    fence: int  # calls and results that carry another number are refused
    mode: Mode
    started_at: AwareDatetime
    notes_upto: int
    starts: int = 0
    progress: str = ""
    slow_commands: SlowCommands | None = None  # they are running, and the agent is not
    raised: Checkpoint | None = None
    tag: str | None = None
    read_only: bool = False  # whatever the mode
    reviews: bool = False  # it is a self-review
    check: CheckResult | None = None  # the result of a goal's check

    @property
    def writes(self) -> bool:
        return self.mode is Mode.AUTO and not self.read_only


class Session(Value):
    agent: str
    id: str


class Worker(Value):
    """The agent and the model that a run was given."""

    agent: str | None  # None if no agent could be used
    model: str | None  # None leaves the choice to the agent


class RefusedHost(Value):
    """A host that a restricted network refused, and who can allow it."""

    host: str  # with its port, unless that is 80 or 443
    allowed_by: Allower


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


class AgentState(Group):
    """The run under way, and the conversation that later runs continue."""

    run: Run | None = None
    fences: int = 0  # the last fencing number that was given to a run
    last_worker: Worker | None = None  # of the last run that was no self-review
    session: Session | None = None
    notes: list[Note] = []
    notes_heard: int = 0  # how many notes the agent has been given, archived ones included
    plan: Plan | None = None  # once approved
    allowed_tools: list[ToolUse] = []
    refused_hosts: list[RefusedHost] = []  # since the last run began

"""What a ticket holds because of its type, or of where it came from."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel

from boardbot.tickets.model.values import Stage, Value, Verified, Work


class Step(Value):
    """A prompt, or a command with its arguments as the text."""

    text: str = ""
    command: str | None = None


class Skills(Value):
    """The skills and slash commands that a branch offers, in lower case."""

    base: str
    names: tuple[str, ...]


class Definition(Value):
    """What the frozen request says in the fields of its type."""

    steps: tuple[Step, ...] = ()
    schedule: str = ""
    zone: str = "UTC"
    check: str = ""
    rounds: int | None = None

    @property
    def commands(self) -> list[str]:
        return [step.command for step in self.steps if step.command]


class TickResult(Value):
    at: AwareDatetime
    text: str = ""
    outcome: Literal["finished", "changed", "skipped"] = "finished"
    key: str = ""  # of the ticket that carries its changes
    number: int | None = None


class Loop(BaseModel):
    next_at: AwareDatetime | None = None
    step: int | None = None  # counted from 0, while a tick is under way
    last_result: str = ""
    ticks: int = 0
    deliveries: int = 0
    results: list[TickResult] = []
    open_changes: list[int] = []


class Changes(Value):
    """What a tick changed, on its way to a ticket of its own."""

    summary: str
    work: Work
    verified: Verified | None = None
    unpushed: tuple[str, ...] = ()
    diff: str = ""


class CheckResult(Value):
    passed: bool
    output: str = ""


class Goal(BaseModel):
    rounds: int = 0
    extra_rounds: int = 0


class Start(Value):
    by: str
    at: AwareDatetime


class SubIssue(Value):
    """An epic's sub-issue. One in another repository has no number here: it may be private."""

    number: int | None
    ended: bool
    completed: bool = False
    stage: Stage | None = None  # None if it is no ticket
    blocked_by: tuple[int, ...] = ()  # open issues of the same repository
    added: Start | None = None  # who added it to a started epic, until it is started too


class Epic(BaseModel):
    parts: tuple[SubIssue, ...] = ()
    cycle: tuple[int, ...] = ()
    start: Start | None = None  # a person's start, until the sub-issues have been given it
    started: bool = False  # so sub-issues that are added now start too


class IntakeState(BaseModel):
    """How a ticket came in under an intake rule."""

    rule: str
    key: str
    due_at: AwareDatetime | None = None  # when it is next considered
    over_cap: bool = False
    duplicate_of: int | None = None
    closed_by_tool: bool = False
    returns_to: int | None = None  # the checkpoint that it was at when its tool closed it


class PullTicket(Value):
    """The details of a pull request that is itself a ticket."""

    head: str
    base: str
    read_only: bool  # its branch is a fork's, or the default one
    diff: str = ""  # of a read-only one, at `Ticket.work`

"""What people are asked: a run's checkpoints, and the separate list of input needed."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from boardbot.tickets.model.calls import Call
from boardbot.tickets.model.plans import Plan
from boardbot.tickets.model.questions import Answers, Question
from boardbot.tickets.model.self_review import SelfReview
from boardbot.tickets.model.values import BaseFailure, IssueText, Mode, Posted, Stage, Value, Work

Kind = Literal["approval", "questions", "confirmation"]


class Purpose(StrEnum):
    REVIEW = "review"  # finished work: approving it is the sign-off
    INTERIM = "interim"  # work so far: approving it lets the run continue
    PLAN = "plan"
    QUESTIONS = "questions"
    ACTION = "action"
    TOOL = "tool"
    MODE = "mode"
    PUSH = "push"
    DISCARD = "discard"
    EDITED_REQUEST = "edited_request"
    PAUSED = "paused"  # the agent put a waiting tag on its own ticket
    STOPPED = "stopped"
    BLOCKED = "blocked"


_CONFIRMATIONS = frozenset(
    {
        Purpose.ACTION,
        Purpose.TOOL,
        Purpose.MODE,
        Purpose.PUSH,
        Purpose.DISCARD,
        Purpose.EDITED_REQUEST,
    }
)


class Cause(StrEnum):
    """Why a ticket is blocked."""

    FAILED = "failed"
    STALLED = "stalled"
    TIMED_OUT = "timed_out"
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"
    CANNOT_START = "cannot_start"  # trying again is pointless until a person changes something
    SERVICE = "service"
    VERIFY = "verify"
    CHECKS = "checks"
    CONFLICT = "conflict"
    SECRET = "secret"
    PUSH_REFUSED = "push_refused"
    MERGE_FAILED = "merge_failed"
    USAGE_LIMIT = "usage_limit"
    RUNS = "runs"
    ROUNDS = "rounds"
    TICKET_SPEND = "ticket_spend"
    DAILY_SPEND = "daily_spend"


class Verdict(StrEnum):
    APPROVED = "approved"
    ANSWERED = "answered"
    DENIED = "denied"
    CHANGES_REQUESTED = "changes_requested"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


class Outcome(Value):
    verdict: Verdict
    by: str = ""
    note: str = ""
    at: AwareDatetime
    on_page: bool = False  # the note and any answers were typed on a web page, so are not Markdown


class Opinion(Value):
    """An approver's latest word on a pull request."""

    approves: bool
    at: AwareDatetime
    commit: str | None = None
    review_id: int | None = None  # if it was given in a review, which can be dismissed


class Reason(StrEnum):
    """Why work that was shown before is shown again."""

    NEW_COMMIT = "new_commit"
    APPROVAL_GONE = "approval_gone"
    BASE_CHANGED = "base_changed"
    CHECKS_FAILED = "checks_failed"
    CHECKS_MISSING = "checks_missing"


class ToolUse(Value):
    """A tool call that an agent asked permission for."""

    kind: str
    title: str
    detail: str = ""


class Ask(BaseModel):
    text: str = ""
    questions: tuple[Question, ...] = ()
    answers: Answers = {}
    posted: Posted | None = None
    outcome: Outcome | None = None


class Checkpoint(Ask):
    purpose: Purpose
    id: int = 0
    label: str = "needs-input"
    title: str = ""  # with `description`, for the pull request: as the agent's call gave them
    description: str = ""
    work: Work | None = None
    cause: Cause | None = None
    plan: Plan | None = None
    mode: Mode | None = None
    tool: ToolUse | None = None
    request: IssueText | None = None  # the edited text that is to be confirmed
    paths: tuple[str, ...] = ()  # the protected paths that a held push changes
    base_failure: BaseFailure | None = None  # another reason to hold a push
    diff: str = ""
    evidence: str | None = None  # the output of a goal's check, which passed
    self_review: SelfReview | None = None
    reason: Reason | None = None
    resolution: str = ""  # the diff of what the agent decided in merging the base
    only_resolution: bool = False  # the rest was signed off before
    approved_by: list[str] = []  # in reviews, which sign off once GitHub's required ones are in
    call: Call | None = None  # None if version 0.1.0 opened it, and then nobody is called
    held: "Checkpoint | None" = None  # raised once `work`, which is not yet on GitHub, is pushed

    @property
    def kind(self) -> Kind:
        if self.purpose is Purpose.QUESTIONS:
            return "questions"
        return "confirmation" if self.purpose in _CONFIRMATIONS else "approval"

    @property
    def mentions(self) -> tuple[str, ...]:
        """Whom its comment mentions when it is first posted."""
        call = self.call
        return (
            call.called.mentioned
            if call and call.called and call.mentions and not self.outcome
            else ()
        )

    @property
    def stage(self) -> Stage:
        return Stage.REVIEW if self.purpose is Purpose.REVIEW else Stage.WAITING


class InputRequest(Ask):
    """An entry of Input needed. An Approval's buttons are the options of its one question."""

    id: str
    kind: Literal["approval", "form"]
    asked_by: str

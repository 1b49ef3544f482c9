"""The board tools: each one's arguments, its description for the model, and its event."""

import json
from abc import abstractmethod
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from boardbot.ids import new_input_id
from boardbot.markdown.sanitize import without_html_layout
from boardbot.tickets import events as e
from boardbot.tickets.input_spec import Buttons, InputSpec, LenientQuestions
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.plans import Graph, Plan
from boardbot.tickets.model.review_threads import ThreadReply
from boardbot.tickets.model.values import IssueText, Mode, Value
from boardbot.tickets.policy import Word

SERVER_NAME = "board"


def _unquoted(value: Any) -> Any:
    """Parse a list or an object that a model sent as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def _graph(value: Any) -> Any:
    """Normalise a graph: models often name an edge's ends `from` and `to`, and number the ids."""
    graph = _unquoted(value) or None
    if not isinstance(graph, dict):
        return graph
    names = {"from": "source", "to": "target"}

    def tidy(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        return {names.get(k, k): str(v) if type(v) is int else v for k, v in part.items()}

    return {k: [tidy(p) for p in v] if isinstance(v, list) else v for k, v in graph.items()}


Unquoted = BeforeValidator(_unquoted)
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=250)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]
OptionalText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=50_000)]


class Arguments(Value):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


class ToolCall(Arguments):
    @abstractmethod
    def event(self, at: datetime, fence: int) -> e.RunEvent: ...


class CheckpointCall(ToolCall):
    @abstractmethod
    def checkpoint(self) -> Checkpoint: ...

    def event(self, at: datetime, fence: int) -> e.RunEvent:
        return e.Raised(at=at, fence=fence, checkpoint=self.checkpoint())


class RequestApproval(CheckpointCall):
    """Show your work to a reviewer. End your turn after calling this."""

    title: Annotated[str, StringConstraints(strip_whitespace=True, max_length=250)] = ""
    """The pull request's title, for the whole change. It may become the commit on the base."""
    description: OptionalText = ""
    """The pull request's description, in Markdown: the whole change as it now stands, and how you
    checked it. Follow the repository's template. Leave it out to keep the last one."""
    summary: OptionalText = ""
    """What this turn changed, starting with one line that can be a commit's subject."""
    finished: bool = True
    """False to have work so far looked at, and then carry on."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.description or self.summary):
            raise ValueError("give a `description` or a `summary`")
        return self

    def checkpoint(self) -> Checkpoint:
        description = without_html_layout(self.description).strip()
        return Checkpoint(
            purpose=Purpose.REVIEW if self.finished else Purpose.INTERIM,
            text=self.summary or description,
            title=self.title,
            description=description,
        )


class AskQuestions(CheckpointCall):
    """Ask what you cannot go on without. End your turn after calling this."""

    questions: Annotated[LenientQuestions, Field(min_length=1), Unquoted]
    """Each takes any text, `one` of its options, or `many`."""
    context: OptionalText = ""
    """Why you ask, in Markdown."""

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(purpose=Purpose.QUESTIONS, text=self.context, questions=self.questions)


class RequestConfirmation(CheckpointCall):
    """Get a go or no-go before a costly or irreversible act. End your turn after calling this."""

    action: Text
    """Exactly what you would do, and what it would cost or destroy."""

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(purpose=Purpose.ACTION, text=self.action)


class SubmitPlan(Plan, CheckpointCall):
    """Submit a plan for sign-off. End your turn after calling this.

    Always give `markdown`. Add `graph` in flow_plan mode, and `html` in spa_plan mode.
    """

    graph: Annotated[Graph | None, BeforeValidator(_graph)] = None

    def checkpoint(self) -> Checkpoint:
        plan = Plan(markdown=self.markdown, graph=self.graph, html=self.html)
        return Checkpoint(purpose=Purpose.PLAN, label="plan-ready", plan=plan)


class RequestMode(CheckpointCall):
    """Ask to switch mode, for instance to plan first. End your turn after calling this."""

    mode: Annotated[Mode | None, Word] = None
    """Leave it out for the team's usual kind of plan."""
    reason: OptionalText = ""

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(purpose=Purpose.MODE, mode=self.mode, text=self.reason)


class RequestInput(InputSpec, ToolCall):
    """Ask people something without stopping: give `buttons` or `questions`, and keep working.

    A later turn hears the answer.
    """

    buttons: Annotated[Buttons, Unquoted] = ()
    questions: Annotated[LenientQuestions, Unquoted] = ()

    def event(self, at: datetime, fence: int) -> e.RunEvent:
        return e.InputWanted(at=at, fence=fence, request=self.to_request(new_input_id(), "agent"))


class TagTicket(ToolCall):
    """Move a subtask now, or your own ticket when your turn ends."""

    tag: Line
    """Such as todo, in-progress, needs-input, blocked, in-review, done, backlog or discarded."""
    subtask: Annotated[str, StringConstraints(max_length=250)] = ""
    """A subtask's id, such as S1, or its issue number. Leave it out for your own ticket."""

    def event(self, at: datetime, fence: int) -> e.RunEvent:
        return e.Tagged(at=at, fence=fence, tag=self.tag, subtask=self.subtask.strip() or None)


class _IssueCall(ToolCall):
    title: Line
    body: OptionalText = ""

    @property
    def request(self) -> IssueText:
        return IssueText(title=" ".join(self.title.split()), body=self.body)


class CreateSubtask(_IssueCall):
    """Put a part of this ticket on the board. You do it yourself, on this branch."""

    def event(self, at: datetime, fence: int) -> e.RunEvent:
        return e.IssueWanted(at=at, fence=fence, request=self.request, as_subtask=True)


class CreateTicket(_IssueCall):
    """File work that lies outside this request. It lands in Backlog, for people to decide on."""

    def event(self, at: datetime, fence: int) -> e.RunEvent:
        return e.IssueWanted(at=at, fence=fence, request=self.request, as_subtask=False)


class ReplyToThread(ToolCall):
    """Answer a review thread. The reply is posted once your work is pushed."""

    thread: int
    """The number in the thread's heading."""
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
    """What you changed, or why you did not, in Markdown."""
    resolved: bool = False
    """True if you did what the thread asks."""

    def event(self, at: datetime, fence: int) -> e.RunEvent:
        reply = ThreadReply(text=self.text, resolves=self.resolved)
        return e.ThreadAnswered(at=at, fence=fence, thread=self.thread, reply=reply)


class ReportProgress(ToolCall):
    """Say in one line what you are doing now. It shows on the ticket."""

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]

    def event(self, at: datetime, fence: int) -> e.RunEvent:
        return e.Progressed(at=at, fence=fence, text=self.text)


class ReadCheckLog(Arguments):
    """Read the log of a CI check on this ticket's last pushed commit, a page at a time."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    """The check's name. A wrong one is answered with the right ones."""
    first_line: Annotated[int, Field(ge=1)] = 1
    last_line: int | None = None
    """Leave it out for as many lines as fit."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last_line is not None and self.last_line < self.first_line:
            raise ValueError("last_line is before first_line")
        return self


class ReadIssue(Arguments):
    """Read an issue or a pull request with writers' comments, or one comment, a page at a time."""

    issue: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
    """Such as 12, owner/name#12 or an address on GitHub. A bare number is beside your ticket."""
    page: Annotated[int, Field(ge=1)] = 1


CALLS: dict[str, type[ToolCall | ReadCheckLog | ReadIssue]] = {
    "request_approval": RequestApproval,
    "ask_questions": AskQuestions,
    "request_confirmation": RequestConfirmation,
    "submit_plan": SubmitPlan,
    "request_mode": RequestMode,
    "request_input": RequestInput,
    "tag_ticket": TagTicket,
    "create_subtask": CreateSubtask,
    "create_ticket": CreateTicket,
    "reply_to_thread": ReplyToThread,
    "report_progress": ReportProgress,
    "read_check_log": ReadCheckLog,
    "read_issue": ReadIssue,
}

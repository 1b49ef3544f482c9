"""Effects: the actions that a decision asks for, described as data.

Labels, the card, the issue's state and the comments that boardbot keeps up to date are not effects:
they follow from the ticket (see `view`).
"""

from typing import ClassVar, Literal, Self

from pydantic import AwareDatetime

from boardbot.tickets.commands import Misreading
from boardbot.tickets.events import Source
from boardbot.tickets.model.questions import Fault
from boardbot.tickets.model.review_threads import ThreadReply
from boardbot.tickets.model.ticket_types import Changes
from boardbot.tickets.model.values import IssueText, Stage, Value
from boardbot.tickets.notices import BadAnswers, Notice, NoticeKind


class Effect(Value):
    kind: ClassVar[str]  # the name that it is stored under, which never changes


class Reply(Effect):
    """A notice in its stored form, and where to post it. Make one with `Reply.of`."""

    kind = "Reply"

    notice: NoticeKind
    to: str = ""
    about: dict[str, str] = {}
    faults: tuple[Fault, ...] = ()
    pull: int | None = None
    thread: int | None = None

    @classmethod
    def of(
        cls,
        notice: Notice,
        *,
        to: str = "",
        source: Source | None = None,
        pull: int | None = None,
        column: str = "",
        command: str = "",
    ) -> Self:
        """Make a reply from a notice. A refusal also gives the column, and any refused command."""
        about = {k: v for k, v in (("column", column), ("command", command)) if v}
        about |= notice.stored_parameters()
        faults = notice.faults if isinstance(notice, BadAnswers) else ()
        reply = cls(notice=notice.kind, to=to, about=about, faults=faults, pull=pull)
        return reply._placed(source)

    @classmethod
    def to_misreading(
        cls, misreading: Misreading, *, to: str, source: Source | None = None
    ) -> Self:
        return cls(notice=misreading.notice, to=to, about=misreading.about)._placed(source)

    def _placed(self, source: Source | None) -> Self:
        place = {"pull": source.pull, "thread": source.thread} if source else {}
        return self.model_copy(update=place)


class Answer(Effect):
    """Post an agent's answer as a comment of its own, outside any checkpoint."""

    kind = "Answer"

    text: str
    to: str = ""  # whoever asked, if it answers a question
    question: str = ""
    pull: int | None = None
    thread: int | None = None


class AnswerThread(Effect):
    """Post an agent's reply in a review thread, and perhaps resolve the thread."""

    kind = "AnswerThread"

    pull: int
    thread: int
    node_id: str
    heard: tuple[int, ...]  # the comments that it had when the agent read it
    reply: ThreadReply


class React(Effect):
    kind = "React"

    source: Source
    accepted: bool


class Recheck(Effect):
    """Compare this part of the ticket with GitHub again, because someone else changed it there."""

    kind = "Recheck"

    what: Literal["labels", "column", "state", "comment"]
    comment_id: int = 0
    digest: str = ""
    at: AwareDatetime | None = None


RECHECK_ALL = (Recheck(what="labels"), Recheck(what="column"), Recheck(what="state"))


class CreateIssue(Effect):
    kind = "CreateIssue"

    key: str
    request: IssueText
    as_subtask: bool
    changes: Changes | None = None


class DeleteBranch(Effect):
    """Delete the branch of a pull request that has merged."""

    kind = "DeleteBranch"

    pull: int


class MoveSubtask(Effect):
    kind = "MoveSubtask"

    number: int
    stage: Stage


class StartRun(Effect):
    kind = "StartRun"


class StartAnswer(Effect):
    kind = "StartAnswer"


class CleanUp(Effect):
    """Remove the ticket's checkout."""

    kind = "CleanUp"


class ToolResult(Effect):
    """The answer to an agent's call."""

    kind = "ToolResult"

    text: str
    is_error: bool = False

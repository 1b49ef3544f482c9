"""What a decision asks the outside world to do, as data.

Labels, the card, the issue's state and boardbot's standing comments are not effects:
they follow from the ticket (see `view`).
"""

from typing import ClassVar, Literal

from pydantic import AwareDatetime

from boardbot.tickets.events import Source
from boardbot.tickets.model.notices import Notice
from boardbot.tickets.model.questions import Fault
from boardbot.tickets.model.ticket_types import Changes
from boardbot.tickets.model.values import IssueText, Stage, Value


class Effect(Value):
    kind: ClassVar[str]  # the name that it is stored under, which never changes


class Reply(Effect):
    kind = "Reply"

    notice: Notice
    to: str = ""
    about: dict[str, str] = {}
    faults: tuple[Fault, ...] = ()
    pull: int | None = None


class Answer(Effect):
    """An agent's words that no checkpoint carries."""

    kind = "Answer"

    text: str


class React(Effect):
    kind = "React"

    source: Source
    accepted: bool


class Recheck(Effect):
    """Someone else changed this on GitHub, so what was last written no longer counts."""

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


class MoveSubtask(Effect):
    kind = "MoveSubtask"

    number: int
    stage: Stage


class StartRun(Effect):
    kind = "StartRun"


class CleanUp(Effect):
    """The checkout is no longer needed."""

    kind = "CleanUp"


class ToolResult(Effect):
    """The answer to an agent's call."""

    kind = "ToolResult"

    text: str
    is_error: bool = False

"""What a decision asks the outside world to do, as data.

Labels, the card, the issue's state and boardbot's standing comments are not effects:
they follow from the ticket (see `view`).
"""

from typing import Literal

from pydantic import AwareDatetime

from boardbot.tickets.base import Request, Stage, Value
from boardbot.tickets.events import Source
from boardbot.tickets.forms import Fault
from boardbot.tickets.kinds import Changes
from boardbot.tickets.notices import Notice


class Effect(Value):
    pass


class Reply(Effect):
    notice: Notice
    to: str = ""
    about: dict[str, str] = {}
    faults: tuple[Fault, ...] = ()
    pull: int | None = None


class Answer(Effect):
    """An agent's words that no checkpoint carries."""

    text: str


class React(Effect):
    source: Source
    accepted: bool


class Recheck(Effect):
    """Someone else changed this on GitHub, so what was last written no longer counts."""

    what: Literal["labels", "column", "state", "comment"]
    comment_id: int = 0
    digest: str = ""
    at: AwareDatetime | None = None


RECHECK_ALL = (Recheck(what="labels"), Recheck(what="column"), Recheck(what="state"))


class CreateIssue(Effect):
    key: str
    request: Request
    as_subtask: bool
    changes: Changes | None = None


class MoveSubtask(Effect):
    number: int
    stage: Stage


class StartRun(Effect):
    pass


class CleanUp(Effect):
    """The checkout is no longer needed."""


class ToolResult(Effect):
    """The answer to an agent's call."""

    text: str
    is_error: bool = False

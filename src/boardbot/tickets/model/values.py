"""Enums and small immutable values that the rest of the core shares."""

from enum import StrEnum
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict


class Value(BaseModel):
    """Data that never changes once made."""

    model_config = ConfigDict(frozen=True)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self


class Stage(StrEnum):
    PARKED = "parked"
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    REVIEW = "review"
    DONE = "done"
    DROPPED = "dropped"

    @property
    def ended(self) -> bool:
        return self in (Stage.DONE, Stage.DROPPED)


class Mode(StrEnum):
    AUTO = "auto"
    PLAN_REQUIRED = "plan_required"
    FLOW_PLAN = "flow_plan"
    SPA_PLAN = "spa_plan"


class TicketType(StrEnum):
    TASK = "task"
    EPIC = "epic"
    COMMAND = "command"
    LOOP = "loop"
    GOAL = "goal"
    CHAT = "chat"


class IssueText(Value):
    """An issue's text at one moment."""

    title: str
    body: str = ""


class FileChange(Value):
    path: str
    added: int | None = None  # None for a binary file
    removed: int | None = None


class Work(Value):
    """What a ticket's branch holds, compared with its base."""

    commit: str
    files: tuple[FileChange, ...] = ()
    base_tree: str = ""  # of the merge base: with `commit`, it fixes what the change is
    # Earlier commits of the branch that differ from this one only by unedited merges of the base.
    updated_from: tuple[str, ...] = ()

    def covers(self, commit: str | None) -> bool:
        """Whether someone who approved `commit` has approved this change."""
        return commit == self.commit or commit in self.updated_from


SlowCommands = Literal["setup", "services", "ports", "verify", "base"]


class BaseFailure(Value):
    """`verify` commands that fail on the work, and also on the untouched base."""

    commands: tuple[str, ...]
    branch: str
    commit: str  # of the base
    output: str = ""  # the end of what the first of them printed on the work
    advice: str = ""  # where the cause seems to lie on the host


class Verified(Value):
    """What became of each `verify` command, and the commit that they ran on."""

    commit: str
    commands: tuple[str, ...]  # those that passed
    skipped: tuple[str, ...] = ()  # the work changes none of their `paths`
    base_failure: BaseFailure | None = None


class Posted(Value):
    comment_id: int
    at: AwareDatetime

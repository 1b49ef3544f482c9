"""A ticket's code: its branch, pull request, checks and merge."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.groups import Group
from boardbot.tickets.model.ticket_types import PullTicket
from boardbot.tickets.model.values import Value, Work


class PendingPush(Value):
    """A turn's work on its way to GitHub, and the checkpoint to raise when it is there."""

    work: Work
    then: Checkpoint


class Pull(Value):
    repository_id: int
    number: int
    url: str
    state: Literal["open", "closed", "merged"] = "open"


CheckState = Literal["pending", "passed", "failed", "cancelled", "action_required"]


class Check(Value):
    name: str
    state: CheckState
    url: str = ""
    description: str = ""  # only of a failure that has no log or annotations to go on


class Checks(Value):
    commit: str
    results: tuple[Check, ...] = ()

    def names(self, state: CheckState) -> list[str]:
        return [check.name for check in self.results if check.state == state]


MergeWait = Literal["checks", "protection", "queue", "github"]


class Merge(BaseModel):
    commit: str
    by: str
    waits_for: MergeWait | None = None
    detail: str = ""
    waiting_since: AwareDatetime | None = None
    look_again_at: AwareDatetime | None = None


class CodeState(Group):
    """The ticket's changes, on their way from the agent's checkout into the base branch."""

    branch: str | None = None
    base: str | None = None  # the branch that `pull` goes into
    pending_push: PendingPush | None = Field(default=None, alias="handover")
    summary: str = ""  # the agent's account of the changes
    work: Work | None = None  # as last pushed or shown
    pull: Pull | None = None
    other_pulls: list[Pull] = []
    pull_ticket: PullTicket | None = Field(default=None, alias="own_pull")
    checks: Checks | None = None
    repaired: list[str] = []  # faults of `work` that were sent back already, each with its commit
    merge: Merge | None = None

"""A ticket's code: its branch, pull request, checks and merge."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.tickets.model.groups import Group
from boardbot.tickets.model.ticket_types import PullTicket
from boardbot.tickets.model.values import Value, Verified, Work


class PendingPush(Value):
    """A turn's work on its way to GitHub, and the checkpoint to raise when it is there."""

    work: Work
    then: Checkpoint


class Pull(Value):
    repository_id: int
    number: int
    url: str
    state: Literal["open", "closed", "merged"] = "open"
    branch_deleted: bool = False  # which is what closed it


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


class AwaitedChecks(Value):
    """The checks that a commit had, and that its update from the base has yet to pass."""

    commit: str  # of the update
    names: tuple[str, ...]
    since: AwareDatetime
    until: AwareDatetime | None  # then those that never started are no longer expected


class Conflict(Value):
    """GitHub cannot merge this commit. There are no paths if git itself can, or was not asked."""

    commit: str
    paths: tuple[str, ...] = ()


class Resolution(Value):
    """The agent is resolving conflicts with the base, and nobody has signed the result off."""

    since: str  # the commit that conflicted
    was_signed_off: bool
    paths: tuple[str, ...] = ()


class TrainPlace(BaseModel):
    """A ticket's place in the merge train of its base branch."""

    since: AwareDatetime
    by: str = ""
    wants_update: bool = False  # whether or not a merge follows
    must_be_current: bool = False  # the base takes only branches that are up to date
    behind: int | None = None  # the pull request that it is waiting for
    started_at: AwareDatetime | None = None  # when its branch was first updated
    kept_until: AwareDatetime | None = None  # after a resolution, even with no merge asked for
    stalled: bool = False  # its merge has waited too long to hold unrelated ones up


MergeWait = Literal["checks", "reviews", "protection", "queue", "github"]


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
    title: str = ""  # the agent's, for the pull request
    summary: str = ""  # the agent's account of the whole change
    is_described: bool = False  # `summary` began as a `description`, not as a plain summary
    summary_is_pushed: bool | None = None  # whether GitHub has the work that these describe
    work: Work | None = None  # as last pushed or shown
    pull: Pull | None = None
    other_pulls: list[Pull] = []
    pull_ticket: PullTicket | None = Field(default=None, alias="own_pull")
    verified: Verified | None = None
    checks: Checks | None = None
    repaired: list[str] = []  # faults of `work` that were sent back already, each with its commit
    sent_back: tuple[Check, ...] = ()  # the failures that the agent was last asked to repair
    excused: tuple[str, ...] = ()  # failing checks that are for a person, until they pass
    awaited_checks: AwaitedChecks | None = None
    conflict: Conflict | None = None
    resolution: Resolution | None = None
    train: TrainPlace | None = None
    merge: Merge | None = None

"""Sub-issues and dependencies. Each change is announced from both of its ends."""

from boardbot.standin import render
from boardbot.standin.actions.issues import record
from boardbot.standin.errors import Json, Refusal, invalid, not_found
from boardbot.standin.hooks import announce
from boardbot.standin.model import Account, Issue, Pull
from boardbot.standin.world import World

_MAX_SUB_ISSUES = 100
_MAX_LEVELS = 8


def check_room(parent: Issue, child: Issue | None = None) -> None:
    ancestors = [parent]
    while above := ancestors[-1].parent:
        ancestors.append(above)
    if isinstance(parent, Pull) or isinstance(child, Pull):
        raise _refused("Sub issue may only be an issue")
    if child in ancestors:
        raise _refused("Sub issue may not create a circular relationship")
    if len(parent.sub_issues) >= _MAX_SUB_ISSUES:
        raise _refused(f"Parent cannot have more than {_MAX_SUB_ISSUES} sub-issues")
    if len(ancestors) + (_height(child) if child else 1) > _MAX_LEVELS:
        raise _refused(f"Sub-issues cannot be nested more than {_MAX_LEVELS} levels deep")


def add_sub_issue(
    world: World, actor: Account, parent: Issue, child: Issue, replace_parent: bool = False
) -> None:
    check_room(parent, child)
    if child.parent is parent:
        raise _refused("Issue may not contain duplicate sub-issues")
    if child.parent:
        if not replace_parent:
            raise _refused("Sub issue may only have one parent")
        remove_sub_issue(world, actor, child.parent, child)
    child.parent = parent
    parent.sub_issues.append(child)
    _tell_family(world, actor, "added", parent, child)


def remove_sub_issue(world: World, actor: Account, parent: Issue, child: Issue) -> None:
    if child.parent is not parent:
        raise not_found()
    child.parent = None
    parent.sub_issues.remove(child)
    _tell_family(world, actor, "removed", parent, child)


def add_blocker(world: World, actor: Account, issue: Issue, blocker: Issue) -> None:
    # Only the shortest cycles are refused, so a longer one can be built.
    if blocker is issue or blocker in issue.blocked_by or blocker in issue.blocking:
        raise invalid("Issue", "issue_id", "custom", "This dependency cannot be added")
    issue.blocked_by.append(blocker)
    blocker.blocking.append(issue)
    _tell_dependency(world, actor, "added", issue, blocker)


def remove_blocker(world: World, actor: Account, issue: Issue, blocker: Issue) -> None:
    if blocker not in issue.blocked_by:
        raise not_found()
    issue.blocked_by.remove(blocker)
    blocker.blocking.remove(issue)
    _tell_dependency(world, actor, "removed", issue, blocker)


def _refused(message: str) -> Refusal:
    return invalid("Issue", "sub_issue_id", "custom", message)


def _height(issue: Issue) -> int:
    return 1 + max(map(_height, issue.sub_issues), default=0)


def _tell_family(world: World, actor: Account, change: str, parent: Issue, child: Issue) -> None:
    ends = {"parent_issue": parent, "sub_issue": child}
    _tell(world, actor, f"sub_issues.sub_issue_{change}", ends, "parent_issue", "sub_issue")
    _tell(world, actor, f"sub_issues.parent_issue_{change}", ends, "sub_issue", "parent_issue")


def _tell_dependency(
    world: World, actor: Account, change: str, issue: Issue, blocker: Issue
) -> None:
    blocked, blocking = "blocked_issue", "blocking_issue"
    ends = {blocked: issue, blocking: blocker}
    _tell(world, actor, f"issue_dependencies.blocked_by_{change}", ends, blocked, blocking)
    _tell(world, actor, f"issue_dependencies.blocking_{change}", ends, blocking, blocked)


def _tell(
    world: World, actor: Account, name: str, ends: dict[str, Issue], near: str, far: str
) -> None:
    record(world, actor, ends[near], name.partition(".")[2])
    parts: Json = {f"{far}_repo": render.repo(world, ends[far].repo)}
    for role, issue in ends.items():
        parts |= {role: render.issue(world, issue), f"{role}_id": issue.id}
    announce(world, name, actor, ends[near].repo, **parts)

"""The words for work on its way to a merge: what it waits for, and what stands in its way."""

from collections.abc import Sequence

from boardbot.markdown import escape
from boardbot.messages import phrases
from boardbot.messages.links import Site
from boardbot.tickets import rollup, view
from boardbot.tickets.model.code import Check, Merge
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import commands

NOT_OUR_BRANCH = (
    "The branch must be brought up to date with its base, and boardbot does not push to a fork or "
    "to the default branch. Ask its author to update it."
)
_MERGE_WAITS = {
    "checks": "its checks to pass",
    "reviews": "the reviews that GitHub requires",
    "protection": "what the branch’s protection requires",
    "queue": "its turn in the merge queue",
    "github": "GitHub to allow it",
}
_CHECK_ENDINGS = {
    "failed": "failed",
    "cancelled": "was cancelled",
    "action_required": "needs someone to act on it",
}
_MAX_NAMED = 5


def progress(ticket: Ticket, policy: Policy, site: Site) -> str:
    """What an open pull request is waiting for, if anything but an answer to its checkpoint."""
    place, merge = ticket.code.train, ticket.code.merge
    if place and place.behind:
        ahead = site.work_repository if site.work_repository != site.repository else ""
        what = "merge" if merge else "update"
        return f"The {what} waits for its turn, behind {escape.escaped(ahead)}#{place.behind}."
    if merge:
        return _merging(merge, site)
    if ticket.wants_update:
        return "The branch is being brought up to date with its base."
    if ticket.conflict:
        return _conflict(ticket, ticket.conflict.paths, policy)
    merges = f"{phrases.command(commands.MERGE, policy)} merges it."
    if ticket.checkpoint and ticket.checkpoint.only_resolution:
        return f"The conflict ended the sign-off, and any merge that was asked for: {merges}"
    if not ticket.review.sign_off or not ticket.open_pull:
        return ""
    if ticket.awaited_checks:
        return f"The branch was brought up to date, and its checks have yet to pass. {merges}"
    return f"The pull request is still open: {merges}"


def _merging(merge: Merge, site: Site) -> str:
    commit = phrases.commit(merge.commit, site)
    if merge.waits_for is None:
        return f"Merging {commit}."
    detail = f": {escape.plain(merge.detail).rstrip('.')}" if merge.detail.strip() else ""
    return f"The merge of {commit} waits for {_MERGE_WAITS[merge.waits_for]}{detail}."


def _conflict(ticket: Ticket, paths: Sequence[str], policy: Policy) -> str:
    where = phrases.in_files(paths)
    said = f"The branch conflicts with {escape.code(ticket.code.base or 'its base')}{where}."
    if not view.is_finished(ticket) or not view.may_repair(ticket):
        return said
    update, merge = (phrases.command(each, policy) for each in (commands.UPDATE, commands.MERGE))
    at = merge if ticket.review.sign_off else "a sign-off"
    return f"{said} That is resolved at {at}, or now with {update}."


def unrepaired_checks(ticket: Ticket, policy: Policy) -> str:
    """Asks a person about the failing checks that the agent will not be sent again."""
    failed = rollup.rollup(ticket, policy).names("failed")
    names = [escape.code(name, 60) for name in failed if name in ticket.code.excused]
    if not names:
        return ""
    return (
        f"**The agent did not repair {_named(names)}**, and is not asked again. Nothing merges "
        "while a check fails: run it again, request changes, or name it under `checks.ignore` in "
        "`.github/boardbot.yml`."
    )


# These become the text of a blocked checkpoint, which escapes it.


def checks_in_the_way(checks: Sequence[Check]) -> str:
    said = [f"“{escape.clip(check.name, 60)}” {_CHECK_ENDINGS[check.state]}" for check in checks]
    return (
        f"The check {_named(said)}. Have it pass on GitHub, or name it under `checks.ignore` in "
        "`.github/boardbot.yml`."
    )


def no_method(method: str, base: str) -> str:
    if method == "auto":
        return f"The rules of {base} allow none of the merge methods that the repository does."
    return f"The rules of {base} do not allow `merge.method: {method}`. Set it to `auto`."


def method_refused(message: str) -> str:
    return f"{message} No other merge method is open: see `merge.method` and the branch’s rules."


def cannot_rebase(base: str, refusal: str = "") -> str:
    why = refusal or "boardbot rewrites only branches on which every commit is its own."
    return (
        f"GitHub cannot rebase this branch, and no other merge method is open. Rebase it on {base} "
        f"and push it, or allow squash merges. {why}"
    )


def _named(items: Sequence[str]) -> str:
    return phrases.some(items, _MAX_NAMED)

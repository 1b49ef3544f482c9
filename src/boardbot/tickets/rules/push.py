"""Finished commits on their way to GitHub: pushed at once, or held for a Confirmation."""

from boardbot.tickets import paths
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose, Verdict
from boardbot.tickets.model.code import PendingPush
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import BaseFailure, Stage, Work
from boardbot.tickets.rules import stages


def push(draft: Draft, then: Checkpoint, work: Work, unpushed: tuple[str, ...], diff: str) -> None:
    policy = draft.policy
    protected = tuple(path for path in unpushed if paths.matches(path, policy.protected_paths))
    failure = _unaccepted_failure(draft.ticket, work) if unpushed else None
    if protected or failure or (unpushed and policy.push == "after_approval"):
        confirmation = Checkpoint(
            purpose=Purpose.PUSH,
            text=then.text,
            work=work,
            paths=protected,
            base_failure=failure,
            diff=diff,
            held=then,
        )
        stages.ask(draft, confirmation)
    else:
        stages.enter(draft, Stage.RUNNING)
        draft.ticket.code.pending_push = PendingPush(work=work, then=then)


def _unaccepted_failure(ticket: Ticket, work: Work) -> BaseFailure | None:
    """The `verify` commands that fail on this work, unless a person has let them through before."""
    verified = ticket.code.verified
    if not (verified and verified.commit == work.commit and verified.base_failure):
        return None
    accepted = {
        command
        for held in ticket.review.checkpoints
        if held.base_failure and held.outcome and held.outcome.verdict is Verdict.APPROVED
        for command in held.base_failure.commands
    }
    return None if accepted.issuperset(verified.base_failure.commands) else verified.base_failure

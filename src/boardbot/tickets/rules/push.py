"""Finished commits on their way to GitHub: pushed at once, or held for a Confirmation."""

from boardbot.tickets import paths
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.checkpoints import Checkpoint, Purpose
from boardbot.tickets.model.code import PendingPush
from boardbot.tickets.model.values import Stage, Work
from boardbot.tickets.rules import stages


def push(draft: Draft, then: Checkpoint, work: Work, unpushed: tuple[str, ...], diff: str) -> None:
    policy = draft.policy
    protected = tuple(path for path in unpushed if paths.matches(path, policy.protected_paths))
    if protected or (unpushed and policy.push == "after_approval"):
        confirmation = Checkpoint(
            purpose=Purpose.PUSH, text=then.text, work=work, paths=protected, diff=diff, held=then
        )
        stages.ask(draft, confirmation)
    else:
        stages.enter(draft, Stage.RUNNING)
        draft.ticket.code.pending_push = PendingPush(work=work, then=then)

"""Values derived from a ticket: how it should look on GitHub, and when it needs attention."""

import re
import unicodedata
from datetime import datetime
from typing import Literal

from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.ticket_types import Step
from boardbot.tickets.model.values import Mode, Stage, TicketType
from boardbot.tickets.policy import Policy
from boardbot.tickets.tags import STAGE_LABELS

IssueState = Literal["open", "completed", "not_planned"]


def stage_label(ticket: Ticket) -> str:
    if ticket.review.rejection:
        return "rejected"
    if ticket.stage is Stage.WAITING and ticket.checkpoint:
        return ticket.checkpoint.label
    return ticket.moves.hand_label or STAGE_LABELS[ticket.stage]


def labels(ticket: Ticket, policy: Policy) -> list[str]:
    is_signed_off = ticket.review.sign_off and ticket.stage is Stage.DONE
    names = [stage_label(ticket), *(["reviewed"] if is_signed_off else [])]
    return [policy.label_prefix + name for name in names]


def column(ticket: Ticket, policy: Policy) -> str:
    return policy.board.columns[ticket.stage]


def issue_state(ticket: Ticket) -> IssueState | None:
    """The state that the issue should have on GitHub, or None to leave it as it is."""
    if ticket.code.pull_ticket:
        return None  # only a merge or `/reject` closes someone's pull request
    if ticket.github.closed_by_tool and not ticket.stage.ended:
        return None
    if ticket.stage is Stage.DONE:
        return "completed"
    return "not_planned" if ticket.stage is Stage.DROPPED else "open"


def is_shown(ticket: Ticket) -> bool:
    """Whether boardbot keeps its labels, its card and its status comment."""
    return ticket.display.on_board or ticket.review.rejection is not None


def is_read_only(ticket: Ticket) -> bool:
    return ticket.type is TicketType.CHAT or bool(
        ticket.code.pull_ticket and ticket.code.pull_ticket.read_only
    )


def can_plan(ticket: Ticket) -> bool:
    return ticket.type in (TicketType.TASK, TicketType.COMMAND) and not is_read_only(ticket)


def mode(ticket: Ticket, policy: Policy) -> Mode:
    return (ticket.fields.mode or policy.first_mode) if can_plan(ticket) else Mode.AUTO


def may_repair(ticket: Ticket) -> bool:
    """Whether a fault in the branch may go to an agent that nobody has asked for."""
    pull = ticket.code.pull_ticket
    is_handed_over = pull is None or (not pull.read_only and ticket.agent.fences > 0)
    return is_handed_over and ticket.request is not None


def had_agent(ticket: Ticket) -> bool:
    """Whether an agent has worked on it, or on the loop's changes that it carries."""
    return ticket.agent.fences > 0 or ticket.family.from_loop is not None


def is_finished(ticket: Ticket) -> bool:
    """Whether finished work stands in an open pull request, under review or signed off."""
    return ticket.open_pull is not None and ticket.stage in (Stage.REVIEW, Stage.DONE)


def could_not_merge(ticket: Ticket) -> bool:
    """Whether finished work stands in an open pull request, blocked by a merge that failed."""
    checkpoint = ticket.checkpoint
    return bool(ticket.open_pull and checkpoint and checkpoint.cause is Cause.MERGE_FAILED)


def is_unmerged(ticket: Ticket) -> bool:
    """Whether finished work stands in an open pull request, blocked or not."""
    return is_finished(ticket) or could_not_merge(ticket)


def branch_name(ticket: Ticket) -> str:
    title = unicodedata.normalize("NFKD", (ticket.request or ticket.text).title)
    words = re.findall(r"[a-z0-9]+", title.encode("ascii", "ignore").decode().lower())
    return f"boardbot/{ticket.issue.number}-{'-'.join(words)[:40].strip('-') or 'ticket'}"


def step(ticket: Ticket) -> Step | None:
    """A command ticket's command, or the step that a loop's tick has reached."""
    index, steps = ticket.loop.step if ticket.loop else 0, ticket.definition.steps
    return steps[index] if index is not None and index < len(steps) else None


def next_tick(ticket: Ticket) -> datetime | None:
    """When a loop next ticks. None unless it waits for nothing but its schedule."""
    loop = ticket.loop
    return loop.next_at if loop and loop.step is None and ticket.stage is Stage.RUNNING else None


def round_cap(ticket: Ticket, policy: Policy) -> int:
    extra = ticket.goal.extra_rounds if ticket.goal else 0
    return (ticket.definition.rounds or policy.limits.rounds) + extra


def wants_slot(ticket: Ticket, policy: Policy) -> bool:
    """Whether the runner should claim this ticket."""
    if (
        ticket.github.gone
        or ticket.queue.hold
        or ticket.family.parent
        or ticket.agent_running
        or not ticket.request
    ):
        return False
    if ticket.epic or next_tick(ticket):
        return False
    if ticket.stage is Stage.QUEUED:
        claims = policy.claims_from_queue or ticket.queue.released
        return claims and not ticket.github.assignees and not ticket.github.blocked_by
    return ticket.stage is Stage.RUNNING


def awaits_self_review(ticket: Ticket) -> bool:
    """Whether the ticket's present or next run is a self-review."""
    return ticket.review.held_sign_off is not None and not ticket.review.reworks_findings


def next_agent(ticket: Ticket, policy: Policy) -> str | None:
    """The name of the agent for the ticket's present or next run."""
    reviewer = policy.self_reviewer[0] if awaits_self_review(ticket) else None
    return reviewer or ticket.fields.agent or policy.agent


def is_live(ticket: Ticket, fence: int) -> bool:
    """Whether this is the fencing number of the ticket's run, or of the question being answered."""
    turns = (ticket.agent.run, ticket.inquiries.answering)
    return not ticket.github.gone and any(turn and turn.fence == fence for turn in turns)


def only_reads(ticket: Ticket, fence: int) -> bool:
    """Whether a live turn is a question's or a self-review's, which may change nothing."""
    return fence < 0 or bool(ticket.agent.run and ticket.agent.run.reviews)


def wake_at(ticket: Ticket) -> datetime | None:
    """When the ticket next needs a `Tick`."""
    call = ticket.checkpoint.call if ticket.checkpoint else None
    times = (
        call.remind_at if call else None,
        ticket.queue.hold.until if ticket.queue.hold else None,
        ticket.code.merge.look_again_at if ticket.code.merge else None,
        ticket.moves.put_backs_resume_at,
        ticket.moves.reopen_at,
        next_tick(ticket),
        ticket.code.train.kept_until if ticket.code.train else None,
        ticket.awaited_checks.until if ticket.awaited_checks else None,
    )
    return None if ticket.github.gone else min((time for time in times if time), default=None)

"""What follows from a ticket: how it should look on GitHub, and when it needs attention."""

from datetime import datetime
from typing import Literal

from boardbot.tickets.base import Mode, Stage
from boardbot.tickets.model import Ticket
from boardbot.tickets.policy import Policy
from boardbot.tickets.tags import STAGE_LABELS

IssueState = Literal["open", "completed", "not_planned"]


def stage_label(ticket: Ticket) -> str:
    if ticket.rejection:
        return "rejected"
    if ticket.stage is Stage.WAITING and ticket.checkpoint:
        return ticket.checkpoint.label
    return ticket.hand_label or STAGE_LABELS[ticket.stage]


def labels(ticket: Ticket, policy: Policy) -> list[str]:
    names = [stage_label(ticket), *(["reviewed"] if ticket.sign_off else [])]
    return [policy.label_prefix + name for name in names]


def column(ticket: Ticket, policy: Policy) -> str:
    return policy.board.columns[ticket.stage]


def issue_state(ticket: Ticket) -> IssueState:
    if ticket.stage is Stage.DONE:
        return "completed"
    return "not_planned" if ticket.stage is Stage.DROPPED else "open"


def mode(ticket: Ticket, policy: Policy) -> Mode:
    return ticket.fields.mode or policy.first_mode


def wants_slot(ticket: Ticket, policy: Policy) -> bool:
    """Whether the runner should claim this ticket."""
    if ticket.gone or ticket.hold or ticket.parent or ticket.agent_running or not ticket.request:
        return False
    if ticket.stage is Stage.QUEUED:
        return policy.claims_from_queue and not ticket.assignees and not ticket.blocked_by
    return ticket.stage is Stage.RUNNING


def wake_at(ticket: Ticket) -> datetime | None:
    """When the ticket next needs a `Tick`."""
    times = (
        ticket.hold.until if ticket.hold else None,
        ticket.merge.look_again_at if ticket.merge else None,
        ticket.put_backs_resume_at,
    )
    return None if ticket.gone else min((time for time in times if time), default=None)

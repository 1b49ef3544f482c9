"""What one ticket adds to the statistics: how it ended, what that took, and what blocked it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import pairwise

from boardbot.tickets import time_estimate, view
from boardbot.tickets.model.agent import NoteKind, Spend
from boardbot.tickets.model.checkpoints import Cause, Checkpoint, Verdict
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timeline import TimelineKind as Kind
from boardbot.tickets.model.timing import Phase
from boardbot.tickets.model.values import Stage, TicketType

NO_AGENT, UNKNOWN, DEFAULT_MODEL = "(no agent)", "(unknown)", "(default)"
REPAIRS = (Cause.VERIFY, Cause.CHECKS, Cause.CONFLICT)
_NO_WORK_OF_THEIR_OWN = (TicketType.EPIC, TicketType.LOOP, TicketType.CHAT)
_ENDS = (Kind.MERGED, Kind.REJECTED, Kind.DROPPED, Kind.SIGNED_OFF, Kind.FINISHED, Kind.ADOPTED)


class Ending(StrEnum):
    MERGED = "merged"
    REJECTED = "rejected"
    DROPPED = "dropped"
    AWAITING_MERGE = "awaiting_merge"  # Done, with its pull request still open
    FINISHED = "finished"  # Done, with no pull request


@dataclass(frozen=True)
class Result:
    ending: Ending
    at: datetime
    had_agent: bool
    spend: Spend
    merges: int
    rework: int
    repairs: Counter[Cause]
    seconds: Mapping[Phase, float] | None  # to the merge, if that is known
    is_estimated: bool  # `seconds` comes from the timeline


@dataclass(frozen=True)
class Block:
    number: int  # of its checkpoint
    cause: Cause
    at: datetime


def result_of(ticket: Ticket) -> Result | None:
    """None for a ticket that has not ended or does not count. It must have its whole history."""
    ending = _ending(ticket)
    if ending is None or ticket.family.parent or ticket.type in _NO_WORK_OF_THEIR_OWN:
        return None
    timeline, had_agent = ticket.timeline, view.had_agent(ticket)
    merges = sum(entry.what is Kind.MERGED for entry in timeline)
    seconds = None
    if merges and had_agent:
        seconds = ticket.timing.to_merge if ticket.timing else time_estimate.time_to_merge(ticket)
    at = merged_at(ticket) or ended_at(ticket)
    assert at
    return Result(
        ending=ending,
        at=at,
        had_agent=had_agent,
        spend=ticket.budget.total_spend,
        merges=max(merges, ending is Ending.MERGED),
        rework=_rounds_of_rework(ticket),
        repairs=Counter(Cause(entry.detail) for entry in timeline if entry.what is Kind.SENT_BACK),
        seconds=seconds,
        is_estimated=seconds is not None and ticket.timing is None,
    )


def blocks_of(ticket: Ticket) -> list[Block]:
    """Each time that the ticket was blocked. It must have its whole history."""
    raised_last = _latest(ticket, Kind.ASKED) or ticket.issue.created_at
    checkpoints = ticket.review.checkpoints
    repeats = {each.id for last, each in pairwise(checkpoints) if _is_shown_again(last, each)}
    return [
        Block(
            each.id, each.cause, known.at if (known := each.posted or each.outcome) else raised_last
        )
        for each in checkpoints
        if each.cause and each.id not in repeats
    ]


def _is_shown_again(last: Checkpoint, following: Checkpoint) -> bool:
    """Whether a ticket was discarded at a checkpoint, and returned to it with the same call."""
    was_withdrawn = last.outcome and last.outcome.verdict is Verdict.WITHDRAWN
    same_call = last.call and following.call and last.call.since == following.call.since
    return bool(was_withdrawn and same_call and last.cause is following.cause)


def agent_and_model(ticket: Ticket) -> tuple[str, str]:
    """Those of the ticket's last run, as far as they were recorded or the ticket names them."""
    if not view.had_agent(ticket):
        return NO_AGENT, NO_AGENT
    if last := ticket.agent.last_worker:
        return last.agent or UNKNOWN, last.model or DEFAULT_MODEL
    session, fields = ticket.agent.session, ticket.fields
    return (session.agent if session else fields.agent) or UNKNOWN, fields.model or UNKNOWN


def merged_at(ticket: Ticket) -> datetime | None:
    """When the ticket last merged a pull request."""
    return _latest(ticket, Kind.MERGED) or (_last_end(ticket) if ticket.merged else None)


def ended_at(ticket: Ticket) -> datetime | None:
    """When a Done or discarded ticket was last merged, signed off, finished or discarded."""
    return _last_end(ticket) if ticket.stage.ended else None


def _last_end(ticket: Ticket) -> datetime:
    # A subtask, or an issue that was opened as discarded, has only its change of stage.
    return _latest(ticket, *_ENDS) or ticket.queue.ready_at or ticket.issue.created_at


def _latest(ticket: Ticket, *kinds: Kind) -> datetime | None:
    return next((entry.at for entry in reversed(ticket.timeline) if entry.what in kinds), None)


def _ending(ticket: Ticket) -> Ending | None:
    if merged_at(ticket):
        return Ending.MERGED  # its code has landed, whatever came after
    if ticket.review.rejection:
        return Ending.REJECTED
    if not ticket.stage.ended:
        return None
    if ticket.stage is Stage.DONE and ticket.code.pull is None:
        return Ending.FINISHED
    is_signed_off = ticket.stage is Stage.DONE and ticket.open_pull
    return Ending.AWAITING_MERGE if is_signed_off else Ending.DROPPED


def _rounds_of_rework(ticket: Ticket) -> int:
    """Requests for changes that no turn of the agent lies between are one round."""
    rounds, is_open = 0, False
    for note in ticket.agent.notes:
        if note.kind is NoteKind.FEEDBACK:
            rounds, is_open = rounds + (not is_open), True
        elif note.kind is NoteKind.AGENT:
            is_open = False
    # A turn in which the agent said nothing leaves no note.
    sent_back = sum(
        entry.what is Kind.DECIDED and entry.detail == Verdict.CHANGES_REQUESTED
        for entry in ticket.timeline
    )
    return max(rounds, sent_back)

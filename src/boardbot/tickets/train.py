"""The merge train: which of the tickets landing on one base branch waits for which.

Tickets go in turn, so that no merge undoes the update or the resolution that another has just had.
"""

from collections.abc import Iterable
from datetime import datetime

from boardbot.tickets.model.code import TrainPlace
from boardbot.tickets.model.ticket import Ticket


def waits_for(ticket: Ticket, landing: Iterable[Ticket]) -> int | None:
    """The nearest pull request that holds this ticket up, among those landing in its repository."""
    others = [t for t in landing if t.id != ticket.id and t.code.base == ticket.code.base]
    ahead: list[tuple[Ticket, bool]] = []  # each with whether it is on its way, needing nobody
    for each in sorted([*others, ticket], key=_order):
        holders = [(first, moves) for first, moves in ahead if _holds_up(first, moves, each)]
        if each is ticket:
            pull = holders[-1][0].code.pull if holders else None
            return pull.number if pull else None
        is_held_by_a_person = not all(moves for _, moves in holders)
        if not is_held_by_a_person or _place(each).started_at:
            ahead.append((each, _needs_nobody(each) and not is_held_by_a_person))
    return None


def standing(ticket: Ticket | None) -> object:
    """What the tickets behind this one depend on. When it changes, they are looked at again."""
    if ticket is None or ticket.code.train is None:
        return None
    place, code = ticket.code.train, ticket.code
    states = (_needs_nobody(ticket), _is_left_open(ticket), _is_queued(ticket))
    return code.base, code.work, place.started_at, place.must_be_current, states


def _holds_up(first: Ticket, is_moving: bool, second: Ticket) -> bool:
    needs_update = second.wants_update or second.conflict or _place(second).must_be_current
    if (_is_left_open(first) and second.code.merge) or (_is_queued(first) and not needs_update):
        return False
    if not _paths(first).isdisjoint(_paths(second)):
        return True
    is_strict = _place(first).must_be_current or _place(second).must_be_current
    return is_moving and is_strict and second.code.merge is not None


def _needs_nobody(ticket: Ticket) -> bool:
    if merge := ticket.code.merge:
        return merge.waits_for != "reviews" and not _place(ticket).stalled
    return ticket.wants_update


def _is_left_open(ticket: Ticket) -> bool:
    """Whether it was signed off with no merge asked for."""
    return bool(ticket.review.sign_off) and not ticket.code.merge and not ticket.wants_update


def _is_queued(ticket: Ticket) -> bool:
    return ticket.code.merge is not None and ticket.code.merge.waits_for == "queue"


def _paths(ticket: Ticket) -> set[str]:
    return {file.path for file in ticket.code.work.files} if ticket.code.work else set()


def _order(ticket: Ticket) -> tuple[bool, datetime, str]:
    place = _place(ticket)
    return place.started_at is None, place.started_at or place.since, ticket.id


def _place(ticket: Ticket) -> TrainPlace:
    # A merge that was stored before there were trains has no place, and goes first.
    return ticket.code.train or TrainPlace(since=ticket.issue.created_at)

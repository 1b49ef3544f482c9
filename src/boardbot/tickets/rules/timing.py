"""Adds the time between a ticket's events to the phase that it was in."""

from datetime import timedelta

from boardbot.tickets import rollup, view
from boardbot.tickets.draft import Draft
from boardbot.tickets.landing_wait import LandingWait, landing_wait
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.timing import Phase, Timing
from boardbot.tickets.model.values import Stage
from boardbot.tickets.policy import Policy

# Checks that are first seen this soon after a push are taken to have run since the push.
_UNSEEN_CHECKS = timedelta(hours=1)
_LANDING: dict[LandingWait | None, Phase] = {
    "checks": Phase.CI,
    "turn": Phase.QUEUE,
    "update": Phase.QUEUE,
    "queue": Phase.QUEUE,
    "github": Phase.QUEUE,
}


def advance(draft: Draft, before: Ticket | None) -> None:
    """Follow any change of phase. A ticket that was opened with no timing never gets one."""
    ticket = draft.ticket
    timing = ticket.timing if before else Timing(since=draft.at)
    if timing is None:
        return
    at = max(draft.at, timing.since)  # events can arrive out of order
    past, phase = timing.phase, _phase(ticket, draft.policy)
    is_unseen = past is Phase.PEOPLE and at - timing.since <= _UNSEEN_CHECKS
    if before and is_unseen and _checks_appeared(before, ticket, draft.policy):
        past = Phase.CI
    if past is not timing.phase or phase is not timing.phase:
        seconds = dict(timing.seconds)
        if past:
            seconds[past] = seconds.get(past, 0) + (at - timing.since).total_seconds()
        timing = Timing(since=at, phase=phase, seconds=seconds, to_merge=timing.to_merge)
    if before and ticket.merged and not before.merged:
        timing = timing.model_copy(update={"to_merge": timing.seconds})
    ticket.timing = timing


def _phase(ticket: Ticket, policy: Policy) -> Phase | None:
    if ticket.agent_running:
        return Phase.AGENT
    if ticket.stage is Stage.DROPPED or (ticket.stage is Stage.DONE and not ticket.open_pull):
        return None
    if ticket.stage is Stage.RUNNING or ticket.queue.hold or view.wants_slot(ticket, policy):
        return Phase.QUEUE
    if not view.had_agent(ticket):
        return None
    if view.is_finished(ticket) and rollup.unfinished(ticket, policy):
        return Phase.CI
    return _LANDING.get(landing_wait(ticket), Phase.PEOPLE)


def _checks_appeared(before: Ticket, ticket: Ticket, policy: Policy) -> bool:
    was_unchecked = view.is_finished(before) and not rollup.rollup(before, policy).results
    return was_unchecked and bool(rollup.rollup(ticket, policy).results)

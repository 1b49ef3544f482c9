"""Tickets under an intake rule. One stays off the board while it settles: a blip costs no write."""

from datetime import timedelta

from boardbot.tickets import events as e
from boardbot.tickets import intake_rules
from boardbot.tickets.draft import Draft
from boardbot.tickets.model.notices import TimelineKind
from boardbot.tickets.model.ticket import Fields
from boardbot.tickets.model.ticket_types import IntakeState
from boardbot.tickets.model.values import Stage, TicketType
from boardbot.tickets.policy import IntakeRule
from boardbot.tickets.rules import stages


def arrive(draft: Draft, rule: IntakeRule, key: str | None = None) -> None:
    """The rule alone sets the fields, since tooling copies outsiders' text into its issues."""
    ticket = draft.ticket
    ticket.fields, ticket.github.unread_labels = Fields(**rule.fields.model_dump()), []
    ticket.intake = IntakeState(
        rule=rule.name, key=key or intake_rules.duplicate_key(rule, ticket.text)
    )
    draft.log(TimelineKind.ARRIVED, rule.name)
    _settle(draft, ticket.intake, rule)


def labeled_late(draft: Draft, event: e.Labeled) -> None:
    """Some tools label an issue only after opening it."""
    ticket = draft.ticket
    is_untouched = ticket.stage is Stage.PARKED and not (ticket.intake or ticket.moves.decided_at)
    if is_untouched and draft.by == ticket.issue.author:
        rule = intake_rules.rule_for([event.label], event.by, draft.policy)
        if rule and rule.author and rule.label:
            arrive(draft, rule)


def fires_again(draft: Draft, event: e.Reopened) -> bool:
    """Whether this is a tool reopening what it closed. That settles and counts like a new issue."""
    ticket, arrival = draft.ticket, draft.ticket.intake
    if not (arrival and arrival.closed_by_tool and intake_rules.is_tooling(event.by, draft.policy)):
        return False
    if (rule := intake_rules.rule_named(arrival.rule, draft.policy)) is None:
        return False
    returns_to = ticket.moves.dropped_at or arrival.returns_to
    draft.log(TimelineKind.REOPENED)
    request = ticket.request
    stages.park(draft)
    arrival.returns_to, ticket.request = returns_to, request if returns_to else None
    _settle(draft, arrival, rule)
    return True


def admitted(draft: Draft, event: e.Admitted) -> None:
    ticket, arrival = draft.ticket, draft.ticket.intake
    if arrival is None or arrival.due_at is None:
        return
    rule = intake_rules.rule_named(arrival.rule, draft.policy)
    ticket.display.on_board, arrival.due_at, arrival.duplicate_of = True, None, event.duplicate_of
    arrival.over_cap = False
    if (
        rule is None
        or event.duplicate_of
        or (rule.stage is Stage.PARKED and not arrival.returns_to)
    ):
        return
    if ticket.type is not TicketType.TASK and not arrival.returns_to:
        return  # a person set that, and only a person vouches for what a type reads from the text
    if event.full_until:
        arrival.due_at, arrival.over_cap = event.full_until, True
    elif arrival.returns_to:
        stages.ask(draft, ticket.checkpoint_numbered(arrival.returns_to))
    else:
        ticket.request = ticket.text
        stages.enter(draft, rule.stage)
        draft.log(TimelineKind.MOVED, draft.column)


def _settle(draft: Draft, arrival: IntakeState, rule: IntakeRule) -> None:
    wait = rule.settle_minutes if rule.source == "issue" else 0  # a failure has settled already
    arrival.due_at, arrival.duplicate_of = draft.at + timedelta(minutes=wait), None
    draft.ticket.display.on_board = False

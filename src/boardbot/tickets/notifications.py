"""What a decision is worth a notification for: someone must act, work merged, or a cap is hit."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import AwareDatetime

from boardbot.tickets import callees
from boardbot.tickets.events import Adopted, Event
from boardbot.tickets.model.agent import Budget, Spend
from boardbot.tickets.model.checkpoints import Cause, Purpose, Reason
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Value
from boardbot.tickets.policy import Policy
from boardbot.tickets.rules import calls
from boardbot.tickets.rules.budget import spend_cap_reached

Topic = Literal["checkpoint", "input_needed", "blocked", "merged", "cap_reached", "health"]
INTAKE_CAP = "intake"
NEWS_FOR = timedelta(hours=24)  # after that, a notification is not worth sending
_TICKET_CAPS = (
    *(Cause.TICKET_SPEND, Cause.RUNS, Cause.ROUNDS),
    *(Cause.TIMED_OUT, Cause.MEMORY, Cause.PROCESSES, Cause.DISK),
)


class HealthChange(Value):
    state: str
    began: dict[str, str] = {}  # sentences, by the kind of finding
    ended: dict[str, str] = {}


class CheckpointHeading(Value):
    """What names a checkpoint, with none of the agent's words."""

    id: int
    purpose: Purpose
    cause: Cause | None = None
    reason: Reason | None = None
    only_resolution: bool = False


class Notification(Value):
    topic: Topic
    at: AwareDatetime
    once: str = ""  # of those that share this key, only the first is sent
    ticket_id: str | None = None
    title: str = ""
    pull_url: str | None = None
    checkpoint: CheckpointHeading | None = None
    cap: str | None = None  # a `Cause`, or `INTAKE_CAP`
    limit: Spend | None = None  # the daily one
    rule: str = ""  # of intake
    who: tuple[str, ...] = ()  # who must act; if nobody is named, anyone with write access
    health: HealthChange | None = None


def of_decision(
    before: Ticket | None, after: Ticket, event: Event, policy: Policy, now: datetime
) -> Iterator[Notification]:
    if isinstance(event, Adopted):  # GitHub has shown all that for some time
        return
    about: dict[str, Any] = {"at": now, "ticket_id": after.id, "title": after.text.title}
    about["pull_url"] = after.code.pull.url if after.code.pull else None
    if checkpoint := calls.newly_called_for(before, after, event.at):
        is_cap = checkpoint.cause in _TICKET_CAPS
        is_blocked = checkpoint.purpose is Purpose.BLOCKED
        yield Notification(
            topic="cap_reached" if is_cap else "blocked" if is_blocked else "checkpoint",
            checkpoint=CheckpointHeading.model_validate(checkpoint, from_attributes=True),
            cap=checkpoint.cause if is_cap else None,
            who=_first_to_call(after, policy),
            **about,
        )
    if before and len(after.review.inputs) > len(before.review.inputs):
        yield Notification(topic="input_needed", who=tuple(policy.approvers), **about)
    if before and after.merged and not before.merged and now - event.at < NEWS_FOR:
        yield Notification(topic="merged", **about)
    was_over_cap = before and before.intake and before.intake.over_cap
    if after.intake and after.intake.over_cap and not was_over_cap:
        rule, hour = after.intake.rule, f"{now.astimezone(UTC):%F %H}"
        once = f"{INTAKE_CAP} {after.issue.repository_id} {rule} {hour}"
        yield Notification(topic="cap_reached", cap=INTAKE_CAP, rule=rule, once=once, **about)


def of_spend(spent_today: Spend, policy: Policy, now: datetime) -> Iterator[Notification]:
    """One notification a day for each daily limit, however many tickets meet it."""
    limits = policy.limits
    if spend_cap_reached(Budget(), limits, spent_today, for_run=False):
        is_dollars = spent_today.usd >= limits.daily_usd
        limit = Spend(usd=limits.daily_usd) if is_dollars else Spend(tokens=limits.daily_tokens)
        yield Notification(
            topic="cap_reached",
            at=now,
            cap=Cause.DAILY_SPEND,
            limit=limit,
            once=f"{Cause.DAILY_SPEND} {now.astimezone(UTC):%F} {limit.usd} {limit.tokens}",
        )


def _first_to_call(ticket: Ticket, policy: Policy) -> tuple[str, ...]:
    """Those whom GitHub will be asked to notify, as far as that is known without asking it."""
    groups = (tuple(c.name for c in group if c.vouched) for group in callees.groups(ticket, policy))
    return next(filter(None, groups), ())

"""The caps on runs and spend, and what approving a blocked ticket grants."""

from boardbot.tickets.asks import Cause
from boardbot.tickets.draft import Draft
from boardbot.tickets.model import Spend
from boardbot.tickets.policy import Limits

EXTRA_RUNS = 5


def over_spend(draft: Draft, spent_today: Spend) -> Cause | None:
    limits, used = draft.policy.limits, draft.ticket.budget
    if _reaches(used.spend, ticket_cap(limits) + used.extra_spend):
        return Cause.TICKET_SPEND
    daily = Spend(usd=limits.daily_usd, tokens=limits.daily_tokens)
    if _reaches(spent_today, daily) and not used.past_daily_cap:
        return Cause.DAILY_SPEND
    return None


def over_runs(draft: Draft) -> Cause | None:
    used = draft.ticket.budget
    return Cause.RUNS if used.runs >= draft.policy.limits.runs + used.extra_runs else None


def ticket_cap(limits: Limits) -> Spend:
    return Spend(usd=limits.ticket_usd, tokens=limits.ticket_tokens)


def grant(draft: Draft, cause: Cause) -> None:
    """Any other cause gets one more run, as its count of tries stays at the cap."""
    used, limits = draft.ticket.budget, draft.policy.limits
    if cause is Cause.RUNS:
        used.extra_runs = used.runs + EXTRA_RUNS - limits.runs
    elif cause is Cause.TICKET_SPEND:
        used.extra_spend = used.spend  # a whole cap, counted from here
    elif cause is Cause.DAILY_SPEND:
        used.past_daily_cap = True


def _reaches(spend: Spend, cap: Spend) -> bool:
    return spend.usd >= cap.usd or spend.tokens >= cap.tokens

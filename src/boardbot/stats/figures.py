"""The figures of a set of tickets, as the API gives them. These keys are public.

A rate or an average that no ticket contributes to is None.
"""

from datetime import datetime

from pydantic import BaseModel

from boardbot.store.stats import Totals
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.timing import Phase
from boardbot.tickets.results import REPAIRS, Ending

_MERGED, _LOST = Ending.MERGED, (Ending.REJECTED, Ending.DROPPED)


class Cost(BaseModel):
    usd: float | None
    usd_rejected_and_dropped: float | None
    usd_per_merged_pr: float | None  # with the spend on rejected and dropped tickets
    usd_per_merged_pr_alone: float | None
    unpriced_tickets: int
    unpriced_tokens: int


class TimeToMerge(BaseModel):
    """Mean seconds. The phases add up to `total`."""

    total: float
    agent: float
    ci: float
    people: float
    queue: float
    tickets: int
    estimated_tickets: int


class Figures(BaseModel):
    merged: int
    rejected: int
    dropped: int
    awaiting_merge: int
    finished: int
    without_agent: dict[Ending, int]
    no_rework_share: float | None
    rework_rounds: int
    rework_rounds_per_merged: float | None
    repairs: dict[Cause, int]
    cost: Cost
    time_to_merge: TimeToMerge | None

    @property
    def ended(self) -> int:
        return self.merged + self.rejected + self.dropped + self.awaiting_merge + self.finished

    @property
    def merged_by_agents(self) -> int:
        return self.merged - self.without_agent[_MERGED]


class Group(Figures):
    name: str


class Blocked(BaseModel):
    cause: Cause
    tickets: int
    times: int
    why: str
    fix: str


class Report(Figures):
    repo: str | None
    since: datetime | None
    by: str | None
    median_time_to_merge: float | None
    blocked: list[Blocked]
    groups: list[Group]


def figures(totals: Totals) -> Figures:
    merged, rounds = totals.of("with_agent", _MERGED), totals.of("rework", _MERGED)
    counts = {ending: totals.of("tickets", ending) for ending in Ending}
    return Figures(
        **{ending.value: count for ending, count in counts.items()},
        without_agent={each: counts[each] - totals.of("with_agent", each) for each in Ending},
        no_rework_share=_ratio(merged - totals.of("reworked", _MERGED), merged),
        rework_rounds=rounds,
        rework_rounds_per_merged=_ratio(rounds, merged),
        repairs={cause: totals.of(f"repairs_{cause}", _MERGED) for cause in REPAIRS},
        cost=_cost(totals),
        time_to_merge=_time_to_merge(totals),
    )


def _cost(totals: Totals) -> Cost:
    own, lost = totals.of("usd", _MERGED), totals.of("usd", *_LOST)
    merges, spent = totals.of("priced_merges", _MERGED), totals.of("usd", *Ending)
    return Cost(
        usd=round(spent, 4) if spent else None,
        usd_rejected_and_dropped=round(lost, 4) if spent else None,
        usd_per_merged_pr=_ratio(own + lost, merges),
        usd_per_merged_pr_alone=_ratio(own, merges),
        unpriced_tickets=totals.of("with_agent", *Ending) - totals.of("priced", *Ending),
        unpriced_tokens=totals.of("tokens", *Ending),
    )


def _time_to_merge(totals: Totals) -> TimeToMerge | None:
    if not (timed := totals.of("timed", _MERGED)):
        return None
    means = {each.value: round(totals.of(f"seconds_{each}", _MERGED) / timed, 3) for each in Phase}
    return TimeToMerge(
        **means,
        total=round(sum(means.values()), 3),
        tickets=timed,
        estimated_tickets=totals.of("estimated", _MERGED),
    )


def _ratio(amount: float, count: int) -> float | None:
    return round(amount / count, 4) if count else None

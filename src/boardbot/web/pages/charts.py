"""The geometry of the weekly bar charts.

Positions are percentages, so that a chart fits any width while its text keeps its size.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count

from boardbot.stats import wording
from boardbot.stats.figures import Group

_MOST_LABELS = 4  # dates that fit under a chart on a phone
_WIDEST_BAR = 16
_ROUND = (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
Values = Mapping[str, float]  # by series, from the bottom up


@dataclass(frozen=True)
class Segment:
    series: int
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    x: float
    title: str
    segments: list[Segment]  # none in a week that has no value


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    series: list[str]
    bar_width: float
    bars: list[Bar]
    levels: list[tuple[float, str]]
    dates: list[tuple[float, str]]


def weekly(weeks: Sequence[Group]) -> list[Chart]:
    """The charts for which any week has a value."""
    charts = (
        _chart("ended", "Tickets a week", weeks, _ended, "{:,.0f}".format, _whole),
        _chart(
            "rework", "Merged with no rework", weeks, _no_rework, wording.percent, lambda _: 0.5
        ),
        _chart("cost", "Cost per merged PR", weeks, _cost, wording.dollars, _cents),
        _chart("time", "Average time to merge", weeks, _time, wording.duration, _time_step),
    )
    return [chart for chart in charts if chart]


def _ended(week: Group) -> Values:
    return {"Merged": week.merged, "Rejected": week.rejected, "Dropped": week.dropped}


def _no_rework(week: Group) -> Values:
    return {} if week.no_rework_share is None else {"": week.no_rework_share}


def _cost(week: Group) -> Values:
    return {} if week.cost.usd_per_merged_pr is None else {"": week.cost.usd_per_merged_pr}


def _time(week: Group) -> Values:
    time = week.time_to_merge
    return {name: getattr(time, phase) for phase, name in wording.PHASES.items()} if time else {}


def _chart(
    name: str,
    title: str,
    weeks: Sequence[Group],
    read: Callable[[Group], Values],
    say: Callable[[float], str],
    step_for: Callable[[float], float],
) -> Chart | None:
    values = [read(week) for week in weeks]
    if not any(values):
        return None
    step = step_for(max(sum(each.values()) for each in values) / 2)
    slot = 100 / len(weeks)
    width = min(0.8 * slot, _WIDEST_BAR)
    bars = []
    for index, (week, parts) in enumerate(zip(weeks, values, strict=True)):
        said = ", ".join(f"{series} {say(value)}".strip() for series, value in parts.items())
        x = round((index + 0.5) * slot - width / 2, 2)
        bars.append(Bar(x, f"Week of {week.name}: {said or 'no figure'}", _stack(parts, 2 * step)))
    levels = [(100.0, "0"), (50.0, say(step)), (0.0, say(2 * step))]
    series = list(next(filter(None, values)))
    return Chart(name, title, series, round(width, 2), bars, levels, _dates(weeks))


def _stack(parts: Values, top: float) -> list[Segment]:
    segments, y = [], 100.0
    for series, value in enumerate(parts.values()):
        # A rate of zero keeps a sliver, which tells it from a week that has no rate.
        height = max(100 * value / top, 1 if len(parts) == 1 else 0)
        y -= height
        if height:
            segments.append(Segment(series, round(y, 2), round(height, 2)))
    return segments


def _dates(weeks: Sequence[Group]) -> list[tuple[float, str]]:
    """Labels at even distances, none so near an edge that it would be cut."""
    every = -(-len(weeks) // _MOST_LABELS)
    found = []
    for index in range(every // 2, len(weeks), every):
        day, x = date.fromisoformat(weeks[index].name), 100 * (index + 0.5) / len(weeks)
        if x < 93:
            found.append(
                (round(x, 2), f"{day:%b %Y}" if len(weeks) > 40 else f"{day.day} {day:%b}")
            )
    return found


def _whole(least: float) -> float:
    """The first round number that is no less."""
    steps = (tenths * 10**power // 10 for power in count() for tenths in _ROUND)
    return float(next(step for step in steps if step >= least))


def _cents(least: float) -> float:
    return _whole(100 * least) / 100


def _time_step(least: float) -> float:
    """A round time, whose double is round in the unit that it is written in."""
    steps = [
        unit * amount
        for unit, amounts in (
            (1, (1, 2, 5, 10, 20, 30)),
            (_MINUTE, (1, 2, 5, 10, 20, 30)),
            (_HOUR, (1, 2, 3, 4, 6, 9, 12, 18, 24, 36)),
        )
        for amount in amounts
    ]
    return next((step for step in steps if step >= least), _DAY * _whole(least / _DAY))

"""The statistics in words, which the terminal and the page share."""

from dataclasses import dataclass

from boardbot.messages.phrases import count, moment, series
from boardbot.stats.figures import Blocked, Figures, Group, Report
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.timing import Phase
from boardbot.tickets.results import Ending

NONE = "–"
PHASES = {Phase.AGENT: "Agent", Phase.CI: "CI", Phase.PEOPLE: "People", Phase.QUEUE: "Queue"}
GROUPS = {"repo": "Repository", "agent": "Agent", "model": "Model", "type": "Type", "week": "Week"}
COLUMNS = ("Merged", "Rejected", "Dropped", "No rework", "Rounds", "Cost/PR", "To merge")
_SPENT = {
    Phase.AGENT: "agent",
    Phase.CI: "CI",
    Phase.PEOPLE: "waiting for people",
    Phase.QUEUE: "queue",
}
_REPAIRS = {Cause.VERIFY: "verify", Cause.CHECKS: "red CI", Cause.CONFLICT: "conflicts"}


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    detail: str = ""


def title(report: Report, everywhere: str = "All repositories") -> str:
    period = "all time"
    if report.since:
        period = f"since {moment(report.since).removesuffix(' 00:00 UTC')}"
    return f"{report.repo or everywhere}, {period}"


def nothing_ended(report: Report) -> str:
    when = "in this period" if report.since else "yet"
    return f"No tickets were merged, rejected or dropped {when}."


def headlines(report: Report) -> list[Headline]:
    """The counts, and those rates that any ticket contributes to."""
    lines = [
        Headline(ending.capitalize(), f"{getattr(report, ending):,}", _no_agent(report, ending))
        for ending in (Ending.MERGED, Ending.REJECTED, Ending.DROPPED)
    ]
    if report.merged_by_agents:
        lines += [_rework(report), _cost(report)]
    if time := report.time_to_merge:
        parts = ", ".join(
            f"{name} {duration(getattr(time, phase))}" for phase, name in _SPENT.items()
        )
        median = f"; the median is {duration(report.median_time_to_merge)}"
        detail = f"on average: {parts}{median if time.tickets > 2 else ''}"
        lines.append(Headline("Time to merge", duration(time.total), detail))
    return lines


def remarks(report: Report) -> list[str]:
    """What the headlines leave out."""
    cost, said = report.cost, []
    if repairs := [f"{n:,} for {_REPAIRS[cause]}" for cause, n in report.repairs.items() if n]:
        said.append(f"Automatic repairs before a merge, which are not rework: {series(repairs)}.")
    if report.awaiting_merge:
        said.append(f"Signed off, but not merged yet: {count(report.awaiting_merge, 'ticket')}.")
    if report.finished:
        said.append(f"Done with no pull request: {count(report.finished, 'ticket')}.")
    if cost.usd is not None:
        lost = cost.usd_rejected_and_dropped
        share = f", {dollars(lost)} of it on rejected and dropped ones" if lost else ""
        said.append(f"Spent on these tickets: {dollars(cost.usd)}{share}.")
        if cost.unpriced_tickets:
            said.append(f"Costs leave out {count(cost.unpriced_tickets, 'ticket')} with no price.")
    if cost.unpriced_tokens:
        said.append(f"Agents reported {count(cost.unpriced_tokens, 'token')} with no price.")
    if report.time_to_merge and (older := report.time_to_merge.estimated_tickets):
        said.append(
            f"For {count(older, 'older ticket')}, CI time is only the wait after the merge was "
            "asked for."
        )
    return said


def cells(group: Group) -> list[str]:
    """A group's row, under `COLUMNS`."""
    time, rounds = group.time_to_merge, group.rework_rounds_per_merged
    return [
        *(f"{number:,}" for number in (group.merged, group.rejected, group.dropped)),
        percent(group.no_rework_share),
        NONE if rounds is None else f"{group.rework_rounds:,}",
        dollars(group.cost.usd_per_merged_pr),
        duration(time.total if time else None),
    ]


def phase_cells(group: Group) -> list[str]:
    """A group's times, under `PHASES`."""
    time = group.time_to_merge
    return [duration(getattr(time, phase) if time else None) for phase in PHASES]


def why(blocked: Blocked) -> str:
    return blocked.why[0].upper() + blocked.why[1:]


def how_often(blocked: Blocked) -> str:
    again = f", {blocked.times:,} times" if blocked.times > blocked.tickets else ""
    return count(blocked.tickets, "ticket") + again


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return NONE
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def dollars(usd: float | None) -> str:
    if usd is None:
        return NONE
    return "<$0.01" if usd < 0.005 else f"${usd:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    if seconds < 59.5:
        return f"{seconds:.0f} s"
    minutes, hours = seconds / 60, seconds / 3600
    if minutes < 59.5:  # a few whole minutes are too coarse for the parts to add up
        amount, unit = minutes if minutes < 10 else round(minutes), "min"
    else:
        amount, unit = (hours, "h") if hours < 48 else (hours / 24, "days")
    return f"{f'{amount:,.1f}'.removesuffix('.0')} {unit}"


def _no_agent(figures: Figures, ending: Ending) -> str:
    number = figures.without_agent[ending]
    return f"{number:,} that no agent worked on" if number else ""


def _rework(figures: Figures) -> Headline:
    merged, rounds = count(figures.merged_by_agents, "merged ticket"), figures.rework_rounds
    asked = f"people asked for {count(rounds, 'round')} of rework" if rounds else ""
    return Headline(
        "No rework", percent(figures.no_rework_share), f"of {merged}; {asked}".removesuffix("; ")
    )


def _cost(figures: Figures) -> Headline:
    cost, label = figures.cost, "Cost per merged PR"
    if cost.usd_per_merged_pr is None:
        return Headline(label, "unknown", "no agent reported a price for a merged ticket")
    alone = dollars(cost.usd_per_merged_pr_alone)
    detail = f"with the spend on rejected and dropped tickets; {alone} without"
    return Headline(
        label, dollars(cost.usd_per_merged_pr), detail if cost.usd_rejected_and_dropped else ""
    )

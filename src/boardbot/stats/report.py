"""The one query behind `boardbot stats`, `/api/v1/stats` and the page."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial

from boardbot.messages import phrases
from boardbot.stats.figures import Blocked, Group, Report, figures
from boardbot.stats.fixes import FIXES
from boardbot.stats.query import Query, choose
from boardbot.store import repositories, results, stats
from boardbot.store.database import Database, Tx
from boardbot.store.repositories import Repository
from boardbot.store.stats import Scope, Totals
from boardbot.tickets.results import Ending

_MOST_EMPTY_WEEKS = 520  # that are listed before the first result


async def report(
    database: Database, query: Query, now: datetime, visible: Sequence[Repository] | None = None
) -> Report:
    """The statistics of the `visible` repositories, or of all. Raises `BadQuery`."""
    await results.catch_up(database)
    return await database.read(partial(_report, query, now, visible))


async def report_and_weeks(
    database: Database, query: Query, now: datetime, visible: Sequence[Repository]
) -> tuple[Report, list[Group]]:
    """A report, and its figures for each week whatever its grouping. Raises `BadQuery`."""
    if query.by in (None, "week"):
        found = await report(database, replace(query, by="week"), now, visible)
        shown = found if query.by else found.model_copy(update={"by": None, "groups": []})
        return shown, found.groups
    scope = Scope([each.id for each in _chosen(query, visible)], query.since)
    await results.catch_up(database)
    found, weekly = await asyncio.gather(
        database.read(partial(_report, query, now, visible)),
        database.read(partial(stats.totals_by, scope=scope, by="week")),
    )
    return found, _weeks(weekly, query.since, now)


def _report(query: Query, now: datetime, visible: Sequence[Repository] | None, tx: Tx) -> Report:
    chosen = _chosen(query, repositories.every(tx) if visible is None else visible)
    is_all = visible is None and not query.repo
    scope = Scope(None if is_all else [each.id for each in chosen], query.since)
    found, whole = stats.totals_by(tx, scope, query.by or "type"), Totals()
    for totals in found.values():
        whole.include(totals)
    if query.by is None:
        groups = []
    elif query.by == "week":
        groups = _weeks(found, query.since, now)
    else:
        groups = _ranked(_by_name(found, chosen) if query.by == "repo" else found)
    return Report(
        **dict(figures(whole)),
        repo=chosen[0].full_name if query.repo else None,
        since=query.since,
        by=query.by,
        median_time_to_merge=stats.median_seconds(tx, scope, whole.of("timed", Ending.MERGED)),
        blocked=_blocked(tx, scope),
        groups=groups,
    )


def _chosen(query: Query, known: Sequence[Repository]) -> Sequence[Repository]:
    return choose(query.repo, known) if query.repo else known


def _by_name(found: dict[int, Totals], known: Sequence[Repository]) -> dict[str, Totals]:
    named: dict[str, Totals] = defaultdict(Totals)
    for repository in known:
        if repository.id in found:
            named[repository.full_name].include(found[repository.id])
    return named


def _ranked(found: dict[str, Totals]) -> list[Group]:
    groups = [_group(name, totals) for name, totals in found.items()]
    return sorted(groups, key=lambda group: (-group.merged, -group.ended, group.name))


def _weeks(found: dict[int, Totals], since: datetime | None, now: datetime) -> list[Group]:
    """Every week of the period, oldest first, unless nothing ended in any."""
    if not found:
        return []
    first, last = min(found), max(*found, results.week_of(now))
    if since:
        first = max(results.week_of(since), first - 7 * _MOST_EMPTY_WEEKS)
    return [
        _group(date.fromordinal(week).isoformat(), found.get(week) or Totals())
        for week in range(first, last + 1, 7)
    ]


def _group(name: str, totals: Totals) -> Group:
    return Group(**dict(figures(totals)), name=name)


def _blocked(tx: Tx, scope: Scope) -> list[Blocked]:
    found = [
        Blocked(
            cause=cause, tickets=count, times=times, why=phrases.CAUSES[cause], fix=FIXES[cause]
        )
        for cause, count, times in stats.blocked(tx, scope)
    ]
    return sorted(found, key=lambda each: (-each.tickets, -each.times, each.cause))

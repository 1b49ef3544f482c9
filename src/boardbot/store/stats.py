"""Sums of tickets' results. `store.results.catch_up` must have run first."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Any

import sqlalchemy as sa

from boardbot.store.database import Tx
from boardbot.store.tables import blocks, repositories, results, tickets
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.timing import Phase
from boardbot.tickets.results import REPAIRS, Ending

Sums = dict[str, Any]
_r = results.c
_SUMS = {
    "tickets": sa.func.count(),
    "with_agent": sa.func.sum(_r.had_agent),
    "usd": sa.func.sum(_r.usd),
    "tokens": sa.func.sum(_r.tokens),
    "priced": sa.func.count().filter(_r.usd > 0, _r.had_agent == 1),
    "priced_merges": sa.func.sum(_r.merges).filter(_r.usd > 0, _r.had_agent == 1),
    "reworked": sa.func.count().filter(_r.rework > 0, _r.had_agent == 1),
    "rework": sa.func.sum(_r.rework * _r.had_agent),
    **{f"repairs_{cause}": sa.func.sum(_r[f"repairs_{cause}"]) for cause in REPAIRS},
    "timed": sa.func.count(_r.seconds),
    "estimated": sa.func.sum(_r.estimated),
    **{f"seconds_{phase}": sa.func.sum(_r[f"seconds_{phase}"]) for phase in Phase},
}
_GROUPS = {"repo": _r.repository_id, **{n: _r[n] for n in ("agent", "model", "type", "week")}}


@dataclass(frozen=True)
class Scope:
    repository_ids: Collection[int] | None = None  # None for all of them
    since: datetime | None = None

    def of(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        ids = self.repository_ids
        # Adding 0 keeps SQLite on the index that needs no sort.
        within = [] if ids is None else [(table.c.repository_id + 0).in_(ids)]
        return within + ([table.c.at >= self.since] if self.since else [])


class Totals:
    """The sums that `_SUMS` names, for each way of ending."""

    def __init__(self) -> None:
        self._sums: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, ending: str, sums: Sums) -> None:
        self._sums[ending].update(sums)

    def include(self, other: "Totals") -> None:
        for ending, sums in other._sums.items():
            self.add(ending, sums)

    def of(self, name: str, *endings: Ending) -> Any:
        return sum(self._sums[ending][name] for ending in endings if ending in self._sums)


def totals_by(tx: Tx, scope: Scope, by: str) -> dict[Any, Totals]:
    """The totals for each repository's id, agent, model, type or week."""
    keys = _GROUPS[by], _r.ending
    query = sa.select(*keys, *_SUMS.values()).where(*scope.of(results))
    found: dict[Any, Totals] = defaultdict(Totals)
    for key, ending, *values in tx.execute(query.group_by(*keys)):
        # PostgreSQL gives a sum of big integers as a decimal.
        sums = {
            name: value if isinstance(value, float) else int(value or 0)
            for name, value in zip(_SUMS, values, strict=True)
        }
        found[key].add(ending, sums)
    return found


def median_seconds(tx: Tx, scope: Scope, timed: int) -> float | None:
    """The median time to merge. `timed` is how many tickets in the scope have one."""
    if not timed:
        return None
    query = sa.select(_r.seconds).where(_r.seconds.is_not(None), *scope.of(results))
    middle = query.order_by(_r.seconds).offset((timed - 1) // 2).limit(2 - timed % 2)
    found = tx.execute(middle).scalars().all()
    return fmean(found) if found else None


def repositories_in_use(tx: Tx) -> set[int]:
    has_ticket = sa.exists().where(tickets.c.repository_id == repositories.c.id)
    return set(tx.execute(sa.select(repositories.c.id).where(has_ticket)).scalars())


def blocked(tx: Tx, scope: Scope) -> list[tuple[Cause, int, int]]:
    """Each cause, with how many tickets it blocked and how many times."""
    query = sa.select(blocks.c.cause, sa.func.count(blocks.c.ticket_id.distinct()), sa.func.count())
    rows = tx.execute(query.where(*scope.of(blocks)).group_by(blocks.c.cause))
    return [(Cause(cause), count, times) for cause, count, times in rows]

"""The overview: what waits for you, the columns, spend and health."""

import asyncio
import time
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from boardbot.health.model import Health, Kind
from boardbot.messages import phrases
from boardbot.store import overview
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.tickets.access import Actor
from boardbot.tickets.layouts import SEVEN, Layout
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.waits import may_answer
from boardbot.web.pages import pause, refresh, wording
from boardbot.web.pages.broken_configs import broken_configs
from boardbot.web.pages.context import PageContext
from boardbot.web.pages.health import Viewer, panel
from boardbot.web.pages.permissions import max_age_for
from boardbot.web.pages.sessions import Session
from boardbot.web.pages.spend import daily_limits
from boardbot.web.pages.survey import Survey, Waiting
from boardbot.web.rendering import Problem, whole_number

CARDS_IN_A_COLUMN = 6
CARDS_ON_A_PAGE = 50
MOST_LISTED = 1000
# Why more may wait than the page can list.
_DOUBTS = {
    Kind.KEY_REFUSED: "GitHub refuses the App’s key",
    Kind.GITHUB_DOWN: "GitHub is not answering",
    Kind.NOT_INSTALLED: "the App is not installed",
    Kind.SUSPENDED: "an installation of the App is suspended",
}


@dataclass(frozen=True)
class Column:
    name: str
    stage: str
    total: int
    tickets: list[Ticket]


@dataclass(frozen=True)
class Scope:
    """What one person's page covers."""

    survey: Survey
    actors: dict[int, Actor]  # the person, in each repository that they can read
    unanswered: bool  # whether GitHub did not say that of some repository
    chosen: str
    listed: list[Repository]  # those that they can choose from
    repositories: dict[int, Repository]  # those on the page

    @property
    def layout(self) -> Layout:
        layouts = {r.policy.layout: r.policy.board for r in self.repositories.values()}
        return next(iter(layouts.values())) if len(layouts) == 1 else SEVEN

    @property
    def sources(self) -> list[object]:
        """What the page is made from, as far as that can change from one moment to the next."""
        survey, health = self.survey, self.survey.health
        return [
            *(self.actors, self.unanswered, survey.last_change, survey.spend),
            *(health.backlog, health.pauses),
            [(f.kind, f.subject, f.repository_ids, f.ticket_id, f.detail) for f in health.findings],
            [(r.full_name, r.config_read) for r in survey.repositories.values()],
        ]

    def column(self, tx: Tx, name: str, start: int, limit: int) -> Column:
        stages = [stage for stage, column in self.layout.columns.items() if column == name]
        counts = self.survey.counts
        total = sum(counts[repo_id, stage] for repo_id in self.repositories for stage in stages)
        found = overview.newest(tx, list(self.repositories), stages, total, start, limit)
        return Column(name, stages[0], total, found)

    def columns(self, tx: Tx) -> list[Column]:
        return [self.column(tx, name, 0, CARDS_IN_A_COLUMN) for name in self.layout.column_names]

    def can_answer(self, waiting: Waiting) -> bool:
        ticket = waiting.ticket
        home = self.repositories.get(ticket.issue.repository_id)
        if home is None:
            return False
        there = self.actors.get(ticket.work_repository_id)
        work_repo = self.survey.repositories.get(ticket.work_repository_id)
        # The rules take no answer that would bring private work into a public issue.
        leaks = bool(work_repo and work_repo.private and not home.private)
        writes = bool(there and there.can_write) and not leaks
        return may_answer(self.actors[home.id], ticket, home.policy, writes_to_work_repo=writes)


async def show(context: PageContext, request: Request, session: Session) -> Response:
    scope = await _scope(context, request, session)
    version = refresh.version_of(scope.survey.at, *scope.sources)
    if unchanged := refresh.if_unchanged(request, version):
        return unchanged
    if name := request.query_params.get("column"):
        start = whole_number(request.query_params, "start")
        template, values = "column.html", await _column(context, scope, name, start)
    else:
        template, values = "overview.html", await _overview(context, scope)
    page, seconds = await asyncio.to_thread(_render, context, session, scope, template, values)
    context.surveys.note_cost(seconds)
    return refresh.with_version(page, version)


def _render(
    context: PageContext, session: Session, scope: Scope, template: str, values: dict[str, Any]
) -> tuple[Response, float]:
    """The page, and the seconds of CPU that it took."""
    began = time.thread_time()
    page = context.render.page(
        template,
        session=session,
        repositories=scope.repositories,
        chosen=scope.chosen,
        unanswered=scope.unanswered,
        landing=wording.landing,
        **values,
    )
    return page, time.thread_time() - began


async def _scope(context: PageContext, request: Request, session: Session) -> Scope:
    """Ask GitHub only about the repositories that have something to show, or to answer in."""
    survey = await context.surveys.get(may_be_shared=refresh.is_refresh(request))
    active, chosen = survey.repositories.values(), request.query_params.get("repo", "").strip()
    named = {r.id for r in active if r.full_name.lower() == chosen.lower()}
    in_use = named.union(
        (repo_id for repo_id, _ in survey.counts),
        survey.health.pauses.repository_ids,
        # A pause may cover hundreds of idle repositories.
        *(each.repository_ids for each in survey.health.findings if not each.until),
    )
    wanted = in_use.union(each.ticket.work_repository_id for each in survey.waiting)
    actors, unanswered = await context.permissions.across(
        session.login, (r for r in active if r.id in wanted), max_age_for(request, len(wanted))
    )
    listed = [r for r in active if r.id in in_use and r.id in actors]
    shown = {r.id: r for r in listed if not chosen or r.id in named}
    return Scope(survey, actors, unanswered, chosen, listed, shown)


async def _column(context: PageContext, scope: Scope, name: str, start: int) -> dict[str, Any]:
    if name not in scope.layout.column_names:
        raise Problem(404, "No such column")
    read = partial(scope.column, name=name, start=start, limit=CARDS_ON_A_PAGE)
    column = await context.tickets.database.read(read)
    return {"column": column, "start": start, "size": CARDS_ON_A_PAGE}


async def _overview(context: PageContext, scope: Scope) -> dict[str, Any]:
    service, survey, shown = context.service, scope.survey, scope.repositories
    # The calls that went unanswered may be the first to show why.
    health = await service.monitor.health() if scope.unanswered else survey.health
    # Broken configs have notices of their own, which also cover an organisation's.
    others = tuple(each for each in health.findings if each.kind is not Kind.BAD_CONFIG)
    writable = {r.id for r in scope.listed if scope.actors[r.id].can_write}
    waiting = [each for each in survey.waiting if scope.can_answer(each)]
    with_tickets = {repo_id for repo_id, _ in survey.counts}
    spending = [r for r in shown.values() if scope.chosen or r.id in with_tickets]
    return {
        "names": [repository.full_name for repository in scope.listed],
        "columns": await context.tickets.database.read(scope.columns),
        "waiting": waiting[:MOST_LISTED],
        "waiting_count": len(waiting),
        "waited": lambda each: _duration(survey.at - each.since),
        "doubt": _doubt(health, scope),
        "spend": survey.spend,
        # What concerns the whole service is for its teams, not for any reader of a public issue.
        "limits": daily_limits(spending, survey.spend) if writable else [],
        "pause_targets": pause.targets(health.pauses, shown, scope.actors),
        "configs": broken_configs(
            survey.repositories.values(), shown.values(), scope.actors, service.settings.github_url
        ),
        "health": await panel(
            health.model_copy(update={"findings": others}),
            Viewer(shown, writable, scope.unanswered),
            service.context.github,
        ),
    }


def _doubt(health: Health, scope: Scope) -> str:
    kinds = set(health.by_kind())
    if scope.chosen and scope.repositories:
        kinds.discard(Kind.SUSPENDED)  # it is another account's
    fallback = "GitHub cannot say what you may see" if scope.unanswered else ""
    return next((doubt for kind, doubt in _DOUBTS.items() if kind in kinds), fallback)


def _duration(length: timedelta) -> str:
    minutes = int(length.total_seconds() // 60)
    if minutes < 1:
        return "under a minute"
    if minutes < 120:
        return phrases.count(minutes, "minute")
    hours = minutes // 60
    return phrases.count(hours, "hour") if hours < 48 else phrases.count(hours // 24, "day")

"""The overview: what waits for you, the columns, spend and health."""

from dataclasses import dataclass
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from boardbot.health.model import Health
from boardbot.messages import phrases
from boardbot.store import overview, repositories, spend
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.tickets.access import Actor, is_approver, may_approve
from boardbot.tickets.landing_wait import landing_wait
from boardbot.tickets.layouts import SEVEN, Layout
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.model.values import Stage
from boardbot.web.pages import pause, wording
from boardbot.web.pages.context import PageContext
from boardbot.web.pages.health import Viewer, panel
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import Problem, whole_number

CARDS_IN_A_COLUMN = 6
CARDS_ON_A_PAGE = 50


@dataclass(frozen=True)
class Column:
    name: str
    stage: str
    total: int
    tickets: list[Ticket]


@dataclass(frozen=True)
class Scope:
    """The repositories that a page covers, all of which its viewer can read."""

    repositories: dict[int, Repository]
    actors: dict[int, Actor]
    counts: overview.Counts

    @property
    def layout(self) -> Layout:
        layouts = {r.policy.layout: r.policy.board for r in self.repositories.values()}
        return next(iter(layouts.values())) if len(layouts) == 1 else SEVEN

    def column(self, tx: Tx, name: str, start: int, limit: int) -> Column:
        stages = [stage for stage, column in self.layout.columns.items() if column == name]
        total = sum(
            self.counts[repo_id, stage] for repo_id in self.repositories for stage in stages
        )
        found = overview.newest(tx, list(self.repositories), stages, total, start, limit)
        return Column(name, stages[0], total, found)

    def columns(self, tx: Tx) -> list[Column]:
        return [self.column(tx, name, 0, CARDS_IN_A_COLUMN) for name in self.layout.column_names]

    def waiting(self, tx: Tx) -> list[tuple[Ticket, list[str]]]:
        """The tickets that the viewer can answer, each with what it asks."""
        policies = {repo_id: repository.policy for repo_id, repository in self.repositories.items()}
        within = [
            repo_id for repo_id in policies if is_approver(self.actors[repo_id], policies[repo_id])
        ]
        found = []
        for ticket in overview.waiting(tx, within):
            repo_id = ticket.issue.repository_id
            asks = [phrases.subject(ticket.checkpoint)] if ticket.checkpoint else []
            if ticket.stage is Stage.REVIEW and landing_wait(ticket) == "merge_command":
                asks.append("Merge the signed-off work")
            if any(request.outcome is None for request in ticket.review.inputs):
                asks.append("Input needed")
            if asks and may_approve(self.actors[repo_id], ticket, policies[repo_id]):
                found.append((ticket, asks))
        return found


async def show(context: PageContext, request: Request, session: Session) -> Response:
    read, query = context.tickets.database.read, request.query_params
    health = await context.service.monitor.health()
    candidates, counts = await read(partial(_survey, health))
    actors, unanswered = await context.permissions.across(session.login, candidates)
    readable = [repository for repository in candidates if repository.id in actors]
    chosen = query.get("repo", "")
    shown = {r.id: r for r in readable if chosen.lower() in ("", r.full_name.lower())}
    scope = Scope(shown, actors, counts)
    common = {
        "session": session,
        "repositories": shown,
        "chosen": chosen,
        "unanswered": unanswered,
        "landing": wording.landing,
    }
    if name := query.get("column"):
        if name not in scope.layout.column_names:
            raise Problem(404, "No such column")
        start = whole_number(query, "start")
        column = await read(partial(scope.column, name=name, start=start, limit=CARDS_ON_A_PAGE))
        return context.render.page(
            "column.html", **common, column=column, start=start, size=CARDS_ON_A_PAGE
        )
    if unanswered:  # those calls may be the first to show why
        health = await context.service.monitor.health()
    writable = {repo_id for repo_id, actor in actors.items() if actor.can_write}
    limits = [r.policy.limits.daily_usd for r in readable if r.id in writable]
    return context.render.page(
        "overview.html",
        **common,
        names=[repository.full_name for repository in readable],
        columns=await read(scope.columns),
        waiting=await read(scope.waiting),
        # What concerns the whole service is for its teams, not for any reader of a public issue.
        spend=await read(partial(spend.on_day, now=context.tickets.clock())) if writable else None,
        daily_limit=max(limits, default=0),
        pause_targets=pause.targets(health.pauses, shown, actors),
        health=await panel(
            health, Viewer(shown, writable, unanswered), context.service.context.github
        ),
    )


def _survey(health: Health, tx: Tx) -> tuple[list[Repository], overview.Counts]:
    """Load the repositories that have something to show; each costs a call to GitHub."""
    counts = overview.counts(tx)
    in_use = {repo_id for repo_id, _ in counts}.union(
        health.pauses.repository_ids,
        # A pause may cover hundreds of idle repositories.
        *(finding.repository_ids for finding in health.findings if not finding.until),
    )
    return [repository for repository in repositories.active(tx) if repository.id in in_use], counts

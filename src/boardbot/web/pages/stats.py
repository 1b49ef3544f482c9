"""The page of results."""

import re
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from boardbot.stats import report, wording
from boardbot.stats.query import BadQuery, is_named, read_query
from boardbot.store import repositories, stats
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.web.pages import charts
from boardbot.web.pages.context import GITHUB_IS_SILENT, PageContext
from boardbot.web.pages.permissions import max_age_for
from boardbot.web.pages.sessions import Session

PERIODS = {"7d": "7 days", "4w": "4 weeks", "12w": "12 weeks", "52w": "A year", "": "All time"}


async def show(context: PageContext, request: Request, session: Session) -> Response:
    database, now = context.tickets.database, context.tickets.clock()
    typed = {name: request.query_params.get(name, "").strip() for name in ("repo", "since", "by")}
    candidates = await database.read(partial(_candidates, typed["repo"]))
    max_age = max_age_for(request, len(candidates))
    actors, unanswered = await context.permissions.across(session.login, candidates, max_age)
    readable = [repository for repository in candidates if repository.id in actors]
    if unanswered and not readable:
        raise GITHUB_IS_SILENT
    common = {
        "session": session,
        "typed": typed,
        "names": [repository.full_name for repository in readable],
        "unanswered": unanswered,
        "periods": PERIODS,
        "wording": wording,
        "unbroken": _unbroken,
    }
    try:
        query = read_query(typed["repo"], typed["since"], typed["by"], now)
        found, weeks = await report.report_and_weeks(database, query, now, readable)
    except BadQuery as fault:
        return context.render.page("stats.html", 400, **common, fault=fault, report=None)
    return context.render.page(
        "stats.html", **common, fault=None, report=found, weeks=weeks, charts=charts.weekly(weeks)
    )


def _unbroken(text: str) -> str:
    """Keep each number on the line of its unit."""
    return re.sub(r"(?<=\d) (?=(s|min|h|days)\b)", "\N{NO-BREAK SPACE}", text)


def _candidates(typed: str, tx: Tx) -> list[Repository]:
    """The one asked for, and those that have tickets: each costs a call to GitHub."""
    in_use = stats.repositories_in_use(tx)
    return [each for each in repositories.active(tx) if each.id in in_use or is_named(each, typed)]

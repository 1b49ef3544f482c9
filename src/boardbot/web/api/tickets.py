"""`/api/v1/tickets`: read-only."""

import re
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from boardbot import ticket_json
from boardbot.service import Service
from boardbot.stats.query import EPOCH, BadQuery, read_time
from boardbot.store import history, listing, repositories
from boardbot.store.database import Tx
from boardbot.tickets.model.values import Stage
from boardbot.web.api.common import ApiError, query_as, repository_id_of, with_token

_TIMED_CURSOR = re.compile(r"([0-9]{1,17})-([0-9]+-[0-9]+)")


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo: str | None = None
    stage: Stage | None = None
    updated_since: str = ""
    after: str = Field(default="", pattern=r"^[\d-]{0,60}$")
    limit: int = Field(default=100, ge=1, le=100)


def routes(service: Service) -> list[Route]:
    return [
        Route("/api/v1/tickets", with_token(service, _list)),
        Route("/api/v1/tickets/{id}", with_token(service, _one)),
    ]


async def _list(service: Service, request: Request) -> Response:
    wanted = query_as(Listing, request.query_params)
    since, after = _position(wanted, service.tickets.clock())

    def page(tx: Tx) -> dict[str, Any]:
        found = listing.page(
            tx,
            repository_id=repository_id_of(tx, wanted.repo) if wanted.repo else None,
            stage=wanted.stage,
            after=after,
            limit=wanted.limit,
            updated_since=since,
        )
        repository = cache(partial(repositories.require, tx))
        return {
            "tickets": [
                ticket_json.summary(ticket, repository(ticket.issue.repository_id), updated_at)
                for ticket, updated_at in found
            ],
            "next": _cursor(found[-1], by_time=bool(since)) if len(found) == wanted.limit else None,
        }

    return JSONResponse(await service.tickets.database.read(page))


def _cursor(last: listing.Listed, *, by_time: bool) -> str:
    microseconds = (last.updated_at - EPOCH) // timedelta.resolution
    return f"{microseconds}-{last.ticket.id}" if by_time else last.ticket.id


def _position(wanted: Listing, now: datetime) -> tuple[datetime | None, str]:
    """The time of change, if the list is in that order, and the id that the page follows."""
    since = None
    if wanted.updated_since.strip():
        try:
            since = read_time(wanted.updated_since, now)
        except BadQuery as fault:
            raise ApiError(400, f"updated_since: {fault}") from None
    if cursor := _TIMED_CURSOR.fullmatch(wanted.after):
        return EPOCH + timedelta(microseconds=int(cursor[1])), cursor[2]
    if since and wanted.after:
        raise ApiError(400, "after: Give the `next` of a page that had `updated_since`.")
    return since, wanted.after


async def _one(service: Service, request: Request) -> Response:
    def find(tx: Tx) -> dict[str, Any]:
        found = listing.one(tx, request.path_params["id"].replace("\0", ""))
        if found is None:
            raise ApiError(404, "There is no such ticket.")
        repository = repositories.require(tx, found.ticket.issue.repository_id)
        return ticket_json.record(history.whole(tx, found.ticket), repository, found.updated_at)

    return JSONResponse(await service.tickets.database.read(find))

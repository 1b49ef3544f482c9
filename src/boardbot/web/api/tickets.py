"""`/api/v1/tickets`: read-only."""

from functools import cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from boardbot import ticket_json
from boardbot.service import Service
from boardbot.store import history, listing, repositories, tickets
from boardbot.store.database import Tx
from boardbot.tickets.model.values import Stage
from boardbot.web.api.common import ApiError, query_as, repository_id_of, with_token


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo: str | None = None
    stage: Stage | None = None
    after: str = Field(default="", pattern=r"^[\d-]{0,40}$")
    limit: int = Field(default=100, ge=1, le=100)


def routes(service: Service) -> list[Route]:
    return [
        Route("/api/v1/tickets", with_token(service, _list)),
        Route("/api/v1/tickets/{id}", with_token(service, _one)),
    ]


async def _list(service: Service, request: Request) -> Response:
    wanted = query_as(Listing, request.query_params)

    def page(tx: Tx) -> dict[str, Any]:
        within = repository_id_of(tx, wanted.repo) if wanted.repo else None
        found = listing.page(
            tx, repository_id=within, stage=wanted.stage, after=wanted.after, limit=wanted.limit
        )
        repository = cache(partial(repositories.require, tx))
        return {
            "tickets": [ticket_json.summary(t, repository(t.issue.repository_id)) for t in found],
            "next": found[-1].id if len(found) == wanted.limit else None,
        }

    return JSONResponse(await service.tickets.database.read(page))


async def _one(service: Service, request: Request) -> Response:
    def find(tx: Tx) -> dict[str, Any]:
        ticket = tickets.get(tx, request.path_params["id"].replace("\0", ""))
        if ticket is None:
            raise ApiError(404, "There is no such ticket.")
        repository = repositories.require(tx, ticket.issue.repository_id)
        return ticket_json.record(history.whole(tx, ticket), repository)

    return JSONResponse(await service.tickets.database.read(find))

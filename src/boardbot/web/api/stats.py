"""`/api/v1/stats`."""

from pydantic import BaseModel, ConfigDict
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from boardbot.service import Service
from boardbot.stats.query import BadQuery, read_query
from boardbot.stats.report import report
from boardbot.web.api.common import ApiError, query_as, with_token


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo: str | None = None
    since: str | None = None
    by: str | None = None


def routes(service: Service) -> list[Route]:
    return [Route("/api/v1/stats", with_token(service, _stats))]


async def _stats(service: Service, request: Request) -> Response:
    asked, now = query_as(Parameters, request.query_params), service.tickets.clock()
    try:
        query = read_query(asked.repo, asked.since, asked.by, now)
        found = await report(service.tickets.database, query, now)
    except BadQuery as fault:
        raise ApiError(400, f"{fault.parameter}: {fault}") from None
    return JSONResponse(found.model_dump(mode="json"))

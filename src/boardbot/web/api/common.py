"""What every route under `/api/v1` shares: the token, errors, bodies and paging."""

import hmac
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from boardbot.service import Service
from boardbot.store import repositories
from boardbot.store.database import Tx
from boardbot.webhooks.receiver import read_body

M = TypeVar("M", bound=BaseModel)
Endpoint = Callable[[Request], Awaitable[Response]]
MAX_BODY = 256 * 1024


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def with_token(
    service: Service, handler: Callable[[Service, Request], Awaitable[Response]]
) -> Endpoint:
    """Agents share the machine's network, so even loopback needs the token."""

    async def endpoint(request: Request) -> Response:
        expected = service.settings.api_token
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = expected and hmac.compare_digest(expected.encode(), given.strip().encode())
        if scheme.lower() != "bearer" or not matches:
            error = "Send `Authorization: Bearer` with the value of BOARDBOT_API_TOKEN."
            return JSONResponse({"error": error}, 401, {"WWW-Authenticate": "Bearer"})
        try:
            return await handler(service, request)
        except ApiError as error:
            return JSONResponse({"error": error.message}, error.status)

    return endpoint


async def body_as(model: type[M], request: Request) -> M:
    body = await read_body(request, MAX_BODY)
    if body is None:
        raise ApiError(413, f"The body may be {MAX_BODY // 1024} KB at most.")
    return _checked(lambda: model.model_validate_json(body.decode("utf-8-sig", "replace")))


def query_as(model: type[M], query: Mapping[str, Any]) -> M:
    return _checked(lambda: model.model_validate(dict(query)))


def repository_id_of(tx: Tx, name: str) -> int:
    repository = repositories.named(tx, name.strip().replace("\0", ""))
    if repository is None:
        raise ApiError(404, f"The App is not installed on {name!r}.")
    return repository.id


def _checked(validate: Callable[[], M]) -> M:
    try:
        return validate()
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
            for fault in error.errors()[:10]
        )
        raise ApiError(400, "; ".join(faults)) from None

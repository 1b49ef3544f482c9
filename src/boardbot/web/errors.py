"""Answers to requests that no route takes, or that fail: JSON under `/api`, and else a page."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from boardbot.web.rendering import Problem

_WORDS = {
    404: ("No such page", "Check the address for a slip, or a part that is cut off."),
    405: (
        "This address cannot be used that way",
        "It takes no {method} request. Nothing was done.",
    ),
    500: ("Something went wrong", "Try again. If it lasts, the service’s log says why."),
}


def exception_handlers(page: Callable[[Request, Problem], Awaitable[Response]]) -> dict[Any, Any]:
    """Starlette's handlers, with `page` to render a problem for a browser."""

    async def handle(request: Request, error: Exception) -> Response:
        known = error if isinstance(error, HTTPException) else HTTPException(500)
        status, phrase = known.status_code, HTTPStatus(known.status_code).phrase
        if request.scope["path"].split("/")[1:2] == ["api"]:
            return JSONResponse({"error": f"{phrase}."}, status, known.headers)
        title, advice = _WORDS.get(status, (phrase, ""))
        response = await page(request, Problem(status, title, advice.format(method=request.method)))
        response.headers.update(known.headers or {})
        return response

    return {HTTPException: handle, Exception: handle}

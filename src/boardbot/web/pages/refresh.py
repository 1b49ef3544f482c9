"""The headers with which an open page keeps itself up to date. `live.js` is the other side."""

from datetime import datetime
from hashlib import sha256

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import PRIVATE


def is_refresh(request: Request) -> bool:
    return "x-refresh" in request.headers


def is_from_hidden_tab(request: Request) -> bool:
    return request.headers.get("x-refresh") == "hidden"


def version_of(now: datetime, *sources: object) -> str:
    """A page's version. It changes each minute, and whenever one of its sources does."""
    return sha256(repr((now.timestamp() // 60, sources)).encode()).hexdigest()[:16]


def if_unchanged(request: Request, version: str) -> Response | None:
    """The empty answer for a tab that has this version."""
    is_current = request.headers.get("x-version") == version
    return Response(status_code=204, headers=PRIVATE) if is_current else None


def with_version(response: Response, version: str) -> Response:
    if isinstance(response, HTMLResponse):
        response.headers.setdefault("X-Version", version)
    return response


def with_session(response: Response, session: Session | None) -> Response:
    """Name the session. That also tells the page that the answer is not a proxy's."""
    response.headers["X-Session"] = session.page_key if session else "none"
    return response

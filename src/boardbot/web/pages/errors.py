"""The running service's pages for unknown addresses, wrong methods and faults."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from boardbot.service import Service
from boardbot.web.errors import exception_handlers
from boardbot.web.pages.context import PageContext
from boardbot.web.rendering import Problem


def page_errors(service: Service) -> dict[Any, Any]:
    context = PageContext(service)

    async def page(request: Request, problem: Problem) -> Response:
        # A fault may be the database's, where the sessions are.
        session = await context.sessions.of(request) if problem.status < 500 else None
        return context.render.problem(problem, session=session)

    return exception_handlers(page)

"""Where GitHub sends the operator after installing the App."""

from datetime import datetime, timedelta

from starlette.requests import Request
from starlette.responses import Response

from boardbot.jobs.job_types import Job
from boardbot.service import Service
from boardbot.web.rendering import Problem, Renderer
from boardbot.web.setup.wizard import ALREADY_SET_UP

_LOOK_AT_MOST_EVERY = timedelta(seconds=30)


class AfterSetUp:
    def __init__(self, service: Service, render: Renderer) -> None:
        self._tickets, self._render = service.tickets, render
        self._looked_at: datetime | None = None

    async def installed(self, request: Request) -> Response:
        """Bring the next poll forward. Anyone can open this page, so it trusts no parameter."""
        now = self._tickets.clock()
        if self._looked_at is None or now - self._looked_at >= _LOOK_AT_MOST_EVERY:
            self._looked_at = now
            await self._tickets.request(Job.DISCOVER)
        return self._render.page("installed.html")

    async def replayed(self, request: Request) -> Response:
        return self._render.problem(Problem(*ALREADY_SET_UP))

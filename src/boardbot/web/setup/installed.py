"""Where GitHub sends the operator after installing the App."""

import contextlib
from datetime import datetime, timedelta

from starlette.requests import Request
from starlette.responses import Response

from boardbot.github import GitHubError
from boardbot.github.web_urls import install_url
from boardbot.health.model import Kind
from boardbot.jobs.job_types import Job
from boardbot.service import Service
from boardbot.web.rendering import Problem, Renderer
from boardbot.web.setup.wizard import ALREADY_SET_UP

_LOOK_AT_MOST_EVERY = timedelta(seconds=30)


class AfterSetUp:
    def __init__(self, service: Service, render: Renderer) -> None:
        self._service, self._tickets, self._render = service, service.tickets, render
        self._looked_at: datetime | None = None

    async def installed(self, request: Request) -> Response:
        """Bring the next poll forward. Anyone can open this page, so it trusts no parameter."""
        now = self._tickets.clock()
        if self._looked_at is None or now - self._looked_at >= _LOOK_AT_MOST_EVERY:
            self._looked_at = now
            await self._tickets.request(Job.DISCOVER)
        return self._render.page("installed.html")

    async def replayed(self, request: Request) -> Response:
        """The set-up link, opened again. Whoever was cut off midway has yet to install the App."""
        problem = Problem(*ALREADY_SET_UP)
        kinds = (await self._service.monitor.health()).by_kind()
        if Kind.NOT_INSTALLED in kinds or Kind.NO_CONTACT in kinds:
            with contextlib.suppress(GitHubError):
                url = install_url((await self._service.context.github.identity()).url)
                problem.advice += f" If you have not yet done so, [install the App]({url})."
        return self._render.problem(problem)

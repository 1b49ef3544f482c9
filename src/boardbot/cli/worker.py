"""`boardbot worker`."""

import asyncio
import contextlib
import socket

import structlog

from boardbot.bootstrap import credentials, require_git
from boardbot.cli.serve import warn_of_exposures, warn_of_gaps
from boardbot.errors import OperatorError
from boardbot.logs import configure_logging
from boardbot.server import freeze_start_up_objects, listen, serving, until_told_to_stop
from boardbot.service import Service
from boardbot.settings import environment, load_settings

log = structlog.get_logger()


def work() -> None:
    settings = load_settings()
    if settings.database.startswith("sqlite"):
        raise OperatorError(
            "A worker needs PostgreSQL: set BOARDBOT_DATABASE_URL to the one that `serve` uses."
        )
    credentials(settings)
    require_git()
    with contextlib.closing(Service(settings, environment(), runs_only=True)) as service:
        if problem := service.sandbox.problem():  # it would take runs only to block them
            raise OperatorError(problem)
        configure_logging(service.redactor)
        with listen("127.0.0.1", 0) as listener:
            asyncio.run(_work(service, listener))


async def _work(service: Service, listener: socket.socket) -> None:
    warn_of_gaps(service)
    warn_of_exposures(service)
    freeze_start_up_objects()
    async with serving(service, listener):
        log.info("the worker is running", tools=service.mcp_url)
        await until_told_to_stop()
        log.info("stopping; runs under way resume elsewhere")

"""`boardbot worker`."""

import asyncio
import contextlib
import socket

import structlog
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route

from boardbot.agents.tools import BoardTools
from boardbot.app import listen, local_url
from boardbot.commands.serve import until_told_to_stop
from boardbot.errors import OperatorError
from boardbot.logs import configure_logging
from boardbot.resources import credentials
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
    with contextlib.closing(Service(settings, environment(), runs_only=True)) as service:
        if problem := service.sandbox.problem():  # it would take runs only to block them
            raise OperatorError(problem)
        configure_logging(service.redactor)
        with listen("127.0.0.1", 0) as listener:
            asyncio.run(_work(service, listener))


async def _work(service: Service, listener: socket.socket) -> None:
    service.mcp_url = f"{local_url(listener)}/mcp"
    tools = BoardTools(service.desk, service.tokens, service.redactor)
    config = uvicorn.Config(
        Starlette(routes=[Route("/mcp", tools.app)]),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=1,
    )
    async with tools.running(), service.working():
        log.info("the worker is running", tools=service.mcp_url)
        # uvicorn stops at a signal, then raises it again: by then it must have a handler.
        await asyncio.gather(until_told_to_stop(), uvicorn.Server(config).serve([listener]))
        log.info("stopping; runs under way resume elsewhere")

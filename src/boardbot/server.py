"""The HTTP server, and running it together with the background work."""

import asyncio
import contextlib
import gc
import signal
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any, cast

import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Route

from boardbot.errors import OperatorError
from boardbot.service import Service
from boardbot.web.api.routes import routes as api_routes
from boardbot.web.connections import BoundedProtocol, Connections
from boardbot.web.pages.errors import page_errors
from boardbot.web.pages.routes import routes as page_routes
from boardbot.web.setup.wizard import Wizard
from boardbot.webhooks.receiver import Receiver

_SHUTDOWN_SECONDS = 5
_BACKLOG = 2048
_ACCEPTED_AT_ONCE = 16  # each takes a descriptor before the cap on connections can act
_SWITCH_SECONDS = 0.002
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}


def _routes(service: Service) -> list[BaseRoute]:
    """Every route except the board tools, which a worker also serves."""
    receiver = Receiver(
        service.tickets, service.deliveries, lambda: service.settings.webhook_secret
    )
    return [
        Route("/webhooks/github", receiver.receive, methods=["POST"]),
        *api_routes(service),
        *page_routes(service),
    ]


class _Server(uvicorn.Server):
    def __init__(self, app: Starlette) -> None:
        self._connections = Connections()
        config = uvicorn.Config(
            app,
            http=cast(Any, partial(BoundedProtocol, self._connections)),
            backlog=_ACCEPTED_AT_ONCE,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(_BACKLOG)  # asyncio has one number for this and for each accept

    async def on_tick(self, counter: int) -> bool:
        self._connections.close_overdue()
        return await super().on_tick(counter)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the caller decides when to stop


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]  # the rest repeats the address
        raise OperatorError(
            f"Cannot listen on {host}:{port} ({cause}). Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = _ANY_ADDRESS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextlib.asynccontextmanager
async def setting_up(wizard: Wizard, listener: socket.socket) -> AsyncIterator[str]:
    """Serve set-up for as long as the block lasts. Gives its one-time link.

    The listener stays open, so a browser that comes back early waits for the real service.
    """
    server = _Server(wizard.app())
    http = asyncio.create_task(server.serve([listener.dup()]))
    try:
        yield wizard.link(local_url(listener))
    finally:
        server.should_exit = True
        await http


@contextlib.asynccontextmanager
async def serving(service: Service, listener: socket.socket) -> AsyncIterator[str]:
    """Run the whole service for as long as the block lasts. Gives its local URL."""
    # A thread that parses would otherwise hold up the others for 5 ms at each query and read.
    sys.setswitchinterval(_SWITCH_SECONDS)
    url = local_url(listener)
    service.mcp_url = f"{url}/mcp"
    routes = [] if service.runs_only else _routes(service)
    routes.append(Route("/mcp", service.tools.app))
    handlers = None if service.runs_only else page_errors(service)
    server = _Server(Starlette(routes=routes, exception_handlers=handlers))

    async def serve_http() -> None:
        async with service.tools.running():
            await server.serve([listener])

    http = asyncio.create_task(serve_http())
    try:
        async with service.working():
            yield url
    finally:
        server.should_exit = True
        await http


def freeze_start_up_objects() -> None:
    """Leave them out of garbage collection, where they stop every thread for 200 ms at a time."""
    gc.freeze()


async def until_told_to_stop() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await stop.wait()

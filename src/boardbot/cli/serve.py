"""`boardbot serve`."""

import asyncio
import contextlib
import socket

import structlog

from boardbot.agents.catalog import AgentUnavailable
from boardbot.bootstrap import credentials, open_github, require_git
from boardbot.cli import exposures
from boardbot.errors import OperatorError
from boardbot.github import KeyRefused, RequestRejected, RetryLater
from boardbot.logs import configure_logging
from boardbot.server import freeze_start_up_objects, listen, serving, setting_up, until_told_to_stop
from boardbot.service import Service
from boardbot.settings import environment, load_settings, unknown_settings
from boardbot.web.setup.wizard import Wizard

log = structlog.get_logger()


def serve(host: str, port: int) -> None:
    settings = load_settings()
    require_git()
    if settings.names_an_app:
        credentials(settings)
    with listen(host, port) as listener:
        if not settings.names_an_app:
            # A whole service, so that a wrong setting is reported before an App is made.
            with contextlib.closing(Service(settings, environment())) as service:
                configure_logging(service.redactor)
                if not asyncio.run(_set_up(service, listener)):
                    return
            settings = load_settings()
        with contextlib.closing(Service(settings, environment())) as service:
            configure_logging(service.redactor)
            asyncio.run(_serve(service, listener))


def warn_of_gaps(service: Service) -> None:
    """Warn of unknown settings and an unusable default agent, before a ticket meets them."""
    for sentence in unknown_settings():
        log.warning(sentence)
    try:
        service.catalog.choose(None)
    except AgentUnavailable as error:
        log.warning(f"The default agent cannot run. {error}")


def warn_of_exposures(service: Service) -> None:
    for each in (*exposures.of_network(service.settings), *exposures.of_agents(service.catalog)):
        log.warning(f"{each.text} {each.fix}")


async def _set_up(service: Service, listener: socket.socket) -> bool:
    """Serve the set-up wizard until the App is created. False if stopped before that."""
    warn_of_gaps(service)
    wizard = Wizard(service)
    stopped = asyncio.create_task(until_told_to_stop())
    created = asyncio.create_task(wizard.finished.wait())
    async with setting_up(wizard, listener) as link:
        print(
            f"There is no GitHub App yet. This one-time link creates it:\n\n  {link}\n", flush=True
        )
        await asyncio.wait([stopped, created], return_when=asyncio.FIRST_COMPLETED)
    return not stopped.done()


async def _serve(service: Service, listener: socket.socket) -> None:
    warn_of_gaps(service)
    warn_of_exposures(service)
    await _check_credentials(service)
    if not service.settings.webhook_secret:
        tell = log.warning if service.settings.public_url else log.info  # else none is expected
        tell("BOARDBOT_WEBHOOK_SECRET is not set: webhooks are refused, and GitHub is polled")
    freeze_start_up_objects()
    async with serving(service, listener) as url:
        log.info("boardbot is running", url=url)
        await until_told_to_stop()
        log.info("stopping; runs under way resume at the next start")


async def _check_credentials(service: Service) -> None:
    async with contextlib.aclosing(open_github(service.settings, service.tickets)) as github:
        try:
            await github.identity()
        except (KeyRefused, RequestRejected) as rejection:
            raise OperatorError(
                f"{service.settings.api_url} refuses the App: {rejection.message}. "
                "Check BOARDBOT_APP_ID, the private key and BOARDBOT_GITHUB_API_URL."
            ) from None
        except RetryLater as later:
            log.warning(
                "GitHub does not answer yet", url=service.settings.api_url, cause=later.reason
            )

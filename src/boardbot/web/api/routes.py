"""The routes that programs call."""

from starlette.routing import Route

from boardbot.service import Service
from boardbot.web.api import interactions, metrics, tickets


def routes(service: Service) -> list[Route]:
    return [*interactions.routes(service), *tickets.routes(service), *metrics.routes(service)]

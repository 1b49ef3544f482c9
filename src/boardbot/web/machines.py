"""The routes that programs call."""

from starlette.routing import Route

from boardbot.service import Service
from boardbot.web import interactions, metrics, tickets_api


def routes(service: Service) -> list[Route]:
    return [*interactions.routes(service), *tickets_api.routes(service), *metrics.routes(service)]

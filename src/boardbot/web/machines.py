"""The routes that programs call."""

from starlette.routing import Route

from boardbot.service import Service
from boardbot.web import interactions


def routes(service: Service) -> list[Route]:
    return [*interactions.routes(service)]

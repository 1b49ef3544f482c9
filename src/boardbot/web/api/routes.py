"""The routes that programs call."""

from starlette.routing import Route

from boardbot.service import Service
from boardbot.web.api import health, interactions, metrics, stats, tickets


def routes(service: Service) -> list[Route]:
    modules = (health, interactions, tickets, stats, metrics)
    return [route for module in modules for route in module.routes(service)]

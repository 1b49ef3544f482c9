"""The routes that browsers call."""

from starlette.routing import BaseRoute, Route

from boardbot.service import Service
from boardbot.web.pages import (
    answers,
    changes,
    overview,
    pause,
    plan,
    signin,
    stats,
    ticket,
    transcript,
)
from boardbot.web.pages.context import PageContext
from boardbot.web.rendering import static_files
from boardbot.web.setup.installed import AfterSetUp
from boardbot.web.setup.manifest import CALLBACK_PATH


def routes(service: Service) -> list[BaseRoute]:
    context = PageContext(service)
    after = AfterSetUp(service, context.render)
    return [
        Route("/", context.signed_in(overview.show)),
        Route("/pause", context.signed_in(pause.receive), methods=["POST"]),
        Route("/stats", context.signed_in(stats.show)),
        Route("/tickets/{id}", context.signed_in(ticket.show)),
        Route("/tickets/{id}", context.anyone(answers.receive), methods=["POST"]),
        Route("/tickets/{id}/live", context.signed_in(ticket.live)),
        Route("/tickets/{id}/transcript", context.signed_in(transcript.whole)),
        Route("/tickets/{id}/changes/{name}", context.signed_in(changes.show)),
        Route("/tickets/{id}/plans/{number}", context.signed_in(plan.show)),
        Route("/auth/start", context.anyone(signin.start)),
        Route(CALLBACK_PATH, context.anyone(signin.finish)),
        Route("/auth/done", context.anyone(signin.done)),
        Route("/auth/sign-out", context.anyone(signin.sign_out), methods=["POST"]),
        Route("/installed", after.installed),
        Route("/setup", after.replayed, methods=["GET", "POST"]),
        Route("/setup/created", after.replayed),
        static_files(),
    ]

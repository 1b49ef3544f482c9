"""`GET /healthz`, for a supervisor or a load balancer. It needs no token, so it names nothing."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from boardbot.health import words
from boardbot.health.model import Finding, Health, Kind, Waiting
from boardbot.service import Service

_STATUSES = {Kind.DISK_FULL: "the disk is full", Kind.CANNOT_STORE: "the database does not answer"}


def routes(service: Service) -> list[Route]:
    async def healthz(request: Request) -> Response:
        health = await service.monitor.health()
        found = health.by_kind()
        body = {
            "status": next((_STATUSES[kind] for kind in found if kind in _STATUSES), "ok"),
            "health": health.state,
            "findings": [_summary(findings) for findings in found.values()],
            "unanswered": _waiting(health, health.unanswered),
            "backlog": _waiting(health, health.backlog),
            "paused": {
                "everywhere": health.pauses.everywhere is not None,
                "repositories": len(health.pauses.repository_ids),
            },
        }
        status = 503 if health.state == "down" else 200
        return JSONResponse(body, status, {"Cache-Control": "no-store"})

    return [Route("/healthz", healthz)]


def _summary(findings: list[Finding]) -> dict[str, object]:
    whole = words.summary(findings)
    public = whole.model_dump(mode="json", include={"kind", "since", "until"})
    return public | {"count": len(findings), "text": words.sentence(whole)}


def _waiting(health: Health, waiting: Waiting) -> dict[str, int]:
    return {"count": waiting.count, "oldest_seconds": round(health.age_of(waiting))}

"""`/api/v1/interactions`: outside tooling asks people for input, and reads their answers."""

from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from boardbot.ids import new_input_id
from boardbot.service import Service
from boardbot.store import interactions, kv, repositories, tickets
from boardbot.store.database import Tx
from boardbot.tickets.effects import ToolResult
from boardbot.tickets.events import InputAsked
from boardbot.tickets.input_spec import InputSpec
from boardbot.tickets.model.checkpoints import Verdict
from boardbot.tickets.model.ticket import make_ticket_id
from boardbot.web.api.common import ApiError, body_as, query_as, repository_id_of, with_token

_MAX_NUMBER = 2**31 - 1


class NewInteraction(InputSpec):
    repo: str = Field(max_length=200)
    issue: int = Field(ge=1, le=_MAX_NUMBER)
    asked_by: str = Field(default="the API", min_length=1, max_length=100)
    key: str | None = Field(default=None, max_length=200, pattern=r"^[^\x00]*$")


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repo: str | None = None
    issue: int | None = Field(default=None, ge=1, le=_MAX_NUMBER)
    after: int = Field(default=0, ge=0, le=_MAX_NUMBER)
    limit: int = Field(default=100, ge=1, le=100)


def routes(service: Service) -> list[Route]:
    return [
        Route("/api/v1/interactions", with_token(service, _create), methods=["POST"]),
        Route("/api/v1/interactions", with_token(service, _list)),
        Route("/api/v1/interactions/{id}", with_token(service, _one)),
    ]


async def _create(service: Service, request: Request) -> Response:
    new = await body_as(NewInteraction, request)
    made, is_new = await service.tickets.database.write(partial(_add, service, new))
    location = {"Location": f"/api/v1/interactions/{made['id']}"}
    return JSONResponse(made, 201 if is_new else 200, location)


def _add(service: Service, new: NewInteraction, tx: Tx) -> tuple[dict[str, Any], bool]:
    ticket_id = make_ticket_id(repository_id_of(tx, new.repo), new.issue)
    if not tickets.exists(tx, ticket_id):
        raise ApiError(
            404,
            f"{new.repo}#{new.issue} is not a ticket. A new issue takes a moment to become one.",
        )
    once = f"interaction-key:{ticket_id}:{new.key}"
    if new.key and (earlier := kv.read(tx, once).get("id")):
        return _described(tx, ticket_id, earlier), False
    request = new.to_request(new_input_id(), new.asked_by)
    effects = service.tickets.apply_in(
        tx, ticket_id, InputAsked(at=service.tickets.clock(), request=request)
    ).effects
    result = next((effect for effect in effects if isinstance(effect, ToolResult)), None)
    if result is None or result.is_error:
        raise ApiError(409, result.text if result else "The ticket's issue is no longer there.")
    if new.key:
        kv.save(tx, once, {"id": request.id})
    return _described(tx, ticket_id, request.id), True


async def _list(service: Service, request: Request) -> Response:
    listing = query_as(Listing, request.query_params)
    if listing.issue and not listing.repo:
        raise ApiError(400, "`issue` needs `repo`.")

    def page(tx: Tx) -> dict[str, Any]:
        within = repository_id_of(tx, listing.repo) if listing.repo else None
        rows = interactions.page(
            tx, within, listing.issue, after=listing.after, limit=listing.limit
        )
        return {
            "interactions": [_described(tx, row.ticket_id, row.id) for row in rows],
            "next": rows[-1].seq if len(rows) == listing.limit else None,
        }

    return JSONResponse(await service.tickets.database.read(page))


async def _one(service: Service, request: Request) -> Response:
    def find(tx: Tx) -> dict[str, Any]:
        wanted = request.path_params["id"].lower().replace("\0", "")
        row = interactions.get(tx, wanted)
        if row is None:
            raise ApiError(404, "There is no such interaction.")
        return _described(tx, row.ticket_id, row.id)

    return JSONResponse(await service.tickets.database.read(find))


def _described(tx: Tx, ticket_id: str, input_id: str) -> dict[str, Any]:
    ticket = tickets.get(tx, ticket_id)
    assert ticket
    request = next(request for request in ticket.review.inputs if request.id == input_id)
    outcome = request.outcome
    answered = outcome is not None and outcome.verdict is Verdict.ANSWERED
    answers = request.answers if answered else {}  # a half-filled form is nobody's answer yet
    is_approval = request.kind == "approval"
    return {
        "id": request.id,
        "repo": repositories.require(tx, ticket.issue.repository_id).full_name,
        "issue": ticket.issue.number,
        "kind": request.kind,
        "description": request.text,
        "status": "answered"
        if answered
        else "withdrawn"
        if outcome or ticket.github.gone
        else "open",
        "buttons": request.questions[0].options if is_approval else [],
        "choice": answers[1][0] if is_approval and answered else None,
        "questions": [
            question.model_dump() | {"answer": answers.get(number, [])}
            for number, question in enumerate(() if is_approval else request.questions, 1)
        ],
        "answered_by": outcome.by if outcome and answered else None,
        "answered_at": outcome.at.isoformat() if outcome and answered else None,
    }

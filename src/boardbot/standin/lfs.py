"""Git LFS: the batch API, and the storage behind its signed addresses."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from boardbot.standin.errors import Json, Refusal
from boardbot.standin.model import Repo
from boardbot.standin.world import Caller, World

_MEDIA_TYPE = "application/vnd.git-lfs+json"
_MAX_OBJECTS = 100
_MAX_SIZE = 2 * 2**30
_LIFETIME = timedelta(minutes=15)
_OVER_QUOTA = (
    "This repository is over its data quota. Account responsible for LFS bandwidth should "
    "purchase more data packs to restore access."
)


def object_file(repo: Repo, oid: str) -> Path:
    return repo.git.path / "lfs" / oid


@dataclass(frozen=True)
class _Grant:
    file: Path
    method: str
    expires_at: datetime


class LfsServer:
    def __init__(self, world: World, admit: Callable[[Request, bool], tuple[Caller, Repo]]) -> None:
        self._world = world
        self._admit = admit
        self._grants: dict[str, _Grant] = {}

    def routes(self) -> list[Route]:
        return [
            Route("/{owner}/{repo}/info/lfs/objects/batch", self._batch, methods=["POST"]),
            Route("/_lfs/{oid}", self._storage, methods=["GET", "PUT"]),
            Route("/_lfs/{oid}/verify", self._verify, methods=["POST"]),
        ]

    async def _batch(self, request: Request) -> Response:
        body = await request.json()
        uploads = body["operation"] == "upload"
        try:
            _, repo = self._admit(request, uploads)
            if repo.lfs_over_quota:
                raise Refusal(403, _OVER_QUOTA)
            if len(body["objects"]) > _MAX_OBJECTS:
                raise Refusal(413, f"More than {_MAX_OBJECTS} objects specified.")
        except Refusal as refusal:
            challenge = {"LFS-Authenticate": 'Basic realm="GitHub"'}
            return JSONResponse(
                {"message": refusal.message}, refusal.status, challenge, _MEDIA_TYPE
            )
        objects = [each | self._answer(repo, each, uploads) for each in body["objects"]]
        return JSONResponse({"objects": objects}, media_type=_MEDIA_TYPE)

    def _answer(self, repo: Repo, wanted: Json, uploads: bool) -> Json:
        """One object's part of the answer. Its failure does not change the status."""
        if not re.fullmatch(r"[0-9a-f]{64}", wanted["oid"]) or wanted["size"] > _MAX_SIZE:
            return {"error": {"code": 422, "message": "Oid or size is invalid"}}
        file = object_file(repo, wanted["oid"])
        if uploads and file.exists():
            return {}
        if uploads:
            verify = self._action(file, "POST", "/verify")
            return {"actions": {"upload": self._action(file, "PUT"), "verify": verify}}
        if file.exists():
            return {"actions": {"download": self._action(file, "GET")}}
        return {"error": {"code": 404, "message": "Object does not exist on the server"}}

    def _action(self, file: Path, method: str, suffix: str = "") -> Json:
        signature = secrets.token_hex(16)
        self._grants[signature] = _Grant(file, method, self._world.now() + _LIFETIME)
        href = f"{self._world.url}/_lfs/{file.name}{suffix}?signature={signature}"
        return {"href": href, "expires_in": _LIFETIME.seconds}

    def _granted(self, request: Request) -> Path | None:
        grant = self._grants.get(request.query_params.get("signature", ""))
        valid = grant and grant.method == request.method and self._world.now() < grant.expires_at
        return grant.file if grant and valid else None

    async def _storage(self, request: Request) -> Response:
        if "authorization" in request.headers:  # GitHub's storage is another company's host
            return PlainTextResponse("Only one auth mechanism allowed", 400)
        if (file := self._granted(request)) is None:
            return PlainTextResponse("Request has expired", 403)
        if request.method == "GET":
            return Response(file.read_bytes(), media_type="application/octet-stream")
        content = await request.body()
        if sha256(content).hexdigest() != file.name:
            return PlainTextResponse("The content does not match its checksum", 400)
        file.parent.mkdir(exist_ok=True)
        file.with_suffix(".unverified").write_bytes(content)
        return Response()

    async def _verify(self, request: Request) -> Response:
        file = self._granted(request)
        if file is None or not file.with_suffix(".unverified").exists():
            return JSONResponse({"message": "Object does not exist on the server"}, 404)
        file.with_suffix(".unverified").replace(file)
        return JSONResponse({}, media_type=_MEDIA_TYPE)

"""Uploaded images: their addresses, the links that rendered HTML has for them, and downloads."""

import re
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from html import escape
from typing import TYPE_CHECKING
from uuid import uuid4

from markdown_it import MarkdownIt
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from boardbot.standin.model import Repo

if TYPE_CHECKING:
    from boardbot.standin.world import World

_LINK_LIFETIME = timedelta(minutes=5)
_MARKDOWN = MarkdownIt("commonmark").enable("table")


@dataclass
class Upload:
    repo: Repo
    data: bytes


@dataclass
class Attachments:
    world: "World"
    uploads: dict[str, Upload] = field(default_factory=dict)  # by UUID
    credentials_seen: list[str] = field(default_factory=list)  # in requests for them
    _signatures: dict[str, tuple[str, datetime]] = field(default_factory=dict)

    def upload(self, repo: Repo, data: bytes) -> str:
        self.uploads[name := str(uuid4())] = Upload(repo, data)
        return f"{self.world.url}/user-attachments/assets/{name}"

    def render(self, repo: Repo, markdown: str) -> str:
        """A text as HTML, with a signed link for each image that was uploaded to `repo`."""

        def source(found: re.Match[str]) -> str:
            upload = self.uploads.get(found[1])
            return (
                f'src="{escape(self._signed(found[1]))}"'
                if upload and upload.repo is repo
                else found[0]
            )

        pattern = rf'src="{re.escape(self.world.url)}/user-attachments/assets/([\w-]+)"'
        return re.sub(pattern, source, _MARKDOWN.render(markdown))

    def routes(self) -> list[Route]:
        return [
            Route("/user-attachments/assets/{name}", self._redirect),
            Route("/_images/1-{name}.png", self._download),
        ]

    def _signed(self, name: str) -> str:
        signature = secrets.token_urlsafe()
        self._signatures[signature] = name, self.world.now() + _LINK_LIFETIME
        return f"{self.world.url}/_images/1-{name}.png?jwt={signature}&v=1"

    async def _redirect(self, request: Request) -> Response:
        """A private repository's upload needs a browser's session: no token opens it."""
        self.credentials_seen += request.headers.getlist("authorization")
        upload = self.uploads.get(name := request.path_params["name"])
        if upload is None or upload.repo.private:
            return Response("Not Found", 404)
        return RedirectResponse(self._signed(name), 302)

    async def _download(self, request: Request) -> Response:
        self.credentials_seen += request.headers.getlist("authorization")
        name, until = self._signatures.get(request.query_params.get("jwt", ""), ("", None))
        if name != request.path_params["name"] or until is None or until <= self.world.now():
            return Response("Not Found", 404)
        return Response(self.uploads[name].data, media_type="image/png")

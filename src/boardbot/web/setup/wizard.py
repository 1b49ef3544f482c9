"""The small app that runs until there is a GitHub App."""

import asyncio
import contextlib
import hmac
import json
import secrets
from functools import partial

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from boardbot.agents.catalog import AgentUnavailable
from boardbot.github import GitHubError, NewApp, RetryLater, code_exchange_with
from boardbot.github.enterprise import OLDEST, Version, missing_events, server_version
from boardbot.github.manifest import OPTIONAL_EVENTS
from boardbot.github.web_urls import apps_url, install_url, registration_url
from boardbot.service import Service
from boardbot.settings import save_app
from boardbot.store.repositories import OPERATOR_LAYER
from boardbot.web.errors import exception_handlers
from boardbot.web.rendering import PRIVATE, Problem, Renderer, read_form, static_files
from boardbot.web.setup import attempts
from boardbot.web.setup.manifest import Choices, gets_webhooks, manifest
from boardbot.web.setup.organisation import organisation_in

ALREADY_SET_UP = (410, "boardbot is already set up", "The set-up link worked only once.")
_NEEDS_LINK = (
    403,
    "Set-up needs its link",
    "Open the link that `boardbot serve` printed. Each start prints a new one.",
)


class Wizard:
    """The set-up pages. Their link's token is kept in memory, until the App is created."""

    def __init__(self, service: Service) -> None:
        self.finished = asyncio.Event()
        self._service, self._settings = service, service.settings
        self._render = Renderer(service.settings, service.redactor)
        self._token = secrets.token_urlsafe(32)
        self._database, self._clock = service.tickets.database, service.tickets.clock
        self._server: Version | None = None
        self._unsaved: NewApp | None = None
        self._finishing = asyncio.Lock()

    def link(self, local_url: str) -> str:
        return f"{self._settings.public_url or local_url}/setup?token={self._token}"

    def app(self) -> Starlette:
        return Starlette(
            routes=[
                Route("/healthz", self._health),
                Route("/webhooks/github", self._webhook, methods=["POST"]),
                Route("/setup", self._ask),
                Route("/setup", self._create_app, methods=["POST"]),
                Route("/setup/created", self._created),
                static_files(),
            ],
            exception_handlers={Problem: self._refuse} | exception_handlers(self._refuse),
        )

    async def _health(self, request: Request) -> Response:
        return JSONResponse({"status": "waiting for set-up"})

    async def _webhook(self, request: Request) -> Response:
        return PlainTextResponse("There is no App yet, so no signature can be right.", 401)

    async def _refuse(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, Problem)
        problem = Problem(*_NEEDS_LINK) if error.status == 404 else error
        return self._render.problem(problem, has_overview=False)

    def _require_link(self, token: str) -> None:
        if self.finished.is_set():
            raise Problem(*ALREADY_SET_UP)
        if not hmac.compare_digest(token.encode(), self._token.encode()):
            raise Problem(*_NEEDS_LINK)

    async def _ask(self, request: Request) -> Response:
        self._require_link(request.query_params.get("token", ""))
        # GitHub shows a refusal on its own page, so whoever comes back may have met one.
        latest = await self._database.read(attempts.latest)
        return await self._questions((latest.choices if latest else Choices()).model_dump())

    async def _server_version(self) -> Version | None:
        self._server = self._server or await server_version(self._settings.api_url, self._clock)
        return self._server

    async def _questions(self, chosen: dict[str, str], wrong: str = "") -> Response:
        server, latest = await self._server_version(), await self._database.read(attempts.latest)
        return self._render.page(
            "setup.html",
            400 if wrong else 200,
            token=self._token,
            chosen=chosen,
            wrong=wrong,
            github_url=self._settings.github_url,
            gets_webhooks=gets_webhooks(self._settings),
            warnings=self._warnings(),
            server=server,
            oldest=OLDEST,
            missing_events=missing_events(server),
            optional_events=OPTIONAL_EVENTS,
            tried=latest,
            apps_url=latest and apps_url(self._settings.github_url, latest.choices.organisation),
        )

    def _warnings(self) -> list[str]:
        found = [self._service.sandbox.problem()]
        try:
            self._service.catalog.choose(None)
        except AgentUnavailable as error:
            found.append(str(error))
        return [warning for warning in found if warning]

    async def _create_app(self, request: Request) -> Response:
        form = await read_form(request)
        self._require_link(form.get("token", ""))
        typed = Choices().model_dump() | dict(form)
        try:
            organisation = organisation_in(typed["organisation"], self._settings.github_url)
            choices = Choices.model_validate(typed | {"organisation": organisation})
        except ValidationError:
            return await self._questions(typed, "Pick one answer to each question.")
        except ValueError as error:
            return await self._questions(typed, str(error))
        state, now = secrets.token_urlsafe(32), self._clock()
        await self._database.write(partial(attempts.add, state=state, choices=choices, now=now))
        address, server = self._render.address(request), await self._server_version()
        app = manifest(self._settings, choices, address, server)
        return self._render.page(
            "create_app.html",
            action=registration_url(self._settings.github_url, choices.organisation, state),
            manifest=json.dumps(app.as_json()),
            token=self._token,
        )

    async def _created(self, request: Request) -> Response:
        async with self._finishing:
            if self.finished.is_set():
                raise Problem(*ALREADY_SET_UP)
            state, now = request.query_params.get("state", ""), self._clock()
            attempt = await self._database.read(partial(attempts.find, state=state, now=now))
            if attempt is None:
                cause = "It began too long ago, or with another data folder."
                raise Problem(403, "Set-up cannot be finished", f"{cause} {self._to_start_again()}")
            # The choices come first: once the credentials are saved, agents can start.
            await self._service.tickets.records.save(OPERATOR_LAYER, attempt.choices.layer)
            # GitHub hands the credentials out once, so they are held until they are on disk.
            app = self._unsaved = self._unsaved or await self._fetch(request, attempt.choices)
            self._save(app)
            await self._database.write(attempts.forget)
            self.finished.set()
        return RedirectResponse(install_url(app.url), 303, PRIVATE)

    def _to_start_again(self, choices: Choices | None = None) -> str:
        apps = "**Settings → Developer settings → GitHub Apps**"
        if choices:
            apps = f"[{apps}]({apps_url(self._settings.github_url, choices.organisation)})"
        return (
            f"If GitHub has created an App, nothing can use it: delete it there, under {apps}. "
            "Then open the link that `boardbot serve` printed last."
        )

    async def _fetch(self, request: Request, choices: Choices) -> NewApp:
        github = code_exchange_with(self._settings.api_url, self._clock)
        try:
            async with contextlib.aclosing(github):
                return await github.new_app(request.query_params.get("code", ""))
        except RetryLater as later:
            advice = f"{later.reason}. Reload this page within an hour."
            raise Problem(502, "GitHub did not hand over the App", advice) from None
        except GitHubError as error:
            advice = f"It said: {error}. {self._to_start_again(choices)}"
            raise Problem(400, "GitHub did not hand over the App", advice) from None

    def _save(self, app: NewApp) -> None:
        credentials = {
            "app_id": str(app.id),
            "private_key": app.private_key,
            "webhook_secret": app.webhook_secret,
            "client_id": app.client_id,
            "client_secret": app.client_secret,
        }
        try:
            save_app(self._settings, credentials)
        except OSError as error:
            advice = f"{error.strerror}. Put the data folder right, then reload this page."
            raise Problem(500, "The App’s credentials could not be saved", advice) from None

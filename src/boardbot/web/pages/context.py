"""Shared context and sign-in checks for page handlers."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import Response

from boardbot.github import GitHubError
from boardbot.messages.links import Site
from boardbot.service import Service
from boardbot.store import history, repositories, tickets
from boardbot.store.database import Tx
from boardbot.store.repositories import Repository
from boardbot.tickets.access import Actor
from boardbot.tickets.model.ticket import Ticket
from boardbot.tickets.waits import may_answer
from boardbot.web.pages import refresh
from boardbot.web.pages.diffs import Diffs
from boardbot.web.pages.permissions import AFRESH, Permissions, max_age_for
from boardbot.web.pages.sessions import Session, Sessions
from boardbot.web.pages.survey import Surveys
from boardbot.web.rendering import Problem, Renderer

Endpoint = Callable[[Request], Awaitable[Response]]
# The same for a ticket that is absent and one that is hidden.
_NO_TICKET = (404, "No such ticket", "It does not exist, or you cannot read its repository.")
GITHUB_IS_SILENT = Problem(
    503, "GitHub cannot say what you may see", "Nothing was done. Try again in a minute."
)
_TICKET_ID = re.compile(r"[0-9]{1,18}-[0-9]{1,10}")


@dataclass(frozen=True)
class TicketRequest:
    """A ticket, and someone who may read it."""

    session: Session
    ticket: Ticket
    repository: Repository
    work_repo: Repository
    site: Site
    actor: Actor
    writes_to_work_repo: bool
    reads_work_repo: bool

    @property
    def works_elsewhere(self) -> bool:
        return self.work_repo.id != self.repository.id

    @property
    def writes(self) -> bool:
        return self.actor.can_write and self.writes_to_work_repo

    @property
    def answers(self) -> bool:
        """Whether to offer the buttons. The core judges each answer for itself."""
        policy, writes = self.repository.policy, self.writes_to_work_repo
        return may_answer(self.actor, self.ticket, policy, writes_to_work_repo=writes)

    @property
    def access(self) -> str:
        """What an open page compares, to tell that it shows more or less than it should."""
        return f"writes={self.writes} answers={self.answers} diffs={self.reads_work_repo}"


class PageContext:
    def __init__(self, service: Service) -> None:
        self.service, self.tickets = service, service.tickets
        self.render = Renderer(service.settings, service.redactor)
        self.diffs = Diffs(service)
        self.is_secure = (service.settings.public_url or "").lower().startswith("https:")
        self.sessions = Sessions(service.tickets, secure=self.is_secure)
        self.permissions = Permissions(service)
        self.surveys = Surveys(service)

    def anyone(self, handler: Callable[["PageContext", Request], Awaitable[Response]]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            try:
                return await handler(self, request)
            except Problem as problem:
                return self.render.problem(problem)

        return endpoint

    def signed_in(
        self, handler: Callable[["PageContext", Request, Session], Awaitable[Response]]
    ) -> Endpoint:
        async def respond(request: Request, session: Session) -> Response:
            # A page that names no version of its own is rendered again once a minute.
            version = refresh.version_of(self.tickets.clock())
            if unchanged := refresh.if_unchanged(request, version):
                return unchanged
            try:
                return refresh.with_version(await handler(self, request, session), version)
            except Problem as problem:
                return self.render.problem(problem, session=session)
            except GitHubError:
                return self.render.problem(GITHUB_IS_SILENT, session=session)

        async def endpoint(request: Request) -> Response:
            session = await self.sessions.of(request)
            response = await respond(request, session) if session else self.ask_to_sign_in(request)
            return refresh.with_session(response, session)

        return endpoint

    def sign_in_link(self, back: str) -> str:
        return f"{self.service.settings.public_url or ''}/auth/start?{urlencode({'next': back})}"

    def ask_to_sign_in(self, request: Request, typed: str | None = None) -> Response:
        """The sign-in page. `typed` is the text of a refused form, shown so it is not lost."""
        settings, query = self.service.settings, request.scope["query_string"].decode("latin-1")
        back = quote(request.scope["path"]) + (f"?{query}" if query else "")
        if request.method == "POST":  # a form's address need not be a page
            back = f"/tickets/{request.path_params['id']}" if "id" in request.path_params else "/"
        return self.render.page(
            "signin.html",
            401,
            start=self.sign_in_link(back),
            is_possible=bool(settings.client_id and settings.client_secret),
            typed=typed,
        )

    async def ticket_request(
        self, request: Request, session: Session, *, afresh: bool = False
    ) -> TicketRequest:
        ticket_id = request.path_params["id"]

        def load(tx: Tx) -> tuple[Ticket, Repository, Repository]:
            ticket = tickets.get(tx, ticket_id) if _TICKET_ID.fullmatch(ticket_id) else None
            # A deleted or moved issue may have been private.
            if ticket is None or ticket.github.gone:
                raise Problem(*_NO_TICKET)
            repository = repositories.require(tx, ticket.issue.repository_id)
            return (
                history.whole(tx, ticket),
                repository,
                repositories.require(tx, ticket.work_repository_id),
            )

        ticket, repository, work_repo = await self.tickets.database.read(load)
        max_age = AFRESH if afresh else max_age_for(request)
        access = work_access = await self.permissions.of(session.login, repository, max_age)
        if not access.can_read:
            raise Problem(*_NO_TICKET)
        if work_repo.id != repository.id:
            work_access = await self.permissions.of(session.login, work_repo, max_age)
        # With no address of its own, the wording leaves out its links to these very pages.
        site = replace(self.service.context.site(repository, work_repo), public_url=None)
        writes = work_access.actor.can_write
        return TicketRequest(
            session, ticket, repository, work_repo, site, access.actor, writes, work_access.can_read
        )
